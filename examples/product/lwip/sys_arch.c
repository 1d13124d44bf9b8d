/* lwIP's port to os.h. */
#include "lwip/sys.h"

#include "snug_port.h"

/* Stands for NULL, which a queue does not carry. */
static char nothing;

void sys_init(void)
{
}

u32_t sys_now(void)
{
    return os_ticks();
}

sys_prot_t sys_arch_protect(void)
{
    return snug_port_mask();
}

void sys_arch_unprotect(sys_prot_t pval)
{
    snug_port_restore(pval);
}

sys_thread_t sys_thread_new(const char *name, lwip_thread_fn thread, void *arg, int stacksize,
                            int prio)
{
    (void)arg; /* lwIP's one task has none */
    os_spawn(name, thread, (size_t)stacksize, (unsigned)prio);
    return 0;
}

err_t sys_mbox_new(sys_mbox_t *mbox, int size)
{
    *mbox = os_queue_new((size_t)size);
    return ERR_OK;
}

void sys_mbox_free(sys_mbox_t *mbox)
{
    os_queue_delete(*mbox);
}

void sys_mbox_post(sys_mbox_t *mbox, void *msg)
{
    (void)os_send(*mbox, msg ? msg : &nothing, OS_FOREVER);
}

err_t sys_mbox_trypost(sys_mbox_t *mbox, void *msg)
{
    return os_send(*mbox, msg ? msg : &nothing, 0) ? ERR_OK : ERR_MEM;
}

static u32_t fetch(struct os_queue *queue, void **message, uint32_t timeout_ticks)
{
    void *const item = os_receive(queue, timeout_ticks);

    if (message) {
        *message = item == &nothing ? NULL : item;
    }
    return item ? 0 : SYS_ARCH_TIMEOUT;
}

u32_t sys_arch_mbox_fetch(sys_mbox_t *mbox, void **msg, u32_t timeout)
{
    return fetch(*mbox, msg, timeout ? timeout : OS_FOREVER);
}

u32_t sys_arch_mbox_tryfetch(sys_mbox_t *mbox, void **msg)
{
    return fetch(*mbox, msg, 0);
}

err_t sys_sem_new(sys_sem_t *sem, u8_t count)
{
    *sem = os_queue_new(1);
    if (count) {
        sys_sem_signal(sem);
    }
    return ERR_OK;
}

void sys_sem_free(sys_sem_t *sem)
{
    os_queue_delete(*sem);
}

void sys_sem_signal(sys_sem_t *sem)
{
    (void)sys_mbox_trypost(sem, NULL);
}

u32_t sys_arch_sem_wait(sys_sem_t *sem, u32_t timeout)
{
    return sys_arch_mbox_fetch(sem, NULL, timeout);
}

err_t sys_mutex_new(sys_mutex_t *mutex)
{
    *mutex = os_mutex_new();
    return ERR_OK;
}

void sys_mutex_lock(sys_mutex_t *mutex)
{
    os_lock(*mutex);
}

void sys_mutex_unlock(sys_mutex_t *mutex)
{
    os_unlock(*mutex);
}
