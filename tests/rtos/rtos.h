/* What contract.c needs of a kernel. Each on_*.c supplies it in the kernel's own calls, and so
 * builds with the real kernel as it does with the stand-in. */
#ifndef SNUG_TESTS_RTOS_H
#define SNUG_TESTS_RTOS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RTOS_TASKS = 6,
    RTOS_STACK_BYTES = 3072,
    RTOS_QUEUES = 4,
    RTOS_QUEUE_ITEMS = 8,
};

/* A larger number is more urgent. Only a task of the last priority is a real-time one. */
enum rtos_priority {
    RTOS_LOW = 1,
    RTOS_MIDDLE,
    RTOS_HIGH,
    RTOS_REAL_TIME,
};

/* The kernel's side calls this, in a task of the middle priority. */
void run_cases(void);

/* Starts task number `task`, which never returns. It must be stopped before the number is reused.
 */
void rtos_start(unsigned task, const char *name, void (*entry)(void), enum rtos_priority priority);
void rtos_stop(unsigned task);

/* Ticks are milliseconds. */
void rtos_sleep(uint32_t ticks);

/* Queues of pointers, by number. Sending never waits, and an interrupt may do it. */
bool rtos_send(unsigned queue, void *item);
void *rtos_receive(unsigned queue, bool waits);

/* One mutex, with priority inheritance. */
void rtos_lock(void);
void rtos_unlock(void);

#endif
