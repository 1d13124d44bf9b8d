/* Counting the free memory. */
#include "fixed.h"

size_t snug_chunk_bytes(void)
{
    size_t granules = 0;

    SNUG_EACH_SPACE(space) {
        granules += space->bins ? space->bins->free_granules : 0;
    }
    return granules * SNUG_GRANULE_BYTES;
}

void snug_count_chunks(struct snug_stats *stats)
{
    while (!snug_is_collecting() && snug_catch_up()) {
    }
    stats->free_bytes += snug_chunk_bytes();
    SNUG_EACH_SPACE(space) {
        const struct snug_extent chunk = snug_large_chunk(space->bins);

        if (chunk.to - chunk.from > stats->largest_bytes) {
            stats->largest_bytes = chunk.to - chunk.from;
        }
    }
}

SNUG_APART struct snug_room snug_room(void)
{
    const size_t used = snug_used_bytes();
    const uint32_t interrupts = snug_port_mask();
    const size_t peak = used > snug_blocks.peak_bytes ? used : snug_blocks.peak_bytes;
    size_t total = 0;

    snug_blocks.peak_bytes = peak;
    snug_port_restore(interrupts);
    SNUG_EACH_SPACE(space) {
        total += space->end - space->base;
    }
    return (struct snug_room){total > used ? total - used : 0, total > peak ? total - peak : 0};
}

SNUG_APART void snug_reset_room(void)
{
    snug_blocks.peak_bytes = snug_used_bytes();
}
