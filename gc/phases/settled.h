/* Short sweeps, which pass over the settled objects at the bottom of the heap.
 *
 * Firmware builds its configuration first and keeps it. When two full sweeps running have found no
 * hole below some address, the next few take every object there to be live. They read its slots in
 * one straight walk, which needs no write barrier, and neither mark nor sweep it. Garbage there,
 * and what it leads to, waits for the next full collection, which comes before any failure. */
#ifndef SNUG_PHASES_SETTLED_H
#define SNUG_PHASES_SETTLED_H

#include "mark.h"

enum {
    SHORT_ROUNDS = 15, /* between full collections */
    WARY_ROUNDS = 8,   /* full ones in a row, after a short one that found too little */
};

/* The bytes that a sweep may pass over. */
SNUG_INLINE size_t bytes_to_pass_over(void)
{
    const struct snug_extension *extension = snug_heap.extensions;

    while (extension && extension->allows_short) {
        extension = extension->next;
    }
    /* A resize may have grown the last settled object over the boundary. */
    return snug_heap.short_rounds > 0 && !extension &&
                   snug_is_start(snug_heap.space.starts,
                                 snug_heap.space.base + snug_heap.settled_bytes)
               ? snug_heap.settled_bytes
               : 0;
}

SNUG_INLINE void mark_from_settled_by(bool quick)
{
    struct pass pass = begin_marking(quick);
    struct shape shape = NO_SHAPE;
    uintptr_t next = snug_heap.space.base;

    do {
        const uintptr_t object = next;
        uint32_t header = *snug_header_of(object);

        if (SNUG_LIKELY(header == shape.header) ||
            (snug_may_hold_pointers(header) && is_simple(&pass, &shape, header))) {
            next += snug_small_size(header);
            each_simple(&pass, MARKING, (snug_word *)object, &shape);
        } else {
            next += walk_size(&snug_heap.space, object, header);
            if (snug_may_hold_pointers(header)) {
                snug_heap.mark_top = pass.top;
                trace(object, NULL);
                pass.top = snug_heap.mark_top;
            }
        }
        if (SNUG_UNLIKELY(next >= pass.base)) {
            break;
        }
        /* A leaf is likely next. A large one has no small size, and waits for the case above. */
        header = *snug_header_of(next);
        next += snug_may_hold_pointers(header) ? 0 : snug_small_size(header);
    } while (SNUG_LIKELY(next < pass.base));
    expect_end(next, pass.base);
    end_marking(&pass);
}

static SNUG_APART void mark_from_settled(void)
{
    is_quick() ? mark_from_settled_by(true) : mark_from_settled_by(false);
}

/* `live_bytes` is still as the last full collection found it. */
SNUG_INLINE void judge_short_sweep(void)
{
    const size_t free_bytes = snug_heap.space.bytes - snug_heap.live_bytes;

    if (snug_heap.space.swept >= free_bytes - free_bytes / 4) {
        snug_heap.short_rounds--;
    } else {
        snug_heap.short_rounds = snug_heap.short_rounds == SHORT_ROUNDS ? -WARY_ROUNDS : 0;
    }
}

/* After a full sweep. */
SNUG_INLINE void find_settled(void)
{
    const struct snug_space *const space = &snug_heap.space;
    const size_t dense_bytes = space->holes ? space->holes - space->base : 0;

    snug_heap.settled_bytes =
        dense_bytes < snug_heap.dense_bytes ? dense_bytes : snug_heap.dense_bytes;
    snug_heap.dense_bytes = dense_bytes;
    if (snug_heap.short_rounds < 0) {
        snug_heap.short_rounds++;
    } else {
        snug_heap.short_rounds =
            snug_heap.settled_bytes > snug_heap.live_bytes / 4 ? SHORT_ROUNDS : 0;
    }
}

SNUG_INLINE void forget_settled(void)
{
    snug_heap.settled_bytes = snug_heap.dense_bytes = 0;
}

#endif
