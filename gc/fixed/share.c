/* Sharing a space with collected objects: taking memory from the holes, giving it back in a
 * collection, and what a collection must know of blocks.
 *
 * Objects slide up, so blocks grow from the bottom. */
#include "fixed.h"

#include "../collect/collect.h"
#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

struct snug_block_state snug_blocks;

/* Beside collected objects, memory changes sides in pieces of this size or more. */
static size_t piece_bytes(const struct snug_space *space)
{
    return (space->end - space->base) / 32;
}

/* The first fixed item from `at` on, or the end of the space. */
static snug_address next_fixed_item(const struct snug_space *space, snug_address at)
{
    for (;; at = snug_search_end(space, at)) {
        at = at == space->bins->gap.from && at < space->bins->gap.to ? space->bins->gap.to : at;
        if (at == space->end || !snug_pace(3)) {
            return space->end;
        }
        if (snug_is_fixed(*snug_header_of(at))) {
            return at;
        }
    }
}

#define EACH_FIXED_ITEM(item, space)                                                 \
    for (snug_address item = (space)->bins ? next_fixed_item((space), (space)->base) \
                                           : (space)->end;                           \
         (item) != (space)->end; (item) = next_fixed_item((space), snug_fixed_extent(item).to))

static void show_blocks(const struct snug_visitor *visitor)
{
    snug_name_holder(visitor, SNUG_HELD_BY_BLOCK, NULL);
    for (const struct snug_space *space = &snug_heap.space; space && visitor->words;
         space = space->next) {
        EACH_FIXED_ITEM(item, space)
        {
            if (*snug_header_of(item) >= SNUG_KIND_FIXED_NAMED) {
                snug_visit_memory(visitor, item, snug_data_end(snug_fixed_extent(item)));
            }
        }
    }
}

/* Takes the chunk at `item` away from the blocks. Returns false if it is none. */
static bool give_up_chunk(const struct snug_space *space, snug_address item)
{
    const size_t bytes = snug_claim_above(space, item);

    snug_blocks.used_bytes -= bytes;
    snug_blocks.held_bytes -= bytes;
    return bytes;
}

/* Keeps the fixed items, but for the chunks that objects need more, and finds the gap anew. */
static void keep_blocks(struct snug_space *space)
{
    const bool is_needy = snug_heap.effort == SNUG_THOROUGH ||
                          (snug_blocks.held_bytes - snug_blocks.used_bytes) / SNUG_GRANULE_BYTES >
                              space->free_granules;
    const bool only_marks = snug_heap.effort == SNUG_MARK_ONLY;
    const size_t most_kept = !snug_heap.obtain || only_marks ? SIZE_MAX
                             : is_needy                      ? 0
                                                             : piece_bytes(space);
    struct snug_extent gap = {space->base, space->base};
    snug_address kept_to = space->base;
    size_t kept = 0;

    EACH_FIXED_ITEM(item, space)
    {
        const snug_address to = snug_fixed_extent(item).to;

        if (to - item > most_kept && to <= snug_young_end(space) && give_up_chunk(space, item)) {
            *snug_header_of(item) = snug_fixed_header(SNUG_KIND_FREE, to - item);
            snug_drop(space, item);
            continue;
        }
        snug_keep(space, item);
        if (item - kept_to > gap.to - gap.from) {
            gap = (struct snug_extent){kept_to, item};
        }
        kept_to = to;
        kept++;
    }
    if (!space->bins) {
        return;
    }
    if (snug_heap.phase == SNUG_GIVING_WAY) {
        space->bins->gap.to = 0; /* the chunk that ended it may be gone */
    } else if (kept == 1 && !only_marks && space->bins != &snug_blocks.bins) {
        /* All that is left in a bank is its bins. */
        *snug_header_of((snug_address)space->bins) = SNUG_KIND_FREE;
        snug_drop(space, (snug_address)space->bins);
        space->bins = NULL;
    } else {
        space->bins->gap = space->end - kept_to >= gap.to - gap.from
                               ? (struct snug_extent){kept_to, space->end}
                               : gap;
    }
}

/* The blocks took every hole, as no objects were in sight. */
static void make_room_for_objects(struct snug_space *space)
{
    const struct snug_extent chunk = snug_large_chunk(space->bins);

    if (chunk.from && !space->holes && give_up_chunk(space, chunk.from)) {
        space->holes = snug_make_hole(chunk, NULL);
        space->bins->gap = chunk;
    }
}

