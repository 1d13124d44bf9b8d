/* Taking from chunks and joining them. */
#include "fixed.h"

enum {
    TOP_CUT_BYTES = 1024, /* such blocks come from the top of a chunk, away from the small ones */
    MOST_PROBES = 8,      /* in the one bin whose chunks may be too small */
};

/* Two bins for each power of two. */
SNUG_STEP uint32_t bin_for(uint32_t granules)
{
    const uint32_t shift = 30 - snug_port_leading_zeros(granules);
    const uint32_t bin = 2 * shift + (granules >> shift) - 2;

    return bin < SNUG_BIN_COUNT ? bin : SNUG_BIN_COUNT - 1;
}

SNUG_STEP void unlink_chunk(struct snug_bins *bins, struct snug_chunk *chunk)
{
    struct snug_chunk *const next = chunk->next;
    struct snug_chunk **const link = chunk->link;
    const uintptr_t bin = ((uintptr_t)link - (uintptr_t)bins->first) / sizeof(void *);

    SNUG_ASSERT(*link == chunk);
    *link = next;
    if (next) {
        next->link = link;
    } else if (bin < SNUG_BIN_COUNT) {
        bins->filled &= ~snug_port_top_bit_right(bin);
    }
    if (SNUG_CHECKED) {
        snug_checked_erase(chunk);
    }
}

SNUG_STEP void mark_chunk(snug_address from, snug_address to)
{
    snug_chunk_below(to)->footer = *snug_header_of(from) =
        snug_fixed_header(SNUG_KIND_FIXED_FREE, to - from);
}

SNUG_STEP void link_chunk(struct snug_bins *bins, snug_address from, snug_address to)
{
    const uint32_t bin = bin_for((uint32_t)((to - from) / SNUG_GRANULE_BYTES));
    struct snug_chunk *const chunk = snug_chunk_below(to);
    struct snug_chunk *const next = bins->first[bin];

    mark_chunk(from, to);
    chunk->next = next;
    chunk->link = &bins->first[bin];
    bins->first[bin] = chunk;
    if (next) {
        next->link = &chunk->next;
    }
    bins->filled |= snug_port_top_bit_right(bin);
}

/* Lock-free allocation may share the word. */
SNUG_STEP void flip_start(const struct snug_space *space, snug_address address)
{
    struct snug_block *const block = snug_block_of(space, address);
    const uint32_t bit = snug_bit_of(address);
    const uint32_t interrupts = snug_port_mask();

    block->starts ^= bit;
    snug_port_restore(interrupts);
}

/* The size of the chunk in a bin that starts at `edge`, or 0. */
SNUG_STEP size_t chunk_above(const struct snug_space *space, snug_address edge)
{
    if (edge == space->end) {
        return 0;
    }

    const uint32_t header = *snug_header_of(edge);
    const size_t bytes = snug_field_bytes(header);
    return snug_kind(header) == SNUG_KIND_FIXED_FREE &&
                   snug_chunk_below(edge + bytes)->footer == header
               ? bytes
               : 0;
}

/* The same for one that ends there. What looks like its footer may be a program's data, so the
 * header and the map must agree. */
SNUG_STEP size_t chunk_below(const struct snug_space *space, snug_address edge)
{
    const uint32_t footer = snug_chunk_below(edge)->footer;
    const size_t granules = footer - SNUG_KIND_FIXED_FREE;
    const snug_address from = edge - granules * SNUG_GRANULE_BYTES;

    return granules <= (edge - space->base) / SNUG_GRANULE_BYTES &&
                   *snug_header_of(from) == footer && snug_is_start(space, from)
               ? edge - from
               : 0;
}

SNUG_STEP struct snug_chunk *find_chunk(const struct snug_bins *bins, uint32_t granules)
{
    const uint32_t bin = bin_for(granules);
    struct snug_chunk *chunk = bins->first[bin];

    if (chunk && chunk->footer - SNUG_KIND_FIXED_FREE >= granules) {
        return chunk;
    }

    const uint32_t larger = bins->filled << bin << 1;
    if (larger) {
        return bins->first[bin + 1 + snug_port_leading_zeros(larger)];
    }
    for (int probes = MOST_PROBES; chunk && chunk->footer - SNUG_KIND_FIXED_FREE < granules;) {
        chunk = --probes ? chunk->next : NULL;
    }
    return chunk;
}

SNUG_FAST void *snug_take_block(size_t data_bytes, void *(*miss)(size_t),
                                const struct snug_space *space)
{
    struct snug_bins *const bins = space->bins;
    size_t bytes = snug_block_bytes(data_bytes);
    struct snug_chunk *const chunk = data_bytes <= SNUG_MAX_REGION_BYTES
                                         ? find_chunk(bins, (uint32_t)(bytes / SNUG_GRANULE_BYTES))
                                         : NULL;

    if (SNUG_UNLIKELY(!chunk)) {
        return miss ? miss(data_bytes) : NULL;
    }

    const snug_address to = (snug_address)(chunk + 1);
    const size_t whole = snug_field_bytes(chunk->footer);
    snug_address block = to - whole;

    SNUG_ASSERT(*snug_header_of(block) == chunk->footer);
    unlink_chunk(bins, chunk);
    if (whole - bytes < SNUG_LEAST_CHUNK_BYTES) {
        bytes = whole;
    } else if (bytes >= TOP_CUT_BYTES) {
        link_chunk(bins, block, to - bytes);
        block = to - bytes;
        flip_start(space, block);
    } else {
        link_chunk(bins, block + bytes, to);
        flip_start(space, block + bytes);
    }
    *snug_header_of(block) = snug_fixed_header(SNUG_KIND_FIXED_SCANNED, bytes);
    snug_blocks.used_bytes += bytes;
    return snug_heap.obtain && miss ? snug_clear_block((void *)block) : (void *)block;
}

SNUG_FAST void snug_join(snug_address from, snug_address to, const struct snug_space *space)
{
    struct snug_bins *const bins = space->bins;
    const size_t above = chunk_above(space, to);
    const size_t below = chunk_below(space, from);

    snug_blocks.used_bytes -= to - from;
    if (above) {
        flip_start(space, to);
        to += above;
        unlink_chunk(bins, snug_chunk_below(to));
    }
    if (below) {
        flip_start(space, from);
        unlink_chunk(bins, snug_chunk_below(from));
        from -= below;
    }
    link_chunk(bins, from, to);
}

static size_t claim_chunk(const struct snug_space *space, snug_address to, size_t bytes)
{
    if (bytes) {
        unlink_chunk(space->bins, snug_chunk_below(to));
        snug_blocks.used_bytes += bytes;
    }
    return bytes;
}

size_t snug_claim_above(const struct snug_space *space, snug_address edge)
{
    const size_t bytes = chunk_above(space, edge);

    return claim_chunk(space, edge + bytes, bytes);
}

size_t snug_claim_below(const struct snug_space *space, snug_address edge)
{
    return claim_chunk(space, edge, chunk_below(space, edge));
}

struct snug_extent snug_large_chunk(const struct snug_bins *bins)
{
    if (!bins || !bins->filled) {
        return (struct snug_extent){0, 0};
    }

    const struct snug_chunk *const chunk =
        bins->first[snug_port_leading_zeros(bins->filled & -bins->filled)];
    return (struct snug_extent){(snug_address)(chunk + 1) - snug_field_bytes(chunk->footer),
                                (snug_address)(chunk + 1)};
}

void *snug_clear_block(void *block)
{
    snug_clear((snug_address)block, snug_data_end(snug_fixed_extent((snug_address)block)));
    return block;
}
