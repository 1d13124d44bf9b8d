/* When to begin a collection. Allocation keeps no count, so the holes are measured, some at a time.
 * Small objects use them from the top down, so the run shows when to measure again. */
#include "slices.h"

enum {
    MEASURED_HOLES = 128,
    PATIENCE = 5, /* larger objects do not move the run, so it also measures every 2^5 rests */
};

SNUG_FAST bool snug_memory_is_low(void)
{
    const struct snug_hole *const first = snug_heap.space.holes;
    const struct snug_hole *hole = snug_slices.trigger.hole;
    size_t bytes = snug_slices.trigger.bytes;

    if (hole > first || !snug_is_hole(hole)) {
        hole = first;
        bytes = 0;
    }
    for (int left = MEASURED_HOLES; hole && left; left--) {
        const uint32_t header = *snug_header_of((snug_address)hole);

        bytes += snug_field_bytes(header);
        hole = SNUG_LIKELY(snug_hole_is_sound(hole, header)) ? hole->next : NULL;
    }
    snug_slices.trigger.hole = hole;
    snug_slices.trigger.bytes = bytes;
    snug_slices.trigger.patience = hole ? 0 : PATIENCE;
    if (hole) {
        return false;
    }

    const size_t due = snug_slices.trigger.due_bytes;
    snug_slices.trigger.look_at = bytes > due ? snug_hole_extent(first).to - (bytes - due) : 0;
    snug_slices.trigger.last_bytes = bytes;
    return bytes <= due;
}

/* It leaves room for twice what tasks took during the last collection, and an eighth more. */
void snug_set_trigger(size_t free_bytes, size_t taken_bytes)
{
    const size_t wanted = 2 * taken_bytes + free_bytes / 8;

    snug_slices.trigger.due_bytes = wanted < free_bytes / 4 * 3 ? wanted : free_bytes / 4 * 3;
    snug_slices.trigger.last_bytes = free_bytes;
    snug_slices.trigger.hole = NULL;
    snug_slices.trigger.patience = 0;
}
