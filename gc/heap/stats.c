/* Statistics. What would cost allocation a counter is worked out here instead. */
#include "checks.h"
#include "features.h"
#include "holes.h"

void snug_count_space(const struct snug_space *space, struct snug_stats *stats)
{
    stats->total_bytes += space->end - space->base;
    for (const struct snug_hole *hole = snug_is_collecting() ? NULL : space->holes; hole;
         hole = hole->next) {
        const size_t bytes = snug_hole_extent(hole).to - (snug_address)hole;

        stats->free_bytes += bytes;
        stats->largest_bytes = bytes > stats->largest_bytes ? bytes : stats->largest_bytes;
    }
}

SNUG_APART struct snug_stats snug_stats(void)
{
    struct snug_stats stats;

    snug_clear((snug_address)&stats, (snug_address)(&stats + 1));
    if (snug_port_in_interrupt()) {
        return stats;
    }
    snug_lock();
    snug_withdraw_run();
    SNUG_EACH_SPACE(space) {
        snug_count_space(space, &stats);
    }
    stats.live_bytes = snug_heap.live_bytes;
    stats.peak_live_bytes = snug_heap.peak_live_bytes;
    stats.pinned_bytes = snug_heap.pinned_bytes;
    stats.failed_bytes = snug_heap.failed_bytes;
    stats.failed_kinds = snug_heap.failed_kinds;
    stats.pinned_objects = snug_heap.pinned_objects;
    stats.collections = snug_heap.collections;
    stats.slides = snug_heap.slides;
    stats.rescans = snug_heap.rescans;
    if (snug_count_for_malloc) {
        snug_count_for_malloc(&stats);
    }
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->count) {
            feature->hooks->count(&stats);
        }
    }
    snug_unlock();

    const size_t overhead = SNUG_HEADER_BYTES + SNUG_GUARD_BYTES;
    stats.largest_bytes = stats.largest_bytes > overhead ? stats.largest_bytes - overhead : 0;
    return stats;
}
