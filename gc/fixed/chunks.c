/* Taking from chunks and joining them. Sizes count granules here. */
#include "fixed.h"

enum {
    UNIT_GRANULES = SNUG_UNIT_BYTES / SNUG_GRANULE_BYTES, /* 1 or 2 */
    LEAST_CHUNK_GRANULES = SNUG_LEAST_CHUNK_BYTES / SNUG_GRANULE_BYTES,
    /* Below this, each power of two has four bins; and from here on, one. */
    COARSE_GRANULES = 64,
    LARGE_BIN = 19,  /* the first for 1 KiB or more */
    MOST_PROBES = 8, /* of the one bin whose chunks may be too small */
    IN_USE =
        SNUG_KIND_FIXED_SCANNED - SNUG_KIND_FIXED_FREE, /* from a chunk's header to a block's */
};

static const uint8_t fine_bins[COARSE_GRANULES] = {
    0,  0,  0,  1,  2,  3,  4,  5,  6,  6,  7,  7,  8,  8,  9,  9,  10, 10, 10, 10, 11, 11,
    11, 11, 12, 12, 12, 12, 13, 13, 13, 13, 14, 14, 14, 14, 14, 14, 14, 14, 15, 15, 15, 15,
    15, 15, 15, 15, 16, 16, 16, 16, 16, 16, 16, 16, 17, 17, 17, 17, 17, 17, 17, 17};

/* The last bin starts at 4 MiB, so a space has at most MOST_PROBES chunks in it. */
SNUG_STEP uint32_t bin_for(uint32_t granules)
{
    if (SNUG_LIKELY(granules < COARSE_GRANULES)) {
        return fine_bins[granules];
    }

    const uint32_t bin = 43 - snug_port_leading_zeros(granules);
    return bin < SNUG_BIN_COUNT ? bin : SNUG_BIN_COUNT - 1;
}

/* A quick test that is true of most pairs of large sizes in one bin, and of no other. */
SNUG_STEP bool share_a_bin(uint32_t smaller, uint32_t larger)
{
    return ((smaller ^ larger) | (COARSE_GRANULES - 1)) < smaller;
}

/* An argument would cost every caller cycles. */
static SNUG_APART __attribute__((noreturn, cold)) void stop_at_damage(void)
{
    snug_damaged(0);
}

/* An overrun or a stale pointer may have changed a record, so nothing is written through one until
 * what it leads to agrees. */
SNUG_STEP void expect(bool agrees)
{
    if (SNUG_UNLIKELY(!agrees)) {
        stop_at_damage();
    }
}

/* `link` leads to `chunk`. It is the head of `bin`, unless that is past the last. */
SNUG_STEP void unlink_at(struct snug_bins *bins, struct snug_chunk *chunk, struct snug_chunk **link,
                         size_t bin)
{
    struct snug_chunk *const next = chunk->next;

    *link = next;
    if (SNUG_LIKELY(next)) {
        expect(next->link == &chunk->next);
        next->link = link;
    } else if (SNUG_LIKELY(bin < SNUG_BIN_COUNT)) {
        bins->filled ^= snug_port_top_bit_right(bin);
    }
    if (SNUG_CHECKED) {
        snug_checked_erase(chunk);
    }
}

SNUG_STEP void unlink_chunk(struct snug_bins *bins, struct snug_chunk *chunk)
{
    struct snug_chunk **const link = chunk->link;

    expect(*link == chunk);
    unlink_at(bins, chunk, link, ((uintptr_t)link - (uintptr_t)bins->first) / sizeof(void *));
}

SNUG_STEP void unlink_first(struct snug_bins *bins, struct snug_chunk *chunk, uint32_t bin)
{
    if (bin >= SNUG_BIN_COUNT) {
        __builtin_unreachable();
    }
    unlink_at(bins, chunk, &bins->first[bin], bin);
}

