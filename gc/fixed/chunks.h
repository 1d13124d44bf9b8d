/* Chunks: the free memory between fixed blocks. There is one way to take from them and one to join
 * them, and each takes constant time.
 *
 *   | header | ...              | next | link | footer |      the footer is minus the granules
 *
 * Each space lists its chunks in bins by size. A chunk's record is at its end, so it stays put when
 * a block is cut from the start. A free item whose footer is 0 is in no bin yet (free.c).
 *
 * JOINED: no two chunks in bins are neighbours. */
#ifndef SNUG_FIXED_CHUNKS_H
#define SNUG_FIXED_CHUNKS_H

#include "../heap/checks.h"

enum {
    /* The start and the size of every fixed item are multiples of this. */
    SNUG_UNIT_BYTES = _Alignof(max_align_t) > 8 ? 16 : 8,
    SNUG_LEAST_CHUNK_BYTES = (sizeof(struct snug_chunk) + 15) / 16 * 16,
    SNUG_BIN_COUNT = 32,
    /* Such blocks come from the top of a chunk, away from the small ones that tend to outlast them.
     */
    SNUG_TOP_CUT_BYTES = 1024,
};

struct snug_bins {
    struct snug_chunk *first[SNUG_BIN_COUNT];
    uint32_t filled; /* a bit for each bin that has a chunk, from bit 31 down */
    size_t free_granules;
    struct snug_block *blocks; /* the space's */
    snug_address base;         /* its first unit */
    size_t units;
    struct snug_extent gap;      /* no fixed item lies here, so a walk passes over it (share.c) */
    void *(*clear)(void *block); /* snug_clear_block, in the first space, once there are objects */
    bool sees_shrinking; /* so a large block at the top of a chunk would leave a hole behind it */
};

/* The size of a block for `data_bytes`, which is at most SNUG_MAX_REGION_BYTES. */
SNUG_INLINE size_t snug_block_bytes(size_t data_bytes)
{
    const size_t bytes = (data_bytes + SNUG_GUARD_BYTES + SNUG_HEADER_BYTES + SNUG_UNIT_BYTES - 1) &
                         -(size_t)SNUG_UNIT_BYTES;

    return bytes > SNUG_LEAST_CHUNK_BYTES ? bytes : SNUG_LEAST_CHUNK_BYTES;
}

SNUG_INLINE snug_address snug_first_unit(snug_address from)
{
    return SNUG_UNIT_BYTES > 8 ? from + from % SNUG_UNIT_BYTES : from;
}

/* No fixed item is the last of its space, so each has a header after it to read. */
SNUG_INLINE snug_address snug_last_unit(const struct snug_space *space)
{
    return (space->end - 1) & -(snug_address)SNUG_UNIT_BYTES;
}

SNUG_INLINE struct snug_extent snug_fixed_extent(snug_address item)
{
    return (struct snug_extent){item, item + snug_field_bytes(*snug_header_of(item))};
}

/* False only if the header of `item` is damaged. */
SNUG_INLINE bool snug_ends_in_space(const struct snug_space *space, snug_address item)
{
    return snug_field_bytes(*snug_header_of(item)) - 1 < space->end - item;
}

SNUG_INLINE struct snug_chunk *snug_chunk_below(snug_address end)
{
    return (struct snug_chunk *)end - 1;
}

SNUG_INLINE void snug_set_fixed_header(snug_address from, snug_address to, uint32_t kind)
{
    *snug_header_of(from) = kind + (uint32_t)((to - from) / SNUG_GRANULE_BYTES);
}

SNUG_INLINE bool snug_is_in_use(uint32_t header)
{
    return ((header ^ SNUG_KIND_FIXED_FREE) >> SNUG_KIND_SHIFT) - 1 < 3;
}

/* Cuts a scanned block for `data_bytes` from a chunk. If none fits it returns NULL; or, with the
 * lock skipped, whatever snug_malloc_refused does. Only the C library's malloc skips the lock, and
 * it defines that. */
void *snug_take_block(size_t data_bytes, struct snug_bins *bins);
void *snug_malloc_refused(size_t data_bytes) __attribute__((weak));

/* Makes `block` a chunk, in one with any beside it. Returns false unless it is a scanned block in
 * the space of `bins`; with the lock skipped, snug_free_any_block has then seen to it. */
bool snug_join(snug_address block, struct snug_bins *bins);

/* The size of the chunk in a bin that starts, or ends, at `edge`; or 0. */
size_t snug_chunk_bytes_above(snug_address edge);
size_t snug_chunk_bytes_below(const struct snug_bins *bins, snug_address edge);

/* Takes the chunk that ends at `end` out of its bin. */
void snug_claim_chunk(struct snug_bins *bins, snug_address end);

/* The first chunk of the highest bin that has one, or an empty extent. `bins` may be NULL. */
struct snug_extent snug_large_chunk(const struct snug_bins *bins);

/* Clears a block, since a stale pointer in it would keep an object. Returns the block. */
void *snug_clear_block(void *block);

#endif
