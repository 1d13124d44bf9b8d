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

/* Where the survivor at `from` goes, when it is pinned, in place, or too large for the gap at `to`.
 * Unmarks it if it stays. Returns `to` or a higher address, or 0 if it has become a fence. */
static SNUG_NOINLINE uintptr_t place(const struct snug_space *space, struct pins *pins,
                                     uintptr_t to, uintptr_t from)
{
    uint32_t header = *snug_header_of(from);
    const size_t size = snug_size_of(space, from, header);

    pace(PACE_OBJECT);
    if (header & SNUG_PINNED) {
        count_pin(size);
        if (to == from) {
            snug_store_flag(from, header - SNUG_PINNED, SNUG_PINNED);
        } else {
            add_pin(pins, from);
            to = 0;
        }
    } else {
        while (to + size > pins->fence) {
            to = pass_pin(space, pins);
        }
    }
    if (!to || to == from) {
        snug_store_flag(from, header - SNUG_MARKED, SNUG_MARKED);
    }
    return to;
}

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

/* Pass 1. Makes each dead run a filler and gives each mover its address. */
static SNUG_NOINLINE void plan(struct snug_space *space)
{
    const uintptr_t base = space->base;
    const uint32_t shift = space->forward_shift;
    struct walk walk = begin_walk(space, base);
    struct pins pins = {NO_FENCE, 0};

    while (SNUG_FOR_SPEED && (walk.header & (SNUG_MARKED | SNUG_PINNED)) == SNUG_MARKED &&
           unmark_and_step(&walk)) {
    }
    space->first_gap = walk.end;
    for (uintptr_t to = walk.object; walk.object != walk.end;) {
        if (!(walk.header & SNUG_MARKED)) {
            const uintptr_t dead = walk.object;

            skip_dead(&walk);
            write_filler(space, dead, walk.object - dead);
            if (SNUG_UNLIKELY(to == dead) && dead < space->first_gap) {
                space->first_gap = dead;
            }
            if (SNUG_UNLIKELY(walk.object == walk.end)) {
                break;
            }
        }

        const size_t size = size_here(&walk);
        if (SNUG_UNLIKELY((walk.header & SNUG_PINNED) || to == walk.object ||
                          to + size > pins.fence)) {
            const uintptr_t target = place(space, &pins, to, walk.object);

            if (!target || target == walk.object) {
                to = target ? target + size : to;
                step(&walk, size);
                continue;
            }
            to = target;
        }
        if (budget_is_spent(size)) {
            break;
        }
        *snug_header_of(walk.object) = snug_mover_header(walk.header, to, base, shift);
        to += size;
        step(&walk, size);
    }
    space->slide_end = walk.object;
    space->first_gap = space->first_gap < walk.object ? space->first_gap : walk.object;
}

#endif
