/** @file
 * All that the heap needs of a processor and a linker. The compiler's target picks the port.
 *
 * Each port's header defines these three functions inline. The first two are also compiler
 * barriers.
 *
 * - `uint32_t snug_port_mask(void)` masks interrupts, and returns the earlier state.
 * - `void snug_port_restore(uint32_t state)` puts that state back.
 * - `uint32_t snug_port_in_interrupt(void)` returns 0 in a task.
 *
 * It also defines `SNUG_PORT_UNMASKED`, the state in which interrupts are enabled. It may define
 * its own forms of the steps in arch/generic_steps.h. */
#ifndef SNUG_PORT_H
#define SNUG_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @cond INTERNAL */
typedef uint32_t __attribute__((may_alias)) snug_port_word;
struct snug_port_four {
    uintptr_t a, b, c, d;
};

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

/** @endcond */
/** A range of addresses. */
struct snug_span {
    const void *from; /**< The first address. */
    const void *to;   /**< The address just after the last. */
};

/** Where a program's memory lies. */
struct snug_layout {
    struct snug_span region; /**< The memory for the heap. */
    struct snug_span data;   /**< Any second span of static data. It may be empty. */
    struct snug_span bss;    /**< Static data, which must include Snug's own variables. */
    const void *stack_top;   /**< Just above the stack that `main` runs on. */
    const void *stack_limit; /**< Optional. A stack pointer below this is on another stack. */
};

/** Fills in what the linker's symbols tell, and NULL for the rest.
 *
 * | Memory | CMSIS, and Nordic's MDK | STM32Cube |
 * |---|---|---|
 * | top of the stack | `__StackTop` | `_estack` |
 * | `.data` | `__data_start__`, `__data_end__` | `_sdata`, `_edata` |
 * | `.bss` | `__bss_start__`, `__bss_end__` | the same |
 * | other sections, such as `.noinit` | from `__RAM_BASE` to `end` | from `_sdata` to `end` |
 * | core-coupled RAM | | `_sccmram`, `_eccmram` |
 *
 * The Pico SDK has CMSIS's names. Under it Snug's CMake files define `SNUG_PICO_SDK`, which adds
 * its uninitialised variables and both scratch banks.
 *
 * A gap of less than 256 KiB between two of these symbols is scanned, so it must be RAM. A longer
 * gap is taken to lie between two RAM banks, and is not read. Collections see no other section,
 * such as one in a further bank, or one before `.data` in a script without `__RAM_BASE`. If it
 * holds heap pointers, register it with snug_add_scan().
 *
 * Types and roots are recorded in the constant sections `snug_types` and `snug_roots`. GNU ld puts
 * those in flash without being told. */
void snug_port_layout(struct snug_layout *layout);

/** Returns the memory that the C library's own allocator has taken, if that is linked. Collections
 * scan all of it, so even a stale pointer in a freed block keeps and pins its object. */
struct snug_span snug_port_libc_heap(void);

#ifdef SNUG_PORT_HOST
/* The calling thread's _Thread_local data. In firmware that lies among the static data. */
struct snug_span snug_port_thread_data(void);
#endif

/** The work that snug_port_enter() runs. */
typedef void *snug_port_work(uintptr_t a, uintptr_t b, const void *stack_pointer);

/** Pushes every register that a call preserves, and returns `work(a, b, stack_pointer)`. All the
 * caller's pointers then lie at or above `stack_pointer`, and the heap's own frames lie below it.
 * `a` and `b` are not pushed. */
void *snug_port_enter(uintptr_t a, uintptr_t b, snug_port_work *work);

#ifdef __cplusplus
}
#endif
#endif
