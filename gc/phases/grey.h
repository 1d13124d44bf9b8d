/* The bounded mark stack, and what happens when it is full.
 *
 * An object that the stack has no room for is left grey, and its block is noted in the page table.
 * Pages with such blocks form a list, so a rescan reads only blocks that have work in them and
 * the total stays linear in any address order.
 *
 *   entry of a listed page   | next page, from 1 : 23 | a bit for each block : 8 | 1 |
 */
#ifndef SNUG_PHASES_GREY_H
#define SNUG_PHASES_GREY_H

#include "common.h"

enum {
    LISTED = 1,
    BLOCKS_PER_PAGE = SNUG_PAGE_BYTES / SNUG_BLOCK_BYTES,
    BLOCK_BITS = ((1 << BLOCKS_PER_PAGE) - 1) << 1,
    NEXT_PAGE_SHIFT = BLOCKS_PER_PAGE + 1,
};

#define MARK_STACK ((uintptr_t *)((char *)&snug_heap + offsetof(struct snug_state, mark_stack)))
#define MARK_STACK_END (MARK_STACK + SNUG_MARK_STACK_DEPTH)

static SNUG_APART void leave_grey(uintptr_t object)
{
    struct snug_space *const space = space_of(object);
    uint32_t *const entry = snug_page_entry(space, object);

    snug_store_flag(object, *snug_header_of(object) | SNUG_GREY, SNUG_GREY);
    if (!(*entry & LISTED)) {
        *entry = space->dirty << NEXT_PAGE_SHIFT | LISTED;
        space->dirty = (uint32_t)(entry - snug_page_entry(space, space->base)) + 1;
    }
    *entry |= 2U << (object / SNUG_BLOCK_BYTES % BLOCKS_PER_PAGE);
}

SNUG_INLINE void push(uintptr_t **top, uintptr_t object)
{
    if (SNUG_LIKELY(*top != MARK_STACK_END)) {
        *(*top)++ = object;
    } else {
        leave_grey(object);
    }
}

/* Moves the grey objects of one listed block to the empty stack, and returns its new top. */
static SNUG_APART uintptr_t *rescan(struct snug_space *space)
{
    const uintptr_t page = (space->base / SNUG_PAGE_BYTES + space->dirty - 1) * SNUG_PAGE_BYTES;
    uint32_t *const entry = snug_page_entry(space, page);
    const unsigned index = (unsigned)__builtin_ctz(*entry >> 1);
    const uintptr_t block = page + (uintptr_t)index * SNUG_BLOCK_BYTES;
    uintptr_t *top = MARK_STACK;

    snug_heap.rescans++;
    for (uint32_t starts = *snug_start_word(space->starts, block); starts; starts &= starts - 1) {
        const uintptr_t object = block + (uintptr_t)(31 - __builtin_ctz(starts)) * 8;
        const uint32_t header = object < snug_space_end(space) ? *snug_header_of(object) : 0;

        if (header & SNUG_GREY) {
            if (top == MARK_STACK_END) {
                return top;
            }
            snug_store_flag(object, header - SNUG_GREY, SNUG_GREY);
            *top++ = object;
        }
        if (!pace(PACE_OBJECT)) {
            return top;
        }
    }
    *entry -= 2U << index;
    if (!(*entry & BLOCK_BITS)) {
        space->dirty = *entry >> NEXT_PAGE_SHIFT;
        *entry = 0;
    }
    return top;
}

#endif
