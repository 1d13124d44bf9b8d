/* Pass 3 of a slide: the moves, the new map of starts and the new holes. Every slot must already
 * hold its object's new address. */
#ifndef SNUG_PHASES_MOVE_H
#define SNUG_PHASES_MOVE_H

#include "plan.h"

/* Rebuilds the map of starts behind the moves, a word at a time. A word is stored once it is
 * whole, so the bit of a pinned object is never clear, and those of later movers are intact. */
struct map_writer {
    uint32_t *word;
    uint32_t bits;
};

SNUG_HOT void write_start(struct map_writer *writer, uintptr_t starts, uintptr_t object)
{
    uint32_t *const word = snug_start_word(starts, object);

    if (SNUG_UNLIKELY(writer->word != word)) {
        *writer->word = writer->bits;
        clear_map(writer->word + 1, word);
        *writer = (struct map_writer){word, 0};
    }
    writer->bits |= snug_start_bit(object);
}

/* The same for an object that stays, whose inner words are clear already. */
SNUG_HOT void keep_start(struct map_writer *writer, uintptr_t starts, uintptr_t object,
                         uintptr_t end)
{
    write_start(writer, starts, object);
    if (snug_start_word(starts, end) != writer->word) {
        *writer->word = writer->bits;
        writer->word = snug_start_word(starts, end);
        writer->bits = 0;
    }
}

/* Copies an object's data to a lower address. */
SNUG_INLINE void copy_down(uintptr_t to, uintptr_t from, size_t size)
{
    volatile snug_header *target = (volatile snug_header *)to;
    const snug_header *source = (const snug_header *)from;
    const snug_header *const last = snug_header_of(from + size) - 1;

    if (SNUG_FOR_SPEED && SNUG_UNLIKELY(size > 48)) {
        const size_t groups = (size_t)(last - source) / 8;

        copy_groups(target, source, groups);
        source += 8 * groups;
        target += 8 * groups;
    }
    *target = *source;
    while (source != last) {
        *++target = *++source;
        *++target = *++source;
        pace(PACE_WORD);
    }
}

/* The state of pass 3. */
struct mover {
    struct snug_space *space;
    uintptr_t to;
    struct map_writer writer;
    struct pins pins;
    snug_word *link;
};

/* Takes `to` up to `target`, over the pins between. The gaps below them become holes. */
static SNUG_APART void leave_gaps(struct mover *mover, uintptr_t target)
{
    struct snug_space *const space = mover->space;

    while (mover->to != target) {
        const uintptr_t to = mover->to;
        const bool pinned = mover->pins.fence < target;
        const uintptr_t fence = pinned ? mover->pins.fence : target;
        const uintptr_t above = pinned ? pass_pin(space, &mover->pins) : target;

        if (to > fence || target > snug_space_end(space)) {
            snug_damaged(to);
        }
        if (to != fence) {
            snug_write_header(space, to, fence - to, SNUG_KIND_FREE);
            write_start(&mover->writer, space->starts, to);
            snug_heap.live_bytes -= fence - to;
        }
        if (fence - to >= SNUG_LINKED_HOLE_BYTES) {
            *mover->link = to;
            mover->link = (snug_word *)to;
        }
        if (pinned) {
            snug_store_flag(fence, *snug_header_of(fence) - SNUG_PINNED, SNUG_PINNED);
            keep_start(&mover->writer, space->starts, fence, above);
        }
        mover->to = above;
    }
}

/* Puts the survivor at `from`, which is not pinned, at `to`. */
SNUG_INLINE void settle(struct mover *mover, uintptr_t from, uint32_t header, size_t size)
{
    const struct snug_space *const space = mover->space;
    const uintptr_t to = mover->to;

    if (header & SNUG_MOVES) {
        copy_down(to, from, size);
        snug_write_header(space, to, size, header & SNUG_TYPE_MASK);
        write_start(&mover->writer, space->starts, to);
    } else {
        keep_start(&mover->writer, space->starts, to, to + size);
    }
    mover->to += size;
}

/* The usual case of `settle`, for as long as it lasts: small movers, each of which goes next to the
 * last. Returns the new `from`. */
static SNUG_APART uintptr_t settle_small(struct mover *mover, uintptr_t from)
{
    const uintptr_t end = mover->space->slide_end;
    const uintptr_t fence = mover->pins.fence;
    const uint32_t own = snug_own_bits(mover->space);
    uintptr_t to = mover->to;
    uintptr_t next_block = 0;
    uint32_t bits = mover->writer.bits;

    while (SNUG_LIKELY(from < end)) {
        uint32_t header = *snug_header_of(from);

        pace(PACE_OBJECT);
        if (SNUG_LIKELY(is_small_filler(header))) {
            from += snug_small_size(header);
            if (SNUG_UNLIKELY(from >= end)) {
                break;
            }
            header = *snug_header_of(from);
        }
        header &= own;

        const size_t size = snug_small_size(header);
        if (SNUG_UNLIKELY(!(header & SNUG_MOVES) || !size || to + size > fence)) {
            break;
        }
        if (SNUG_UNLIKELY(to >= next_block)) {
            mover->writer.bits = bits;
            write_start(&mover->writer, mover->space->starts, to);
            bits = mover->writer.bits;
            next_block = (to | (SNUG_BLOCK_BYTES - 1)) + 1;
        }
        bits |= snug_start_bit(to);
        *snug_header_of(to) = header - SNUG_MOVES;
        copy_down(to, from, size);
        to += size;
        from += size;
    }
    mover->writer.bits = bits;
    mover->to = to;
    return from;
}

/* Pass 3. `later_holes` are those above the slide's end. */
static SNUG_NOINLINE void move(struct snug_space *space, uintptr_t later_holes)
{
    const uintptr_t end = space->slide_end;
    uintptr_t from = space->first_gap;
    snug_word first = 0;
    struct mover mover = {
        space, from, {snug_start_word(space->starts, from), 0}, {NO_FENCE, 0}, &first};
    struct map_writer *const writer = &mover.writer;

    snug_heap.live_bytes += end - space->base;
    writer->bits = *writer->word & ~(0xFFFFFFFFU >> snug_start_index(from));
    for (size_t size = 0;; from += size) {
        from = SNUG_FOR_SPEED ? settle_small(&mover, from) : from;

        const uint32_t header = from < end ? snug_planned_header(from, snug_own_bits(space)) : 0;
        size = from < end ? snug_planned_size(space, from, header) : 0;
        pace(PACE_OBJECT);
        if (header & SNUG_PINNED) {
            add_pin(&mover.pins, from);
        } else if (!snug_is_free(header)) {
            leave_gaps(&mover, header & SNUG_MOVES
                                   ? snug_mover_target(*snug_header_of(from), space->base,
                                                       space->forward_shift)
                                   : from);
            if (from >= end) {
                break;
            }
            settle(&mover, from, header, size);
        }
    }
    write_start(writer, space->starts, end);
    *writer->word = writer->bits | (*writer->word & 0xFFFFFFFFU >> snug_start_index(end));
    *mover.link = later_holes;
    space->holes = first;
    space->swept = 0;
    space->wasted = 0;
}

#endif
