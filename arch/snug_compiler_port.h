/* What snug_compiler.h must know of some processors. */
#ifndef SNUG_COMPILER_PORT_H
#define SNUG_COMPILER_PORT_H

#include <stddef.h>

/* On RISC-V, GCC reaches a field at offset 2100 as (p + 4096) - 1996, and may hold only p + 4096.
 * No flag stops that. So with R for this constant, a stack word or register w also keeps an object
 * that spans w - 2R to w - R, or w + R to w + 2R. */
#ifdef __riscv
#define SNUG_OVERSHOOT_BYTES 2048
#else
#define SNUG_OVERSHOOT_BYTES 0
#endif

/* An unoptimised build needs no flags, but for RISC-V, GCC still open-codes a short memcpy or
 * memset of unknown alignment by bytes. An inline definition takes the place of the built-in one.
 */
#if defined(__riscv) && __STDC_HOSTED__ && !defined(SNUG_COMPILER_FLAGS_SET) && \
    !defined(SNUG_HEAP_SOURCE)
#ifdef __cplusplus
extern "C" {
#endif

void *snug_real_memcpy(void *to, const void *from, size_t bytes) __asm__("memcpy");
void *snug_real_memset(void *to, int value, size_t bytes) __asm__("memset");

extern inline __attribute__((always_inline, gnu_inline)) void *(memcpy)(void *to, const void *from,
                                                                        size_t bytes)
{
    return snug_real_memcpy(to, from, bytes);
}

extern inline
    __attribute__((always_inline, gnu_inline)) void *(memset)(void *to, int value, size_t bytes)
{
    return snug_real_memset(to, value, bytes);
}

#ifdef __cplusplus
}
#endif
#endif

#endif
