/* What the phases share. They are compiled twice, by collect.c and collect_extended.c, which define
 * EXTENDED as 0 and 1; code under it handles banks, pools and pacing. */
#ifndef SNUG_PHASES_COMMON_H
#define SNUG_PHASES_COMMON_H

#include "../lookup.h"

#ifndef EXTENDED
#define EXTENDED 0
#endif

/* Whether this collector has the short cuts of quick.h and settled.h, and unrolls loops. */
enum {
    QUICK = EXTENDED ? 0 : SNUG_KEEPS_SPARE
};

/* Unrolling by TIMES(n), since a branch back costs three cycles. */
#define TIMES(n) (QUICK ? (n) : 1)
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

/* Whether this collection's marks go to a map, and not to headers. */
#define is_quick() (QUICK && SNUG_LIKELY(snug_heap.unreached))

SNUG_INLINE struct snug_space *next_space(const struct snug_space *space)
{
    return EXTENDED ? space->next : NULL;
}

/* The space of an object. */
SNUG_INLINE struct snug_space *space_of(uintptr_t object)
{
    return EXTENDED ? snug_home_of(object) : &snug_heap.space;
}

SNUG_INLINE bool is_cells(uint32_t header)
{
    return EXTENDED && snug_is_slab(header);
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

SNUG_INLINE void write_filler(const struct snug_space *space, uintptr_t filler, size_t granules)
{
    *snug_header_of(filler) = snug_small_header(granules, SNUG_KIND_FREE);
    if (SNUG_UNLIKELY(granules >= SNUG_LARGE_BYTES / SNUG_GRANULE_BYTES)) {
        *snug_header_of(filler) = SNUG_KIND_FREE;
        snug_page_entry(space, filler)[1] = (uint32_t)granules * SNUG_GRANULE_BYTES;
    }
}

/* The stores in these two are volatile, or the compiler would call the C library. */
SNUG_INLINE void clear_map(volatile uint32_t *word, const uint32_t *end)
{
    for (; word < end; word++) {
        *word = 0;
        pace(PACE_WORD);
    }
}

/* Copies `groups` of 8 words, at least one, to a lower address or to another place. */
static SNUG_APART void copy_groups(volatile snug_header *to, const snug_header *from, size_t groups)
{
    const snug_header *const end = from + 8 * groups;

    do {
#pragma GCC unroll 4
        for (int i = 0; i < 8; i += 2) {
            const uint32_t low = from[i];
            const uint32_t high = from[i + 1];

            to[i] = low;
            to[i + 1] = high;
        }
        from += 8;
        to += 8;
        SNUG_OPAQUE(to);
        pace(PACE_STEP);
    } while (from != end);
}

/* Ends a walk that has reached `object`: sizes that are right lead exactly to the end. */
SNUG_INLINE void expect_end(uintptr_t object, uintptr_t end)
{
    if (SNUG_UNLIKELY(object != end)) {
        snug_damaged(object);
    }
}

#endif
