/* How a trap entry lets the barrier of slices see an exception first. */
#ifndef SNUG_RISCV_EXCEPTION_HOOK_H
#define SNUG_RISCV_EXCEPTION_HOOK_H

#include <stdint.h>

/* The file that has such an entry defines this, as zeros. */
extern volatile struct snug_exception_hook {
    void (*entry)(void);
    uint32_t saved_ra;
} snug_riscv_exception_hook;

/* Run this with the program's t0 in mscratch, and every other register as the program left it. If
 * the exception is the barrier's, the program is resumed. If not, only t0 has changed. */
#define SNUG_RISCV_CALL_EXCEPTION_HOOK   \
    "la t0, snug_riscv_exception_hook\n" \
    "sw ra, 4(t0)\n"                     \
    "lw ra, 0(t0)\n"                     \
    "beqz ra, 9f\n"                      \
    "jalr ra\n"                          \
    "9: lw ra, snug_riscv_exception_hook + 4\n"

#endif
