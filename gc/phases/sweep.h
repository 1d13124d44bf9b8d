/* The sweep: each run of dead objects becomes one filler, and nothing moves. Most collections end
 * this way, since copying costs more than allocating between the survivors. */
#ifndef SNUG_PHASES_SWEEP_H
#define SNUG_PHASES_SWEEP_H

#include "common.h"

/* A smaller gap costs more to visit than it gives, so it waits for a neighbour to die. */
enum {
    USEFUL_HOLE_BYTES = 96
};

/* Clears the start bits between `from` and `to`, and leaves those two. */
SNUG_INLINE void clear_starts_between(uintptr_t starts, uintptr_t from, uintptr_t to)
{
    uint32_t *word = snug_start_word(starts, from);
    uint32_t *const last = snug_start_word(starts, to);
    const uint32_t up_to_from = (uint32_t)(INT32_MIN >> snug_start_index(from));
    const uint32_t before_to = (uint32_t)(INT32_MIN >> snug_start_index(to)) << 1;

    if (word == last) {
        *word &= up_to_from | ~before_to;
        return;
    }
    *word &= up_to_from;
    *last &= ~before_to;
    while (SNUG_UNLIKELY(++word != last)) {
        *(volatile uint32_t *)word = 0;
        pace(PACE_WORD);
    }
}

/* The end of the run of unmarked objects that starts at `object`, which has `*header`. That becomes
 * the header of the survivor there. The result is at or past `end` if there is none. */
SNUG_INLINE uintptr_t skip_dead(const struct snug_space *space, uintptr_t object, uint32_t *header,
                                uintptr_t end)
{
    for (;;) {
        object += snug_size_of(space, object, *header);
        pace(PACE_WORD);
        if (SNUG_UNLIKELY(object >= end)) {
            expect_end(object, end);
            return object;
        }
        *header = *snug_header_of(object);
        if (*header & SNUG_MARKED) {
            return object;
        }
    }
}

/* Whether to list a gap that ends at `above`. Among fixed blocks, which never slide, any will do.
 */
SNUG_INLINE bool is_useful(size_t size, uintptr_t above, uint32_t header, uintptr_t end)
{
    return SNUG_LIKELY(size >= USEFUL_HOLE_BYTES) ||
           (SNUG_UNLIKELY((header & SNUG_FIXED) || above == end) && size >= SNUG_LINKED_HOLE_BYTES);
}

static SNUG_NOINLINE void sweep(struct snug_space *space)
{
    const uintptr_t end = snug_space_end(space);
    const uintptr_t starts = space->starts;
    snug_word first = 0; /* the list is published once it is whole */
    snug_word *link = &first;
    size_t free_bytes = 0;
    uintptr_t object = space->base;
    uint32_t header = *snug_header_of(object);

    space->wasted = 0;
    for (;;) {
        if (!(header & SNUG_MARKED)) {
            const uintptr_t hole = object;

            object = skip_dead(space, hole, &header, end);
            clear_starts_between(starts, hole, object);
            snug_write_header(space, hole, object - hole, SNUG_KIND_FREE);
            free_bytes += object - hole;
            if (is_useful(object - hole, object, header, end)) {
                *link = hole;
                link = (snug_word *)hole;
            } else {
                space->wasted += object - hole;
            }
            if (SNUG_UNLIKELY(object == end)) {
                break;
            }
        }
        pace(PACE_OBJECT);
        snug_store_flag(object, header - SNUG_MARKED, SNUG_MARKED);
        object += snug_size_of(space, object, header);
        if (SNUG_UNLIKELY(object >= end)) {
            expect_end(object, end);
            break;
        }
        header = *snug_header_of(object);
    }
    *link = 0;
    space->holes = first;
    space->swept = free_bytes;
    snug_heap.live_bytes += space->bytes - free_bytes;
}

#endif
