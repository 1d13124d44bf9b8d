/* Short collections, which pass over the settled objects at the bottom of the heap.
 *
 * Firmware builds its configuration first and keeps it. When two full sweeps running have found no
 * hole below some address, the next few take every object there to be live. They read its slots in
 * one straight walk, which needs no write barrier, and neither mark nor sweep it. Garbage there,
 * and what it leads to, waits for the next full collection, which comes before any failure. */
#ifndef SNUG_PHASES_SETTLED_H
#define SNUG_PHASES_SETTLED_H

#include "mark.h"
#include "sweep.h"

enum {
    SHORT_ROUNDS = 15, /* between full collections */
    WARY_ROUNDS = 8,   /* full ones in a row, after a short one that found too little */
};

/* Features that watch objects die need every collection to be full. */
SNUG_INLINE bool may_be_short(void)
{
    const struct snug_extension *extension = snug_heap.extensions;

    while (extension && extension->allows_short) {
        extension = extension->next;
    }
    /* A resize may have grown the last settled object over the boundary. */
    return SNUG_FOR_SPEED && !EXTENDED && snug_heap.settled.rounds > 0 && !extension &&
           snug_is_start(snug_heap.space.starts, snug_heap.space.base + snug_heap.settled.bytes);
}

static SNUG_NOINLINE __attribute__((unused)) void mark_from_settled(uintptr_t end)
{
    struct pass pass = begin_pass();
    struct shape shape = NO_SHAPE;
    uintptr_t object = snug_heap.space.base;

    do {
        uint32_t header = *snug_header_of(object);

        /* A large leaf has no small size, and falls through to the general case. */
        REPEAT(i, 2)
        {
            if (!snug_may_hold_pointers(header)) {
                object += snug_small_size(header);
                if (SNUG_UNLIKELY(object >= end)) {
                    goto done;
                }
                header = *snug_header_of(object);
            }
        }
        if (SNUG_LIKELY(is_simple(&shape, MARKING, header))) {
            each_simple(&pass, MARKING, (snug_word *)object, shape.slots);
            object += snug_small_size(header);
            continue;
        }
        if (snug_may_hold_pointers(header)) {
            pass.top = trace(pass.top, object);
        }
        object += walk_size(&snug_heap.space, object, header);
    } while (object < end);
done:
    expect_end(object, end);
    snug_heap.mark_top = pass.top;
}

SNUG_INLINE void collect_short(const void *stack_pointer)
{
    struct snug_settled *const settled = &snug_heap.settled;
    const uintptr_t end = snug_heap.space.base + settled->bytes;
    const size_t live_bytes = snug_heap.live_bytes; /* which only a full collection knows */
    const size_t free_bytes = snug_heap.space.bytes - live_bytes;

    snug_heap.unmarked_bytes = settled->bytes;
    mark(stack_pointer);
    mark_from_settled(end);
    drain();
    snug_heap.unmarked_bytes = 0;
    snug_heap.marking = false;
    snug_heap.space.holes = sweep_from(&snug_heap.space, end);
    snug_heap.live_bytes = live_bytes;
    snug_heap.collections++;

    if (snug_heap.space.swept >= free_bytes - free_bytes / 4) {
        settled->rounds--;
    } else {
        settled->rounds = settled->rounds == SHORT_ROUNDS ? -WARY_ROUNDS : 0;
    }
}

/* After a full collection. */
SNUG_INLINE void find_settled(void)
{
    struct snug_settled *const settled = &snug_heap.settled;
    const struct snug_space *const space = &snug_heap.space;
    const size_t dense_bytes = snug_heap.sliding || !space->holes ? 0 : space->holes - space->base;

    settled->bytes = dense_bytes < settled->dense_bytes ? dense_bytes : settled->dense_bytes;
    settled->dense_bytes = dense_bytes;
    if (settled->rounds < 0) {
        settled->rounds++;
    } else {
        settled->rounds = settled->bytes > snug_heap.live_bytes / 4 ? SHORT_ROUNDS : 0;
    }
}

#endif
