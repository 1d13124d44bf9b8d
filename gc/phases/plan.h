/* Pass 1 of a slide: each survivor's new address. slide.h has the picture. */
#ifndef SNUG_PHASES_PLAN_H
#define SNUG_PHASES_PLAN_H

#include "sweep.h"

/* The pins that `from` has passed and `to` has not. With none, `fence` is NO_FENCE. */
struct pins {
    uintptr_t fence, last;
};
#define NO_FENCE UINTPTR_MAX

/* Or a large one, whose small size of 0 makes a step over it harmless. */
SNUG_INLINE bool is_small_filler(uint32_t header)
{
    return (header & (SNUG_TYPE_MASK | SNUG_MOVES)) == SNUG_KIND_FREE;
}

SNUG_INLINE void count_pin(size_t size)
{
    snug_heap.pinned_objects++;
    snug_heap.pinned_bytes += size;
}

SNUG_INLINE void add_pin(struct pins *pins, uintptr_t object)
{
    pins->last = object;
    if (object < pins->fence) {
        pins->fence = object;
    }
}

/* Puts the fence at the next pin, and returns the end of the one that it was at. Nothing above a
 * pin is overwritten before this has read it. */
static SNUG_NOINLINE uintptr_t pass_pin(const struct snug_space *space, struct pins *pins)
{
    const uintptr_t pin = pins->fence;
    const uintptr_t above = pin + snug_size_of(space, pin, *snug_header_of(pin));
    const uint32_t own = snug_own_bits(space);
    uintptr_t next = NO_FENCE;

    pace(3 * PACE_OBJECT);
    if (pin != pins->last) {
        uint32_t header;

        for (next = above; !((header = snug_planned_header(next, own)) & SNUG_PINNED);
             pace(PACE_STEP)) {
            next += snug_planned_size(space, next, header);
        }
    }
    pins->fence = next;
    return above;
}

/* Whether a bounded slide must stop short of a mover of `size`. */
SNUG_INLINE bool budget_is_spent(size_t size)
{
    if (!EXTENDED) {
        return false;
    }

    const bool spent =
        snug_extras.move_budget && snug_extras.moved_bytes >= snug_extras.move_budget;
    snug_extras.moved_bytes += spent ? 0 : size;
    return spent;
}

/* Plans for the survivor at `from`, given the lowest free address. Returns the next such address;
 * or 0, with the survivor still marked, if the slide stops here. */
static SNUG_APART uintptr_t place(struct snug_space *space, struct pins *pins, uintptr_t to,
                                  uintptr_t from, size_t size)
{
    const uint32_t header = *snug_header_of(from);

    pace(PACE_OBJECT);
    if (to != from && to < space->first_gap) {
        space->first_gap = to;
    }
    if (header & SNUG_PINNED) {
        snug_store_flag(from, header - SNUG_MARKED, SNUG_MARKED);
        count_pin(size);
        if (to != from) {
            add_pin(pins, from);
            return to;
        }
        snug_store_flag(from, header - SNUG_PINNED, SNUG_PINNED);
        return to + size;
    }
    while (to + size > pins->fence) {
        to = pass_pin(space, pins);
    }
    if (to == from) {
        snug_store_flag(from, header - SNUG_MARKED, SNUG_MARKED);
    } else if (budget_is_spent(size)) {
        return 0;
    } else {
        *snug_header_of(from) = snug_mover_header(header, to, space->base, space->forward_shift);
    }
    return to + size;
}

/* Makes the dead run at the walk one filler. Returns false at the end of the space. */
SNUG_INLINE bool pass_dead(struct walk *walk)
{
    const uintptr_t dead = walk->object;

    skip_dead(walk);
    write_filler(walk->space, dead, (walk->object - dead) / SNUG_GRANULE_BYTES);
    return walk->object != walk->end;
}

/* The usual case of `place`, for as long as it lasts: small movers that fit below the fence.
 * Returns the new `to`. */
static SNUG_APART uintptr_t place_small(struct walk *shared, uintptr_t to, uintptr_t fence)
{
    struct walk walk = *shared;
    const uintptr_t base = walk.space->base;
    const uint32_t shift = walk.space->forward_shift;
    size_t offset = to - base;

    while (walk.header & SNUG_MARKED || SNUG_LIKELY(pass_dead(&walk))) {
        const size_t size = snug_small_size(walk.header);
        uint32_t kept = walk.header;

        if (SNUG_UNLIKELY(kept >> shift)) {
            if (kept & SNUG_PINNED) {
                break;
            }
            kept = snug_mover_header(kept, base, base, shift);
        }
        if (SNUG_UNLIKELY(!size || offset + size > fence - base || budget_is_spent(size))) {
            break;
        }
        *snug_header_of(walk.object) = kept | (uint32_t)offset << (shift - 3);
        offset += size;
        if (!step(&walk, size)) {
            break;
        }
    }
    *shared = walk;
    return base + offset;
}

/* Pass 1. Makes each dead run a filler and gives each mover its address. */
static SNUG_NOINLINE void plan(struct snug_space *space)
{
    struct walk walk = begin_walk(space, space->base);
    struct pins pins = {NO_FENCE, 0};

    while (SNUG_FOR_SPEED && (walk.header & (SNUG_MARKED | SNUG_PINNED)) == SNUG_MARKED &&
           unmark_and_step(&walk)) {
    }
    space->first_gap = walk.end;

    uintptr_t to = walk.object;
    while (walk.object != walk.end && (walk.header & SNUG_MARKED || pass_dead(&walk))) {
        const size_t size = size_here(&walk);
        const uintptr_t next = place(space, &pins, to, walk.object, size);

        if (EXTENDED && !next) {
            break;
        }
        to = next;
        if (step(&walk, size) && SNUG_FOR_SPEED && to != walk.object) {
            to = place_small(&walk, to, pins.fence);
        }
    }
    space->slide_end = walk.object;
    space->first_gap = to < space->first_gap ? to : space->first_gap;
}

#endif
