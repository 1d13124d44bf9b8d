/* The sweep: each run of dead objects becomes one filler, and nothing moves. Most collections end
 * this way, since copying costs more than allocating between the survivors. */
#ifndef SNUG_PHASES_SWEEP_H
#define SNUG_PHASES_SWEEP_H

#include "common.h"

/* Clears the start bits between `from` and `to`, and leaves those two. */
SNUG_INLINE void clear_starts_between(uintptr_t starts, uintptr_t from, uintptr_t to)
{
    uint32_t *word = snug_start_word(starts, from);
    uint32_t *const last = snug_start_word(starts, to);
    const uint32_t after = snug_start_index(~from);
    const uint32_t before = snug_start_index(to);
    const uint32_t head = *word >> after << after;
    const uint32_t tail = *last << before >> before;

    if (SNUG_UNLIKELY(word == last)) {
        *word = head | tail;
        return;
    }
    *word = head;
    *last = tail;
    if (SNUG_UNLIKELY(++word != last)) {
        clear_map(word, last);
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

/* Only one step in four looks for a large object. The others take its small size of 0,
 * which holds the walk where it is. */
SNUG_INLINE void skip_dead(struct walk *walk)
{
    while (THRICE(step_to_dead(walk, snug_small_size(walk->header))) &&
           step_to_dead(walk, size_here(walk))) {
    }
}

SNUG_INLINE bool unmark_and_step(struct walk *walk)
{
    snug_store_flag(walk->object, walk->header - SNUG_MARKED, SNUG_MARKED);
    return step(walk, size_here(walk)) && SNUG_LIKELY(walk->header & SNUG_MARKED);
}

SNUG_INLINE void skip_live(struct walk *walk)
{
    while (unmark_and_step(walk) && THRICE(unmark_and_step(walk))) {
    }
}

/* Sweeps from `object` to the end, and returns the first hole. */
static SNUG_NOINLINE uintptr_t sweep_from(struct snug_space *space, uintptr_t object)
{
    struct walk walk = begin_walk(space, object);
    snug_word first = 0;
    snug_word *link = &first;
    size_t free_bytes = 0;

    snug_heap.live_bytes += walk.end - object;
    space->wasted = 0;
    if (walk.header & SNUG_MARKED) {
        skip_live(&walk);
    }
    while (SNUG_LIKELY(walk.object != walk.end)) {
        const uintptr_t hole = walk.object;

        if (TIMES(2) == 1 || step_to_dead(&walk, snug_small_size(walk.header))) {
            skip_dead(&walk);
            clear_starts_between(space->starts, hole, walk.object);
        }

        const size_t size = walk.object - hole;
        free_bytes += size;
        /* Among fixed blocks, which never slide, any gap is useful. */
        if (SNUG_LIKELY(size >= snug_heap.useful_bytes) ||
            (SNUG_UNLIKELY(walk.header & SNUG_FIXED) && size >= SNUG_LINKED_HOLE_BYTES)) {
            write_filler(space, hole, size);
            *link = hole;
            link = (snug_word *)hole;
        } else {
            write_filler(space, hole, size);
            space->wasted += size;
        }
        if (SNUG_UNLIKELY(walk.object == walk.end)) {
            break;
        }
        skip_live(&walk);
    }
    *link = 0;
    space->swept = free_bytes;
    snug_heap.live_bytes -= space->swept;
    return first;
}

SNUG_INLINE void sweep(struct snug_space *space)
{
    space->holes = sweep_from(space, space->base);
}

#endif
