/* When to begin a collection. Allocation keeps no count, so the holes are measured, some at a time.
 */
#include "slices.h"

enum {
    MEASURED_HOLES = 96,
    MOST_PATIENCE = 3, /* it looks up to 8 times less often while little is being allocated */
};

/* Tasks may have used the hole, and its old link. That only makes the sum less exact. */
static bool can_measure(const struct snug_hole *hole)
{
    return snug_in_space(SNUG_SLICED_SPACE, (snug_address)hole) &&
           snug_is_start(SNUG_SLICED_SPACE, (snug_address)hole) &&
           snug_is_free(*snug_header_of((snug_address)hole)) &&
           snug_hole_is_sound(hole, *snug_header_of((snug_address)hole));
}

SNUG_FAST bool snug_memory_is_low(void)
{
    const struct snug_hole *hole = snug_slices.trigger.hole;
    size_t bytes = snug_slices.trigger.bytes;

    if (!hole || hole > snug_heap.space.holes || !can_measure(hole)) {
        hole = snug_heap.space.holes;
        bytes = 0;
    }
    for (int left = MEASURED_HOLES; hole && left; left--, hole = hole->next) {
        const uint32_t header = *snug_header_of((snug_address)hole);

        if (SNUG_UNLIKELY(!snug_hole_is_sound(hole, header))) {
            hole = NULL;
            break;
        }
        bytes += snug_field_bytes(header);
    }
    snug_slices.trigger.hole = hole;
    snug_slices.trigger.bytes = bytes;
    if (hole) {
        return false;
    }

    const size_t due = snug_slices.trigger.due_bytes;
    const size_t last = snug_slices.trigger.last_bytes;
    const bool is_slow = bytes > due && last >= bytes && (last - bytes) * 8 < bytes - due;

    snug_slices.trigger.patience =
        is_slow ? snug_slices.trigger.patience + (snug_slices.trigger.patience < MOST_PATIENCE) : 0;
    snug_slices.trigger.last_bytes = bytes;
    return bytes < due;
}

/* It leaves room for twice what tasks took during the last collection, and a quarter of the rest.
 */
void snug_set_trigger(void)
{
    const size_t listed = snug_slices.sweep.listed_bytes;
    const size_t before = snug_slices.trigger.last_bytes;
    const size_t unused = snug_slices.sweep.unused_bytes;
    const size_t wanted = 2 * (before > unused ? before - unused : 0) + listed / 4;

    snug_slices.trigger.due_bytes = wanted < listed / 4 * 3 ? wanted : listed / 4 * 3;
    snug_slices.trigger.last_bytes = listed;
    snug_slices.trigger.hole = NULL;
    snug_slices.trigger.patience = 0;
}
