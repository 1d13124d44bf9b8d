/* The named invariants as tests, for assertions. Only host and checked builds link this. */
#include "collect.h"

#include "../heap/holes.h"
#include "../heap/pace.h"

/* A host build goes unpaced, so that its polls come where those of firmware do. */
static void pace_check(int32_t steps)
{
    if (SNUG_CHECKED) {
        (void)snug_pace(steps);
    }
}

bool snug_marks_are_final(void)
{
    uint32_t strays = 0;

    SNUG_EACH_SPACE(space) {
        for (const struct snug_block *block = snug_block_of(space, space->base);
             block <= snug_block_of(space, snug_young_end(space)); block++) {
            strays |= block->unreached & ~block->starts;
            pace_check(1);
        }
    }
    return !strays && snug_heap.mark_top == snug_heap.mark_stack;
}

bool snug_is_swept(const struct snug_space *space)
{
    size_t granules = 0;
    bool are_fillers = true;

    for (snug_address origin = snug_block_origin(space->base); origin <= snug_young_end(space);
         origin += SNUG_BLOCK_BYTES) {
        const struct snug_block *const block = snug_block_of(space, origin);

        for (uint32_t dead = block->starts & block->unreached; dead; pace_check(2)) {
            const uint32_t header = *snug_header_of(snug_take_highest(origin, &dead));

            are_fillers &= snug_is_free(header);
            granules += header & SNUG_FIELD_MASK;
        }
        pace_check(1);
    }
    return are_fillers && granules == space->free_granules;
}

bool snug_is_tiled(const struct snug_space *space)
{
    bool holes_fit = true;

    for (const struct snug_hole *hole = space->holes; hole; hole = hole->next, pace_check(4)) {
        const struct snug_extent extent = snug_hole_extent(hole);

        holes_fit &= snug_is_start(space, extent.from) && snug_is_start(space, extent.to);
    }
    return holes_fit && snug_is_start(space, space->base) && snug_is_start(space, space->end);
}