SNUG_STEP void link_chunk(struct snug_bins *bins, struct snug_chunk *chunk, uint32_t granules)
{
    const uint32_t bin = bin_for(granules);
    struct snug_chunk **link = &bins->first[bin];
    SNUG_OPAQUE(link);
    struct snug_chunk *const next = *link;

    chunk->next = next;
    ((volatile struct snug_chunk *)chunk)->link = link; /* two stores are quicker than a pair */
    *link = chunk;
    if (SNUG_LIKELY(next)) {
        next->link = &chunk->next;
    } else {
        bins->filled ^= snug_port_top_bit_right(bin);
    }
}

SNUG_STEP bool has_start(const struct snug_bins *bins, snug_address address)
{
    return (int32_t)(bins->blocks[address / SNUG_BLOCK_BYTES].starts
                     << address / SNUG_GRANULE_BYTES % 32) < 0;
}

/* Lock-free allocation may share the word. */
SNUG_STEP void flip_start(const struct snug_bins *bins, snug_address address)
{
    struct snug_block *block = &bins->blocks[address / SNUG_BLOCK_BYTES];
    SNUG_OPAQUE(block);
    const uint32_t bit = snug_bit_of(address);
    const uint32_t interrupts = snug_port_mask();

    block->starts ^= bit;
    snug_port_restore(interrupts);
}

SNUG_STEP void *hand_over(const struct snug_bins *bins, snug_address block)
{
    return SNUG_UNLIKELY(bins->clear) && SNUG_LIKELY(!snug_heap.lock_depth)
               ? bins->clear((void *)block)
               : (void *)block;
}

/* For a large request, or one that only its own bin can meet. */
static SNUG_APART void *take_after_search(size_t data_bytes, struct snug_bins *bins)
{
    const uint32_t granules = (uint32_t)(snug_block_bytes(data_bytes) / SNUG_GRANULE_BYTES);
    const uint32_t bin = bin_for(granules);
    const uint32_t larger = bins->filled << bin << 1;
    const struct snug_chunk *chunk = bins->first[bin];

    /* With a larger chunk to fall back on, a long search would gain little. */
    for (int probes = larger ? MOST_PROBES / 2 : MOST_PROBES; chunk && -chunk->footer < granules;) {
        chunk = --probes ? chunk->next : NULL;
    }
    if (!chunk && larger) {
        chunk = bins->first[bin + 1 + snug_port_leading_zeros(larger)];
    }
    if (!chunk || data_bytes > SNUG_MAX_REGION_BYTES) {
        return snug_heap.lock_depth ? NULL : snug_malloc_refused(data_bytes);
    }

    const snug_address to = (snug_address)(chunk + 1);
    const snug_address from = to - (size_t)-chunk->footer * SNUG_GRANULE_BYTES;
    const uint32_t rest = -chunk->footer - granules;
    struct snug_extent block = {from, to};

    expect(*snug_header_of(from) + chunk->footer == SNUG_KIND_FIXED_FREE);
    snug_claim_chunk(bins, to);
    if (rest >= LEAST_CHUNK_GRANULES) {
        const bool from_top =
            granules >= SNUG_TOP_CUT_BYTES / SNUG_GRANULE_BYTES && !bins->sees_shrinking;
        const snug_address edge = from + (size_t)(from_top ? rest : granules) * SNUG_GRANULE_BYTES;
        struct snug_chunk *const left = snug_chunk_below(from_top ? edge : to);

        *snug_header_of(from_top ? from : edge) = SNUG_KIND_FIXED_FREE + rest;
        block = from_top ? (struct snug_extent){edge, to} : (struct snug_extent){from, edge};
        link_chunk(bins, left, rest);
        left->footer = -rest;
        bins->free_granules += rest;
        snug_set_fixed_header(block.from, block.to, SNUG_KIND_FIXED_SCANNED);
        flip_start(bins, edge);
    } else {
        snug_set_fixed_header(from, to, SNUG_KIND_FIXED_SCANNED);
    }
    return hand_over(bins, block.from);
}

