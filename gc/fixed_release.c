/* Where freed memory goes, and the walk that joins its pieces. */
#include "fixed_bins.h"
#include "holes.h"
#include "snug_banks.h"

/* A walk waits until the bins have gained this much for each item that the last one passed. That
 * bounds its cost for each byte freed. Waiting much longer lets a program that frees in bursts,
 * as an interpreter does, scatter its blocks over twice the memory. */
enum {
    PATIENCE_BYTES = 8
};

struct snug_fixed_state snug_fixed_state;

struct snug_bins *snug_bins_of(struct snug_space *space)
{
    return space == &snug_heap.space ? &snug_fixed_state.bins : &((struct snug_bank *)space)->bins;
}

/* Lists a hole in address order, as one with any that it touches. */
static void add_hole(struct snug_space *space, uintptr_t block, size_t size)
{
    snug_word *link = &space->holes;

    snug_seal();
    while (*link && *link + hole_size(space, *link) < block) {
        link = next_of(*link);
        snug_pace(40);
    }

    uintptr_t hole = block;
    uintptr_t next = *link;
    if (next && next < block) {
        hole = next;
        next = *next_of(hole);
        snug_clear_start(space->starts, block);
    }

    uintptr_t end = block + size;
    if (next == end) {
        end += hole_size(space, next);
        snug_clear_start(space->starts, next);
        next = *next_of(next);
    }
    snug_write_header(space, hole, end - hole, SNUG_KIND_FREE);
    *next_of(hole) = next;
    *link = hole;
    space->rover = &space->holes;
}

void snug_fixed_give(struct snug_space *space, uintptr_t block, size_t size)
{
    if (size >= SNUG_LARGE_BYTES) {
        add_hole(space, block, size);
        if (snug_fixed_state.keep_headroom) {
            snug_fixed_state.keep_headroom(false);
        }
    } else {
        add_to_bins(space, snug_bins_of(space), block, size);
    }
}

void snug_fixed_release(uintptr_t block)
{
    const size_t size = size_of_block(block);

    snug_fixed_state.patience -= (int32_t)size;
    snug_fixed_give(snug_space_of(block), block, size);
}

void snug_fixed_release_later(uintptr_t block)
{
    const uint32_t interrupts = snug_port_mask();

    *next_of(block) = snug_fixed_state.late_frees;
    snug_fixed_state.late_frees = block;
    snug_port_restore(interrupts);
}

void snug_fixed_release_waiting(void)
{
    const uint32_t interrupts = snug_port_mask();
    uintptr_t next = snug_fixed_state.late_frees;

    snug_fixed_state.late_frees = 0;
    snug_port_restore(interrupts);
    while (next) {
        const uintptr_t block = next;

        if (snug_object_at(block) != block || *snug_holds_of(block) != FREED_LATE) {
            snug_damaged(block);
        }
        next = *next_of(block);
        snug_fixed_release(block);
        snug_pace(200);
    }
}

/* Joins the fillers of [from, end), which starts and ends with an item, and returns how many items
 * are left. New holes are appended at `*link`. */
static size_t join_between(struct snug_space *space, uintptr_t from, uintptr_t end, uint32_t to_bin,
                           snug_word **link)
{
    struct snug_bins *const bins = snug_bins_of(space);
    const uintptr_t starts = space->starts;
    uintptr_t last_binned = 0;
    size_t items = 0;

    for (; from < end; items++) {
        const uintptr_t gap = from;
        uint32_t header = *snug_header_of(gap);
        uint32_t flags = header;

        from += snug_size_of(space, gap, header);
        if (SNUG_LIKELY(!snug_is_free(header))) {
            continue;
        }
        while (from < end && snug_is_free(header = *snug_header_of(from))) {
            flags |= header;
            snug_clear_start(starts, from);
            from += snug_size_of(space, from, header);
        }
        if (from > end) {
            break;
        }
        if ((flags & to_bin) && from - gap < SNUG_LARGE_BYTES) {
            if (SNUG_UNLIKELY(!last_binned)) {
                snug_note_held(space, gap);
            }
            put_in_bin(bins, gap, from - gap);
            last_binned = gap;
            continue;
        }
        snug_write_header(space, gap, from - gap, SNUG_KIND_FREE);
        if (from - gap >= SNUG_LINKED_HOLE_BYTES) {
            **link = gap;
            *link = next_of(gap);
        }
    }
    if (from != end) {
        snug_damaged(from);
    }
    if (last_binned) {
        snug_note_held(space, last_binned);
    }
    return items;
}

void snug_fixed_join(bool keep_bins)
{
    const uint32_t to_bin = keep_bins ? BINNED - SNUG_KIND_FREE : 0;
    const uintptr_t headroom = snug_fixed_state.headroom;
    size_t items = 0;

    snug_seal();
    snug_heap.spare = 0; /* it is joined like any filler */
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        struct snug_bins *const bins = snug_bins_of(space);
        snug_word *link = &space->holes;
        uintptr_t from = space->base;

        snug_clear((uintptr_t)bins, (uintptr_t)(bins + 1));
        if (snug_in_space(space, headroom)) {
            items += join_between(space, from, headroom, to_bin, &link);
            from = headroom + filler_size(space, headroom);
        }
        items += join_between(space, from, snug_space_end(space), to_bin, &link);
        *link = 0;
        space->rover = &space->holes;
    }
    snug_fixed_state.patience = (int32_t)(items * PATIENCE_BYTES);
}
