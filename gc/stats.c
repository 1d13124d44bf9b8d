/* Statistics. What would cost the fast path a counter is worked out here instead. */
#include "holes.h"

static void count_hole(struct snug_stats *stats, size_t size)
{
    stats->free_bytes += size;
    if (size > stats->largest_bytes) {
        stats->largest_bytes = size;
    }
}

struct snug_stats snug_stats(void)
{
    struct snug_stats stats;

    snug_clear((uintptr_t)&stats, (uintptr_t)(&stats + 1));
    if (snug_port_in_interrupt()) {
        return stats;
    }
    snug_lock();
    /* A shorter run could not be listed again, so a large request could not count on it. */
    if (snug_run_bytes() >= SNUG_LINKED_HOLE_BYTES) {
        count_hole(&stats, snug_run_bytes());
    }
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        stats.total_bytes += space->bytes;
        for (uintptr_t hole = snug_heap.collecting ? 0 : space->holes; hole;
             hole = next_hole(hole)) {
            count_hole(&stats, hole_size(space, hole));
        }
    }
    if (SNUG_KEEPS_SPARE && !snug_heap.collecting && snug_has_spare()) {
        stats.free_bytes += snug_spare_size(&snug_heap.space);
    }
    if (snug_heap.bins) {
        snug_heap.count_bins(&stats.free_bytes, &stats.largest_bytes);
    }
    if (stats.largest_bytes) {
        stats.largest_bytes = SNUG_CHECKED ? snug_checked_largest(stats.largest_bytes)
                                           : stats.largest_bytes - SNUG_HEADER_BYTES;
    }
    stats.live_bytes = snug_heap.live_bytes;
    stats.peak_live_bytes = snug_heap.peak_live_bytes;
    stats.pinned_bytes = snug_heap.pinned_bytes;
    stats.failed_bytes = snug_heap.failed_bytes;
    stats.pinned_objects = snug_heap.pinned_objects;
    stats.collections = snug_heap.collections;
    stats.idle_collections = snug_heap.idle_collections;
    stats.slides = snug_heap.slides;
    stats.rescans = snug_heap.rescans;
    stats.longest_pause = snug_heap.longest_pause;
    snug_unlock();
    return stats;
}
