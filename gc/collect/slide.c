/* A slide: LISP2, towards the end of each space, around the objects that cannot move.
 *
 *   before   | a |   | b | P |     | c |   | d | e |       P is pinned
 *   after    |           | P |   | a | b | c | d | e |
 *
 * Movable objects keep their order, and fill the room above a pin until one does not fit. So p pins
 * leave the free memory in at most p + 1 pieces. */
#include "collect.h"

#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/search.h"

/* Nothing above the highest dead item has anywhere to go. */
static void narrow_to_dead(struct snug_space *space)
{
    snug_address origin = snug_block_origin(space->from + space->span);
    const struct snug_block *block = snug_block_of(space, origin);

    for (; !block->unreached && origin > space->from; block--, origin -= SNUG_BLOCK_BYTES) {
        if (origin % SNUG_PAGE_BYTES == 0) {
            (void)snug_pace(7);
        }
    }

    const snug_address top =
        block->unreached ? snug_search_end(space, snug_highest(origin, block->unreached)) : 0;
    if (top < space->from + space->span) { /* it must not grow, since the pins have been found */
        space->span = top > space->from ? top - space->from : 0;
    }
}

void snug_slide(void)
{
    snug_heap.slides++;
    snug_find_pins();
    snug_notify(SNUG_ON_PINNED);
    SNUG_EACH_SPACE(space) {
        narrow_to_dead(space);
        snug_unpin_items(space, space->base, space->from);
        snug_unpin_items(space, space->from + space->span, space->end);
        if (space->span) {
            snug_plan(space);
            snug_update(space);
            snug_move(space);
        }
        snug_heap.least_hole_granules = SNUG_LEAST_HOLE_GRANULES;
        snug_sweep(space);
    }
    snug_heap.old.dense = 0;
    snug_heap.old.is_untidy = false;
}
