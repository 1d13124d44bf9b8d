/* The heap's inline port for RV32 in machine mode; see snug_port.h. */
#ifndef SNUG_RISCV_HEAP_PORT_H
#define SNUG_RISCV_HEAP_PORT_H

#include <stddef.h>
#include <stdint.h>

#define SNUG_RISCV_MSTATUS_MIE 8U
#define SNUG_PORT_UNMASKED SNUG_RISCV_MSTATUS_MIE

/* No register tells a handler from a task, so the trap entry counts itself in and out here. */
extern volatile uint32_t snug_riscv_trap_depth;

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

/* The one hart that may use the heap. */
#ifndef SNUG_RISCV_HART
#define SNUG_RISCV_HART 0
#endif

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

#endif
