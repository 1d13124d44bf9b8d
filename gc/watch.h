/* What weak references and finalisers share: lists of records that watch an object.
 *
 * A record is a bytes object, so marking follows neither its link nor its target. Once marking is
 * over, the steps below run in order, whichever feature the program used first. */
#ifndef SNUG_WATCH_H
#define SNUG_WATCH_H

#include "lookup.h"

/* A pointer that no scan recognises. In static data a plain one would keep and pin its object, and
 * in a bytes object the checked build would report it. Use it only while no collection can start.
 */
struct snug_veiled {
    uintptr_t negated;
};

/* The barriers stop the compiler from holding the negated form for any longer than it is told. */
SNUG_INLINE void snug_veil(struct snug_veiled *veiled, const void *pointer)
{
    __asm__ volatile("" : "+r"(pointer) : : "memory");
    veiled->negated = -(uintptr_t)pointer;
}

SNUG_INLINE void *snug_unveil(const struct snug_veiled *veiled)
{
    void *pointer = (void *)-veiled->negated;

    __asm__ volatile("" : "+r"(pointer) : : "memory");
    return pointer;
}

struct snug_watch {
    struct snug_veiled next, target;
};

enum snug_watch_list {
    SNUG_WEAK_LIST,    /* weak references that are not null */
    SNUG_WAITING_LIST, /* finalisers of objects not yet found dead, newest first */
    SNUG_DUE_LIST,     /* finalisers in the order that they will run */
    SNUG_WATCH_LISTS
};

enum snug_watch_step {
    SNUG_CLEAR_WEAK, /* before any object is revived */
    SNUG_REVIVE,
    SNUG_PRUNE_WEAK, /* after, since a revived object may hold a weak reference */
    SNUG_WATCH_STEPS
};

/* Under the lock. */
struct snug_watches {
    struct snug_veiled lists[SNUG_WATCH_LISTS];
    void (*steps[SNUG_WATCH_STEPS])(const struct snug_visitor *marker);
};
extern struct snug_watches snug_watches;

SNUG_INLINE struct snug_watch *snug_first_watch(enum snug_watch_list list)
{
    return snug_unveil(&snug_watches.lists[list]);
}

SNUG_INLINE struct snug_watch *snug_next_watch(const struct snug_watch *watch)
{
    return snug_unveil(&watch->next);
}

SNUG_INLINE void *snug_watch_target(const struct snug_watch *watch)
{
    return snug_unveil(&watch->target);
}

/* Under the lock: puts `watch` at the head of `list`. */
SNUG_INLINE void snug_add_watch(enum snug_watch_list list, struct snug_watch *watch,
                                const void *target)
{
    snug_veil(&watch->target, target);
    watch->next = snug_watches.lists[list];
    snug_veil(&snug_watches.lists[list], watch);
}

/* Under the lock: has collections run the steps. The first call after snug_init empties all. */
void snug_use_watches(void);

/* The object or cell that `pointer` lies in; all zero if there is none. An object's size is 0. */
SNUG_HOT struct snug_cell snug_watched(const void *pointer)
{
    const uintptr_t object = snug_look_up((uintptr_t)pointer);
    const uint32_t header = object ? *snug_header_of(object) : 0;

    return SNUG_UNLIKELY(snug_is_slab(header))
               ? snug_cells(object)->find(object, (uintptr_t)pointer)
               : (struct snug_cell){object, 0, header};
}

/* In a step: whether marking reached what `pointer` lies in. */
bool snug_survives(const void *pointer);

#endif
