/* Snug under ThreadX. Linking this file is enough; start the heap as in a bare loop.
 *
 * The heap's lock is a preemption threshold of 0. A collection lowers it to let real-time threads
 * through. ThreadX's lists of created objects are rings, which only a running thread changes. */
#include "snug_threadx.h"

#include "snug_scheduler.h"
#include "tx_api.h"

extern TX_QUEUE *_tx_queue_created_ptr;
extern TX_MUTEX *_tx_mutex_created_ptr;
extern TX_BYTE_POOL *_tx_byte_pool_created_ptr;
extern TX_BLOCK_POOL *_tx_block_pool_created_ptr;
extern UINT _tx_thread_highest_priority;

/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator and a member */
#define EACH(type, each, first, next) \
    for (const type *each = (first); each; each = each->next == (first) ? NULL : each->next)
/* NOLINTEND(bugprone-macro-parentheses) */

static UINT first_ordinary_priority;

static struct {
    TX_THREAD *volatile owner;
    UINT depth, threshold; /* the last two are what the owner had */
    ULONG time_slice;
} gate;

void snug_threadx_real_time_above(unsigned priority)
{
    first_ordinary_priority = priority;
}

static UINT change_threshold(TX_THREAD *thread, UINT threshold)
{
    UINT before = 0;

    (void)tx_thread_preemption_change(thread, threshold, &before);
    return before;
}

static void lock(void)
{
    TX_THREAD *const self = tx_thread_identify();

    while (self && gate.owner != self) {
        ULONG time_slice = TX_NO_TIME_SLICE;

        /* A threshold stops time slicing only while it differs from the priority. */
        if (self->tx_thread_priority <= first_ordinary_priority) {
            (void)tx_thread_time_slice_change(self, TX_NO_TIME_SLICE, &time_slice);
        }

        const UINT threshold = change_threshold(self, 0);
        if (!gate.owner) {
            gate.owner = self;
            gate.threshold = threshold;
            gate.time_slice = time_slice;
            break;
        }
        (void)change_threshold(self, threshold);
        if (time_slice != TX_NO_TIME_SLICE) {
            (void)tx_thread_time_slice_change(self, time_slice, &time_slice);
        }
        if (tx_thread_sleep(1) == TX_CALLER_ERROR) {
            snug_panic("a timer's function used the heap during a collection", self);
        }
    }
    gate.depth++;
}

static void unlock(void)
{
    TX_THREAD *const self = gate.owner;

    if (--gate.depth == 0 && self) {
        ULONG time_slice = gate.time_slice;

        gate.owner = NULL;
        (void)change_threshold(self, gate.threshold);
        if (time_slice != TX_NO_TIME_SLICE) {
            (void)tx_thread_time_slice_change(self, time_slice, &time_slice);
        }
    }
}

static bool is_held_up(const TX_THREAD *thread)
{
    return thread && thread != gate.owner &&
           thread->tx_thread_user_priority >= first_ordinary_priority;
}

/* A real-time thread that waited for such a mutex would lift an ordinary one past the threshold. */
static bool may_lift_a_thread(void)
{
    EACH(TX_MUTEX, mutex, _tx_mutex_created_ptr, tx_mutex_created_next)
    {
        if (mutex->tx_mutex_inherit && mutex->tx_mutex_ownership_count &&
            (is_held_up(mutex->tx_mutex_owner) || mutex->tx_mutex_suspended_count)) {
            return true;
        }
    }
    return false;
}

static void on_collection(bool begins)
{
    if (gate.owner && first_ordinary_priority) {
        const UINT lowest =
            gate.threshold < first_ordinary_priority ? gate.threshold : first_ordinary_priority;

        (void)change_threshold(gate.owner, begins && !may_lift_a_thread() ? lowest : 0);
    }
}

static bool task_waiting(void)
{
    return gate.owner &&
           *(volatile UINT *)&_tx_thread_highest_priority < gate.owner->tx_thread_priority;
}

static void list_tasks(snug_task_visitor *visit, void *context)
{
    EACH(TX_THREAD, thread, tx_thread_identify(), tx_thread_created_next)
    {
        const UINT state = thread->tx_thread_state;
        struct snug_task_view view = {
            .name = thread->tx_thread_name,
            .stack = {thread->tx_thread_stack_start, (char *)thread->tx_thread_stack_end + 1},
            .stack_pointer = thread->tx_thread_stack_ptr,
            .running = thread == tx_thread_identify(),
        };

        if (state == TX_COMPLETED || state == TX_TERMINATED) {
            view.stack_pointer = view.stack.to;
        } else if (state == TX_READY || state == TX_SUSPENDED) {
            view.registers = snug_registers_on_stack(&view);
        }
        visit(&view, context);
    }
}

/* Programs often put these in the memory that tx_application_define is given. */
static void list_memory(snug_memory_visitor *visit, void *context)
{
    EACH(TX_BYTE_POOL, pool, _tx_byte_pool_created_ptr, tx_byte_pool_created_next)
    {
        visit(pool->tx_byte_pool_start, pool->tx_byte_pool_size, context);
    }
    EACH(TX_BLOCK_POOL, pool, _tx_block_pool_created_ptr, tx_block_pool_created_next)
    {
        visit(pool->tx_block_pool_start, pool->tx_block_pool_size, context);
    }
    EACH(TX_QUEUE, queue, _tx_queue_created_ptr, tx_queue_created_next)
    {
        visit(queue->tx_queue_start,
              (size_t)(queue->tx_queue_end - queue->tx_queue_start) * sizeof(ULONG), context);
    }
}

static bool find_queue(struct snug_span memory, bool is_block, struct snug_queue_view *view)
{
    const TX_QUEUE *found = NULL;

    (void)is_block;
    EACH(TX_QUEUE, queue, _tx_queue_created_ptr, tx_queue_created_next)
    {
        if ((uintptr_t)queue->tx_queue_start >= (uintptr_t)memory.from &&
            (uintptr_t)queue->tx_queue_end <= (uintptr_t)memory.to) {
            found = queue;
            memory.to = queue->tx_queue_start;
        }
    }
    if (found) {
        const uint32_t state = snug_port_mask();

        view->oldest = found->tx_queue_read;
        view->held_bytes = found->tx_queue_enqueued;
        snug_port_restore(state);
        view->item_bytes = found->tx_queue_message_size * sizeof(ULONG);
        view->held_bytes *= view->item_bytes;
        view->skip = view->storage = (struct snug_span){found->tx_queue_start, found->tx_queue_end};
    }
    return found != NULL;
}

__attribute__((constructor)) static void install(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = lock,
        .unlock = unlock,
        .list_tasks = list_tasks,
        .task_waiting = task_waiting,
        .on_collection = on_collection,
        .find_queue = find_queue,
        .list_memory = list_memory,
    };

    snug_set_scheduler(&scheduler);
}
