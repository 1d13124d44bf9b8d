/* What the phases share. They are compiled twice, by collect.c and collect_extended.c, which define
 * EXTENDED as 0 and 1; code under it handles banks, pools and pacing. */
#ifndef SNUG_PHASES_COMMON_H
#define SNUG_PHASES_COMMON_H

#include "../snug_internal.h"

#ifndef EXTENDED
#define EXTENDED 0
#endif

/* A step of an inner loop: inlined, unless the build is for size. */
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define SNUG_FOR_SPEED 1
#define SNUG_HOT SNUG_INLINE
#else
#define SNUG_FOR_SPEED 0
#define SNUG_HOT static __attribute__((unused))
#endif

/* Roughly what each step costs, in cycles, and how much work goes between calls of the pacer. */
enum {
    PACE_INTERVAL = 600,
    PACE_WORD = 20,
    PACE_OBJECT = 60,
    PACE_SEARCH = 200
};

SNUG_INLINE bool pace(int32_t cycles)
{
    if (!EXTENDED) {
        return true;
    }
    snug_extras.countdown -= cycles;
    if (SNUG_LIKELY(snug_extras.countdown > 0)) {
        return true;
    }
    if (!snug_extras.giving_way && snug_extras.pacer) {
        snug_extras.pacer();
    }
    snug_extras.countdown = snug_extras.giving_way ? 0 : PACE_INTERVAL;
    return !snug_extras.giving_way;
}

SNUG_INLINE struct snug_space *next_space(const struct snug_space *space)
{
    return EXTENDED ? space->next : NULL;
}

/* The space of an object. */
SNUG_INLINE struct snug_space *space_of(uintptr_t object)
{
    return EXTENDED && !snug_in_space(&snug_heap.space, object) ? snug_space_of(object)
                                                                : &snug_heap.space;
}

SNUG_INLINE bool is_cells(uint32_t header)
{
    return EXTENDED && (header & SNUG_TYPE_MASK) == SNUG_KIND_CELLS;
}

/* Ends a walk that has reached `object`: sizes that are right lead exactly to the end. */
SNUG_INLINE void expect_end(uintptr_t object, uintptr_t end)
{
    if (SNUG_UNLIKELY(object != end)) {
        snug_damaged(object);
    }
}

#endif
