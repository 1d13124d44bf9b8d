/* The steps that the locked and the lock-free searches of the holes share. */
#ifndef SNUG_HOLES_H
#define SNUG_HOLES_H

#include "snug_internal.h"

/* The size of a listed hole. An overrun could have reached its header or the link to it, and
 * trusting either would hand out memory that is not free. */
SNUG_INLINE size_t hole_size(const struct snug_space *space, uintptr_t hole)
{
    const size_t offset = hole - space->base;

    if (SNUG_UNLIKELY(offset >= space->bytes)) {
        snug_damaged(hole);
    }

    const uint32_t header = *snug_header_of(hole);
    const size_t size = snug_size_of(space, hole, header);
    if (SNUG_UNLIKELY(!snug_is_free(header) || offset + size > space->bytes)) {
        snug_damaged(hole);
    }
    return size;
}

/* Cuts `size` bytes from the top of `hole`, which has `room` and is found through `link`. */
SNUG_INLINE uintptr_t cut(struct snug_space *space, snug_word *link, uintptr_t hole, size_t room,
                          size_t size)
{
    const size_t left = room - size;

    if (left < SNUG_LINKED_HOLE_BYTES) {
        *link = *(snug_word *)hole;
    }
    snug_write_header(space, hole, left, SNUG_KIND_FREE);
    snug_set_start(space->starts, hole + left);
    return hole + left;
}

#endif
