/* The heap's inline port for Cortex-M; see snug_port.h. PRIMASK needs privileged code. */
#ifndef SNUG_CORTEX_M_HEAP_PORT_H
#define SNUG_CORTEX_M_HEAP_PORT_H

#include <stddef.h>
#include <stdint.h>

#define SNUG_PORT_UNMASKED 0U

/* GCC would spend a low register on the saved mask, and then have to push one. */
#if __ARM_ARCH_ISA_THUMB == 2 && !defined(__clang__)
#define SNUG_MASK_REGISTER "h"
#else
#define SNUG_MASK_REGISTER "r"
#endif

static inline __attribute__((always_inline)) uint32_t snug_port_mask(void)
{
    uint32_t state;

    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=" SNUG_MASK_REGISTER(state) : : "memory");
    return state;
}

static inline __attribute__((always_inline)) void snug_port_restore(uint32_t state)
{
    if (__builtin_constant_p(state) && !state) {
        __asm__ volatile("cpsie i" : : : "memory");
    } else {
        __asm__ volatile("msr primask, %0" : : SNUG_MASK_REGISTER(state) : "memory");
    }
}

#define SNUG_PORT_HAS_ADMIT 1
static inline __attribute__((always_inline)) void snug_port_admit(uint32_t state)
{
    snug_port_restore(state);
    __asm__ volatile("cpsid i" : : : "memory");
}

__attribute__((noreturn)) void snug_port_second_core(void);

/* Every call of the heap asks this, so it is also where a second core is stopped, on a chip whose
 * register at SNUG_CORE_NUMBER_ADDRESS reads 0 on the first. */
static inline __attribute__((always_inline)) uint32_t snug_port_in_interrupt(void)
{
    uint32_t exception;

#ifdef SNUG_CORE_NUMBER_ADDRESS
    if (*(const volatile uint32_t *)SNUG_CORE_NUMBER_ADDRESS) {
        snug_port_second_core();
    }
#endif
    __asm__ volatile("mrs %0, ipsr" : "=l"(exception));
    return exception;
}

#if __ARM_ARCH_ISA_THUMB == 2
#define SNUG_PORT_HAS_STEPS 1

/* A rotation takes its count modulo 32, which GCC does not use. */
static inline __attribute__((always_inline)) uint32_t snug_port_top_bit_right(size_t n)
{
    uint32_t bit;

    __asm__("ror %0, %1, %2" : "=r"(bit) : "r"(0x80000000U), "r"(n));
    return bit;
}

static inline __attribute__((always_inline)) uint32_t snug_port_fresh_zero(void)
{
    uint32_t zero;

    __asm__ volatile("movs %0, #0" : "=l"(zero) : : "cc");
    return zero;
}

static inline __attribute__((always_inline)) void
snug_port_copy_four_down(volatile snug_port_word **to, const snug_port_word **from)
{
    __asm__ volatile("ldmdb %1!, {r0-r3}\n\tstmdb %0!, {r0-r3}"
                     : "+r"(*to), "+r"(*from)
                     :
                     : "r0", "r1", "r2", "r3", "memory");
}

static inline __attribute__((always_inline)) struct snug_port_four
snug_port_read_four_down(uintptr_t *from)
{
    register uintptr_t a __asm__("r0"), b __asm__("r1"), c __asm__("r2"), d __asm__("r3");

    __asm__ volatile("ldmdb %0!, {r0-r3}" : "+r"(*from), "=&r"(a), "=&r"(b), "=&r"(c), "=&r"(d));

    const struct snug_port_four four = {a, b, c, d};
    return four;
}
#endif

#endif
