/* What the phases share. They are compiled twice, by collect.c and collect_extended.c, which define
 * EXTENDED as 0 and 1; code under it handles banks, pools and pacing. */
#ifndef SNUG_PHASES_COMMON_H
#define SNUG_PHASES_COMMON_H

#include "../snug_internal.h"

#ifndef EXTENDED
#define EXTENDED 0
#endif

/* In a build for speed, SNUG_HOT inlines a step of an inner loop, and SNUG_APART keeps a rare case
 * out of one, which spares it registers. */
#if SNUG_FOR_SPEED
#define SNUG_HOT SNUG_INLINE
#define SNUG_APART SNUG_NOINLINE
#else
#define SNUG_HOT static __attribute__((unused))
#define SNUG_APART
#endif

/* Unrolling, for the plain collector in a build for speed: a branch back costs three cycles. TIMES
 * is the factor, and 1 elsewhere. THRICE makes three more of a loop's tests, and elsewhere none. */
#define TIMES(n) (SNUG_FOR_SPEED && !EXTENDED ? (n) : 1)
#define THRICE(test) (TIMES(2) == 1 || ((test) && (test) && (test)))
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define REPEAT(i, n) _Pragma("GCC unroll 8") for (unsigned i = 0; i < TIMES(n); i++)

/* Roughly what each step costs, in cycles, and how much work goes between calls of the pacer. */
enum {
    PACE_INTERVAL = 600,
    PACE_WORD = 20,
    PACE_STEP = 30,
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
    snug_extras.countdown = snug_extras.giving_way     ? 0
                            : snug_extras.may_give_way ? PACE_INTERVAL / 2
                                                       : PACE_INTERVAL;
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

/* snug_size_of and snug_write_header, without the calls that would cost a loop its registers. */
SNUG_INLINE size_t walk_size(const struct snug_space *space, uintptr_t object, uint32_t header)
{
    size_t granules = snug_granules(header);

    if (SNUG_UNLIKELY(!granules)) {
        granules = (SNUG_FOR_SPEED ? snug_read_large_size(space, object)
                                   : snug_large_size(space, object)) /
                   SNUG_GRANULE_BYTES;
    }
    return granules * SNUG_GRANULE_BYTES;
}

SNUG_INLINE void write_filler(const struct snug_space *space, uintptr_t filler, size_t size)
{
    if (SNUG_UNLIKELY(size >= SNUG_LARGE_BYTES)) {
        snug_page_entry(space, filler)[1] = (uint32_t)size;
        size = 0;
    }
    *snug_header_of(filler) = snug_size_field(size) + SNUG_KIND_FREE;
}

/* Clears the words [word, last) of a map, of which there is at least one. The stores are volatile,
 * or the compiler would call memset. */
SNUG_INLINE void clear_map(volatile uint32_t *word, volatile uint32_t *last)
{
    if (TIMES(4) == 1) {
        do {
            *word++ = 0;
            pace(PACE_WORD);
        } while (word != last);
        return;
    }
    /* From both ends, so that a short stretch takes no loop. The last stores may overlap. */
    *word++ = 0;
    *--last = 0;
    if (word < last) {
        *word++ = 0;
        *--last = 0;
        for (; word < last; word += 2, last -= 2) {
            word[0] = 0;
            word[1] = 0;
            last[-1] = 0;
            last[-2] = 0;
        }
    }
}

/* Ends a walk that has reached `object`: sizes that are right lead exactly to the end. */
SNUG_INLINE void expect_end(uintptr_t object, uintptr_t end)
{
    if (SNUG_UNLIKELY(object != end)) {
        snug_damaged(object);
    }
}

#endif
