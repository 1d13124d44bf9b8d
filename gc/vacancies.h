/* The free memory of a heap at rest, for the features that overwrite it. */
#ifndef SNUG_VACANCIES_H
#define SNUG_VACANCIES_H

#include "verify.h"

/* Whether a collection that has just sent SNUG_EVENT_END reclaimed anything. */
SNUG_INLINE bool snug_collection_completed(void)
{
    return !(snug_heap.pace && snug_extras.giving_way);
}

/* Under the lock: calls `overwrite` for the words of each filler, less its header and any link. */
SNUG_INLINE void snug_each_vacancy(const struct snug_space *space,
                                   void (*overwrite)(uintptr_t from, uintptr_t to))
{
    /* The first word of a filler that is not listed is still an object's, so tell them apart. */
    for (uintptr_t hole = space->holes; hole; hole = *(snug_word *)hole) {
        *snug_header_of(hole) |= SNUG_GREY;
        snug_pace_collection(20);
    }
    for (uintptr_t next = space->base; next < snug_space_end(space);) {
        const uintptr_t object = next;
        const uint32_t header = *snug_header_of(object);

        next += snug_size_of(space, object, header);
        if (snug_is_free(header)) {
            const bool linked = header & (SNUG_GREY | SNUG_FREED_BLOCK);

            *snug_header_of(object) = header & ~(uint32_t)SNUG_GREY;
            overwrite(object + (linked ? sizeof(snug_word) : 0), next - SNUG_HEADER_BYTES);
        }
        snug_pace_collection(40);
    }
}

#endif
