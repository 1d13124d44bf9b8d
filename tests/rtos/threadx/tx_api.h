/* A stand-in for ThreadX on Cortex-M3: the names that Snug's adapter and tests rely on. Its threads
 * preempt each other past thresholds, share time, block, and inherit priorities through a mutex. */
#ifndef SNUG_TESTS_TX_API_H
#define SNUG_TESTS_TX_API_H

#include <stdint.h>

typedef char CHAR;
typedef unsigned UINT;
typedef unsigned long ULONG;

#define TX_WAIT_FOREVER 0xFFFFFFFFUL
enum {
    TX_SUCCESS = 0,
    TX_NO_WAIT = 0,
    TX_NO_TIME_SLICE = 0,
    TX_AUTO_START = 1,
    TX_INHERIT = 1,
    TX_CALLER_ERROR = 0x13,
};
enum {
    TX_READY,
    TX_COMPLETED,
    TX_TERMINATED,
    TX_SUSPENDED,
    TX_SLEEP
};

typedef struct thread {
    void *tx_thread_stack_ptr, *tx_thread_stack_start, *tx_thread_stack_end;
    CHAR *tx_thread_name;
    UINT tx_thread_state, tx_thread_priority, tx_thread_user_priority, threshold;
    ULONG time_slice, wakes_at, last_turn, has_run;
    const void *waits_for;
    struct thread *tx_thread_created_next;
} TX_THREAD;

typedef struct queue {
    UINT tx_queue_message_size, tx_queue_enqueued;
    ULONG *tx_queue_start, *tx_queue_end, *tx_queue_read;
    struct queue *tx_queue_created_next;
} TX_QUEUE;

typedef struct mutex {
    UINT tx_mutex_inherit, tx_mutex_ownership_count, tx_mutex_suspended_count;
    TX_THREAD *tx_mutex_owner;
    struct mutex *tx_mutex_created_next;
} TX_MUTEX;

typedef struct byte_pool {
    uint8_t *tx_byte_pool_start;
    ULONG tx_byte_pool_size, used;
    struct byte_pool *tx_byte_pool_created_next;
} TX_BYTE_POOL;

typedef struct block_pool {
    uint8_t *tx_block_pool_start;
    ULONG tx_block_pool_size;
    struct block_pool *tx_block_pool_created_next;
} TX_BLOCK_POOL;

void tx_kernel_enter(void);
void tx_application_define(void *first_unused_memory);

UINT tx_thread_create(TX_THREAD *thread, CHAR *name, void (*entry)(ULONG), ULONG argument,
                      void *stack, ULONG stack_bytes, UINT priority, UINT threshold,
                      ULONG time_slice, UINT starts);
UINT tx_thread_terminate(TX_THREAD *thread);
UINT tx_thread_delete(TX_THREAD *thread);
UINT tx_thread_sleep(ULONG ticks);
TX_THREAD *tx_thread_identify(void);
UINT tx_thread_preemption_change(TX_THREAD *thread, UINT threshold, UINT *before);
UINT tx_thread_time_slice_change(TX_THREAD *thread, ULONG time_slice, ULONG *before);

/* Messages are one word. */
UINT tx_queue_create(TX_QUEUE *queue, CHAR *name, UINT words, void *storage, ULONG bytes);
UINT tx_queue_send(TX_QUEUE *queue, void *message, ULONG wait);
UINT tx_queue_receive(TX_QUEUE *queue, void *message, ULONG wait);

UINT tx_mutex_create(TX_MUTEX *mutex, CHAR *name, UINT inherits);
UINT tx_mutex_get(TX_MUTEX *mutex, ULONG wait);
UINT tx_mutex_put(TX_MUTEX *mutex);

UINT tx_byte_pool_create(TX_BYTE_POOL *pool, CHAR *name, void *memory, ULONG bytes);
UINT tx_byte_allocate(TX_BYTE_POOL *pool, void **block, ULONG bytes, ULONG wait);

#endif
