/* The quick collection, whose sweep reads no object. It needs the *spare*: a filler, kept off the
 * list of holes, with room for a copy of the map of starts.
 *
 * Marking clears the copy's bit for each object that it reaches, and leaves headers alone. So a gap
 * begins at the next bit of the copy, and ends at the next bit that only the map has.
 *
 *   starts      1 . 1 . . 1 1 . . 1 . 1 .
 *   unreached   . . 1 . . 1 1 . . . . 1 .
 *   afterwards  1 . 1 . . . . . . 1 . 1 .
 */
#ifndef SNUG_PHASES_QUICK_H
#define SNUG_PHASES_QUICK_H

#include "reach.h"
#include "sweep.h"

enum {
    BYTES_PER_MAP_BYTE = SNUG_BLOCK_BYTES / sizeof(uint32_t),
    /* With less free memory than this many spares, giving up the spare saves more than it costs. */
    LEAST_FREE_SPARES = 6,
};

/* Copies the map, from the bit for `from` on. The end of the space counts as live, and a bit beyond
 * it ends the sweep. */
SNUG_INLINE void copy_starts(const struct snug_space *space, uintptr_t from)
{
    const uintptr_t end = snug_space_end(space);
    const uint32_t *const first = snug_start_word(space->starts, from);
    const uintptr_t unreached = space->starts + (snug_heap.spare - (uintptr_t)first);

    copy_groups((snug_header *)snug_heap.spare, first,
                (size_t)(snug_start_word(space->starts, end) - first) / 8 + 1);
    *snug_start_word(unreached, from) &= 0xFFFFFFFFU >> snug_start_index(from);
    snug_clear_start(unreached, end);
    snug_start_word(unreached, end)[1] = 1;
    snug_heap.unreached = unreached;
}

/* A place in both maps. */
struct reader {
    uint32_t *word;          /* of the map of starts */
    uintptr_t apart, origin; /* from there to the copy, and to the word's block */
    uint32_t dead;           /* the bits of the copy's word that are still to come */
};

SNUG_INLINE uint32_t next_dead(struct reader *reader)
{
    reader->word++;
    SNUG_OPAQUE(reader->word);
    return reader->dead = *(const uint32_t *)((uintptr_t)reader->word + reader->apart);
}

/* Leaves only the live starts in the next word of the map, and returns them. */
SNUG_INLINE uint32_t next_live(struct reader *reader)
{
    uint32_t live = reader->word[1];

    live ^= next_dead(reader);
    SNUG_OPAQUE(live);
    return *reader->word = live;
}

SNUG_INLINE uintptr_t address_at(const struct reader *reader, unsigned index)
{
    uintptr_t block = reader->origin + (uintptr_t)reader->word * BYTES_PER_MAP_BYTE;

    SNUG_OPAQUE(block);
    return block + (uintptr_t)index * SNUG_GRANULE_BYTES;
}

/* Sweeps from `from` up. NOLINTBEGIN(misc-redundant-expression): two words a round */
static SNUG_APART void sweep_quickly(struct snug_space *space, uintptr_t from)
{
    const uint32_t *const last = snug_start_word(space->starts, snug_space_end(space));
    struct reader reader = {snug_start_word(space->starts, from) - 1,
                            snug_heap.unreached - space->starts,
                            0 - space->starts * BYTES_PER_MAP_BYTE, 0};
    struct gaps gaps = begin_gaps(space, &space->holes);

    for (;;) {
        while (!next_dead(&reader) && !next_dead(&reader)) {
        }
        if (SNUG_UNLIKELY(reader.word > last)) {
            break;
        }

        uint32_t kept = *reader.word ^ reader.dead;
        do {
            unsigned index = (unsigned)__builtin_clz(reader.dead);
            const uintptr_t gap = address_at(&reader, index);
            const uint32_t live_above = kept << index;

            *reader.word = kept |= 0x80000000U >> index;
            if (live_above) {
                const unsigned granules = (unsigned)__builtin_clz(live_above);

                index += granules;
                add_gap(&gaps, gap, granules);
            } else {
                while (!(kept = next_live(&reader)) && !(kept = next_live(&reader))) {
                }
                index = (unsigned)__builtin_clz(kept);
                add_gap(&gaps, gap, (address_at(&reader, index) - gap) / SNUG_GRANULE_BYTES);
            }
            reader.dead = reader.dead << index >> index;
        } while (reader.dead);
    }
    end_gaps(&gaps);
}
/* NOLINTEND(misc-redundant-expression) */

/* Ends a marking in the copy, and returns the bytes that are not free. */
SNUG_INLINE size_t reclaim_quickly(struct snug_space *space, uintptr_t from)
{
    const size_t spare_size = snug_spare_size(space);

    if (snug_heap.spare >= from) {
        strike(snug_heap.unreached, snug_heap.spare);
    }
    sweep_quickly(space, from);
    snug_heap.unreached = 0;
    if (space->swept < LEAST_FREE_SPARES * spare_size) {
        snug_heap.spare = 0;
    }
    return space->bytes - space->swept - spare_size;
}

#endif
