/* os.h on Snug's kernel. Stacks, queues and mutexes come from malloc. */
#include "os.h"
#include "product.h"

#include "snug_kernel.h"

#include <malloc.h>
#include <stdio.h>

struct os_queue {
    struct snug_queue queue;
    void *slots[];
};

struct os_mutex {
    struct snug_mutex mutex;
};

extern char free_ram[] __asm__("__snug_heap_start");

#if PRODUCT_STEP == 0

enum {
    UNUSED_HEAP_BYTES = 1024 /* the kernel needs a heap to have been started */
};

static size_t used_bytes, limit_bytes;
static struct snug_mutex malloc_mutex;

void *_sbrk(ptrdiff_t change)
{
    if (used_bytes + (size_t)change > limit_bytes) {
        return (void *)-1;
    }
    used_bytes += (size_t)change;
    return free_ram + UNUSED_HEAP_BYTES + used_bytes - change;
}

void __malloc_lock(struct _reent *state)
{
    (void)state;
    (void)snug_mutex_lock(&malloc_mutex, SNUG_FOREVER);
}

void __malloc_unlock(struct _reent *state)
{
    (void)state;
    snug_mutex_unlock(&malloc_mutex);
}

static enum snug_status start_heap(size_t heap_bytes)
{
    limit_bytes = heap_bytes;
    return snug_init(free_ram, UNUSED_HEAP_BYTES);
}

void os_report_heap(void)
{
    printf("free bytes: %u\n", limit_bytes - mallinfo().uordblks);
    printf("largest block: %u\n", product_largest_block(malloc, free, limit_bytes));
}

#else

static enum snug_status start_heap(size_t heap_bytes)
{
    return snug_init(free_ram, heap_bytes);
}

void os_report_heap(void)
{
    const size_t free_bytes = mallinfo().fordblks;

    printf("free bytes: %u\n", free_bytes);
    printf("largest block: %u\n", product_largest_block(malloc, free, free_bytes));
}

#endif

/* QEMU loses ticks while the processor sleeps, which would spoil the timing. */
static bool stay_awake(void)
{
    return true;
}

void os_run(size_t heap_bytes, void (*start)(void))
{
    if (start_heap(heap_bytes) != SNUG_OK) {
        product_fail("the heap did not start");
    }
    start();
    snug_kernel_run(stay_awake);
}

void os_spawn(const char *name, void (*entry)(void *), size_t stack_bytes, unsigned priority)
{
    const size_t bytes = SNUG_STACK_BYTES(stack_bytes) + SNUG_STACK_ALIGNMENT;
    const struct snug_task_config config = {
        .name = name,
        .entry = entry,
        .stack = product_need(malloc(bytes)),
        .stack_bytes = bytes,
        .priority = (uint8_t)priority,
        .real_time = priority == OS_REAL_TIME,
    };

    if (!snug_task_start(product_need(calloc(1, sizeof(struct snug_task))), &config)) {
        product_fail("a task did not start");
    }
}

uint32_t os_ticks(void)
{
    return snug_kernel_ticks();
}

void os_sleep(uint32_t ticks)
{
    snug_task_sleep(ticks);
}

void os_sleep_until(uint32_t tick)
{
    snug_task_sleep_until(tick);
}

struct os_queue *os_queue_new(size_t capacity)
{
    struct os_queue *const queue =
        product_need(calloc(1, sizeof *queue + capacity * sizeof(void *)));

    if (!snug_queue_init(&queue->queue, queue->slots, capacity)) {
        product_fail("a queue was refused");
    }
    return queue;
}

void os_queue_delete(struct os_queue *queue)
{
    snug_queue_destroy(&queue->queue);
    free(queue);
}

bool os_send(struct os_queue *queue, void *item, uint32_t timeout_ticks)
{
    return snug_queue_send(&queue->queue, item, timeout_ticks);
}

void *os_receive(struct os_queue *queue, uint32_t timeout_ticks)
{
    return snug_queue_receive(&queue->queue, timeout_ticks);
}

struct os_mutex *os_mutex_new(void)
{
    return product_need(calloc(1, sizeof(struct os_mutex)));
}

void os_lock(struct os_mutex *mutex)
{
    (void)snug_mutex_lock(&mutex->mutex, SNUG_FOREVER);
}

void os_unlock(struct os_mutex *mutex)
{
    snug_mutex_unlock(&mutex->mutex);
}

void *os_malloc(size_t size_bytes)
{
    return malloc(size_bytes);
}

void os_free(void *block)
{
    free(block);
}
