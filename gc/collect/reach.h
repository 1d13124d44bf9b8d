/* The steps that the marking loops share. */
#ifndef SNUG_COLLECT_REACH_H
#define SNUG_COLLECT_REACH_H

#include "collect.h"

/* The last entry is for the object that does not fit, on its way to being left grey. */
#define STACK_FULL (snug_heap.mark_stack + SNUG_MARK_STACK_DEPTH)
#define STACK_MOSTLY_FULL (snug_heap.mark_stack + SNUG_MARK_STACK_DEPTH * 3 / 4)
#define STACK_HALF_FULL (snug_heap.mark_stack + SNUG_MARK_STACK_DEPTH / 2)

/* What the inner loops keep in registers. */
struct window {
    struct snug_block *blocks;
    snug_address from;
    size_t span;
    bool is_of_all; /* it spans every space and what lies between them, and has no `blocks` */
};

SNUG_STEP struct window window_of(const struct snug_space *space)
{
    return (struct window){space->blocks, space->from, space->span, false};
}

enum reach {
    NOTHING_NEW, /* it is plain bytes, or was marked before */
    TO_TRACE,
    INSIDE, /* the word points into an item, and nothing is marked yet */
};

/* Marks what `*word` points to, if that is a start, and rounds it to that. */
SNUG_STEP enum reach reach_start(struct snug_block *blocks, snug_address *word)
{
    struct snug_block *block = &blocks[*word / SNUG_BLOCK_BYTES];

    SNUG_OPAQUE(block);
    const uint32_t bit = snug_bit_of(*word);
    const uint32_t unreached = block->unreached;

    if (SNUG_UNLIKELY(!(unreached & bit))) {
        return SNUG_LIKELY(block->starts & bit) ? NOTHING_NEW : INSIDE;
    }
    block->unreached = unreached ^ bit;
    *word &= -(snug_address)SNUG_GRANULE_BYTES;
    return *snug_header_of(*word) >= SNUG_KIND_FREE ? TO_TRACE : NOTHING_NEW;
}

SNUG_STEP bool any_in_window(struct snug_port_four four, struct window window)
{
    return SNUG_UNLIKELY(four.d - window.from < window.span) ||
           SNUG_UNLIKELY(four.c - window.from < window.span) ||
           SNUG_UNLIKELY(four.b - window.from < window.span) ||
           SNUG_UNLIKELY(four.a - window.from < window.span);
}

/* Steps `*i` down to the next word of `object` that points into the window. */
SNUG_STEP SNUG_UNCHECKED_READS bool next_pointer(snug_address object, intptr_t *i,
                                                 snug_address *word, snug_address from, size_t span)
{
    for (;;) {
        SNUG_OPAQUE(*i);
        SNUG_UNROLL(4)
        for (int step = 0; step < 4; step++) {
            *word = ((const snug_word *)object)[*i];
            if (SNUG_UNLIKELY(*word - from < span)) {
                return true;
            }
            if (SNUG_UNLIKELY(--*i < 0)) {
                return false;
            }
            SNUG_OPAQUE(*i);
        }
    }
}

#endif
