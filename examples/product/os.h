/* What the product needs of a kernel. os_snug.c supplies it; another kernel needs only that file
 * rewritten. A call that cannot get memory ends the run. */
#ifndef PRODUCT_OS_H
#define PRODUCT_OS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OS_FOREVER UINT32_MAX

/* A task of this priority is a real-time one: it preempts a collection. */
enum {
    OS_REAL_TIME = 6
};

struct os_queue;
struct os_mutex;

/* Starts the heap in `heap_bytes`, calls `start` to make the tasks, and runs them. */
void os_run(size_t heap_bytes, void (*start)(void));

void os_spawn(const char *name, void (*entry)(void *), size_t stack_bytes, unsigned priority);

/* Time is in ticks of a millisecond. */
uint32_t os_ticks(void);
void os_sleep(uint32_t ticks);
void os_sleep_until(uint32_t tick);

/* Queues carry any pointer but NULL. An interrupt may use one with a timeout of 0. */
struct os_queue *os_queue_new(size_t capacity);
void os_queue_delete(struct os_queue *queue);
bool os_send(struct os_queue *queue, void *item, uint32_t timeout_ticks);
void *os_receive(struct os_queue *queue, uint32_t timeout_ticks);

struct os_mutex *os_mutex_new(void);
void os_lock(struct os_mutex *mutex);
void os_unlock(struct os_mutex *mutex);

/* The kernel's own heap, which lwIP shares. */
void *os_malloc(size_t size_bytes);
void os_free(void *block);

/* Prints what the heap has left. */
void os_report_heap(void);

/* Ends the run as a failure. The product defines these. */
__attribute__((noreturn)) void product_fail(const char *why);
void *product_need(void *memory);

#endif
