/* The steps that every search of the holes shares. */
#ifndef SNUG_HOLES_H
#define SNUG_HOLES_H

#include "snug_internal.h"

/* The size of a listed hole. An overrun could have reached its header or the link to it, and
 * trusting either would hand out memory that is not free. */
SNUG_INLINE size_t hole_granules(const struct snug_space *space, uintptr_t hole)
{
    size_t room;

    if (SNUG_UNLIKELY(__builtin_sub_overflow(space->end, hole, &room))) {
        snug_damaged(hole);
    }

    /* Rotated, so that any bit but those of a filler's size makes it too large. */
    const uint32_t bits = *snug_header_of(hole) - SNUG_KIND_FREE;
    size_t granules = bits >> SNUG_SIZE_SHIFT | bits << (32 - SNUG_SIZE_SHIFT);
    if (SNUG_UNLIKELY(granules - 1 >= room / SNUG_GRANULE_BYTES)) {
        if (granules) {
            snug_damaged(hole);
        }
        granules = snug_read_large_size(space, hole) /
                   SNUG_GRANULE_BYTES; /* not by a call, since interrupts may be masked */
    }

    return granules;
}

SNUG_INLINE size_t hole_size(const struct snug_space *space, uintptr_t hole)
{
    return hole_granules(space, hole) * SNUG_GRANULE_BYTES;
}

/* The hole after `hole`, or 0. Links must lead up, so no walk can loop or leave the space below. */
SNUG_INLINE uintptr_t next_hole(uintptr_t hole)
{
    const uintptr_t next = *(snug_word *)hole;

    if (SNUG_UNLIKELY(next - 1 < hole)) {
        snug_damaged(hole);
    }
    return next;
}

/* Cuts `size` bytes from the top of `hole`, which has `room` and is found through `link`. */
SNUG_INLINE uintptr_t cut(struct snug_space *space, snug_word *link, uintptr_t hole, size_t room,
                          size_t size)
{
    const size_t left = room - size;

    if (left < SNUG_LINKED_HOLE_BYTES) {
        *link = next_hole(hole);
        space->rover = link;
    }
    snug_write_header(space, hole, left, SNUG_KIND_FREE);
    snug_set_start(space->starts, hole + left);
    return hole + left;
}

#endif
