/* Taking a block from the first space's bins. These are inline for snug_fixed and for malloc. */
#ifndef SNUG_FIXED_TAKE_H
#define SNUG_FIXED_TAKE_H

#include "fixed_bins.h"

enum {
    LEAST_SPLIT_BYTES = 16,
    /* A block of this size is not split while smaller ones are waiting to be joined. */
    PRECIOUS_BYTES = 1024,
};

/* Whether a free has nothing to check or wipe. */
enum {
    SHORT_PATHS = SNUG_CHECKED + SNUG_WIPE == 0
};

/* Whether the caller can use the bins with no lock: it is all there is, interrupts apart. The
 * paths for that case make no call but as their last act, and so save few registers. */
SNUG_INLINE bool is_alone(void)
{
    return SNUG_FOR_SPEED && SHORT_PATHS && SNUG_LIKELY(!snug_port_in_interrupt()) &&
           SNUG_LIKELY(!snug_heap.scheduler);
}

/* The size of the first block of the list `bin`, or 0. */
SNUG_INLINE size_t head_size(struct snug_bins *bins, unsigned bin)
{
    const uintptr_t block = *head_of(bins, bin);

    return SNUG_LIKELY(block) ? binned_size(&snug_heap.space, block) : 0;
}

/* The least list above `bin` that is not empty, or 0. */
SNUG_INLINE unsigned next_bin(const struct snug_bins *bins, unsigned bin)
{
    const uint32_t larger = bins->map & ~1U << bin;

    return SNUG_LIKELY(larger) ? (unsigned)__builtin_ctz(larger) : 0;
}

/* Whether a request for `size` takes all of a block that has `room`. A sliver would soon hold some
 * small, long-lived block, and part its neighbours for good. */
SNUG_INLINE bool takes_all(size_t size, size_t room)
{
    return room - size < LEAST_SPLIT_BYTES + (SNUG_CHECKED ? 0 : size / 4);
}

/* Once a quarter of the heap has been freed, the bins may be all that is left of a zone, and a
 * block from them would stand alone in the movable space. */
SNUG_INLINE bool is_overdue(struct snug_bins *bins)
{
    return *patience_of(bins) + (int32_t)(snug_heap.space.bytes / 4) < 0;
}

SNUG_INLINE bool must_join_first(struct snug_bins *bins, size_t room)
{
    return SNUG_UNLIKELY(*patience_of(bins) < 0) && (room >= PRECIOUS_BYTES || is_overdue(bins));
}

SNUG_HOT void *take_whole(struct snug_bins *bins, unsigned bin, size_t room, uint32_t kind)
{
    const uintptr_t block = *head_of(bins, bin);

    drop_head(bins, bin, block);
    *patience_of(bins) += (int32_t)room;
    *snug_header_of(block) = snug_size_field(room) + kind + FIXED_BITS;
    return clear_if_scanned(block, room, kind);
}

/* Takes `size` bytes from the top of the first block of the list `bin`, which has `room`. */
SNUG_INLINE void *take_top(struct snug_bins *bins, unsigned bin, size_t room, size_t size,
                           uint32_t kind)
{
    const uintptr_t rest = *head_of(bins, bin);
    const size_t left = room - size;
    const uintptr_t block = rest + left;

    if (SNUG_UNLIKELY(room < size)) {
        snug_damaged(rest);
    }
    if (takes_all(size, room)) {
        return take_whole(bins, bin, room, kind);
    }
    if (left >= LAST_BIN_BYTES) {
        *snug_header_of(rest) = snug_size_field(left) + BINNED;
    } else {
        drop_head(bins, bin, rest);
        put_in_bin(bins, rest, left);
    }
    snug_set_start(snug_heap.space.starts, block);
    *snug_header_of(block) = snug_size_field(size) + kind + FIXED_BITS;
    return SNUG_LIKELY(block < snug_heap.space.held_to) ? clear_if_scanned(block, size, kind)
                                                        : snug_fixed_hold(block, size, kind);
}

/* A small scanned block for a caller that is alone; in any other case, what `otherwise` gives. */
SNUG_INLINE void *take_alone(size_t size_bytes, void *otherwise(size_t size_bytes))
{
    struct snug_bins *const bins = snug_heap.bins;

    if (is_alone() && SNUG_LIKELY(bins) && SNUG_LIKELY(size_bytes < LAST_BIN_BYTES / 2)) {
        const size_t size = block_size_for(size_bytes);
        unsigned bin = bin_for(size);
        const size_t room = head_size(bins, bin);

        /* A block of the same class is too small, so that this wraps, or not worth a split. */
        if (SNUG_LIKELY(takes_all(size, room) && !is_overdue(bins))) {
            return take_whole(bins, bin, room, SNUG_KIND_UNTYPED);
        }
        bin = next_bin(bins, bin);
        if (SNUG_LIKELY(bin)) {
            const size_t larger = binned_size(&snug_heap.space, *head_of(bins, bin));

            if (!must_join_first(bins, larger)) {
                return take_top(bins, bin, larger, size, SNUG_KIND_UNTYPED);
            }
        }
    }
    return otherwise(size_bytes);
}

#endif