SNUG_FAST void *snug_take_block(size_t data_bytes, struct snug_bins *bins)
{
    enum {
        ROUNDING = SNUG_GUARD_BYTES + SNUG_HEADER_BYTES + SNUG_UNIT_BYTES - 1,
        COARSE_DATA = COARSE_GRANULES * SNUG_GRANULE_BYTES - ROUNDING,
    };

    if (SNUG_UNLIKELY(data_bytes >= COARSE_DATA)) {
        return take_after_search(data_bytes, bins);
    }

    uint32_t granules = (uint32_t)(data_bytes + ROUNDING) / SNUG_UNIT_BYTES * UNIT_GRANULES;
    granules = granules > LEAST_CHUNK_GRANULES ? granules : LEAST_CHUNK_GRANULES;
    SNUG_OPAQUE(granules);

    uint32_t bin = fine_bins[granules];
    struct snug_chunk *chunk = bins->first[bin];
    uint32_t had;

    if (SNUG_LIKELY(!chunk || (had = -chunk->footer) < granules)) {
        const uint32_t larger = bins->filled << ++bin;

        if (SNUG_UNLIKELY(!larger)) {
            return take_after_search(data_bytes, bins);
        }
        bin += snug_port_leading_zeros(larger);
        chunk = bins->first[bin];
        if (SNUG_UNLIKELY(bin >= LARGE_BIN)) {
            /* The lowest of the large chunks, so that small blocks stay together. */
            for (uint32_t each = bin, others; (others = bins->filled << each << 1);) {
                each += 1 + snug_port_leading_zeros(others);
                if (bins->first[each] < chunk) {
                    chunk = bins->first[bin = each];
                }
            }
        }
        had = -chunk->footer;
    }
    SNUG_OPAQUE(had);

    snug_address block = (snug_address)(chunk + 1) - (size_t)had * SNUG_GRANULE_BYTES;
    SNUG_OPAQUE(block);
    uint32_t header = *snug_header_of(block);

    expect(!((header - had) << (32 - SNUG_KIND_SHIFT)));
    SNUG_OPAQUE_PAIR(block, header);

    uint32_t rest = had - granules;
    SNUG_OPAQUE(rest);
    if (rest < LEAST_CHUNK_GRANULES) {
        *snug_header_of(block) = header + IN_USE;
        bins->free_granules -= had;
        unlink_first(bins, chunk, bin);
        return hand_over(bins, block);
    }

    snug_address edge = block + (size_t)granules * SNUG_GRANULE_BYTES;
    SNUG_OPAQUE(edge);
    *snug_header_of(edge) = header - granules;
    *snug_header_of(block) = header + IN_USE - rest;
    bins->free_granules -= granules;
    SNUG_OPAQUE_PAIR(rest, had);
    if (!share_a_bin(rest, had)) {
        unlink_first(bins, chunk, bin);
        link_chunk(bins, chunk, rest);
    }
    chunk->footer = -rest;
    flip_start(bins, edge);
    return hand_over(bins, block);
}

/* The size of the chunk in a bin that starts at `edge`, or 0. */
SNUG_STEP uint32_t granules_above(snug_address edge)
{
    const uint32_t granules = *snug_header_of(edge) - SNUG_KIND_FIXED_FREE;

    if (granules > SNUG_FIELD_MASK ||
        SNUG_UNLIKELY(snug_chunk_below(edge + (size_t)granules * SNUG_GRANULE_BYTES)->footer +
                      granules)) {
        return 0;
    }
    return granules;
}

/* The same for one that ends there, `room` granules into the space. What looks like a footer may be
 * a program's data, so the header and the map must agree. */
