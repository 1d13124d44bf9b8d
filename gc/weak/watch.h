/* A *watch* is a listed bytes object that names a target. Marking does not read it, so it keeps
 * nothing alive. A minor collection counts old targets as reached, and a full one settles them. */
#ifndef SNUG_WEAK_WATCH_H
#define SNUG_WEAK_WATCH_H

#include "../heap/features.h"

struct snug_watch {
    struct snug_watch *next;
    void *target; /* NULL once it is cleared, cancelled or being finalised */
};

/* Under the lock. */
struct snug_watch_lists {
    struct snug_feature feature;
    struct snug_watch *weak, *waiting; /* newest first */
    struct snug_watch *due;            /* finalisers, in the order in which they will run */
    size_t due_count;
    size_t added_bytes, allowance_bytes; /* see finalisers.c */
    uint32_t finalised_kinds;            /* a filter, which spares most resizes a search */
    void (*find_due)(void);              /* NULL in a program with no finalisers */
    void (*wake)(void);
};
extern struct snug_watch_lists snug_watches;

SNUG_INLINE uint32_t snug_kind_filter(uint32_t header)
{
    return 1U << (header >> SNUG_KIND_SHIFT) % 32;
}

SNUG_INLINE struct snug_space *snug_watched_space(snug_address address)
{
    return SNUG_LIKELY(snug_in_space(&snug_heap.space, address)) ? &snug_heap.space
                                                                 : snug_space_of(address);
}

/* As snug_find, and quick for the usual pointer, to the start of an object in the first space. */
SNUG_INLINE struct snug_cell snug_find_watched(snug_address address)
{
    const struct snug_space *const space = &snug_heap.space;
    const uint32_t header = snug_in_space(space, address) && address % SNUG_GRANULE_BYTES == 0 &&
                                    snug_is_start(space, address)
                                ? *snug_header_of(address)
                                : SNUG_KIND_FREE;

    return snug_is_declared(header) ? (struct snug_cell){{address, 0}, header, false}
                                    : snug_find(address);
}

/* Under the lock. */
void snug_attach_watches(void);

/* Once marking is done: whether it reached the object or cell that `pointer` lies in. What is in
 * no space, as in a suspended bank, counts as reached. */
bool snug_was_reached(const void *pointer);

#endif
