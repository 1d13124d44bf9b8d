/* All that the heap needs of a processor and a linker. The compiler's target picks the port.
 *
 * Each port's header defines these inline:
 *
 *   uint32_t snug_port_mask(void)           masks interrupts and returns the earlier state
 *   void snug_port_restore(uint32_t state)  puts that state back
 *   uint32_t snug_port_in_interrupt(void)   0 in a task
 *
 * SNUG_PORT_UNMASKED is the state in which interrupts are enabled. The first two are also compiler
 * barriers. A port may define its own forms of the steps in generic_steps.h. */
#ifndef SNUG_PORT_H
#define SNUG_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t __attribute__((may_alias)) snug_port_word;

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#define SNUG_PORT_CORTEX_M 1
#include "cortex-m/heap_port.h"
#elif defined(__linux__)
#define SNUG_PORT_HOST 1
#include "host/heap_port.h"
#elif defined(__riscv) && __riscv_xlen == 32
#define SNUG_PORT_RISCV 1
#include "riscv/heap_port.h"
#else
#error "Snug has ports for Cortex-M, RV32 and a Linux host; this target is none of them"
#endif

#include "generic_steps.h"

/* Tells of a fault, where the port has a way. In firmware it leaves both in registers, for a
 * debugger. */
#ifdef SNUG_PORT_HOST
void snug_port_say(const char *what, const void *where);
#else
static inline void snug_port_say(const char *what, const void *where)
{
    __asm__ volatile("" : : "r"(what), "r"(where));
}
#endif

/* The addresses [from, to). */
struct snug_span {
    const void *from, *to;
};

/* Where a program's memory lies. */
struct snug_layout {
    struct snug_span region;    /* for the heap */
    struct snug_span data, bss; /* static data */
    const void *stack_top;      /* just above the stack that `main` runs on */
    const void *stack_limit;    /* optional: a stack pointer below this is on another stack */
};

/* Fills in what the linker's symbols tell, and NULL for the rest. */
void snug_port_layout(struct snug_layout *layout);

/* The memory that the C library's own allocator has taken so far; empty if it is not linked. */
struct snug_span snug_port_libc_heap(void);

#ifdef SNUG_PORT_HOST
/* The calling thread's _Thread_local data. In firmware that lies among the static data. */
struct snug_span snug_port_thread_data(void);
#endif

/* Pushes every register that a call preserves, and returns `work(a, b, stack_pointer)`. All the
 * caller's pointers then lie at or above `stack_pointer`, and the heap's own frames below it.
 * `a` and `b` are not pushed. */
typedef void *snug_port_work(uintptr_t a, uintptr_t b, const void *stack_pointer);
void *snug_port_enter(uintptr_t a, uintptr_t b, snug_port_work *work);

#ifdef __cplusplus
}
#endif
#endif
