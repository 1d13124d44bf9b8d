/* The walk down the heap that sweeps it, and later slides it.
 *
 * Between slices there is one list of holes, as ever: the new ones, and then the old ones that the
 * walk has still to reach. So tasks can allocate from all of them, and the walk must find its place
 * in the list again. The core's sweep cannot do this: it runs upwards, and lists holes at its end.
 */
#include "slices.h"

enum {
    PASSED_HOLES = 32, /* between looks at the clock */
};

void snug_begin_sweep(void)
{
    snug_clear((snug_address)&snug_slices.sweep, (snug_address)(&snug_slices.sweep + 1));
    snug_slices.at = snug_slices.sweep.above = snug_heap.space.end;
}

static struct snug_hole *hole_after(const struct snug_hole *hole)
{
    return hole ? hole->next : snug_heap.space.holes;
}

/* Whether a hole that was listed still is. Allocation may have passed over it and left it sound; it
 * then lies above the second hole, since only the rest of the run is listed again. */
static bool is_still_listed(const struct snug_hole *hole)
{
    const struct snug_hole *const first = snug_heap.space.holes;

    if (!hole || !first || (hole != first && hole > first->next) ||
        !snug_is_start(SNUG_SLICED_SPACE, (snug_address)hole)) {
        return false;
    }

    const uint32_t header = *snug_header_of((snug_address)hole);
    return snug_is_free(header) && (header & SNUG_FIELD_MASK) >= SNUG_LEAST_HOLE_GRANULES &&
           snug_hole_is_sound(hole, header);
}

/* Takes the first hole that the walk has not passed off the list, and returns its end. */
static snug_address unlist_below(struct snug_sweeper *at)
{
    const snug_address end = snug_hole_extent(at->below).to;

    at->below = at->below->next;
    return end;
}

/* Returns false if that takes the whole slice. */
static bool find_place(struct snug_sweeper *at)
{
    at->above = snug_slices.sweep.above;
    if (!snug_is_start(SNUG_SLICED_SPACE, at->above)) {
        snug_slices.at = at->above = snug_end_of(SNUG_SLICED_SPACE, at->above);
    }
    at->previous = is_still_listed(snug_slices.sweep.previous) ? snug_slices.sweep.previous : NULL;
    for (unsigned passed = 1; (snug_address)(at->below = hole_after(at->previous)) > at->above;
         passed++) {
        snug_slices.sweep.previous = at->previous =
            (struct snug_hole *)snug_hole_extent(at->below).from;
        if (passed % PASSED_HOLES == 0 && !snug_has_time()) {
            return false;
        }
    }
    at->top = (snug_address)at->below == at->above ? unlist_below(at) : at->above;
    return true;
}

static void link_after(struct snug_hole *previous, struct snug_hole *hole)
{
    if (previous) {
        snug_link_hole(previous, *snug_header_of((snug_address)previous), hole);
    } else {
        snug_heap.space.holes = hole;
    }
}

static void note_largest(const struct snug_sweeper *at)
{
    if (at->top - at->above > snug_slices.sweep.largest_bytes) {
        snug_slices.sweep.largest_bytes = at->top - at->above;
    }
}

/* As in the core's sweep, a small gap waits for a neighbour to die. */
static SNUG_FAST void close_gap(struct snug_sweeper *at)
{
    const size_t bytes = at->top - at->above;
    const uint32_t header = SNUG_KIND_FREE + (uint32_t)(bytes / SNUG_GRANULE_BYTES);

    *snug_header_of(at->above) = header;
    snug_slices.sweep.gaps++;
    if (bytes / SNUG_GRANULE_BYTES >= snug_heap.least_hole_granules) {
        note_largest(at);
        snug_slices.sweep.listed_bytes += bytes;
        snug_link_hole((struct snug_hole *)at->above, header, NULL);
        link_after(at->previous, (struct snug_hole *)at->above);
        at->previous = (struct snug_hole *)at->above;
    }
}

/* The open gap is a hole meanwhile. */
static void leave_place(const struct snug_sweeper *at)
{
    note_largest(at);
    link_after(at->previous, snug_make_hole((struct snug_extent){at->above, at->top}, at->below));
    snug_heap.space.rover = NULL;
    snug_heap.run.rover = SNUG_NO_ROVER;
    snug_slices.sweep.previous = at->previous;
    snug_slices.sweep.above = at->above;
}

/* Passes the items that `starts` stand for. Returns false if `move` ended the slice. */
static SNUG_FAST bool pass_items(struct snug_sweeper *at, snug_address origin, uint32_t starts,
                                 snug_mover *move)
{
    struct snug_block *const block = snug_block_of(SNUG_SLICED_SPACE, origin);
    const uint32_t unreached = block->unreached;

    block->unreached = 0;
    while (starts) {
        const uint32_t bit = starts & -starts;
        const snug_address item = snug_take_highest(origin, &starts);
        const snug_address above = at->above;
        const snug_address top = at->top;
        const uint32_t header = unreached & bit ? SNUG_KIND_FREE : *snug_header_of(item);
        enum snug_move outcome = snug_is_free(header) ? SNUG_LEFT : SNUG_STAYS;

        if (SNUG_UNLIKELY(snug_is_fixed(header)) && above > snug_slices.sweep.fixed_end) {
            snug_slices.sweep.fixed_end = above;
        }
        if (SNUG_UNLIKELY(move) && outcome == SNUG_STAYS && !snug_stays(header) &&
            (above != top || at->previous) &&
            (outcome = move(at, (struct snug_extent){item, above})) == SNUG_LATER) {
            return false;
        }
        if (outcome == SNUG_STAYS) {
            if (above != top) {
                close_gap(at);
            }
            at->top = item;
        } else {
            if (item == (snug_address)at->below) {
                snug_slices.sweep.unused_bytes += unlist_below(at) - item;
            }
            if (above != top && above != at->top) {
                snug_block_of(SNUG_SLICED_SPACE, above)->starts &= ~snug_bit_of(above);
            }
            snug_slices.sweep.free_bytes += above - item;
        }
        at->above = item;
    }
    return true;
}

bool snug_sweep_some(snug_mover *move)
{
    struct snug_sweeper at;

    if (!find_place(&at)) {
        return false;
    }

    /* Only in the middle of a long item that is no hole can no start have appeared since. */
    snug_address passed =
        at.above - snug_slices.at > 2 * SNUG_BLOCK_BYTES ? snug_slices.at : at.above;
    for (unsigned empty = 0; at.above != snug_heap.space.base;) {
        snug_address origin = snug_block_origin(passed - 1);
        uint32_t starts =
            snug_block_of(SNUG_SLICED_SPACE, origin)->starts & ~snug_bits_after(passed - 1);

        if (!starts && at.below && snug_hole_extent(at.below).to == at.above) {
            passed = (snug_address)at.below + SNUG_GRANULE_BYTES;
            continue;
        }
        if (starts && !pass_items(&at, origin, starts, move)) {
            passed = at.above;
            break;
        }
        passed = origin;
        if ((starts || ++empty % 16 == 0) && !snug_has_time()) {
            break;
        }
    }
    snug_slices.at = passed;
    leave_place(&at);
    if (at.above != snug_heap.space.base) {
        return false;
    }
    snug_slices.sweep.listed_bytes += at.top - at.above;
    return true;
}
