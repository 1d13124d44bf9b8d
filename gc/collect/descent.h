/* The walk that the first and last passes of a slide share: down the live objects of a window. */
#ifndef SNUG_COLLECT_DESCENT_H
#define SNUG_COLLECT_DESCENT_H

#include "collect.h"

#include "../heap/pace.h"

struct descent {
    struct snug_block *block;
    snug_address origin;   /* of that block */
    uint32_t starts, live; /* its bits in the window, and the live ones still to come */
    snug_address above;    /* the lowest start above it */
};

SNUG_STEP struct descent begin_descent(const struct snug_space *space)
{
    const snug_address top = space->from + space->span;
    struct snug_block *const block = snug_block_of(space, top);
    const uint32_t starts = block->starts & snug_bits_before(top);

    (void)snug_pace(SNUG_SHORT_BATCH);
    return (struct descent){block, snug_block_origin(top), starts, starts & ~block->unreached, top};
}

/* Steps down to a block with a live object to come, and returns false at the bottom of the window.
 * With `clears`, it takes the marks out of `unreached` as it reads them. */
SNUG_STEP bool next_block(struct descent *at, snug_address bottom, int32_t steps, bool clears)
{
    while (!at->live) {
        if (SNUG_LIKELY(at->starts)) {
            at->above = snug_lowest(at->origin, at->starts);
        }
        if (SNUG_UNLIKELY(at->origin <= bottom)) {
            return false;
        }
        /* The window begins at a start, which ends this search. */
        do {
            at->origin -= SNUG_BLOCK_BYTES;
            at->starts = (--at->block)->starts;
            at->live = at->starts & ~at->block->unreached;
            if (clears) {
                at->block->unreached = 0;
            }
        } while (SNUG_UNLIKELY(!at->starts) && at->origin % (2 * SNUG_PAGE_BYTES));

        const int32_t cost = snug_block_steps(at->live, steps);
        if (SNUG_UNLIKELY((snug_heap.credit -= cost) < 0)) {
            (void)snug_pace(cost);
        }
    }
    return true;
}

/* Takes the block's highest live object. It ends at the next start. */
SNUG_STEP struct snug_extent take_object(struct descent *at)
{
    const uint32_t bit = at->live & -at->live;
    const uint32_t later = at->starts & (bit - 1);
    struct snug_extent object = {snug_lowest(at->origin, bit), 0};

    at->live ^= bit;
    SNUG_OPAQUE(at->live);
    object.to = later ? snug_lowest(at->origin, later) : at->above;
    return object;
}

#endif
