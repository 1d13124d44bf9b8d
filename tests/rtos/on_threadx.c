/* rtos.h on ThreadX. Half of the stacks, and the queues, lie in a pool outside static data. */
#include "rtos.h"

#include "check.h"
#include "snug.h"
#include "snug_threadx.h"

#include "tx_api.h"

#define PRIORITY(urgency) (10U - (urgency))

enum {
    HEAP_BYTES = 64 * 1024,
    POOL_BYTES = 16 * 1024,
};

static TX_THREAD threads[RTOS_TASKS + 1];
static TX_QUEUE queues[RTOS_QUEUES];
static TX_MUTEX mutex;
static void *pooled_stacks[RTOS_TASKS / 2];

static void call(ULONG entry)
{
    ((void (*)(void))entry)();
}

static void create(unsigned task, const char *name, void (*entry)(void), unsigned urgency,
                   void *stack, size_t stack_bytes)
{
    CHECK_EQ(tx_thread_create(&threads[task], (CHAR *)(uintptr_t)name, call, (ULONG)entry, stack,
                              stack_bytes, PRIORITY(urgency), PRIORITY(urgency), 1, TX_AUTO_START),
             TX_SUCCESS);
}

void rtos_start(unsigned task, const char *name, void (*entry)(void), enum rtos_priority priority)
{
    static ULONG stacks[RTOS_TASKS / 2][RTOS_STACK_BYTES / sizeof(ULONG)];

    create(task, name, entry, priority, task % 2 ? stacks[task / 2] : pooled_stacks[task / 2],
           RTOS_STACK_BYTES);
}

void rtos_stop(unsigned task)
{
    CHECK_EQ(tx_thread_terminate(&threads[task]), TX_SUCCESS);
    CHECK_EQ(tx_thread_delete(&threads[task]), TX_SUCCESS);
}

void rtos_sleep(uint32_t ticks)
{
    CHECK_EQ(tx_thread_sleep(ticks), TX_SUCCESS);
}

bool rtos_send(unsigned queue, void *item)
{
    return tx_queue_send(&queues[queue], &item, TX_NO_WAIT) == TX_SUCCESS;
}

void *rtos_receive(unsigned queue, bool waits)
{
    void *item = NULL;

    (void)tx_queue_receive(&queues[queue], &item, waits ? TX_WAIT_FOREVER : TX_NO_WAIT);
    return item;
}

void rtos_lock(void)
{
    CHECK_EQ(tx_mutex_get(&mutex, TX_WAIT_FOREVER), TX_SUCCESS);
}

void rtos_unlock(void)
{
    CHECK_EQ(tx_mutex_put(&mutex), TX_SUCCESS);
}

static void *take(size_t bytes)
{
    static TX_BYTE_POOL pool;
    void *block = NULL;

    CHECK(pool.tx_byte_pool_size ||
          tx_byte_pool_create(&pool, "pool", (void *)0x21000000, POOL_BYTES) == TX_SUCCESS);
    CHECK_EQ(tx_byte_allocate(&pool, &block, bytes, TX_NO_WAIT), TX_SUCCESS);
    return block;
}

void tx_application_define(void *first_unused_memory)
{
    static ULONG stack[2 * RTOS_STACK_BYTES / sizeof(ULONG)];
    const size_t queue_bytes = RTOS_QUEUE_ITEMS * sizeof(ULONG);

    CHECK_EQ(snug_init(first_unused_memory, HEAP_BYTES), SNUG_OK);
    snug_threadx_real_time_above(PRIORITY(RTOS_HIGH));
    for (unsigned i = 0; i < RTOS_TASKS / 2; i++) {
        pooled_stacks[i] = take(RTOS_STACK_BYTES);
    }
    for (unsigned i = 0; i < RTOS_QUEUES; i++) {
        CHECK_EQ(tx_queue_create(&queues[i], "queue", 1, take(queue_bytes), queue_bytes),
                 TX_SUCCESS);
    }
    CHECK_EQ(tx_mutex_create(&mutex, "mutex", TX_INHERIT), TX_SUCCESS);
    create(RTOS_TASKS, "cases", run_cases, RTOS_MIDDLE, stack, sizeof stack);
}

int main(void)
{
    tx_kernel_enter();
    return 1;
}
