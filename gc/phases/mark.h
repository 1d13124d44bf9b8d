/* Marking, depth first: from the roots, and then from each object on the mark stack.
 *
 * A function whose name ends in `_by` is inlined twice, so that its loop does not ask where the
 * marks go. */
#ifndef SNUG_PHASES_MARK_H
#define SNUG_PHASES_MARK_H

#include "reach.h"

/* Slots of a reference array. The rest of a long one waits while the stack is emptied, and so
 * overflows nothing. One array can wait at a time, and none where `waiting` is NULL. */
struct slots {
    snug_word *from, *to;
};

SNUG_INLINE void trace_array_by(bool quick, struct slots array, struct slots *waiting)
{
    struct pass pass = begin_marking(quick);
    const snug_word *const last = array.to - TIMES(4);

    for (; array.from <= last && pass.top <= MARK_STACK + SNUG_MARK_STACK_DEPTH / 2 &&
           pace(PACE_OBJECT);
         array.from += TIMES(4)) {
        SNUG_OPAQUE(array.from);
        REPEAT(i, 4)
        {
            mark_slot(&pass, array.from[i]);
        }
    }
    /* With pools it goes on: each pause would have the same slabs traced again. */
    if (array.from <= last && waiting && !waiting->from && !(EXTENDED && snug_heap.cells)) {
        *waiting = array;
    } else {
        each_slot(&pass, MARKING, array.from, (uintptr_t)array.to);
    }
    end_marking(&pass);
}

static SNUG_APART void trace_array(snug_word *from, snug_word *to, struct slots *waiting)
{
    const struct slots array = {from, to};

    is_quick() ? trace_array_by(true, array, waiting) : trace_array_by(false, array, waiting);
}

SNUG_INLINE SNUG_UNCHECKED_READS void trace_other_by(bool quick, uintptr_t object, uint32_t header,
                                                     uintptr_t end)
{
    struct pass pass = begin_marking(quick);

    each_pointer(&pass, MARKING, object, header, end);
    end_marking(&pass);
}

static SNUG_APART SNUG_UNCHECKED_READS void trace_other(uintptr_t object, uint32_t header,
                                                        uintptr_t end)
{
    is_quick() ? trace_other_by(true, object, header, end)
               : trace_other_by(false, object, header, end);
}

static SNUG_APART void trace(uintptr_t object, struct slots *waiting)
{
    const uint32_t header = *snug_header_of(object);
    const uintptr_t end = snug_words_end(object, walk_size(space_of(object), object, header));

    if (is_cells(header)) {
        snug_cells(object)->visit(object, &marker, false);
    } else if (SNUG_FOR_SPEED && (header & SNUG_TYPE_MASK) == SNUG_KIND_REFS) {
        trace_array((snug_word *)object, (snug_word *)end, waiting);
    } else if (is_quick() && snug_is_free(header)) {
        snug_set_start(snug_heap.unreached, object); /* see reach_in_map */
    } else {
        trace_other(object, header, end);
    }
}

SNUG_INLINE void empty_stack_by(bool quick, struct slots *waiting)
{
    struct pass pass = begin_marking(quick);
    struct shape shape = NO_SHAPE;

    for (uintptr_t object; (object = *--pass.top) && pace(2 * PACE_OBJECT);) {
        if (SNUG_FOR_SPEED && is_simple(&pass, &shape, *snug_header_of(object))) {
            each_simple(&pass, MARKING, (snug_word *)object, &shape);
        } else {
            snug_heap.mark_top = pass.top;
            trace(object, waiting);
            pass.top = snug_heap.mark_top;
        }
    }
    snug_heap.mark_top = MARK_STACK;
}

static SNUG_APART void empty_stack(struct slots *waiting)
{
    is_quick() ? empty_stack_by(true, waiting) : empty_stack_by(false, waiting);
}

/* Marks all that the objects marked so far lead to. */
static void drain(void)
{
    struct slots waiting = {NULL, NULL};

    for (;;) {
        struct snug_space *space = &snug_heap.space;

        empty_stack(&waiting);
        while (space && !space->dirty) {
            space = next_space(space);
        }
        if (!pace(PACE_OBJECT)) {
            return;
        }
        if (SNUG_FOR_SPEED && waiting.from) {
            snug_word *const from = waiting.from;

            waiting.from = NULL;
            trace_array(from, waiting.to, &waiting);
        } else if (space) {
            snug_heap.mark_top = rescan(space);
        } else {
            return;
        }
    }
}

/* No object is traced until every root is read; pin.c relies on that order. */
SNUG_INLINE void mark(const void *stack_pointer)
{
    snug_heap.mark_top = MARK_STACK;
    snug_heap.marking = true;
    snug_notify(SNUG_EVENT_HOLD, &marker);
    snug_visit_roots(&marker, stack_pointer);
    if (pace(0)) {
        snug_notify(SNUG_EVENT_ROOTS, &marker);
        drain();
    }
}

#endif
