/* One collection, from sealing the run to the new list of holes. */
#ifndef SNUG_PHASES_COLLECT_H
#define SNUG_PHASES_COLLECT_H

#include "mark.h"
#include "quick.h"
#include "settled.h"
#include "slide.h"
#include "sweep.h"

/* Removes what a marking that gave way left behind. */
SNUG_INLINE void unmark(struct snug_space *space)
{
    const uintptr_t end = snug_space_end(space);
    const uint32_t *const last = snug_page_entry(space, end);

    for (uintptr_t object = space->base; object < end && pace(PACE_WORD);) {
        const uint32_t header =
            *snug_header_of(object) & ~(uint32_t)(SNUG_MARKED | SNUG_GREY | SNUG_PINNED);

        snug_store_flag(object, header, SNUG_MARKED);
        snug_store_flag(object, header, SNUG_PINNED);
        object += snug_size_of(space, object, header);
    }
    for (uint32_t *entry = snug_page_entry(space, space->base); entry <= last && pace(PACE_WORD);
         entry++) {
        *entry = *entry & LISTED ? 0 : *entry;
    }
    space->dirty = 0;
}

/* Returns false if it gave way. */
SNUG_INLINE bool mark_all(const void *stack_pointer)
{
    mark(stack_pointer);
    if (QUICK && snug_heap.unmarked_bytes) {
        mark_from_settled();
        drain();
    }
    if (EXTENDED) {
        snug_extras.may_give_way = false;
        snug_extras.stale_marks = snug_extras.giving_way;
    }

    const bool done = !(EXTENDED && snug_extras.giving_way);
    if (done) {
        snug_notify(SNUG_EVENT_MARKED, &marker);
    }
    snug_heap.marking = false;
    return done;
}

SNUG_INLINE void reclaim(const void *stack_pointer)
{
    if (EXTENDED && snug_heap.sliding) {
        snug_extras.moved_bytes = 0;
    }
    if (EXTENDED && snug_heap.cells) {
        snug_heap.cells->settle(stack_pointer);
    }
    snug_heap.live_bytes = 0;
    snug_heap.collections++;
    if (snug_heap.sliding) {
        snug_heap.slides++;
        snug_heap.pinned_objects = 0;
        snug_heap.pinned_bytes = 0;
        if (EXTENDED && snug_extras.reorder) {
            snug_extras.reorder(stack_pointer);
        } else {
            slide(stack_pointer);
        }
    } else {
        for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
            sweep(space);
        }
    }
    snug_heap.spare = 0; /* it was free memory like any other */
    if (QUICK) {
        forget_settled();
    }
}

/* Marks and sweeps: quickly if there is a spare, and above the settled objects if there are any. */
SNUG_INLINE void collect_by_short_cuts(const void *stack_pointer)
{
    struct snug_space *const space = &snug_heap.space;
    const size_t skipped = bytes_to_pass_over();
    const uintptr_t from = space->base + skipped;

    if (snug_has_spare()) {
        copy_starts(space, from);
    } else {
        snug_heap.spare = 0;
    }
    snug_heap.unmarked_bytes = skipped;
    (void)mark_all(stack_pointer);
    snug_heap.unmarked_bytes = 0;
    snug_heap.collections++;

    const size_t live_bytes =
        is_quick() ? reclaim_quickly(space, from) : sweep_from(space, from, &space->holes);
    if (skipped) {
        judge_short_sweep();
    } else {
        snug_heap.live_bytes = live_bytes;
        find_settled();
    }
}

static void collect(const void *stack_pointer, bool sliding)
{
    snug_seal();
    snug_heap.collecting = true;
    snug_heap.sliding = sliding;
    snug_heap.fragmented = false;
    if (EXTENDED) {
        snug_extras.giving_way = false;
        snug_extras.countdown = 0;
    }
    snug_notify(SNUG_EVENT_BEGIN, NULL);

    /* No hole is offered while hooks run inside the collection. */
    const uintptr_t holes = snug_heap.space.holes;
    snug_heap.space.holes = 0;
    snug_heap.space.rover = &snug_heap.space.holes;

    for (struct snug_space *space = &snug_heap.space; EXTENDED && space; space = space->next) {
        space->rover = &space->holes;
        if (snug_extras.stale_marks) {
            unmark(space);
        }
    }
    if (QUICK && !sliding) {
        collect_by_short_cuts(stack_pointer);
    } else if (mark_all(stack_pointer)) {
        reclaim(stack_pointer);
    } else {
        snug_heap.space.holes = holes;
    }
    if (snug_heap.live_bytes > snug_heap.peak_live_bytes) {
        snug_heap.peak_live_bytes = snug_heap.live_bytes;
    }
    snug_notify(SNUG_EVENT_END, NULL);
    snug_heap.collecting = false;
}

#endif
