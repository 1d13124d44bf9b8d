/* The sweep: each run of dead objects becomes one filler, and nothing moves. Most collections end
 * this way, since copying costs more than allocating between the survivors. */
#ifndef SNUG_PHASES_SWEEP_H
#define SNUG_PHASES_SWEEP_H

#include "common.h"

/* A smaller gap costs more to visit than it gives, so it waits for a neighbour to die. */
enum {
    USEFUL_HOLE_BYTES = 24
};

/* Clears the start bits between `from` and `to`, and leaves those two. */
SNUG_INLINE void clear_starts_between(uintptr_t starts, uintptr_t from, uintptr_t to)
{
    volatile uint32_t *word = snug_start_word(starts, from);
    const uint32_t *const last = snug_start_word(starts, to);
    uint32_t doomed = 0x7FFFFFFFU >> snug_start_index(from);

    if (word != last) {
        *word &= ~doomed;
        while (++word != last) {
            *word = 0;
            pace(PACE_WORD);
        }
        doomed = ~0U;
    }
    *word &= ~doomed | 0xFFFFFFFFU >> snug_start_index(to);
}

/* The end of the run of unmarked objects that starts with `object`. */
SNUG_INLINE uintptr_t skip_dead(const struct snug_space *space, uintptr_t object, uint32_t header,
                                uintptr_t end)
{
    do {
        object += snug_size_of(space, object, header);
        pace(PACE_WORD);
        if (SNUG_UNLIKELY(object >= end)) {
            expect_end(object, end);
            break;
        }
        header = *snug_header_of(object);
    } while (!(header & SNUG_MARKED));
    return object;
}

static SNUG_NOINLINE void sweep(struct snug_space *space)
{
    const uintptr_t end = snug_space_end(space);
    const uintptr_t starts = space->starts;
    snug_word *link = &space->holes;
    size_t dead_bytes = 0;
    uintptr_t object = space->base;

    while (object < end) {
        const uint32_t header = *snug_header_of(object);

        pace(PACE_OBJECT);
        if (header & SNUG_MARKED) {
            snug_store_flag(object, header - SNUG_MARKED, SNUG_MARKED);
            object += snug_size_of(space, object, header);
            continue;
        }

        const uintptr_t hole = object;
        object = skip_dead(space, hole, header, end);
        clear_starts_between(starts, hole, object);
        snug_write_header(space, hole, object - hole, SNUG_KIND_FREE);
        dead_bytes += object - hole;
        if (object - hole >= USEFUL_HOLE_BYTES) {
            *link = hole;
            link = (snug_word *)hole;
        }
    }
    expect_end(object, end);
    *link = 0;
    snug_heap.live_bytes += space->bytes - dead_bytes;
}

#endif