SNUG_STEP uint32_t granules_below(const struct snug_bins *bins, snug_address edge, size_t room)
{
    const uint32_t granules = -snug_chunk_below(edge)->footer;

    if (SNUG_LIKELY(granules - 1 >= room)) {
        return 0;
    }

    snug_address from = edge - (size_t)granules * SNUG_GRANULE_BYTES;
    SNUG_OPAQUE(from);
    return *snug_header_of(from) - granules == SNUG_KIND_FIXED_FREE && has_start(bins, from)
               ? granules
               : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, since the second join holds the lock */
static SNUG_APART bool refuse_to_join(snug_address block)
{
    if (!snug_heap.lock_depth) {
        snug_free_any_block(block);
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, since the second join holds the lock */
SNUG_FAST bool snug_join(snug_address block, struct snug_bins *bins)
{
    /* The rotation takes a misaligned address far out of range. */
    const snug_address offset = block - bins->base;
    size_t unit = offset / SNUG_UNIT_BYTES | offset << (8 * sizeof offset - 2 - UNIT_GRANULES);
    uint32_t granules;

    SNUG_OPAQUE(unit);
    if (SNUG_UNLIKELY(unit >= bins->units || !has_start(bins, block) ||
                      (granules = *snug_header_of(block) - SNUG_KIND_FIXED_SCANNED) >
                          (bins->units - unit) * UNIT_GRANULES)) {
        return refuse_to_join(block);
    }
    SNUG_OPAQUE(block);
    bins->free_granules += granules;

    uint32_t more = granules_below(bins, block, unit * UNIT_GRANULES);
    if (more) {
        SNUG_OPAQUE(block);
        flip_start(bins, block);
        unlink_chunk(bins, snug_chunk_below(block));
        block -= (size_t)more * SNUG_GRANULE_BYTES;
        granules += more;
    }
    SNUG_OPAQUE_PAIR(block, granules);

    snug_address to = block + (size_t)granules * SNUG_GRANULE_BYTES;
    bool stays = false;
    if ((more = granules_above(to))) {
        flip_start(bins, to);
        SNUG_OPAQUE(more);
        to += (size_t)more * SNUG_GRANULE_BYTES;
        granules += more;
        stays = share_a_bin(more, granules);
        if (!stays) {
            unlink_chunk(bins, snug_chunk_below(to));
        }
    }
    if (SNUG_LIKELY(!stays)) {
        link_chunk(bins, snug_chunk_below(to), granules);
    }
    *snug_header_of(block) = SNUG_KIND_FIXED_FREE + granules;
    snug_chunk_below(to)->footer = -granules;
    return true;
}

size_t snug_chunk_bytes_above(snug_address edge)
{
    return (size_t)granules_above(edge) * SNUG_GRANULE_BYTES;
}

size_t snug_chunk_bytes_below(const struct snug_bins *bins, snug_address edge)
{
    return (size_t)granules_below(bins, edge, (edge - bins->base) / SNUG_GRANULE_BYTES) *
           SNUG_GRANULE_BYTES;
}

void snug_claim_chunk(struct snug_bins *bins, snug_address end)
{
    bins->free_granules -= (uint32_t)(0 - snug_chunk_below(end)->footer);
    unlink_chunk(bins, snug_chunk_below(end));
}

struct snug_extent snug_large_chunk(const struct snug_bins *bins)
{
    if (!bins || !bins->filled) {
        return (struct snug_extent){0, 0};
    }

    const struct snug_chunk *const chunk =
        bins->first[snug_port_leading_zeros(bins->filled & -bins->filled)];
    return (struct snug_extent){(snug_address)(chunk + 1) -
                                    (size_t)-chunk->footer * SNUG_GRANULE_BYTES,
                                (snug_address)(chunk + 1)};
}

SNUG_STEP volatile snug_header *clear_granules(volatile snug_header *word, int count)
{
    SNUG_UNROLL(16)
    for (int i = 0; i < 2 * count; i++) {
        word[i] = 0;
    }
    return word + 2 * (ptrdiff_t)count;
}

/* The data is one word, and then whole granules. */
SNUG_FAST void *snug_clear_block(void *block)
{
    const uint32_t granules = (*snug_header_of((snug_address)block) & SNUG_FIELD_MASK) - 1;
    volatile snug_header *word = block;

    *word++ = 0;
    word = granules & 1 ? clear_granules(word, 1) : word;
    word = granules & 2 ? clear_granules(word, 2) : word;
    word = granules & 4 ? clear_granules(word, 4) : word;
    SNUG_UNROLL(1)
    for (uint32_t left = granules / 8; left; left--) {
        word = clear_granules(word, 8);
    }
    return block;
}
