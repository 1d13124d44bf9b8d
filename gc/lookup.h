/* Short cuts to snug_space_of and snug_object_at, for the usual pointer: the start of an object in
 * the first space. */
#ifndef SNUG_LOOKUP_H
#define SNUG_LOOKUP_H

#include "snug_internal.h"

/* The space of an object. */
SNUG_INLINE struct snug_space *snug_home_of(uintptr_t object)
{
    return SNUG_FOR_SPEED && SNUG_LIKELY(snug_in_space(&snug_heap.space, object))
               ? &snug_heap.space
               : snug_space_of(object);
}

/* Whether an object or filler of the first space starts at `address`. The run has a start bit and
 * no header. It is tested last, since another task may move it up to `address`. */
SNUG_INLINE bool snug_has_header(uintptr_t address)
{
    const struct snug_space *const space = &snug_heap.space;

    if (SNUG_UNLIKELY(!snug_in_space(space, address)) ||
        SNUG_UNLIKELY(address % SNUG_GRANULE_BYTES) ||
        SNUG_UNLIKELY(!snug_is_start(space->starts, address))) {
        return false;
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return SNUG_LIKELY(address != snug_run_start());
}

SNUG_HOT uintptr_t snug_look_up(uintptr_t address)
{
    return snug_has_header(address) && SNUG_LIKELY(!snug_is_free(*snug_header_of(address)))
               ? address
               : snug_object_at(address);
}

#endif
