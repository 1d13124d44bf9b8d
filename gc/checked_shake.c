/* Moving every movable object, where a slide would leave the packed ones in place.
 *
 * An object is best copied to a hole, since all of its old place then becomes poison. A space with
 * too little room for that is first rotated, which needs none: each stretch between pins swaps
 * its two parts.
 *
 *   | pin | a b c | d e free | pin |   ->   | pin | d e free | a b c | pin |
 *
 * What is left is an object that fills its stretch, and that no hole can take. */
#include "checked.h"
#include "holes.h"

#if SNUG_CHECKED

enum {
    MOVED = SNUG_GREY,
    /* During a rotation a header is its type and, above it, its whole size. */
    WHOLE_SIZE_SHIFT = SNUG_SIZE_SHIFT - 3,
};

/* What follows an object, filler or mover. */
static uintptr_t after(const struct snug_space *space, uintptr_t object)
{
    (void)snug_pace(60);
    return object +
           snug_planned_size(space, object, snug_planned_header(object, snug_own_bits(space)));
}

static bool must_move(uint32_t header)
{
    return !snug_is_free(header) && !(header & (SNUG_MOVES | SNUG_PINNED | MOVED));
}

static void send(const struct snug_space *space, uintptr_t object, uintptr_t target)
{
    *snug_header_of(object) =
        snug_mover_header(*snug_header_of(object), target, space->base, space->forward_shift);
}

/* Joins the fillers and lists the holes again. */
static void sweep_again(struct snug_space *space, uint32_t flags_to_clear)
{
    for (uintptr_t object = space->base; object < snug_space_end(space);) {
        const uint32_t header = *snug_header_of(object);
        const uintptr_t next = after(space, object);

        if (!snug_is_free(header)) {
            snug_store_flag(object, header & ~flags_to_clear, SNUG_PINNED);
            snug_store_flag(object, header | SNUG_MARKED, SNUG_MARKED);
        }
        object = next;
    }
    snug_extended_sweep(space);
    space->rover = &space->holes;
}

/* ---- Rotating ---- */

/* If an object found no hole, each hole would have less than the largest object left. */
static bool holes_take_all(const struct snug_space *space)
{
    size_t total = 0;
    size_t largest = 0;
    size_t room = 0;

    for (uintptr_t object = space->base; object < snug_space_end(space);) {
        const size_t size = after(space, object) - object;

        if (must_move(*snug_header_of(object))) {
            total += size;
            largest = size > largest ? size : largest;
        }
        object += size;
    }
    for (uintptr_t hole = space->holes; hole; hole = *(snug_word *)hole) {
        room += hole_size(space, hole) > largest ? hole_size(space, hole) - largest : 0;
    }
    return total <= room;
}

/* [from, to) has no pins. `pivot` starts one of its items; the first only if that is all. */
struct stretch {
    uintptr_t from, pivot, to;
};

/* Calls `work` for each stretch of two items or more. */
static void each_stretch(const struct snug_space *space,
                         void (*work)(const struct snug_space *, const struct stretch *))
{
    const uintptr_t end = snug_space_end(space);

    for (uintptr_t from = space->base; from < end;) {
        struct stretch stretch = {from, from, from};

        while (stretch.to < end &&
               (*snug_header_of(stretch.to) & (SNUG_MOVES | SNUG_PINNED)) != SNUG_PINNED) {
            stretch.to = after(space, stretch.to);
        }
        while (stretch.pivot - from < (stretch.to - from) / 2 &&
               after(space, stretch.pivot) < stretch.to) {
            stretch.pivot = after(space, stretch.pivot);
        }
        if (stretch.pivot != from) {
            work(space, &stretch);
        }
        from = stretch.to < end ? after(space, stretch.to) : end;
    }
}

static void plan_rotation(const struct snug_space *space, const struct stretch *stretch)
{
    for (uintptr_t object = stretch->from; object < stretch->to; object = after(space, object)) {
        if (!snug_is_free(*snug_header_of(object))) {
            send(space, object,
                 object < stretch->pivot ? object + (stretch->to - stretch->pivot)
                                         : object - (stretch->pivot - stretch->from));
        }
    }
}

/* Reverses the words of the items in [from, to), headers included. */
static void reverse(uintptr_t from, uintptr_t to)
{
    snug_header *low = snug_header_of(from);

    for (snug_header *high = snug_header_of(to) - 1; low < high; low++, high--) {
        const uint32_t word = *low;

        *low = *high;
        *high = word;
        (void)snug_pace(20);
    }
}

static void rotate(const struct snug_space *space, const struct stretch *stretch)
{
    for (uintptr_t next = stretch->from; next < stretch->to;) {
        const uintptr_t object = next;
        snug_header *const header = snug_header_of(object);

        next = after(space, object);
        *header = (uint32_t)(next - object) << WHOLE_SIZE_SHIFT | (*header & SNUG_TYPE_MASK);
        snug_clear_start(space->starts, object);
    }
    reverse(stretch->from, stretch->pivot);
    reverse(stretch->pivot, stretch->to);
    reverse(stretch->from, stretch->to);
    for (uintptr_t object = stretch->from; object < stretch->to; object = after(space, object)) {
        const uint32_t header = *snug_header_of(object);
        const uint32_t kind = header & SNUG_TYPE_MASK;

        snug_set_start(space->starts, object);
        snug_write_header(space, object, (header - kind) >> WHOLE_SIZE_SHIFT,
                          snug_is_free(kind) ? kind : kind | MOVED);
    }
}

static void rotate_if_crowded(struct snug_space *space, const void *stack_pointer)
{
    if (!holes_take_all(space)) {
        each_stretch(space, plan_rotation);
        snug_extended_update(stack_pointer);
        each_stretch(space, rotate);
        sweep_again(space, 0);
    }
}

/* ---- Copying to holes ---- */

static void plan_copies(struct snug_space *space)
{
    for (uintptr_t next = space->base; next < snug_space_end(space);) {
        const uintptr_t object = next;
        const uint32_t header = *snug_header_of(object);

        next = after(space, object);
        if (header & SNUG_PINNED) {
            snug_heap.pinned_objects++;
            snug_heap.pinned_bytes += next - object;
        } else if (must_move(header)) {
            const uintptr_t copy = snug_take_from(space, next - object, SNUG_KIND_BYTES | MOVED);

            if (copy) {
                send(space, object, copy);
            }
        }
    }
}

static void make_copies(const struct snug_space *space)
{
    for (uintptr_t next = space->base; next < snug_space_end(space);) {
        const uintptr_t object = next;
        const uint32_t header = *snug_header_of(object);

        next = after(space, object);
        if (header & SNUG_MOVES) {
            const uintptr_t copy = snug_mover_target(header, space->base, space->forward_shift);

            snug_copy((void *)copy, (const void *)object, next - object - SNUG_HEADER_BYTES);
            snug_write_header(space, copy, next - object, header & SNUG_TYPE_MASK);
            snug_write_header(space, object, next - object, SNUG_KIND_FREE);
            (void)snug_pace((int32_t)(next - object));
        }
    }
}

void snug_checked_displace(const void *stack_pointer)
{
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        snug_extended_sweep(space);
        space->rover = &space->holes;
    }
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        rotate_if_crowded(space, stack_pointer);
    }
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        plan_copies(space);
    }
    snug_extended_update(stack_pointer);
    snug_heap.live_bytes = 0;
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        make_copies(space);
        sweep_again(space, SNUG_PINNED | MOVED);
    }
}

#endif
