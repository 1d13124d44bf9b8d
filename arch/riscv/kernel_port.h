/* The kernel's inline port for RV32; see snug_kernel_port.h. */
#ifndef SNUG_RISCV_KERNEL_PORT_H
#define SNUG_RISCV_KERNEL_PORT_H

#include <stdbool.h>
#include <stdint.h>

/* A trap pushes its context with the PMP out of force, so the guard has room for one. */
#define SNUG_PORT_CONTEXT_BYTES 128U
#define SNUG_STACK_GUARD_BYTES SNUG_PORT_CONTEXT_BYTES
#define SNUG_STACK_ALIGNMENT 16U
#define SNUG_STACK_BYTES(bytes) ((bytes) + SNUG_STACK_GUARD_BYTES + SNUG_PORT_CONTEXT_BYTES)

/* The CLINT's software interrupt for hart 0. */
#ifndef SNUG_RISCV_MSIP_ADDRESS
#define SNUG_RISCV_MSIP_ADDRESS 0x02000000U
#endif
#define SNUG_RISCV_MSIP (*(volatile uint32_t *)SNUG_RISCV_MSIP_ADDRESS)

static inline __attribute__((always_inline)) void snug_port_request_switch(void)
{
    __asm__ volatile("" : : : "memory");
    SNUG_RISCV_MSIP = 1;
    /* Reading it back waits for the store to arrive. The write to mstatus changes nothing, but
     * makes the hart look for interrupts at once. */
    (void)SNUG_RISCV_MSIP;
    __asm__ volatile("csrsi mstatus, 0" : : : "memory");
}

static inline bool snug_port_was_masked(uint32_t state)
{
    return state == 0;
}

static inline void snug_port_sleep(void)
{
    __asm__ volatile("wfi" : : : "memory");
}

#endif
