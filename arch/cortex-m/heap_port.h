/* The heap's inline port for Cortex-M; see snug_port.h. PRIMASK needs privileged code. */
#ifndef SNUG_CORTEX_M_HEAP_PORT_H
#define SNUG_CORTEX_M_HEAP_PORT_H

#include <stdbool.h>
#include <stdint.h>

static inline __attribute__((always_inline)) uint32_t snug_port_mask(void)
{
    uint32_t state;

    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(state) : : "memory");
    return state;
}

static inline __attribute__((always_inline)) void snug_port_restore(uint32_t state)
{
    __asm__ volatile("msr primask, %0" : : "r"(state) : "memory");
}

static inline __attribute__((always_inline)) bool snug_port_in_interrupt(void)
{
    uint32_t exception;

    /* Not volatile: the answer cannot change within one call of a function. */
    __asm__("mrs %0, ipsr" : "=r"(exception));
    return exception != 0;
}

#endif
