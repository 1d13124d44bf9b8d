/* A collection, and its phases for features that arrange them in their own way. All run under the
 * lock, with `snug_heap.stack_pointer` set.
 *
 * MARKS: from the end of marking, an item is live if it has its bit in `starts` and not in
 *        `unreached`. Every later phase needs that, and leaves it true. */
#ifndef SNUG_COLLECT_COLLECT_H
#define SNUG_COLLECT_COLLECT_H

#include "../heap/features.h"

/* One whole collection. It slides if it is thorough, or if only that gives a hole of `granules` in
 * memory of `kinds`. It first slides just enough to gather `enough` free granules, unless that is
 * SIZE_MAX. Returns whether it slid. */
bool snug_collect_gathering(enum snug_effort effort, size_t granules, uint8_t kinds, size_t enough);

SNUG_INLINE bool snug_collect_for(enum snug_effort effort, size_t granules, uint8_t kinds)
{
    return snug_collect_gathering(effort, granules, kinds, granules + granules / 2);
}

/* Every use of the phases lies between these. `reclaimed` says that the holes were listed anew. */
void snug_begin_collection(enum snug_effort effort);
void snug_end_collection(bool reclaimed);
void snug_tell_scheduler(bool begins); /* each of those does */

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
 * block, up to a live start. */
void snug_plan(struct snug_space *space);
void snug_update(struct snug_space *space);
void snug_move(struct snug_space *space);

/* ---- Old objects (age.c) ---- */

/* After a sweep: decides which objects later collections may pass over. */
void snug_age(void);

/* A link holds the granules down to the next object, less one, and below that the number of words
 * to read in this one. With none, the object goes on the mark stack like any other. */
#define SNUG_LINK_SHIFT 5

SNUG_INLINE uint32_t snug_words_in_link(uint32_t header, size_t size)
{
    size_t words = size / sizeof(snug_word) - 1;

    if (header - SNUG_KIND_DECLARED < snug_heap.simple_kinds) {
        words = (size_t)snug_numbered_type(snug_heap.types, header)->last_word + 1;
    } else if (header >= SNUG_KIND_CELLS) {
        return 0;
    }
    return words >> SNUG_LINK_SHIFT ? 0 : (uint32_t)words;
}

SNUG_INLINE snug_address snug_next_in_chain(snug_address object, uint32_t header)
{
    return object - (((header & SNUG_FIELD_MASK) >> SNUG_LINK_SHIFT) + 1) * SNUG_GRANULE_BYTES;
}

/* Links the objects that snug_age has made old. Returns false if it gave way, or if two are too far
 * apart for a link. */
bool snug_chain_old(void);

/* After a sweep: whether a slide would pay for itself, by letting more objects be old. */
bool snug_wants_tidying(void);

/* In a minor collection: puts on the empty mark stack some old objects that may lead to young
 * ones. Returns false once it has been through them all. */
bool snug_push_old(void);

/* The end of what this collection covers in `space`. */
SNUG_INLINE snug_address snug_young_end(const struct snug_space *space)
{
    return space == &snug_heap.space && snug_heap.effort == SNUG_MINOR ? snug_heap.young_end
                                                                       : space->end;
}

/* Makes the window all of that. */
SNUG_INLINE void snug_open_window(struct snug_space *space)
{
    space->from = space->base;
    space->span = snug_young_end(space) - space->base;
}

/* ---- For assertions (invariants.c) ---- */

/* MARKS, as marking ends. */
bool snug_marks_are_final(void);

/* SWEPT and TILED, as the sweep of `space` ends. */
bool snug_is_swept(const struct snug_space *space);
bool snug_is_tiled(const struct snug_space *space);

/* ---- Walking down the live objects ---- */

/* The cost of a pass over a block with the objects `live`, given that of a block full of them. */
SNUG_INLINE int32_t snug_block_steps(uint32_t live, int32_t most)
{
    live &= live - 1;
    live &= live - 1;
    return live & (live - 1) ? most : most / 3;
}

/* Takes the highest address out of `bits`. */
SNUG_INLINE snug_address snug_take_highest(snug_address origin, uint32_t *bits)
{
    const uint32_t bit = *bits & -*bits;

    *bits ^= bit;
    SNUG_OPAQUE(*bits);
    return snug_lowest(origin, bit);
}

/* The highest live object in [lowest, below) that stays put, or is flagged otherwise; or 0. */
snug_address snug_next_staying(const struct snug_space *space, snug_address lowest,
                               snug_address below);

#endif
