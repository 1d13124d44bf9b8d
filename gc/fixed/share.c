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
        if (!snug_is_fixed(*snug_header_of(at))) {
            continue;
        }
        if (!snug_ends_in_space(space, at) || !snug_is_start(space, snug_fixed_extent(at).to)) {
            snug_damaged(at);
        }
        return at;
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

/* Takes a chunk away from the blocks. */
static void give_up_chunk(struct snug_bins *bins, struct snug_extent chunk)
{
    snug_claim_chunk(bins, chunk.to);
    snug_blocks.held_bytes -= chunk.to - chunk.from;
}

/* Keeps the fixed items, but for the chunks that objects need more, and finds the gap anew. */
static void keep_blocks(struct snug_space *space)
{
    struct snug_bins *const bins = space->bins;
    const bool is_needy =
        snug_heap.effort == SNUG_THOROUGH || bins->free_granules > space->free_granules;
    const bool may_give = snug_heap.obtain && snug_heap.effort != SNUG_MARK_ONLY;
    const size_t most_kept = is_needy ? 0 : piece_bytes(space);
    struct snug_extent gap = {space->base, space->base};
    snug_address kept_to = space->base;
    size_t kept = 0;

    EACH_FIXED_ITEM(item, space)
    {
        const snug_address to = snug_fixed_extent(item).to;

        if (may_give && to - item > most_kept && to <= snug_young_end(space) &&
            snug_chunk_bytes_above(item)) {
            give_up_chunk(bins, (struct snug_extent){item, to});
            snug_set_fixed_header(item, to, SNUG_KIND_FREE);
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
    if (snug_heap.phase == SNUG_GIVING_WAY) {
        bins->gap.to = 0; /* the chunk that ended it may be gone */
    } else if (may_give && kept == 1 && bins != &snug_blocks.bins) {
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
    struct snug_extent chunk = snug_large_chunk(space->bins);

    if (chunk.from && !space->holes) {
        give_up_chunk(space->bins, chunk);
        if (space->end - chunk.to <= SNUG_UNIT_BYTES) {
            snug_clear_start(space, chunk.to);
            chunk.to = space->end;
        }
        space->holes = snug_make_hole(chunk, NULL);
        space->rover = NULL;
        space->bins->gap = chunk;
    }
}

static void share_with_objects(enum snug_event event)
{
    if (event == SNUG_ON_END && snug_heap.phase == SNUG_RECLAIMING &&
        snug_heap.effort != SNUG_MINOR) {
        snug_blocks.held_bytes = snug_heap.live_bytes;
        snug_heap.live_bytes -= snug_chunk_bytes();
    }
    while (event != SNUG_ON_KEEP && snug_catch_up() && snug_pace(6)) {
    }
    SNUG_EACH_SPACE(space) {
        if (event == SNUG_ON_KEEP && space->bins) {
            keep_blocks(space);
        } else if (event == SNUG_ON_OBJECTS) {
            snug_blocks.bins.clear = snug_clear_block;
            make_room_for_objects(space);
        }
    }
}

void snug_share_blocks(void)
{
    static const struct snug_hooks hooks = {.on = share_with_objects,
                                            .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(KEEP) |
                                                      SNUG_EVENT(END) | SNUG_EVENT(OBJECTS),
                                            .roots = show_blocks,
                                            .count = snug_count_chunks};

    if (!snug_blocks.feature.hooks) {
        (void)snug_attach(&snug_blocks.feature, sizeof snug_blocks, &hooks);
    }
    snug_blocks.bins.clear = snug_heap.obtain ? snug_clear_block : NULL;
}

/* A bank's bins are a block of its own, at the start of `part`. */
static struct snug_bins *make_bins(const struct snug_space *space, struct snug_extent *part,
                                   size_t bytes)
{
    const snug_address bins = part->from;

    part->from += bytes;
    snug_set_fixed_header(bins, part->from, SNUG_KIND_FIXED_BYTES);
    if (SNUG_CHECKED) {
        snug_set_start(space, part->from);
        snug_checked_dress(bins, sizeof(struct snug_bins), SNUG_KIND_FIXED_BYTES);
    }
    snug_clear(bins, bins + sizeof(struct snug_bins));
    return (struct snug_bins *)bins;
}

bool snug_grow(struct snug_space *space, size_t bytes, snug_address lowest, snug_address highest)
{
    SNUG_ASSERT_LOCKED();
    if (!snug_heap.obtain && !space->holes) {
        return false;
    }

    const snug_address unit = -(snug_address)SNUG_UNIT_BYTES;
    const size_t bins_bytes =
        space->bins || space == &snug_heap.space ? 0 : snug_block_bytes(sizeof(struct snug_bins));
    const size_t least = bytes + bins_bytes;
    /* With no collected objects, blocks may as well have it all. Otherwise they take room for a
     * whole number of such blocks, since what is left below a large one joins no later piece. */
    const size_t most =
        snug_heap.obtain ? least + (bytes / 4 + piece_bytes(space)) / bytes * bytes : SIZE_MAX;
    struct snug_extent part = {0, 0};
    struct snug_hole *before = NULL;

    /* Only a whole piece is worth passing over a few objects for. */
    const snug_address top = highest ? highest : space->bins ? space->bins->gap.from : space->base;
    const size_t reach = highest ? 0 : piece_bytes(space);

    snug_withdraw_run();
    for (struct snug_hole *previous = NULL, *hole = space->holes; (snug_address)hole >= lowest;
         previous = hole, hole = hole->next) {
        const snug_address end = snug_hole_extent(hole).to;
        const snug_address from = snug_first_unit((snug_address)hole);
        const snug_address to = end == space->end ? snug_last_unit(space) : end & unit;

        if ((snug_address)hole <= top + (to - from >= reach ? reach : 0) &&
            from + SNUG_LEAST_CHUNK_BYTES <= to &&
            (from + least <= to ||
             (space->bins && from + least - snug_chunk_bytes_below(space->bins, from) <= to))) {
            part = (struct snug_extent){from, to - from > most ? from + most : to};
            before = previous;
        }
        (void)snug_pace(3);
    }
    if (!part.from) {
        return false;
    }
    snug_cut(space, before, part);
    if (SNUG_UNIT_BYTES > 8 && (snug_address)space->holes == space->end - SNUG_UNIT_BYTES) {
        space->holes = space->holes->next; /* no block can have it */
    }
    snug_blocks.held_bytes += part.to - part.from;
    if (!space->bins) {
        snug_share_blocks();
        snug_start_bins(space,
                        bins_bytes ? make_bins(space, &part, bins_bytes) : &snug_blocks.bins);
    }
    if (part.to > space->bins->gap.from && part.from < space->bins->gap.to) {
        space->bins->gap.from = part.to;
    }
    snug_give_back(space, part.from, part.to);
    if (snug_heap.obtain) {
        snug_tell_slices(snug_start_of(space, part.to - 1));
    }
    return true;
}
