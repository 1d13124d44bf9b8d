/* What a program and timeline.c agree on. A mark is a `dbg` instruction, which costs nothing. */
#ifndef SNUG_LATENCY_TIMELINE_H
#define SNUG_LATENCY_TIMELINE_H

#include <stdint.h>

enum {
    MARK_REPORT = 3, /* prints the figures for the turns since the last */
    MARK_CLOCK = 5,  /* stores the time, CLOCK_WORD_OFFSET bytes on from the mark */
    MARK_TURN = 6,   /* stands for TURN_CYCLES of the program's own work */
    CLOCK_WORD_OFFSET = 12,
    TURN_CYCLES = 1000,
    /* The settings of slices. */
    LONGEST_PAUSE = 16000,
    PERCENT = 20,
};

#ifdef __thumb__
#define TIMELINE_MARK(mark) __asm__ volatile("dbg %0" : : "i"(mark) : "memory")

/* Modelled cycles. It costs the two loads that reading the DWT's counter would. */
__attribute__((naked, noinline, aligned(4), unused)) static uint32_t read_cycles(void)
{
    __asm__("dbg #5\n"
            "ldr.n r0, 1f\n"
            "ldr.n r0, 1f\n"
            "bx lr\n"
            ".balign 4\n"
            "1: .word 0\n");
}
#endif

#endif
