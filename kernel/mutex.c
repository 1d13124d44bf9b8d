/* Mutexes, and the heap lock, which is one too. The scheduler lends the owner its waiters'
 * priority, so all that is left here is to take and clear one word. */
#include "kernel.h"

static inline bool try_take(struct snug_mutex *mutex)
{
    struct snug_task *const task = snug_kernel.current;
    const uint32_t state = snug_port_mask();
    const bool taken = !mutex->owner;

    if (taken) {
        mutex->owner = task;
    }
    snug_port_restore(state);
    if (taken) {
        mutex->depth = 1;
        task->mutexes_held++;
    }
    return taken;
}

/* Out of line, so that a lock that is free costs no stack. */
__attribute__((noinline)) static bool lock_owned(struct snug_mutex *mutex, uint32_t timeout_ticks)
{
    if (mutex->owner == snug_kernel.current) {
        snug_kernel_require(mutex->depth < UINT16_MAX, "a lock nested too deeply");
        mutex->depth++;
        return true;
    }

    struct snug_wait wait = {
        .mutex = mutex,
        .start_tick = snug_kernel.ticks,
        .timeout_ticks = timeout_ticks,
    };

    while (snug_kernel_wait_counted(&wait, &mutex->waiters)) {
        if (try_take(mutex)) {
            return true;
        }
    }
    return false;
}

static inline bool lock(struct snug_mutex *mutex, uint32_t timeout_ticks)
{
    snug_kernel_require(!snug_port_in_interrupt(), "a lock in an interrupt");
    return try_take(mutex) || lock_owned(mutex, timeout_ticks);
}

bool snug_mutex_lock(struct snug_mutex *mutex, uint32_t timeout_ticks)
{
    return lock(mutex, timeout_ticks);
}

static inline void unlock(struct snug_mutex *mutex)
{
    struct snug_task *const task = snug_kernel.current;

    snug_kernel_require(mutex->owner == task && !snug_port_in_interrupt(),
                        "an unlock by other than the owner");
    if (--mutex->depth > 0) {
        return;
    }
    task->mutexes_held--;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    mutex->owner = NULL;
    if (mutex->waiters) {
        snug_port_request_switch();
    }
}

void snug_mutex_unlock(struct snug_mutex *mutex)
{
    unlock(mutex);
}

void snug_kernel_lock_heap(void)
{
    (void)lock(&snug_kernel.heap_lock, SNUG_FOREVER);
}

void snug_kernel_unlock_heap(void)
{
    unlock(&snug_kernel.heap_lock);
    /* Ordinary tasks are held up without ever having asked for the lock. */
    if (snug_kernel.heap_lock_holds_up && !snug_kernel.heap_lock.owner) {
        snug_port_request_switch();
    }
}
