/* What snug_compiler.h must do for some processors, under GCC without Snug's flags. */
#ifndef SNUG_COMPILER_PORT_H
#define SNUG_COMPILER_PORT_H

#include <stddef.h>

/* An optimize pragma makes GCC forget that this pass, which spills, is off for Thumb-1. */
#if defined(__OPTIMIZE__) && defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
#pragma GCC optimize("no-schedule-insns")
#endif

/* For RISC-V, GCC open-codes a short memcpy or memset of unknown alignment by bytes. No pragma
 * says -fno-builtin, but an inline definition takes the place of the built-in one. */
#if defined(__riscv) && __STDC_HOSTED__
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
