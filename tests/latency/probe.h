/* What the latency programs share: marks for stopwatch.c, and heaps that are hard to collect. */
#ifndef SNUG_LATENCY_PROBE_H
#define SNUG_LATENCY_PROBE_H

#include "board.h"
#include "check.h"
#include "snug_idle.h"

/* A span runs from the last BEGIN to an END, and counts if a KEEP follows. Marks cost nothing. */
#define MARK(number) __asm__ volatile("dbg #" #number : : : "memory")
#define CLEAR() MARK(0)
#define BEGIN() MARK(1)
#define END() MARK(2)
#define KEEP() MARK(4)

/* What the pause formula needs to know of a heap. */
struct census {
    size_t objects, pointers, inner_pointers, live_bytes, scanned_words, pins;
};

struct shape {
    const char *name;
    /* Fills the heap to the brim, with garbage at the top so that a slide moves everything. */
    void (*build)(struct census *census);
};

enum {
    TYPICAL,
    TYPICAL_WITH_ROOM,
    SHAPE_COUNT = 15
};
extern const struct shape shapes[SHAPE_COUNT];
extern size_t heap_bytes;

/* Starts an empty heap of `heap_bytes`. */
void start_heap(void);

/* Starts a heap and builds `shape` in it. */
struct census build(const struct shape *shape);

/* Prints one line that names the spans kept since the last, and has the stopwatch print its own. */
void report(const char *figure, const char *detail, const struct census *census);

uint32_t random_below(uint32_t bound);

/* Each program defines this. It is called for each size of heap. */
void measure(void);

#endif
