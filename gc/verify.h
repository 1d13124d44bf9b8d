/* What snug_verify shares with the checked build. */
#ifndef SNUG_VERIFY_H
#define SNUG_VERIFY_H

#include "snug_check.h"
#include "snug_internal.h"

/* All that a filler's header may have; the last is for a freed fixed block. */
enum {
    SNUG_FILLER_BITS = SNUG_SIZE_MASK | SNUG_KIND_FREE | 1 << SNUG_FLAGS_SHIFT
};

/* Under the lock: the first fault in headers, tables and holes; its `what` is NULL if there is
 * none. Only after that is it safe to walk the heap. */
struct snug_damage snug_verify_structure(void);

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
