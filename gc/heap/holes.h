/* Free memory, which only this module and the sweep hand out.
 *
 * Free memory is fillers. Those worth allocating from are *holes*, and each space lists its own,
 * highest first. While no task has withdrawn it, one space's list is lent to the run (state.h).
 *
 *   | FREE, granules | next | check | ... |
 *
 * An overrun or a stale pointer may have written there, and trusting it would hand out memory that
 * is not free. So every reader compares the check. */
#ifndef SNUG_HEAP_HOLES_H
#define SNUG_HEAP_HOLES_H

#include "state.h"

struct __attribute__((packed, aligned(4))) snug_hole {
    struct snug_hole *SNUG_ANY_TYPE next;
    snug_header check;
};

/* For the run: the search for a medium hole begins at the first. */
#define SNUG_NO_ROVER ((struct snug_hole *)UINTPTR_MAX)

enum {
    SNUG_LEAST_HOLE_GRANULES = 2,
    SNUG_MEDIUM_GRANULES = 32, /* from here a request would waste too many holes as runs */
    SNUG_LARGE_GRANULES = 128, /* and from here it takes the lock */
};

/* The stores are volatile, since two take a cycle less than one of a pair. */
SNUG_INLINE void snug_link_hole(volatile struct snug_hole *hole, uint32_t header,
                                struct snug_hole *next)
{
    hole->next = next;
    hole->check = (uint32_t)(uintptr_t)next ^ header;
}

SNUG_INLINE void snug_write_hole(struct snug_hole *hole, uint32_t header, struct snug_hole *next)
{
    *(volatile snug_header *)snug_header_of((snug_address)hole) = header;
    snug_link_hole(hole, header, next);
}

SNUG_INLINE bool snug_hole_is_sound(const struct snug_hole *hole, uint32_t header)
{
    return ((uint32_t)(uintptr_t)hole->next ^ header) == hole->check;
}

/* The extent of a listed hole. It panics if the hole is damaged. */
struct snug_extent snug_hole_extent(const struct snug_hole *hole);

/* Makes `item`, which has its start, a filler. Returns the list of it and `next`; or only `next` if
 * it is too small to list. */
struct snug_hole *snug_make_hole(struct snug_extent item, struct snug_hole *next);

/* Under the lock: takes back the run and its holes, so that lock-free allocation finds nothing.
 * The outermost snug_unlock lends it the holes of `run_space` again. Each call below withdraws. */
void snug_withdraw_run(void);
void snug_lend_run(void);

/* Adds `space` to the total, free and largest bytes, which count headers. Withdraw first. */
void snug_count_space(const struct snug_space *space, struct snug_stats *stats);
/* Under the lock: whether a listed hole has `granules`. `*previous` gets the hole before it, or
 * NULL if it is the first. But for a small request, the search goes on from `rover`, where the last
 * ended. So a series of them passes each small hole once. */
bool snug_find_hole(struct snug_space *space, size_t granules, struct snug_hole **previous);

/* Under the lock, with the run withdrawn: whether `filler` is a hole, and if so which is before it.
 */
bool snug_is_listed(const struct snug_space *space, snug_address filler,
                    struct snug_hole **previous);

/* Under the lock: cuts a bytes object from the top, or else the bottom, of a hole that
 * fits. Returns 0 if none does. */
snug_address snug_take(struct snug_space *space, size_t granules, bool from_top);

/* Under the lock: makes `part` of a listed hole a bytes object. `previous` is the hole before that
 * one, or NULL if it is the first. What is left on either side stays free. */
void snug_cut(struct snug_space *space, struct snug_hole *previous, struct snug_extent part);

/* Under the lock: makes `item` free memory at once, in one hole with the fillers beside it, and
 * returns the hole before that one, or NULL. It takes a step for each higher hole. */
struct snug_hole *snug_release(struct snug_space *space, struct snug_extent item);

#endif
