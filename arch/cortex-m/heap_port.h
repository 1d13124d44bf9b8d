/* The heap's inline port for Cortex-M; see snug_port.h. PRIMASK needs privileged code. */
#ifndef SNUG_CORTEX_M_HEAP_PORT_H
#define SNUG_CORTEX_M_HEAP_PORT_H

#include <stddef.h>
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

static inline __attribute__((always_inline)) uint32_t snug_port_in_interrupt(void)
{
    uint32_t exception;

    /* Not volatile: the answer cannot change within one call of a function. */
    __asm__("mrs %0, ipsr" : "=r"(exception));
    return exception;
}

static inline __attribute__((always_inline)) uint32_t snug_port_top_bit_right(size_t n)
{
    uint32_t bit = 0x80000000U;

    /* A rotation takes its count modulo 32, which GCC does not use. */
    __asm__(".syntax unified\n\trors %0, %1" : "+l"(bit) : "l"(n) : "cc");
    return bit;
}

#endif
