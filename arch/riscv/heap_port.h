/** @file
 * The heap's port for RV32 in machine mode. snug_port.h describes what a port supplies. */
#ifndef SNUG_RISCV_HEAP_PORT_H
#define SNUG_RISCV_HEAP_PORT_H

#include <stddef.h>
#include <stdint.h>

/** @cond INTERNAL */
#define SNUG_RISCV_MSTATUS_MIE 8U
#define SNUG_PORT_UNMASKED SNUG_RISCV_MSTATUS_MIE
/** @endcond */

/** The number of interrupt handlers that are running. No register tells a handler from a task, so a
 * handler that calls Snug or `free` must add 1 to this first, and subtract it last. */
extern volatile uint32_t snug_riscv_trap_depth;

/** @cond INTERNAL */
static inline __attribute__((always_inline)) uint32_t snug_port_mask(void)
{
    uint32_t state;

    __asm__ volatile("csrrci %0, mstatus, %1"
                     : "=r"(state)
                     : "i"(SNUG_RISCV_MSTATUS_MIE)
                     : "memory");
    return state & SNUG_RISCV_MSTATUS_MIE;
}

static inline __attribute__((always_inline)) void snug_port_restore(uint32_t state)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(state) : "memory");
}
/** @endcond */

#ifndef SNUG_RISCV_HART
/** The one hart that may use the heap. A call from any other ends in snug_panic(). */
#define SNUG_RISCV_HART 0
#endif

/** @cond INTERNAL */
__attribute__((noreturn)) void snug_port_second_core(void);

/* Every call of the heap asks this, so it is also where another hart is stopped. */
static inline __attribute__((always_inline)) uint32_t snug_port_in_interrupt(void)
{
    uint32_t hart;

    __asm__("csrr %0, mhartid" : "=r"(hart));
    if (__builtin_expect(hart != SNUG_RISCV_HART, 0)) {
        snug_port_second_core();
    }
    return snug_riscv_trap_depth;
}
/** @endcond */

#endif
