/* Snug under Zephyr: the scheduler as the heap sees it.
 *
 * The heap's lock is the scheduler's, which only meta-IRQ threads preempt. Zephyr should then
 * return to the owner, but forgets to if an interrupt comes just as such a thread waits. So a
 * collection also runs at the last meta-IRQ priority, and threads above that are real-time ones. */
#include "zephyr_names.h"

#include "snug_fixed.h"
#include "snug_scheduler.h"

#ifdef CONFIG_USE_SWITCH
#error "Snug cannot find a thread's registers with CONFIG_USE_SWITCH: set it to n"
#endif
#define COLLECTING_PRIORITY (K_HIGHEST_THREAD_PRIO + CONFIG_NUM_METAIRQ_PRIORITIES - 1)
#if CONFIG_NUM_METAIRQ_PRIORITIES > 0
_Static_assert(CONFIG_PRIORITY_CEILING > COLLECTING_PRIORITY,
               "raise CONFIG_PRIORITY_CEILING, or a mutex could make any thread a real-time one");
#endif

enum {
    STACKED_REGISTERS = 6, /* r0 to r3, r12 and lr, which an exception leaves on the stack */
    SAVED_REGISTERS = 8,   /* r4 to r11, which the thread's record holds */
};

extern char interrupt_stack[] __asm__("z_interrupt_stacks");
extern struct k_thread main_thread __asm__("z_main_thread");

static struct k_thread *volatile owner;
static unsigned depth;
static int own_priority; /* the owner's, while `is_lifted` */
static bool is_lifted;

/* A change of priority lets even a cooperative thread be preempted. Unlocking takes that back. */
static void set_priority(int priority)
{
    const unsigned key = irq_lock();

    k_sched_lock();
    k_thread_priority_set(owner, priority);
    k_sched_unlock();
    irq_unlock(key);
}

static void lock(void)
{
    while (!k_is_pre_kernel() && owner != k_current_get()) {
        k_sched_lock();

        const uint32_t state = snug_port_mask();
        const uint32_t masked = snug_port_mask();

        owner = owner ? owner : k_current_get();
        snug_port_restore(state);
        if (owner != k_current_get()) {
            const unsigned key = irq_lock();

            irq_unlock(key);
            if (state == masked || !arch_irq_unlocked(key)) {
                snug_panic("a real-time thread used the heap where it cannot wait", owner);
            }
            k_sched_unlock();
            (void)k_sleep(K_TICKS(1));
        }
    }
    depth++;
}

static void unlock(void)
{
    if (--depth == 0 && owner) {
        if (is_lifted) {
            is_lifted = false;
            set_priority(own_priority);
        }
        owner = NULL;
        k_sched_unlock();
    }
}

struct listing {
    snug_task_visitor *visit;
    void *context;
};

static void show_thread(const struct k_thread *thread, void *context)
{
    const struct listing *const listing = context;
    const char *const bottom = (const char *)thread->stack_info.start;
    const uint32_t *const frame = (const uint32_t *)thread->callee_saved.psp;
    uint32_t registers[STACKED_REGISTERS + SAVED_REGISTERS];
    struct snug_task_view view = {
        .name = k_thread_name_get((struct k_thread *)thread),
        .stack = {bottom, bottom + thread->stack_info.size},
        .stack_pointer = frame,
        .running = thread == k_current_get(),
    };

    if (thread->base.thread_state & _THREAD_DEAD) {
        view.stack_pointer = view.stack.to;
    } else if (!view.running) {
        for (size_t i = 0; i < STACKED_REGISTERS + SAVED_REGISTERS; i++) {
            registers[i] = i < STACKED_REGISTERS
                               ? frame[i]
                               : ((const uint32_t *)&thread->callee_saved)[i - STACKED_REGISTERS];
        }
        view.registers = (struct snug_span){registers, &registers + 1};
    }
    listing->visit(&view, listing->context);
}

/* An ended thread's stack is scanned as other memory, since it may be reused. `main`'s never is. */
static void list_tasks(snug_task_visitor *visit, void *context)
{
    struct listing listing = {visit, context};

    if (!k_is_pre_kernel()) {
        k_thread_foreach_unlocked(show_thread, &listing);
    }
    if (main_thread.base.thread_state & _THREAD_DEAD) {
        show_thread(&main_thread, &listing);
    }
}

static void on_collection(bool begins)
{
    if (!begins || !owner) {
        return;
    }
    if (CONFIG_NUM_METAIRQ_PRIORITIES > 0 && owner->base.prio > COLLECTING_PRIORITY) {
        own_priority = k_thread_priority_get(owner);
        is_lifted = true;
        set_priority(COLLECTING_PRIORITY);
    }
    /* The running thread's record still has the registers of its last switch. */
    for (size_t i = 0; i < SAVED_REGISTERS; i++) {
        ((volatile uint32_t *)&owner->callee_saved)[i] = 0;
    }
}

/* The ready queue comes in three kinds, but the threads' own states are the same in all. */
static bool task_waiting(void)
{
    for (const struct k_thread *thread = _kernel.threads; owner && thread;
         thread = thread->next_thread) {
        if (thread != owner && thread->base.thread_state & _THREAD_QUEUED &&
            thread->base.prio < (is_lifted ? own_priority : owner->base.prio)) {
            return true;
        }
    }
    return false;
}

/* Only the queues from K_MSGQ_DEFINE are listed. Others are scanned whole. */
static bool find_queue(struct snug_span memory, bool is_block, struct snug_queue_view *view)
{
    const struct k_msgq *found = NULL;

    if (is_block) {
        return false;
    }
    STRUCT_SECTION_FOREACH(k_msgq, queue)
    {
        if ((uintptr_t)queue->buffer_start >= (uintptr_t)memory.from &&
            (uintptr_t)queue->buffer_end <= (uintptr_t)memory.to &&
            queue->buffer_start != queue->buffer_end) {
            found = queue;
            memory.to = queue->buffer_start;
        }
    }
    if (found) {
        const uint32_t state = snug_port_mask();

        view->oldest = found->read_ptr;
        view->held_bytes = found->used_msgs * found->msg_size;
        snug_port_restore(state);
        view->item_bytes = found->msg_size;
        view->skip = view->storage = (struct snug_span){found->buffer_start, found->buffer_end};
    }
    return found != NULL;
}

static int start(INIT_PARAMETERS)
{
    static const struct snug_scheduler scheduler = {
        .lock = lock,
        .unlock = unlock,
        .list_tasks = list_tasks,
        .task_waiting = task_waiting,
        .on_collection = on_collection,
        .find_queue = find_queue,
    };
    static struct snug_range skipped;
    char *const stack = interrupt_stack + K_KERNEL_STACK_RESERVED;

    snug_set_scheduler(&scheduler);
    snug_malloc_adopt();
    /* Handlers hold only what is pinned, so all that this stack could add is stale words. */
    return snug_add_skip(&skipped, stack, CONFIG_ISR_STACK_SIZE) ? 0 : -1;
}
SYS_INIT(start, PRE_KERNEL_1, 0);
