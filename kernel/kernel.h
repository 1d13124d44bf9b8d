/* The kernel's internals.
 *
 * Nothing wakes a task. A waiting task says which word it watches, and the scheduler runs it once
 * that word has changed. So there are no wait lists to corrupt and no wake-up to lose, and
 * whoever changes such a word has only to request a switch. */
#ifndef SNUG_KERNEL_INTERNAL_H
#define SNUG_KERNEL_INTERNAL_H

#include "snug_kernel.h"

/* Fills unused stack. The guard keeps it for ever, as a canary. */
#define SNUG_STACK_PAINT (UINTPTR_MAX / 0xFFU * 0xA5U)

/* What a task waits for. It lives in the frame of the call that waits. */
struct snug_wait {
    const volatile uintptr_t *word; /* if not NULL, the wait ends when this differs from `value` */
    uintptr_t value;
    const struct snug_mutex *mutex; /* if not NULL, it ends when this is free */
    uint32_t start_tick, timeout_ticks;
    /* The task's pointers: the declared ones, or if that is NULL, its stack from `live_from` up. */
    void *const *locals;
    const void *live_from;
};

struct snug_kernel {
    /* Written by the scheduler. */
    struct snug_task *current;
    const struct snug_task *chosen; /* whose turn it is; `current` may be working for it */
    uint32_t turns;
    volatile bool heap_lock_holds_up;
    /* Written by the tick, and by a task that yields. */
    volatile bool turn_over;
    volatile uint32_t ticks;
    /* Written under the heap lock. */
    struct snug_task *volatile tasks;
    volatile size_t live_tasks;
    /* Written by `main`. */
    volatile bool running;
    const void *volatile main_live_from; /* NULL while `main` runs the program's own code */
    void *const *volatile main_locals;   /* if not NULL, these stand for its frames from ... */
    const void *main_declared_from;      /* ... here up */
    snug_switch_hook *on_switch;

    struct snug_mutex heap_lock;
    struct snug_task main;
};
extern struct snug_kernel snug_kernel;

/* Reports a misuse of the kernel by the caller. */
__attribute__((noreturn)) void snug_kernel_fault(const char *what);

static inline void snug_kernel_require(bool holds, const char *otherwise)
{
    if (!holds) {
        snug_kernel_fault(otherwise);
    }
}

/* Whether `address` lies in one of the running task's frames. */
static __attribute__((noinline, unused)) bool snug_on_own_stack(const void *address)
{
    return (uintptr_t)address >= (uintptr_t)__builtin_frame_address(0) &&
           (uintptr_t)address < (uintptr_t)snug_kernel.current->stack_top;
}

/* snug_queue_receive, with the `locals` of a wait. */
void *snug_kernel_receive(struct snug_queue *queue, uint32_t timeout_ticks, void *const *locals);

/* snug_kernel_run, with the `locals` of a wait. */
void snug_kernel_run_with(bool (*idle)(void), void *const *locals);

/* Makes `main` a task and this kernel the heap's scheduler. Only the first call does anything. */
void snug_kernel_adopt_main(void);
void snug_kernel_install_scheduler(void);

void snug_kernel_lock_heap(void);
void snug_kernel_unlock_heap(void);

/* Waits, and returns false if the time ran out. What was awaited may be gone again by then. */
bool snug_kernel_wait(struct snug_wait *wait);

/* The same, counted in `waiters` so that others know to request a switch. */
bool snug_kernel_wait_counted(struct snug_wait *wait, volatile uint16_t *waiters);

#endif
