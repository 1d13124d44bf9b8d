/* A collection, and its phases for features that arrange them in their own way. All run under the
 * lock, with `snug_heap.stack_pointer` set.
 *
 * MARKS: from the end of marking, an item is live if it has its bit in `starts` and not in
 *        `unreached`. Every later phase needs that, and leaves it true. */
#ifndef SNUG_COLLECT_COLLECT_H
#define SNUG_COLLECT_COLLECT_H

#include "../heap/features.h"

/* One whole collection. It slides if it is thorough, or if only that gives a hole of `granules` in
 * memory of `kinds`. Returns whether it slid. */
bool snug_collect_for(enum snug_effort effort, size_t granules, uint8_t kinds);

/* Every use of the phases lies between these. `reclaimed` says that the holes were listed anew. */
void snug_begin_collection(enum snug_effort effort);
void snug_end_collection(bool reclaimed);

/* ---- Marking (mark.c) ---- */

/* Marks all that the roots lead to, and lets features add to it. Returns false if it gave way. */
bool snug_mark(void);

/* The parts of that: making every start unreached, and marking all that the marked lead to. */
void snug_unmark_all(void);
void snug_drain(void);

/* Marks what it is shown. snug_drain finishes the job. */
extern const struct snug_visitor snug_marker;

/* Marks the item at `start`, or takes its mark away, and traces nothing. */
SNUG_INLINE void snug_keep(const struct snug_space *space, snug_address start)
{
    snug_block_of(space, start)->unreached &= ~snug_bit_of(start);
}

SNUG_INLINE void snug_drop(const struct snug_space *space, snug_address start)
{
    snug_block_of(space, start)->unreached |= snug_bit_of(start);
}

SNUG_INLINE bool snug_is_reached(const struct snug_space *space, snug_address start)
{
    return !(snug_block_of(space, start)->unreached & snug_bit_of(start));
}

SNUG_INLINE uint32_t snug_live_bits(const struct snug_block *block)
{
    return block->starts & ~block->unreached;
}

/* ---- When the mark stack overflows (rescan.c) ---- */

/* Leaves a marked item to be traced later. */
void snug_leave_grey(snug_address item);

/* Moves some grey objects to the empty mark stack. Returns false if there are none left. */
bool snug_rescan(void);

/* ---- Reclaiming ---- */

/* Joins what is dead in `space` into fillers, and lists the holes (sweep.c). */
void snug_sweep(struct snug_space *space);

/* Slides the live objects of every space towards its end, and sweeps (slide.c). */
void snug_slide(void);

/* Gives SNUG_PINNED_NOW to each object that a scanned word points to, and takes it from those that
 * start in [from, to) (pins.c). */
void snug_find_pins(void);
void snug_unpin_items(const struct snug_space *space, snug_address from, snug_address to);

/* Shows `visitor` the pointers in the roots and in every live object. */
void snug_visit_live(const struct snug_visitor *visitor);

/* The three passes of LISP2, over the window of `space`. It runs from the lowest start in some
 * block, up to a start with nothing dead above it. */
void snug_plan(struct snug_space *space);
void snug_update(struct snug_space *space);
void snug_move(struct snug_space *space);

/* ---- Old objects (age.c) ---- */

/* After a sweep: decides which objects later collections may pass over. */
void snug_age(void);

/* The end of what this collection covers in `space`. */
SNUG_INLINE snug_address snug_young_end(const struct snug_space *space)
{
    return space == &snug_heap.space && snug_heap.effort == SNUG_MINOR ? snug_heap.young_end
                                                                       : space->end;
}

/* ---- A walk down the live objects of one block ---- */

/* Takes the highest address out of `bits`. */
SNUG_INLINE snug_address snug_take_highest(snug_address origin, uint32_t *bits)
{
    const uint32_t bit = *bits & -*bits;

    *bits ^= bit;
    SNUG_OPAQUE(*bits);
    return snug_lowest(origin, bit);
}

/* The same, with its end: the next of the block's `starts`, or else `above`. */
SNUG_INLINE struct snug_extent snug_take_extent(snug_address origin, uint32_t *bits,
                                                uint32_t starts, snug_address above)
{
    const uint32_t bit = *bits & -*bits;
    const uint32_t later = starts & (bit - 1);

    *bits ^= bit;
    SNUG_OPAQUE(*bits);
    return (struct snug_extent){snug_lowest(origin, bit),
                                SNUG_LIKELY(later) ? snug_lowest(origin, later) : above};
}

#endif
