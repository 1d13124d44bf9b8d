/* Chunks: the free memory between fixed blocks. There is one way to take from them, and one to give
 * back, and each takes constant time.
 *
 *   | header | ...                | next | link | footer |       the footer is the header again
 *
 * Each space lists its chunks in bins by size. A chunk's record is at its end, so it stays put when
 * a block is cut from the start. A free item with no footer is in no bin yet (free.c).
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
};

struct snug_bins {
    struct snug_chunk *first[SNUG_BIN_COUNT];
    uint32_t filled; /* a bit for each bin that has a chunk, from bit 31 down */
    /* No fixed item lies here, so a walk passes over it; see share.c. */
    struct snug_extent gap;
};

/* The size of a block for `data_bytes`, which is at most SNUG_MAX_REGION_BYTES. */
SNUG_INLINE size_t snug_block_bytes(size_t data_bytes)
{
    const size_t bytes = (data_bytes + SNUG_GUARD_BYTES + SNUG_HEADER_BYTES + SNUG_UNIT_BYTES - 1) &
                         -(size_t)SNUG_UNIT_BYTES;

    return bytes > SNUG_LEAST_CHUNK_BYTES ? bytes : SNUG_LEAST_CHUNK_BYTES;
}

SNUG_INLINE struct snug_extent snug_fixed_extent(snug_address item)
{
    return (struct snug_extent){item, item + snug_field_bytes(*snug_header_of(item))};
}

SNUG_INLINE struct snug_chunk *snug_chunk_below(snug_address end)
{
    return (struct snug_chunk *)end - 1;
}

SNUG_INLINE uint32_t snug_fixed_header(uint32_t kind, size_t bytes)
{
    return kind + (uint32_t)(bytes / SNUG_GRANULE_BYTES);
}

/* Cuts a scanned block for `data_bytes` from a chunk of `space`, which has bins. Under the lock,
 * `miss` is NULL, and so is the result if no chunk fits. With the lock skipped, it calls `miss`
 * instead, and clears the block if there are collected objects. */
void *snug_take_block(size_t data_bytes, void *(*miss)(size_t data_bytes),
                      const struct snug_space *space);

/* Makes the item [from, to) a chunk, in one with any beside it. */
void snug_join(snug_address from, snug_address to, const struct snug_space *space);

/* If a chunk in a bin starts or ends at `edge`, takes it out as a block and returns its size. */
size_t snug_claim_above(const struct snug_space *space, snug_address edge);
size_t snug_claim_below(const struct snug_space *space, snug_address edge);

/* A chunk of the highest bin that has one, or an empty extent. */
struct snug_extent snug_large_chunk(const struct snug_bins *bins);

/* Clears a block, since a stale pointer in it would keep an object. Returns the block. */
void *snug_clear_block(void *block);

#endif
