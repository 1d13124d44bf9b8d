/* The sweep: each run of dead objects becomes one filler, and nothing moves. Most collections end
 * this way, since copying costs more than allocating between the survivors. */
#ifndef SNUG_PHASES_SWEEP_H
#define SNUG_PHASES_SWEEP_H

#include "common.h"

/* A smaller gap costs more to visit than it gives, so it waits for a neighbour to die. */
enum {
    USEFUL_HOLE_BYTES = 128
};

/* Clears the start bits between `from` and `to`, and leaves those two. */
SNUG_INLINE void clear_starts_between(uintptr_t starts, uintptr_t from, uintptr_t to)
{
    uint32_t *word = snug_start_word(starts, from);
    uint32_t *const last = snug_start_word(starts, to);
    const uint32_t up_to_from = (uint32_t)(INT32_MIN >> snug_start_index(from));
    const uint32_t before_to = (uint32_t)(INT32_MIN >> snug_start_index(to)) << 1;

    if (word == last) {
        *word &= up_to_from | ~before_to;
        return;
    }
    *word &= up_to_from;
    *last &= ~before_to;
    while (SNUG_UNLIKELY(++word != last)) {
        *(volatile uint32_t *)word = 0;
        pace(PACE_WORD);
    }
}

/* A walk up through a space. At the end, the header reads as that of a live fixed block. */
struct walk {
    const struct snug_space *space;
    uintptr_t object, end;
    uint32_t header;
};

SNUG_INLINE struct walk begin_walk(const struct snug_space *space, uintptr_t object)
{
    return (struct walk){space, object, snug_space_end(space), *snug_header_of(object)};
}

SNUG_INLINE bool step(struct walk *walk, size_t size)
{
    pace(PACE_STEP);
    walk->object += size;
    if (SNUG_UNLIKELY(walk->object >= walk->end)) {
        expect_end(walk->object, walk->end);
        walk->header = SNUG_FIXED | SNUG_MARKED;
        return false;
    }
    walk->header = *snug_header_of(walk->object);
    return true;
}

SNUG_INLINE size_t size_here(const struct walk *walk)
{
    return walk_size(walk->space, walk->object, walk->header);
}

SNUG_INLINE bool step_to_dead(struct walk *walk, size_t size)
{
    return step(walk, size) && SNUG_LIKELY(!(walk->header & SNUG_MARKED));
}

/* A large object has no small size, and holds this walk until the next round. */
SNUG_INLINE void skip_dead(struct walk *walk)
{
    while (step_to_dead(walk, size_here(walk)) &&
           AND_AGAIN(step_to_dead(walk, snug_small_size(walk->header)))) {
    }
}

SNUG_INLINE bool unmark_and_step(struct walk *walk)
{
    snug_store_flag(walk->object, walk->header - SNUG_MARKED, SNUG_MARKED);
    return step(walk, size_here(walk)) && SNUG_LIKELY(walk->header & SNUG_MARKED);
}

SNUG_INLINE void skip_live(struct walk *walk)
{
    while (unmark_and_step(walk) && AND_AGAIN(unmark_and_step(walk))) {
    }
}

/* Sweeps from `object` to the end, and returns the first hole. */
static SNUG_NOINLINE uintptr_t sweep_from(struct snug_space *space, uintptr_t object)
{
    struct walk walk = begin_walk(space, object);
    snug_word first = 0;
    snug_word *link = &first;
    size_t listed = 0;
    size_t unlisted = 0;

    snug_heap.live_bytes += walk.end - object;
    if (walk.header & SNUG_MARKED) {
        skip_live(&walk);
    }
    while (SNUG_LIKELY(walk.object != walk.end)) {
        const uintptr_t hole = walk.object;

        if (step_to_dead(&walk, size_here(&walk))) {
            skip_dead(&walk);
            clear_starts_between(space->starts, hole, walk.object);
        }

        const size_t size = walk.object - hole;
        write_filler(space, hole, size);
        /* Among fixed blocks, which never slide, any gap is useful. */
        if (size >= USEFUL_HOLE_BYTES ||
            (SNUG_UNLIKELY(walk.header & SNUG_FIXED) && size >= SNUG_LINKED_HOLE_BYTES)) {
            *link = hole;
            link = (snug_word *)hole;
            listed += size;
        } else {
            unlisted += size;
        }
        if (SNUG_LIKELY(walk.object != walk.end)) {
            skip_live(&walk);
        }
    }
    *link = 0;
    space->wasted = unlisted;
    space->swept = listed + unlisted;
    snug_heap.live_bytes -= space->swept;
    return first;
}

SNUG_INLINE void sweep(struct snug_space *space)
{
    space->holes = sweep_from(space, space->base);
}

#endif
