/* The heap's entry for Cortex-M; see snug_port.h. */
#include "snug_port.h"

#ifdef SNUG_PORT_CORTEX_M
#include "core.h"

__attribute__((noreturn)) void snug_panic(const char *what, const void *where);

void snug_port_second_core(void)
{
    snug_panic("a second core used the heap: keep all its calls to core 0", NULL);
}

/* The compiler sees no call in a naked function, so it assumes that `work` changes any memory
 * and every register that a call may. Each push is a multiple of 8 bytes, and holds no register
 * that the caller did not ask to keep. */
__attribute__((naked, noinline)) void *snug_port_enter(__attribute__((unused)) uintptr_t a,
                                                       __attribute__((unused)) uintptr_t b,
                                                       __attribute__((unused)) snug_port_work *work)
{
    __asm__ volatile(".syntax unified\n"
                     "mov r3, r2\n"
#if __ARM_ARCH_ISA_THUMB == 1
                     "push {r3-r7, lr}\n"
                     "mov r4, r8\n"
                     "mov r5, r9\n"
                     "mov r6, r10\n"
                     "mov r7, r11\n"
                     "push {r4-r7}\n"
                     "mov r2, sp\n"
                     "blx r3\n"
                     "add sp, #16\n"
                     "pop {r3-r7, pc}\n"
#else
                     "push {r3-r11, lr}\n"
#if SNUG_CORTEX_M_FP_REGISTERS
                     /* CONTROL.FPCA is clear if this task has not used the registers. */
                     "mov r4, sp\n"
                     "mrs r2, control\n"
                     "tst r2, #4\n"
                     "it ne\n"
                     "vpushne {s16-s31}\n"
#endif
                     "mov r2, sp\n"
                     "blx r3\n"
#if SNUG_CORTEX_M_FP_REGISTERS
                     "mov sp, r4\n"
#endif
                     "pop {r3-r11, pc}\n"
#endif
    );
}

#if __ARM_ARCH_ISA_THUMB == 2
#include "barrier.c" /* NOLINT(bugprone-suspicious-include): one unit for the port */
#else
#include "../no_barrier.c" /* NOLINT(bugprone-suspicious-include): one unit for the port */
#endif

#endif
