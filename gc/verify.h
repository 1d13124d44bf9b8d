/* What snug_verify shares with the checked build. */
#ifndef SNUG_VERIFY_H
#define SNUG_VERIFY_H

#include "snug_check.h"
#include "snug_internal.h"

/* Under the lock: the first fault in headers, tables and holes; its `what` is NULL if there is
 * none. Only after that is it safe to walk the heap. */
struct snug_damage snug_verify_structure(void);

/* The offsets of the first declared slots of `object` at or after `offset`, cut off at `limit`.
 * With none, both are `limit`. */
struct snug_field snug_slots_from(uintptr_t object, uint32_t offset, uint32_t limit);

/* Whether `pointer` lies in the heap and in no object. */
SNUG_INLINE bool snug_dangles(uintptr_t pointer)
{
    return snug_space_of(pointer) && !snug_object_at(pointer);
}

#endif
