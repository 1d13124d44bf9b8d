/* What snug_verify shares with the checked build and with wiping. */
#ifndef SNUG_VERIFY_H
#define SNUG_VERIFY_H

#include "snug_check.h"
#include "snug_internal.h"

enum {
    SNUG_FREED_BLOCK = 1 << SNUG_FLAGS_SHIFT, /* a filler that waits for another fixed block */
    SNUG_FILLER_BITS = (int)SNUG_SIZE_MASK | (int)SNUG_KIND_FREE | SNUG_FREED_BLOCK,
};

/* Under the lock: the first fault in headers, tables and holes; its `what` is NULL if there is
 * none. Only after that is it safe to walk the heap. */
struct snug_damage snug_verify_structure(void);

/* The same for the checked build's guards and poison, once the structure has passed. */
struct snug_damage snug_checked_inspect(void);

SNUG_INLINE bool snug_names_a_type(uint32_t header)
{
    return (header & SNUG_TYPE_MASK) < snug_kind_of(snug_types_end);
}

/* For loops that run inside collections and outside them. */
SNUG_INLINE void snug_pace_collection(int32_t cycles)
{
    if (snug_heap.collecting) {
        (void)snug_pace(cycles);
    }
}

/* For a visitor that has no use for a kind of memory. */
void snug_ignore_words(const void *from, const void *to);

/* Whether snug_visit_pointers applies. */
SNUG_INLINE bool snug_has_pointers(uint32_t header)
{
    return !snug_is_free(header) && !snug_is_slab(header) &&
           (header & SNUG_TYPE_MASK) != SNUG_KIND_BYTES;
}

/* Whether `pointer` lies in the heap and in no object. */
SNUG_INLINE bool snug_dangles(uintptr_t pointer)
{
    return snug_space_of(pointer) && !snug_object_at(pointer);
}

#endif
