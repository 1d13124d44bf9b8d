/* The kernel's inline port for Cortex-M; see snug_kernel_port.h. */
#ifndef SNUG_CORTEX_M_KERNEL_PORT_H
#define SNUG_CORTEX_M_KERNEL_PORT_H

#include "core.h"

#include <stdbool.h>
#include <stdint.h>

/* A guard has room for the frame that the processor pushes as it faults. An MPU region is aligned
 * to its size. */
#if SNUG_CORTEX_M_FP_REGISTERS
#define SNUG_STACK_GUARD_BYTES 128U
#define SNUG_PORT_CONTEXT_BYTES 224U
#elif __ARM_ARCH_ISA_THUMB == 2
#define SNUG_STACK_GUARD_BYTES 64U
#define SNUG_PORT_CONTEXT_BYTES 80U
#else
#define SNUG_STACK_GUARD_BYTES 32U
#define SNUG_PORT_CONTEXT_BYTES 80U
#endif
#define SNUG_STACK_ALIGNMENT SNUG_STACK_GUARD_BYTES
#define SNUG_STACK_BYTES(bytes) ((bytes) + SNUG_STACK_GUARD_BYTES + SNUG_PORT_CONTEXT_BYTES)

static inline __attribute__((always_inline)) void snug_port_request_switch(void)
{
    __asm__ volatile("" : : : "memory");
    *(volatile uint32_t *)0xE000ED04U = 1U << 28; /* ICSR.PENDSVSET */
    __asm__ volatile("dsb\n\tisb" : : : "memory");
}

static inline bool snug_port_was_masked(uint32_t state)
{
    return state != 0;
}

static inline void snug_port_sleep(void)
{
    __asm__ volatile("wfi" : : : "memory");
}

#endif
