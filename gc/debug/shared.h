/* What snug_verify, the walk, the checked build and inspection share. */
#ifndef SNUG_DEBUG_SHARED_H
#define SNUG_DEBUG_SHARED_H

#include "../heap/features.h"
#include "../heap/holes.h"

#include "../snug_check.h"

/* Under the lock: the first fault in headers, tables and holes; its `what` is NULL if there is
 * none. Only after that is it safe to read objects as their headers say. */
struct snug_damage snug_verify_structure(void);

/* The same for the checked build's guards and poison, once the structure has passed. */
struct snug_damage snug_verify_guards(void);

/* A declared name, or that of a built-in kind; NULL if `header` names no type. */
const char *snug_kind_name(uint32_t header);

/* The same for an item, which may be a fixed block with a name of its own. */
const char *snug_item_name(struct snug_extent item);

/* The kind without SNUG_KIND_COMPOUND, and untyped for any block that is scanned. */
SNUG_INLINE uint32_t snug_plain_kind(uint32_t header)
{
    return snug_kind(header) == SNUG_KIND_FIXED_NAMED ? SNUG_KIND_UNTYPED
                                                      : snug_kind(header & ~SNUG_KIND_COMPOUND);
}

/* A filler, or a fixed item that waits to be a block. */
SNUG_INLINE bool snug_is_unused(uint32_t header)
{
    return snug_is_free(header & ~SNUG_KIND_COMPOUND);
}

/* Where a filler's own words end: after its record, if it has one. */
SNUG_INLINE snug_address snug_filler_data(struct snug_extent filler)
{
    const bool has_record =
        filler.to - filler.from >= SNUG_LEAST_HOLE_GRANULES * SNUG_GRANULE_BYTES &&
        snug_field_bytes(*snug_header_of(filler.from)) == filler.to - filler.from;

    return filler.from + (has_record ? sizeof(struct snug_hole) : 0);
}

/* Whether `pointer` lies in the heap and in no object. */
SNUG_INLINE bool snug_dangles(snug_address pointer)
{
    return snug_space_of(pointer) && !snug_object_at(pointer);
}

#endif
