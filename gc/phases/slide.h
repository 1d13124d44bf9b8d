/* The LISP2 compactor: plan each survivor's address, rewrite the slots, and move.
 *
 * Survivors keep their order. They fill the space below a pinned object until one does not fit,
 * and go on above it.
 *
 *   base          to       fence                    from              end
 *    | live, packed |  gap  | pinned | vacated or pinned | not yet visited |
 */
#ifndef SNUG_PHASES_SLIDE_H
#define SNUG_PHASES_SLIDE_H

#include "move.h"
#include "plan.h"
#include "update.h"

/* Sweeps what a bounded slide leaves where it is. */
SNUG_INLINE void sweep_the_rest(struct snug_space *space)
{
    space->later_holes = 0;
    if (space->slide_end != snug_space_end(space)) {
        snug_heap.live_bytes += sweep_from(space, space->slide_end, &space->later_holes);
    }
}

SNUG_INLINE void slide(const void *stack_pointer)
{
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        plan(space);
        if (EXTENDED) {
            sweep_the_rest(space);
        }
    }
    update(stack_pointer);
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        move(space, EXTENDED ? space->later_holes : 0);
    }
}

#endif
