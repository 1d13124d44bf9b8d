/* Pass 3 of a slide: moves the objects, highest first.
 *
 * An interrupt may look up a pinned object at any moment, so `starts` must stay right for it. The
 * new starts gather in `unreached`, whose marks are spent by then, and replace the old at the end.
 */
#include "descent.h"

#include "../heap/search.h"

enum {
    PART_BYTES = 256 /* a longer copy is paced */
};

SNUG_STEP bool has_new_start(const struct snug_space *space, snug_address address)
{
    return snug_block_of(space, address)->unreached & snug_bit_of(address);
}

SNUG_STEP void set_new_start(struct snug_block *blocks, snug_address address)
{
    blocks[address / SNUG_BLOCK_BYTES].unreached |= snug_bit_of(address);
}

/* Copies the object, with its header, up by `distance`. */
SNUG_STEP void copy_object_up(struct snug_extent object, size_t distance)
{
    const snug_header *const first = snug_header_of(object.from);
    const snug_header *from = snug_header_of(object.to);
    volatile snug_header *to = snug_header_of(object.to + distance);

    if ((object.to - object.from) & SNUG_GRANULE_BYTES) {
        *--to = *--from;
        *--to = *--from;
    }
    if (SNUG_LIKELY(from != first)) {
        do {
            snug_port_copy_four_down(&to, &from);
        } while (from != first);
    } else {
        (void)snug_pace(4); /* a block of the smallest objects takes longer than a batch */
    }
}

static SNUG_FAST void copy_up_in_parts(struct snug_extent object, size_t distance)
{
    while (distance && object.to != object.from) {
        const size_t most = (size_t)snug_heap.batch;
        const size_t part =
            (object.to - object.from) / 32 > most ? 32 * most : object.to - object.from;

        (void)snug_pace((int32_t)(part / 32));
        copy_object_up((struct snug_extent){object.to - part, object.to}, distance);
        object.to -= part;
    }
}

/* If nothing lands against a pin, a filler starts at its end. Whatever lay there has moved. */
static SNUG_APART void leave_pin(struct snug_space *space, struct snug_extent pin,
                                 struct snug_extent *pin_ends)
{
    if (snug_has_flag(*snug_header_of(pin.from), SNUG_PINNED_NOW)) {
        snug_clear_flag(pin.from, SNUG_PINNED_NOW);
    }
    if (!has_new_start(space, pin.to)) {
        *snug_header_of(pin.to) = SNUG_KIND_FREE;
        set_new_start(space->blocks, pin.to);
        pin_ends->from = pin.to;
        pin_ends->to = pin_ends->to ? pin_ends->to : pin.to;
    }
    set_new_start(space->blocks, pin.from);
    (void)snug_pace(6);
}

/* `pin_ends` gets the lowest and the highest place where such a filler may be. */
static SNUG_FAST void move_objects(struct snug_space *space, struct snug_extent *pin_ends)
{
    struct snug_block *const blocks = space->blocks;
    struct descent at = begin_descent(space);

    at.block->unreached = at.block->starts ^ at.starts;
    while (next_block(&at, space->from, 44, true)) {
        do {
            const struct snug_extent object = take_object(&at);
            const uint32_t header = *snug_header_of(object.from);
            const size_t distance = snug_field_bytes(header);

            if (SNUG_UNLIKELY(snug_stays(header))) {
                leave_pin(space, object, pin_ends);
                continue;
            }
            set_new_start(blocks, object.from + distance);
            if (SNUG_UNLIKELY(object.to - object.from > PART_BYTES)) {
                copy_up_in_parts(object, distance);
            } else {
                copy_object_up(object, distance);
            }
        } while (at.live);
    }
}

/* The fillers among `starts`, in the block at `origin`. */
static SNUG_APART uint32_t fillers_among(snug_address origin, uint32_t starts, snug_address last)
{
    uint32_t fillers = 0;

    (void)snug_pace(starts ? 26 : 1);
    while (starts) {
        const snug_address item = snug_take_highest(origin, &starts);

        if (item <= last && snug_is_free(*snug_header_of(item))) {
            fillers |= snug_bit_of(item);
        }
    }
    return fillers;
}

SNUG_FAST void snug_move(struct snug_space *space)
{
    struct snug_extent pin_ends = {0, 0};
    const snug_address top = space->from + space->span;
    struct snug_block *const last = snug_block_of(space, top);
    const uint32_t dead_above = last->unreached & ~snug_bits_before(top);
    snug_address origin = snug_block_origin(space->from);
    int32_t credit = 0;

    snug_forget_searches(space);
    move_objects(space, &pin_ends);

    const bool bottom_is_free = !has_new_start(space, space->from);
    const snug_address pins_from = snug_block_origin(pin_ends.from);

    set_new_start(space->blocks, space->from);
    for (struct snug_block *block = snug_block_of(space, origin); block <= last; block++) {
        const uint32_t starts = block->unreached;

        /* The end of a pin is a start in both maps. */
        block->unreached = SNUG_UNLIKELY(origin - pins_from <= pin_ends.to - pins_from)
                               ? fillers_among(origin, starts & block->starts, pin_ends.to)
                               : 0;
        block->starts = starts;
        origin += SNUG_BLOCK_BYTES;
        (void)snug_spend(&credit, 1);
    }
    last->unreached |= dead_above;
    if (bottom_is_free) {
        snug_drop(space, space->from);
    }
}
