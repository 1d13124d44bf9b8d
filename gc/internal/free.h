/* Free memory: the run, the holes and the spare (holes.c). */
#ifndef SNUG_INTERNAL_FREE_H
#define SNUG_INTERNAL_FREE_H

#include "objects.h"

/* The least filler that can hold a link. */
#define SNUG_LINKED_HOLE_BYTES (2 * sizeof(snug_word))

/* A hole costs more to visit than it gives if the next request is unlikely to fit. So the least
 * that a sweep lists follows the size of the requests that start collections, within these. */
enum {
    SNUG_LEAST_USEFUL_BYTES = 16,
    SNUG_MOST_USEFUL_BYTES = 288
};

/* The size in the header of a filler whose other bits should be `bits`; 0 for a large one. It is
 * rotated, so that any other bit makes it too large. */
SNUG_INLINE uint32_t snug_filler_granules(uintptr_t filler, uint32_t bits)
{
    const uint32_t field = *snug_header_of(filler) - bits;

    return field >> SNUG_SIZE_SHIFT | field << (32 - SNUG_SIZE_SHIFT);
}

/* The run is [start, end); it is empty when they are equal, and their value then means nothing.
 * Read both under the lock, or with interrupts masked. */
SNUG_INLINE uintptr_t snug_run_start(void)
{
    return snug_heap.cursor * SNUG_GRANULE_BYTES;
}

SNUG_INLINE uintptr_t snug_run_end(void)
{
    return snug_heap.limit * SNUG_GRANULE_BYTES;
}

SNUG_INLINE size_t snug_run_bytes(void)
{
    return (snug_heap.limit - snug_heap.cursor) * SNUG_GRANULE_BYTES;
}

/* Under the lock: ends the run, so that TILED holds without exception, and puts what is left of
 * it back at the head of the holes. */
void snug_seal(void);

/* Under the lock: a taker for any one space, and the one for the heap's first space. */
uintptr_t snug_take_from(struct snug_space *space, size_t size, uint32_t bits);
uintptr_t snug_take(size_t size, uintptr_t bits);

/* Whether there are quick collections. The checked build reads the marks in headers. */
#define SNUG_KEEPS_SPARE (SNUG_CHECKED ? 0 : SNUG_FOR_SPEED)

/* See phases/quick.h. It holds the map and a word more, in whole groups of 32 bytes. */
SNUG_INLINE size_t snug_spare_size(const struct snug_space *space)
{
    return (space->bytes / (8 * SNUG_BLOCK_BYTES) + 2) * 32 + SNUG_GRANULE_BYTES;
}

/* The map says whether the spare is whole, so that no damaged header can have the sweep write into
 * the copy that it is reading. */
SNUG_INLINE bool snug_has_spare(void)
{
    const struct snug_space *const space = &snug_heap.space;
    const uintptr_t spare = snug_heap.spare;
    const size_t size = snug_spare_size(space);

    return spare && snug_is_start(space->starts, spare) && snug_is_free(*snug_header_of(spare)) &&
           snug_size_by_map(space, spare, size) == size;
}

/* Cuts a spare, if one is wanted, from a lowest hole that has room for eight and `request`. */
void snug_keep_spare(size_t request);

#endif
