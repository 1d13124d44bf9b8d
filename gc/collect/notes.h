/* The blocks that marking must come back to. Each is noted in its page's entry, and pages with such
 * notes are on a list.
 *
 *   entry   | 0 | the next page, counted from 1 | a bit for each of 8 blocks |
 */
#ifndef SNUG_COLLECT_NOTES_H
#define SNUG_COLLECT_NOTES_H

#include "collect.h"

enum {
    SNUG_NOTE_BITS = SNUG_PAGE_BYTES / SNUG_BLOCK_BYTES
};

SNUG_INLINE void snug_note_block(struct snug_space *space, snug_address address)
{
    uint32_t *const entry = &space->pages[address / SNUG_PAGE_BYTES];

    if (!*entry) {
        *entry = space->grey_page << SNUG_NOTE_BITS;
        space->grey_page =
            (uint32_t)(address / SNUG_PAGE_BYTES - space->base / SNUG_PAGE_BYTES) + 1;
    }
    *entry |= 1U << address / SNUG_BLOCK_BYTES % SNUG_NOTE_BITS;
}

/* Offers `take` the origin of a noted block, and drops the note if it returns true. */
SNUG_INLINE void snug_offer_noted_block(struct snug_space *space,
                                        bool (*take)(const struct snug_space *, snug_address))
{
    const size_t page = space->base / SNUG_PAGE_BYTES + space->grey_page - 1;
    uint32_t *const entry = &space->pages[page];
    const uint32_t bit = *entry & -*entry;
    const size_t block = 31 - snug_port_leading_zeros(bit);

    SNUG_ASSERT(block < SNUG_NOTE_BITS);
    if (take(space, page * SNUG_PAGE_BYTES + block * SNUG_BLOCK_BYTES) &&
        !(uint8_t)(*entry ^= bit)) {
        space->grey_page = *entry >> SNUG_NOTE_BITS;
        *entry = 0;
    }
}

#endif
