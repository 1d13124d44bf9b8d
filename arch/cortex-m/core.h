/* What kind of Cortex-M the compiler builds for, in terms on which GCC and Clang agree. */
#ifndef SNUG_CORTEX_M_CORE_H
#define SNUG_CORTEX_M_CORE_H

/* Whether code may use s0-s31. The vector extension, MVE, calls them q0-q7, and has them even in a
 * core without floating point. */
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
#define SNUG_CORTEX_M_FP_REGISTERS 1
#else
#define SNUG_CORTEX_M_FP_REGISTERS 0
#endif

/* Armv8-M Mainline and later have MSPLIM and PSPLIM, and an MPU unlike that of Armv7-M. */
#if __ARM_ARCH >= 8 && __ARM_ARCH_ISA_THUMB == 2
#define SNUG_CORTEX_M_STACK_LIMITS 1
#else
#define SNUG_CORTEX_M_STACK_LIMITS 0
#endif

#endif
