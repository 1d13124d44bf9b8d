/* All that collecting in slices needs of a processor: to make a span of RAM read-only but for a few
 * *windows*, and to hear of each store that this stops. Each heap_port.c includes its own barrier.
 *
 * All addresses are multiples of SNUG_CARD_BYTES. No call is made while another is under way, but
 * that a stopped store may interrupt snug_barrier_raise and snug_barrier_lower. */
#ifndef SNUG_BARRIER_PORT_H
#define SNUG_BARRIER_PORT_H

#include "snug_port.h"

enum {
    SNUG_CARD_BYTES = 256,
    SNUG_FEWEST_WINDOWS = 2, /* one instruction may store to two cards */
    SNUG_MOST_WINDOWS = 4,
};

struct snug_barrier {
    /* The port writes all but `on_store`. */
    uintptr_t from;      /* the span that it covers */
    size_t raised_bytes; /* its size while the barrier is up, or else 0 */
    /* Runs with interrupts masked. The store is then tried again. */
    void (*on_store)(uintptr_t address);
    uintptr_t earlier[3]; /* the handlers that it stands in front of */
    uintptr_t to;
    unsigned windows;
    struct snug_span own; /* static data of the port's that holds no pointers */
    uint8_t regions[SNUG_MOST_WINDOWS + 2];
    uintptr_t settings[SNUG_MOST_WINDOWS][2];
};

/* Chooses the hardware for a barrier in [from, to), and changes none of it. Returns NULL, or why
 * there can be none. */
const char *snug_barrier_choose(struct snug_barrier *barrier, uintptr_t from, uintptr_t to);

/* Puts the port's fault handler in front of the program's, and takes it away again. */
void snug_barrier_install(struct snug_barrier *barrier);
void snug_barrier_remove(struct snug_barrier *barrier);

/* While it is down: has the barrier cover as much of [from, to) as it can, in one piece. */
void snug_barrier_fit(struct snug_barrier *barrier, uintptr_t from, uintptr_t to);

/* Makes that piece read-only, and writable again. Lowering closes every window. */
void snug_barrier_raise(struct snug_barrier *barrier);
void snug_barrier_lower(struct snug_barrier *barrier);

/* In `on_store`: moves a window to the card that ends at `to`, and as far down towards `from` as it
 * can reach. Returns where it starts. */
uintptr_t snug_barrier_open(struct snug_barrier *barrier, unsigned window, uintptr_t from,
                            uintptr_t to);

#endif