static void share_with_objects(enum snug_event event)
{
    if (event == SNUG_ON_END && snug_heap.phase == SNUG_RECLAIMING &&
        snug_heap.effort != SNUG_MINOR) {
        const size_t chunk_bytes = snug_blocks.held_bytes - snug_blocks.used_bytes;

        snug_blocks.held_bytes = snug_heap.live_bytes;
        snug_blocks.used_bytes = snug_heap.live_bytes -= chunk_bytes;
    }
    SNUG_EACH_SPACE(space) {
        if (event == SNUG_ON_KEEP) {
            keep_blocks(space);
        } else if (event == SNUG_ON_OBJECTS) {
            make_room_for_objects(space);
        } else {
            while (snug_catch_up() && snug_pace(6)) {
            }
        }
    }
}

static void count_chunks(struct snug_stats *stats)
{
    while (!snug_is_collecting() && snug_catch_up()) {
    }
    stats->free_bytes += snug_blocks.held_bytes - snug_blocks.used_bytes;
    SNUG_EACH_SPACE(space) {
        const struct snug_extent chunk = snug_large_chunk(space->bins);

        if (chunk.to - chunk.from > stats->largest_bytes) {
            stats->largest_bytes = chunk.to - chunk.from;
        }
    }
}

/* Cuts a fixed item from the lowest hole that fits and starts in [lowest, highest]. */
static struct snug_extent cut_lowest_hole(struct snug_space *space, size_t least, size_t most,
                                          struct snug_extent starts)
{
    struct snug_extent part = {0, 0};
    struct snug_hole *before = NULL;

    snug_withdraw_run();
    for (struct snug_hole *previous = NULL, *hole = space->holes; (snug_address)hole >= starts.from;
         previous = hole, hole = hole->next) {
        const snug_address to = snug_hole_extent(hole).to & -(snug_address)SNUG_UNIT_BYTES;
        const snug_address from =
            ((snug_address)hole + SNUG_UNIT_BYTES - 8) & -(snug_address)SNUG_UNIT_BYTES;

        if (from + least <= to && from <= starts.to) {
            part = (struct snug_extent){from, to - from > most ? from + most : to};
            before = previous;
        }
        (void)snug_pace(2);
    }
    if (part.from) {
        snug_cut(space, before, part);
        *snug_header_of(part.from) = snug_fixed_header(SNUG_KIND_FIXED_BYTES, part.to - part.from);
        snug_blocks.used_bytes += part.to - part.from;
        snug_blocks.held_bytes += part.to - part.from;
    }
    return part;
}

void snug_attach_blocks(void)
{
    static const struct snug_hooks hooks = {.on = share_with_objects,
                                            .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(KEEP) |
                                                      SNUG_EVENT(END) | SNUG_EVENT(OBJECTS),
                                            .roots = show_blocks,
                                            .count = count_chunks};

    (void)snug_attach(&snug_blocks.feature, sizeof snug_blocks, &hooks);
}

static bool add_to_chunks(struct snug_space *space, size_t least, struct snug_extent starts)
{
    const size_t bins_bytes =
        space->bins || space == &snug_heap.space ? 0 : snug_block_bytes(sizeof(struct snug_bins));
    const size_t piece = (least + bins_bytes + piece_bytes(space)) & -(size_t)SNUG_UNIT_BYTES;
    struct snug_extent part =
        cut_lowest_hole(space, least + bins_bytes, snug_heap.obtain ? piece : SIZE_MAX, starts);

    if (!part.from) {
        return false;
    }
    if (!space->bins) {
        snug_attach_blocks();
        space->bins = &snug_blocks.bins;
        if (bins_bytes) {
            *snug_header_of(part.from) = snug_fixed_header(SNUG_KIND_FIXED_BYTES, bins_bytes);
            snug_set_start(space, part.from + bins_bytes);
            *snug_header_of(part.from + bins_bytes) = SNUG_KIND_FIXED_BYTES;
            if (SNUG_CHECKED) {
                snug_checked_dress(part.from, sizeof(struct snug_bins), SNUG_KIND_FIXED_BYTES);
            }
            snug_clear(part.from, part.from + sizeof(struct snug_bins));
            space->bins = (struct snug_bins *)part.from;
        }
        space->bins->gap = (struct snug_extent){space->base, space->end};
    }

    struct snug_extent *const gap = &space->bins->gap;
    if (part.to > gap->from && part.from < gap->to) {
        gap->from = part.to;
    }
    snug_join(part.from + bins_bytes, part.to, space);
    return true;
}

bool snug_grow(struct snug_space *space, size_t bytes, bool anywhere)
{
    const snug_address top = space->bins ? space->bins->gap.from : space->base;

    return add_to_chunks(
        space, bytes,
        (struct snug_extent){space->base, anywhere ? space->end : top + 4 * piece_bytes(space)});
}

bool snug_grow_after(struct snug_space *space, snug_address end)
{
    if (end != space->end && snug_kind(*snug_header_of(end)) == SNUG_KIND_FIXED_FREE) {
        end = snug_fixed_extent(end).to;
    }
    return add_to_chunks(space, SNUG_LEAST_CHUNK_BYTES, (struct snug_extent){end, end});
}
