/* For code that lets a stranger run while the heap's lock is held: a real-time task, or a hook.
 *
 * Small allocations take no lock, and would use free memory that the lock's owner is working on.
 * While that is withheld they find none, and go on to the lock or return NULL. Nothing but the
 * stranger, and interrupt handlers, may run until it is given back. */
#ifndef SNUG_WITHHOLD_H
#define SNUG_WITHHOLD_H

#include "snug.h"

struct snug_withheld {
    uintptr_t limit;
    uintptr_t holes; /* complemented, so that a stale copy pins nothing */
};

SNUG_INLINE struct snug_withheld snug_withhold(void)
{
    const struct snug_withheld withheld = {snug_heap.limit, ~snug_heap.space.holes};

    snug_heap.limit = snug_heap.cursor;
    snug_heap.space.holes = 0;
    return withheld;
}

SNUG_INLINE void snug_give_back(struct snug_withheld withheld)
{
    snug_heap.limit = withheld.limit;
    snug_heap.space.holes = ~withheld.holes;
}

#endif
