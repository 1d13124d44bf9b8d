/* The sweep: each run of dead objects becomes one filler, and nothing moves. Most collections end
 * in a sweep, since copying costs more than allocating between the survivors. This one walks the
 * headers, and needs no memory of its own; quick.h has one that reads only maps. */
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
    clear_map(word + 1, last);
}

/* A walk up through a space. */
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

/* Unrolled, with a step that takes a large object's small size of 0, and so stays where it is. */
SNUG_INLINE void skip_dead(struct walk *walk)
{
    while ((!QUICK || step_to_dead(walk, snug_small_size(walk->header))) &&
           step_to_dead(walk, size_here(walk))) {
    }
}

SNUG_INLINE bool unmark_and_step(struct walk *walk)
{
    snug_store_flag(walk->object, walk->header - SNUG_MARKED, SNUG_MARKED);
    return step(walk, size_here(walk));
}

SNUG_INLINE bool step_to_live(struct walk *walk)
{
    return unmark_and_step(walk) && SNUG_LIKELY(walk->header & SNUG_MARKED);
}

/* The gaps that a sweep has found. Sizes are in granules. */
struct gaps {
    struct snug_space *space;
    snug_word *link;
    size_t useful, listed, wasted;
};

SNUG_INLINE struct gaps begin_gaps(struct snug_space *space, snug_word *first)
{
    return (struct gaps){space, first, snug_heap.useful_bytes / SNUG_GRANULE_BYTES, 0, 0};
}

/* Makes a gap a filler, and lists it as a hole unless it is too small to be worth a visit. */
SNUG_INLINE void add_gap(struct gaps *gaps, uintptr_t gap, size_t granules)
{
    write_filler(gaps->space, gap, granules);
    if (granules >= gaps->useful) {
        *gaps->link = gap;
        gaps->link = (snug_word *)gap;
        gaps->listed += granules;
    } else {
        gaps->wasted += granules;
    }
}

SNUG_INLINE void end_gaps(const struct gaps *gaps)
{
    *gaps->link = 0;
    gaps->space->wasted = gaps->wasted * SNUG_GRANULE_BYTES;
    gaps->space->swept = (gaps->listed + gaps->wasted) * SNUG_GRANULE_BYTES;
}

/* Sweeps from `object` to the end, and returns the live bytes there. `holes` gets the first hole,
 * once the list is whole. */
static SNUG_NOINLINE size_t sweep_from(struct snug_space *space, uintptr_t object, snug_word *holes)
{
    struct walk walk = begin_walk(space, object);
    snug_word first = 0;
    struct gaps gaps = begin_gaps(space, &first);

    while (walk.object != walk.end) {
        const uintptr_t gap = walk.object;

        if (!(walk.header & SNUG_MARKED)) {
            skip_dead(&walk);
            clear_starts_between(space->starts, gap, walk.object);
            add_gap(&gaps, gap, (walk.object - gap) / SNUG_GRANULE_BYTES);
            if (SNUG_UNLIKELY(walk.object == walk.end)) {
                break;
            }
        }
        while (step_to_live(&walk) && (!QUICK || step_to_live(&walk))) {
        }
    }
    end_gaps(&gaps);
    *holes = first;
    return walk.end - object - space->swept;
}

SNUG_INLINE void sweep(struct snug_space *space)
{
    snug_heap.live_bytes += sweep_from(space, space->base, &space->holes);
}

#endif
