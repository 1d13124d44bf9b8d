/** @file
 * All that the kernel needs of a processor. The host's port is the one to read first.
 *
 * Each port's header defines these:
 *
 * - `SNUG_STACK_GUARD_BYTES` is the size of the guard at the bottom of each stack.
 * - `SNUG_STACK_ALIGNMENT` is the guard's alignment.
 * - `SNUG_STACK_BYTES(bytes)` is the size of a stack: `bytes`, the guard and one saved context.
 * - `void snug_port_request_switch(void)` has snug_kernel_switch() called once interrupts are
 *   unmasked and all handlers have returned.
 * - `bool snug_port_was_masked(uint32_t state)` interprets a result of `snug_port_mask`.
 * - `void snug_port_sleep(void)` waits for an interrupt. */
#ifndef SNUG_KERNEL_PORT_H
#define SNUG_KERNEL_PORT_H

#include "snug_port.h"

#ifdef __cplusplus
extern "C" {
#endif

#if defined(SNUG_PORT_CORTEX_M)
#include "cortex-m/kernel_port.h"
#elif defined(SNUG_PORT_RISCV)
#include "riscv/kernel_port.h"
#else
#include "host/kernel_port.h"
#endif

struct snug_task;
struct snug_task_view;

/** Takes over task switches and faults, and returns the stack that `main` runs on. Its bottom is
 * NULL if the port cannot guard it. */
struct snug_span snug_port_adopt_main(void);

/** Makes a stack that a task has used plain memory again. */
void snug_port_release_stack(const struct snug_task *task);

/** Builds a context on the task's stack that calls `entry(argument)` and then snug_task_exit(), and
 * returns its stack pointer. */
void *snug_port_first_context(const struct snug_task *task, void (*entry)(void *), void *argument);

/** Readies the processor to run `task`. From now on a write to its guard faults, where the hardware
 * can do that. */
void snug_port_activate(const struct snug_task *task);

/** Sets the `registers` and `stack_pointer` of a preempted task's `view`, whose `stack` is already
 * set. A real-time task may have overwritten `context`, so nothing in that can be trusted. */
void snug_port_describe_context(const void *context, struct snug_task_view *view);

/* ---- What the kernel gives a port ---- */

/** Takes the running task's saved context, and returns the one to resume. */
void *snug_kernel_switch(void *stack_pointer);

/** Reports a fault of the running task, or of a handler that interrupted it. `what` becomes a stack
 * overflow if `stack_pointer`, which may be NULL, lies in or below the task's guard. */
__attribute__((noreturn)) void snug_kernel_trap(const char *what, uintptr_t pc,
                                                const void *stack_pointer, bool in_interrupt);

/** The `what` of a stack overflow. */
extern const char snug_stack_overflow[];

#ifdef __cplusplus
}
#endif
#endif
