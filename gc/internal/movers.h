/* Headers between the plan of a slide and its move. */
#ifndef SNUG_INTERNAL_MOVERS_H
#define SNUG_INTERNAL_MOVERS_H

#include "objects.h"

/* The header of an object that is to move to `target`. It keeps its size only if there is room. */
SNUG_INLINE uint32_t snug_mover_header(uint32_t header, uintptr_t target, uintptr_t base,
                                       uint32_t shift)
{
    uint32_t kept = (header | SNUG_MOVES) & ((1U << SNUG_FLAGS_SHIFT) - 1);

    if (SNUG_UNLIKELY(kept >> shift)) {
        kept &= (1U << SNUG_SIZE_SHIFT) - 1;
    }
    return kept | (uint32_t)(target - base) << (shift - 3);
}

SNUG_INLINE uintptr_t snug_mover_target(uint32_t header, uintptr_t base, uint32_t shift)
{
    return base + (uintptr_t)(header >> shift) * SNUG_GRANULE_BYTES;
}

/* The size of any object by the map of starts, for a mover that lost its own. */
size_t snug_measure(const struct snug_space *space, uintptr_t object);

/* The bits of a mover's header that are not its new address. */
SNUG_INLINE uint32_t snug_own_bits(const struct snug_space *space)
{
    return (1U << space->forward_shift) - 1;
}

/* A header between the plan and the move, less any new address. */
SNUG_INLINE uint32_t snug_planned_header(uintptr_t object, uint32_t own_bits)
{
    const uint32_t header = *snug_header_of(object);

    return header & SNUG_MOVES ? header & own_bits : header;
}

/* The size of an object with such a header. */
SNUG_HOT size_t snug_planned_size(const struct snug_space *space, uintptr_t object, uint32_t header)
{
    size_t granules = snug_granules(header);

    if (SNUG_UNLIKELY(!granules)) {
        granules =
            (header & SNUG_MOVES ? snug_measure(space, object) : snug_large_size(space, object)) /
            SNUG_GRANULE_BYTES;
    }
    return granules * SNUG_GRANULE_BYTES;
}

#endif
