/* See tx_api.h. */
#include "tx_api.h"

#include "rtos/switcher.h"
#include "snug_port.h"

#include <string.h>

/* NOLINTBEGIN(misc-unused-parameters): the names and waits that the stand-in has no use for */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define JOIN_RING(first, object, next)                    \
    ((object)->next = (first) ? (first)->next : (object), \
     *((first) ? &(first)->next : &(first)) = (object))

enum {
    IDLE_PRIORITY = 31
};

extern char free_ram[] __asm__("__snug_heap_start");

TX_QUEUE *_tx_queue_created_ptr;
TX_MUTEX *_tx_mutex_created_ptr;
TX_BYTE_POOL *_tx_byte_pool_created_ptr;
TX_BLOCK_POOL *_tx_block_pool_created_ptr;
UINT _tx_thread_highest_priority;

static TX_THREAD *threads, *volatile current;
static ULONG now, turns;

/* A thread that has had the processor since it was last ready defends it with its threshold. */
static UINT rank(const TX_THREAD *thread)
{
    return thread->has_run && thread->threshold < thread->tx_thread_priority
               ? 2 * thread->threshold
               : 2 * thread->tx_thread_priority + 1;
}

uint32_t *switcher_choose(uint32_t *context)
{
    TX_THREAD *best = threads; /* the idle thread */

    if (context) {
        current->tx_thread_stack_ptr = context;
    }
    _tx_thread_highest_priority = IDLE_PRIORITY;
    for (TX_THREAD *each = threads->tx_thread_created_next; each != threads;
         each = each->tx_thread_created_next) {
        if (each->tx_thread_state != TX_READY) {
            continue;
        }
        if (each->tx_thread_priority < _tx_thread_highest_priority) {
            _tx_thread_highest_priority = each->tx_thread_priority;
        }
        if (rank(each) < rank(best) ||
            (rank(each) == rank(best) && each->last_turn < best->last_turn)) {
            best = each;
        }
    }
    best->has_run = 1;
    current = best;
    return best->tx_thread_stack_ptr;
}

static void reschedule(uint32_t state)
{
    if (current) {
        switcher_request();
    }
    snug_port_restore(state);
}

/* Masked. NULL stands for the tick. */
static void wake_all(const void *object)
{
    for (TX_THREAD *each = threads->tx_thread_created_next; each != threads;
         each = each->tx_thread_created_next) {
        if (each->tx_thread_state == TX_SLEEP && each->waits_for == object &&
            (object || each->wakes_at <= now)) {
            each->tx_thread_state = TX_READY;
        }
    }
}

static void wait_for(const void *object)
{
    current->waits_for = object;
    current->tx_thread_state = TX_SLEEP;
    current->has_run = 0;
    reschedule(0);
    (void)snug_port_mask();
}

static void tick(void)
{
    now++;
    wake_all(NULL);
    if (current->time_slice) {
        current->last_turn = ++turns;
    }
    switcher_request();
}

UINT tx_thread_create(TX_THREAD *thread, CHAR *name, void (*entry)(ULONG), ULONG argument,
                      void *stack, ULONG stack_bytes, UINT priority, UINT threshold,
                      ULONG time_slice, UINT starts)
{
    char *const top = (char *)memset(stack, 0xEF, stack_bytes) + stack_bytes;
    const uint32_t state = snug_port_mask();

    *thread = (TX_THREAD){
        .tx_thread_stack_ptr = switcher_first_context(top, (uintptr_t)entry, argument),
        .tx_thread_stack_start = stack,
        .tx_thread_stack_end = top - 1,
        .tx_thread_priority = priority,
        .tx_thread_user_priority = priority,
        .threshold = threshold,
        .time_slice = time_slice,
        .last_turn = ++turns,
    };
    thread->tx_thread_name = name;
    JOIN_RING(threads, thread, tx_thread_created_next);
    reschedule(state);
    return TX_SUCCESS;
}

UINT tx_thread_terminate(TX_THREAD *thread)
{
    thread->tx_thread_state = TX_TERMINATED;
    return TX_SUCCESS;
}

UINT tx_thread_delete(TX_THREAD *thread)
{
    const uint32_t state = snug_port_mask();
    TX_THREAD *before = threads;

    while (before->tx_thread_created_next != thread) {
        before = before->tx_thread_created_next;
    }
    before->tx_thread_created_next = thread->tx_thread_created_next;
    snug_port_restore(state);
    return TX_SUCCESS;
}

UINT tx_thread_sleep(ULONG ticks)
{
    const uint32_t state = snug_port_mask();

    current->wakes_at = now + ticks;
    wait_for(NULL);
    snug_port_restore(state);
    return TX_SUCCESS;
}

