/* The walk down the heap that sweeps it, and later slides it.
 *
 * Between slices there is one list of holes, as ever: the new ones, and then the old ones that the
 * walk has still to reach. So tasks can allocate from all of them, and the walk must find its place
 * in the list again. The core's sweep cannot: it runs upwards, and lists holes at its end. */
#include "slices.h"

enum {
    PASSED_HOLES = 32, /* between looks at the clock */
    SWEPT_STEPS = 24,  /* likewise */
    LEAST_HOLE_BYTES = SNUG_LEAST_HOLE_GRANULES * SNUG_GRANULE_BYTES,
};

void snug_begin_sweep(void)
{
    SNUG_CLEAR(snug_slices.sweep);
    snug_slices.at = snug_slices.sweep.above = snug_heap.space.end;
}

bool snug_is_hole(const struct snug_hole *hole)
{
    if (!hole || !snug_is_start(SNUG_SLICED_SPACE, (snug_address)hole)) {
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
static SNUG_APART bool find_place(struct snug_sweeper *at)
{
    struct snug_hole *const first = snug_heap.space.holes, *const last = snug_slices.sweep.previous;

    at->above = snug_slices.sweep.above;
    if (!snug_is_start(SNUG_SLICED_SPACE, at->above)) {
        snug_slices.at = at->above = snug_end_of(SNUG_SLICED_SPACE, at->above);
    }
    /* Allocation may have passed over a hole and left it sound. It then lies above the second,
     * since only the rest of the run is listed again. */
    at->previous =
        first && (last == first || last <= first->next) && snug_is_hole(last) ? last : NULL;
    for (unsigned passed = 1;
         (snug_address)(at->below = at->previous ? at->previous->next : first) > at->above;
         passed++) {
        snug_slices.sweep.previous = at->previous =
            (struct snug_hole *)snug_hole_extent(at->below).from;
        if (passed % PASSED_HOLES == 0 && !snug_has_time()) {
            return false;
        }
    }
    at->top = at->below && (snug_address)at->below == at->above ? unlist_below(at) : at->above;
    return true;
}

/* Makes the open gap a filler, and lists it before `next` unless it is too small. */
SNUG_STEP void list_gap(const struct snug_sweeper *at, struct snug_hole *next)
{
    const size_t bytes = at->top - at->above;
    const uint32_t header = SNUG_KIND_FREE + (uint32_t)(bytes / SNUG_GRANULE_BYTES);

    if (bytes >= LEAST_HOLE_BYTES) {
        snug_write_hole((struct snug_hole *)at->above, header, next);
        next = (struct snug_hole *)at->above;
    } else if (bytes) {
        *snug_header_of(at->above) = header;
    }
    if (at->previous) {
        snug_link_hole(at->previous, *snug_header_of((snug_address)at->previous), next);
    } else {
        snug_heap.space.holes = next;
    }
    if (bytes > snug_slices.sweep.largest_bytes) {
        snug_slices.sweep.largest_bytes = bytes;
    }
}

/* The open gap is a hole meanwhile. */
static SNUG_APART void leave_place(const struct snug_sweeper *at)
{
    list_gap(at, at->below);
    snug_heap.space.rover = NULL;
    snug_heap.run.rover = SNUG_NO_ROVER;
    snug_slices.sweep.previous = at->previous;
    snug_slices.sweep.above = at->above;
}

/* Passes the items that `starts` stand for, and returns how many steps that took; or 0 if `move`
 * ended the slice. Dead neighbours take one step together. */
SNUG_STEP unsigned pass_items(struct snug_sweeper *at, snug_address origin, uint32_t starts,
                              snug_mover *move)
{
    struct snug_block *const block = snug_block_of(SNUG_SLICED_SPACE, origin);
    const uint32_t reached = ~block->unreached;
    unsigned steps = 1;

    for (block->unreached = 0; starts; steps++) {
        const uint32_t next_reached = starts & reached & -(starts & reached);
        const uint32_t dead = starts & (next_reached - 1);
        const snug_address item = snug_lowest(origin, dead ? dead : next_reached);
        const snug_address above = at->above, top = at->top;
        enum snug_move outcome = SNUG_LEFT;

        if (dead) {
            starts ^= dead;
            block->starts ^= dead ^ snug_bit_of(item);
        } else {
            starts ^= next_reached;
            outcome = snug_is_free(*snug_header_of(item))                     ? SNUG_LEFT
                      : SNUG_UNLIKELY(move) && (above != top || at->previous) ? move(at, item)
                                                                              : SNUG_STAYS;
        }
        if (outcome == SNUG_STAYS) {
            if (above != top) {
                list_gap(at, NULL);
                snug_slices.sweep.listed_bytes += top - above;
                at->previous =
                    top - above < LEAST_HOLE_BYTES ? at->previous : (struct snug_hole *)above;
            }
            at->top = item;
        } else if (outcome == SNUG_LEFT) {
            if (item == (snug_address)at->below) {
                snug_slices.sweep.unused_bytes += unlist_below(at) - item;
            }
            if (above != top && above != at->top) {
                snug_block_of(SNUG_SLICED_SPACE, above)->starts &= ~snug_bit_of(above);
            }
            snug_slices.sweep.free_bytes += above - item;
        } else {
            return 0;
        }
        at->above = item;
    }
    return steps;
}

SNUG_FAST bool snug_sweep_some(snug_mover *move)
{
    struct snug_sweeper at;

    if (!find_place(&at)) {
        return false;
    }

    /* Only in the middle of a long item that is no hole can no start have appeared since. */
    snug_address passed =
        at.above - snug_slices.at > 2 * SNUG_BLOCK_BYTES ? snug_slices.at : at.above;
    uint32_t mask = ~snug_bits_after(passed - 1);

    for (unsigned steps = 0; at.above != snug_heap.space.base; mask = ~0U) {
        const snug_address origin = snug_block_origin(passed - 1);
        const uint32_t starts = snug_block_of(SNUG_SLICED_SPACE, origin)->starts & mask;

        if (!starts && at.below && snug_hole_extent(at.below).to == at.above) {
            passed = snug_block_origin((snug_address)at.below) + SNUG_BLOCK_BYTES;
            continue;
        }

        const unsigned taken = pass_items(&at, origin, starts, move);
        passed = taken ? origin : at.above;
        if (!taken || ((steps += taken) >= SWEPT_STEPS && (steps = 0, !snug_has_time()))) {
            break;
        }
    }
    snug_slices.at = passed;
    leave_place(&at);
    snug_slices.sweep.listed_bytes += at.above == snug_heap.space.base ? at.top - at.above : 0;
    return at.above == snug_heap.space.base;
}
