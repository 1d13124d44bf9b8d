/* Queues of pointers.
 *
 * The slots are declared roots, and an empty one holds NULL. An interrupt may fill or clear one
 * in the middle of a collection: its object is pinned, and the collector writes only the slots
 * whose objects move. */
#include "kernel.h"

static void empty(struct snug_queue *queue)
{
    queue->count = 0;
    for (size_t i = 0; i < queue->capacity; i++) {
        queue->slots[i] = NULL;
    }
}

/* Nothing else can keep such a queue's messages, so its task's stack must always be scanned. */
static void count_local_queue(void *const *slots, int change)
{
    snug_kernel_lock_heap();
    for (struct snug_task *task = snug_kernel.tasks; task; task = task->next) {
        const void *const lowest =
            task == snug_kernel.current ? __builtin_frame_address(0) : task->stack_pointer;

        if ((uintptr_t)slots >= (uintptr_t)lowest &&
            (uintptr_t)slots < (uintptr_t)task->stack_top) {
            if (task->local_queues != UINT8_MAX && task->local_queues + change >= 0) {
                task->local_queues = (uint8_t)(task->local_queues + change);
            }
            break;
        }
    }
    snug_kernel_unlock_heap();
}

bool snug_queue_init(struct snug_queue *queue, void **slots, size_t capacity)
{
    if (!slots || capacity == 0 || capacity > SIZE_MAX / sizeof *slots) {
        return false;
    }
    snug_kernel_adopt_main();
    snug_remove_range(&queue->range);
    *queue = (struct snug_queue){.slots = slots, .capacity = capacity};
    empty(queue);
    /* A frame can end without warning, so no record may point into one. Its words are scanned. */
    if (snug_on_own_stack(queue) || snug_add_roots(&queue->range, slots, capacity)) {
        count_local_queue(slots, 1);
        return true;
    }
    queue->capacity = 0;
    return false;
}

void snug_queue_destroy(struct snug_queue *queue)
{
    snug_kernel_require(queue->waiters == 0, "a queue destroyed while a task waits for it");
    if (queue->capacity) {
        count_local_queue(queue->slots, -1);
    }
    empty(queue);
    queue->capacity = 0;
    snug_remove_range(&queue->range);
}

static inline bool try_send(struct snug_queue *queue, void *item)
{
    const size_t capacity = queue->capacity;
    const uint32_t state = snug_port_mask();
    const size_t count = queue->count;

    if (count < capacity) {
        const size_t index = queue->first + count;

        queue->slots[index < capacity ? index : index - capacity] = item;
        queue->count = count + 1;
    }
    snug_port_restore(state);
    return count < capacity;
}

static inline void *try_receive(struct snug_queue *queue)
{
    void *item = NULL;
    const uint32_t state = snug_port_mask();
    const size_t count = queue->count;

    if (count > 0) {
        const size_t first = queue->first;

        item = queue->slots[first];
        queue->slots[first] = NULL;
        queue->first = first + 1 < queue->capacity ? first + 1 : 0;
        queue->count = count - 1;
    }
    snug_port_restore(state);
    return item;
}

/* Waits for the queue to hold some other number of items than `count`. */
static bool wait_while(struct snug_queue *queue, size_t count, uint32_t start_tick,
                       uint32_t timeout_ticks, void *const *locals)
{
    struct snug_wait wait = {
        .word = &queue->count,
        .value = count,
        .start_tick = start_tick,
        .timeout_ticks = timeout_ticks,
        .locals = locals,
    };

    snug_kernel_require(queue->capacity > 0, "a queue used without snug_queue_init");
    return snug_kernel_wait_counted(&wait, &queue->waiters);
}

bool snug_queue_send(struct snug_queue *queue, void *item, uint32_t timeout_ticks)
{
    const uint32_t start_tick = snug_kernel.ticks;

    if (!item) {
        return false;
    }
    while (!try_send(queue, item)) {
        if (!wait_while(queue, queue->capacity, start_tick, timeout_ticks, NULL)) {
            return false;
        }
    }
    if (queue->waiters) {
        snug_port_request_switch();
    }
    return true;
}

void *snug_kernel_receive(struct snug_queue *queue, uint32_t timeout_ticks, void *const *locals)
{
    const uint32_t start_tick = snug_kernel.ticks;
    void *item = try_receive(queue);

    for (; !item; item = try_receive(queue)) {
        if (!wait_while(queue, 0, start_tick, timeout_ticks, locals)) {
            return NULL;
        }
    }
    if (queue->waiters) {
        snug_port_request_switch();
    }
    return item;
}

void *snug_queue_receive(struct snug_queue *queue, uint32_t timeout_ticks)
{
    return snug_kernel_receive(queue, timeout_ticks, NULL);
}