TX_THREAD *tx_thread_identify(void)
{
    return current;
}

UINT tx_thread_preemption_change(TX_THREAD *thread, UINT threshold, UINT *before)
{
    const uint32_t state = snug_port_mask();

    *before = thread->threshold;
    thread->threshold = threshold;
    reschedule(state);
    return TX_SUCCESS;
}

UINT tx_thread_time_slice_change(TX_THREAD *thread, ULONG time_slice, ULONG *before)
{
    *before = thread->time_slice;
    thread->time_slice = time_slice;
    return TX_SUCCESS;
}

UINT tx_queue_create(TX_QUEUE *queue, CHAR *name, UINT words, void *storage, ULONG bytes)
{
    *queue = (TX_QUEUE){words, 0, storage, (ULONG *)storage + bytes / sizeof(ULONG), storage, NULL};
    JOIN_RING(_tx_queue_created_ptr, queue, tx_queue_created_next);
    return TX_SUCCESS;
}

static ULONG *slot(const TX_QUEUE *queue, UINT index)
{
    return queue->tx_queue_start + (queue->tx_queue_read - queue->tx_queue_start + (int)index) %
                                       (queue->tx_queue_end - queue->tx_queue_start);
}

UINT tx_queue_send(TX_QUEUE *queue, void *message, ULONG wait)
{
    const uint32_t state = snug_port_mask();
    const bool is_full = queue->tx_queue_start + queue->tx_queue_enqueued == queue->tx_queue_end;

    if (!is_full) {
        memcpy(slot(queue, queue->tx_queue_enqueued++), message, sizeof(ULONG));
        wake_all(queue);
    }
    reschedule(state);
    return is_full;
}

UINT tx_queue_receive(TX_QUEUE *queue, void *message, ULONG wait)
{
    const uint32_t state = snug_port_mask();

    while (wait && !queue->tx_queue_enqueued) {
        wait_for(queue);
    }

    const bool is_empty = !queue->tx_queue_enqueued;

    if (!is_empty) {
        memcpy(message, queue->tx_queue_read, sizeof(ULONG));
        queue->tx_queue_read = slot(queue, 1);
        queue->tx_queue_enqueued--;
    }
    snug_port_restore(state);
    return is_empty;
}

UINT tx_mutex_create(TX_MUTEX *mutex, CHAR *name, UINT inherits)
{
    *mutex = (TX_MUTEX){.tx_mutex_inherit = inherits};
    JOIN_RING(_tx_mutex_created_ptr, mutex, tx_mutex_created_next);
    return TX_SUCCESS;
}

UINT tx_mutex_get(TX_MUTEX *mutex, ULONG wait)
{
    const uint32_t state = snug_port_mask();

    for (; mutex->tx_mutex_owner; mutex->tx_mutex_suspended_count--) {
        if (current->tx_thread_priority < mutex->tx_mutex_owner->tx_thread_priority) {
            mutex->tx_mutex_owner->tx_thread_priority = current->tx_thread_priority;
        }
        mutex->tx_mutex_suspended_count++;
        wait_for(mutex);
    }
    mutex->tx_mutex_owner = current;
    mutex->tx_mutex_ownership_count = 1;
    snug_port_restore(state);
    return TX_SUCCESS;
}

UINT tx_mutex_put(TX_MUTEX *mutex)
{
    const uint32_t state = snug_port_mask();

    current->tx_thread_priority = current->tx_thread_user_priority;
    mutex->tx_mutex_owner = NULL;
    mutex->tx_mutex_ownership_count = 0;
    wake_all(mutex);
    reschedule(state);
    return TX_SUCCESS;
}

UINT tx_byte_pool_create(TX_BYTE_POOL *pool, CHAR *name, void *memory, ULONG bytes)
{
    *pool = (TX_BYTE_POOL){memory, bytes, 0, NULL};
    JOIN_RING(_tx_byte_pool_created_ptr, pool, tx_byte_pool_created_next);
    return TX_SUCCESS;
}

UINT tx_byte_allocate(TX_BYTE_POOL *pool, void **block, ULONG bytes, ULONG wait)
{
    *block = pool->tx_byte_pool_start + pool->used;
    pool->used += bytes;
    return pool->used > pool->tx_byte_pool_size;
}

static void idle(ULONG unused)
{
    for (;;) {
    }
}

void tx_kernel_enter(void)
{
    static TX_THREAD idler;
    static ULONG stack[64];

    (void)tx_thread_create(&idler, "idle", idle, 0, stack, sizeof stack, IDLE_PRIORITY,
                           IDLE_PRIORITY, TX_NO_TIME_SLICE, TX_AUTO_START);
    tx_application_define(free_ram);
    switcher_start(tick);
}
/* NOLINTEND(misc-unused-parameters) */
