/* Preemptive task switches on an MPS2 with a Cortex-M3, for the stand-ins of other kernels. */
#ifndef SNUG_TESTS_SWITCHER_H
#define SNUG_TESTS_SWITCHER_H

#include <stdint.h>

/* A context is r4 to r11, and then what an exception stacks. */
enum {
    SWITCHER_SAVED_WORDS = 8
};

/* Builds a context below `top` that calls `entry(argument)`. */
uint32_t *switcher_first_context(void *top, uintptr_t entry, uintptr_t argument);

/* Has switcher_choose called once interrupts are unmasked and all handlers have returned. */
void switcher_request(void);

/* Calls `tick` each millisecond, and leaves the caller for good. */
__attribute__((noreturn)) void switcher_start(void (*tick)(void));

void PendSV_Handler(void);
void SysTick_Handler(void);

/* The stand-in defines this. It runs masked, takes the running task's context, or NULL the first
 * time, and returns the one to resume. */
uint32_t *switcher_choose(uint32_t *context);

#endif
