/* The steps that every search of the holes shares. */
#ifndef SNUG_HOLES_H
#define SNUG_HOLES_H

#include "snug_internal.h"

/* The size of a filler, listed or not. An overrun could have reached its header or the link to it,
 * and trusting either would hand out memory that is not free. */
SNUG_INLINE size_t filler_size(const struct snug_space *space, uintptr_t hole)
{
    if (SNUG_UNLIKELY(!snug_in_space(space, hole))) {
        snug_damaged(hole);
    }

    size_t granules = snug_filler_granules(hole, SNUG_KIND_FREE);

    /* A word follows the last page's entry. */
    if (SNUG_UNLIKELY(!granules)) {
        granules = snug_page_entry(space, hole)[1] / SNUG_GRANULE_BYTES;
        granules = granules ? granules : SIZE_MAX;
    }
    if (SNUG_UNLIKELY(granules > (snug_space_end(space) - hole) / SNUG_GRANULE_BYTES)) {
        snug_damaged(hole);
    }
    return granules * SNUG_GRANULE_BYTES;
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

/* The size of a listed hole, for searches, which go on to follow or copy its link. */
SNUG_INLINE size_t hole_size(const struct snug_space *space, uintptr_t hole)
{
    const size_t size = filler_size(space, hole);
    (void)next_hole(hole);
    return size;
}

/* Cuts `size` bytes from the top of `hole`, which has `room` and is found through `link`. */
SNUG_INLINE uintptr_t cut(struct snug_space *space, snug_word *link, uintptr_t hole, size_t room,
                          size_t size)
{
    const size_t left = room - size;

    if (left < SNUG_LINKED_HOLE_BYTES) {
        *link = next_hole(hole);
    }
    space->rover = link;
    space->was_cut = true;
    snug_write_header(space, hole, left, SNUG_KIND_FREE);
    snug_set_start(space->starts, hole + left);
    return hole + left;
}

#endif
