/* The marks that tally.c looks for: 0 clears its counts, 1 begins a span and 2 ends it. */
#ifndef SNUG_BENCH_MARKS_H
#define SNUG_BENCH_MARKS_H

#ifdef __riscv
#define MARK_TEXT(number) "slti zero, zero, " #number
#else
#define MARK_TEXT(number) ".inst.w 0xF3AF80F0 + " #number /* dbg, also in code for Cortex-M0 */
#endif
#define MARK(number) __asm__ volatile(MARK_TEXT(number)::: "memory")
#define CLEAR() MARK(0)

#endif
