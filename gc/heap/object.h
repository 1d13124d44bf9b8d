/* An object and its header.
 *
 * An object's address is that of its first byte of data, a multiple of 8. Its header is the four
 * bytes before. It has no size of its own: it ends where the next item starts (map.h). So its
 * extent [from, to) covers its data and the next header, and a pointer just past its data still
 * lies in it.
 *
 *    31         22 21                                0
 *   |    kind     |  field: a number of granules      |   plain
 *   |    kind     | 11111 | - |  flags  |  pin count  |   flagged
 *
 * The field is the distance to slide (collect/plan.c), the way to the next old object
 * (collect/age.c), or the size of a hole or a fixed item. It is never cleaned. No space has enough
 * granules to set the field's top five bits, so those mark a header that has flags instead.
 *
 * FLAGS: the flags and the count have a byte each, and a flagged header is changed a byte at a
 *        time. So an interrupt may unpin in the middle of a collection. */
#ifndef SNUG_HEAP_OBJECT_H
#define SNUG_HEAP_OBJECT_H

#include "prelude.h"

typedef uintptr_t snug_address;
/* Memory that the program may have stored under any type. */
typedef uintptr_t __attribute__((may_alias)) snug_word;
typedef uint32_t __attribute__((may_alias)) snug_header;
/* The same for a member that is a pointer. On a whole struct that is used before it is complete,
 * this attribute crashes GCC 12 under LTO. */
#define SNUG_ANY_TYPE __attribute__((may_alias))

struct snug_extent {
    snug_address from, to;
};

#define SNUG_FIELD_MASK ((1U << SNUG_KIND_SHIFT) - 1)
#define SNUG_KIND_MASK (~SNUG_FIELD_MASK)
#define SNUG_FLAGGED 0x3E0000U

enum snug_flag {
    SNUG_GREY = 1 << 8,       /* marked, and waiting for a rescan */
    SNUG_PINNED_NOW = 1 << 9, /* a scanned word points to it, so it stays put in this slide */
    SNUG_PINNED = 1 << 10,    /* by snug_pin, at some time since this collection began */
    SNUG_ALL_FLAGS = 0xFF00,
    SNUG_PIN_COUNT = 0xFF,
};

/* The compound forms of the five built-in kinds are *fixed items*. They never move, the collector
 * never writes to them or reads their data, and their field is their size. Whoever makes one must
 * also keep it, in every collection. */
#define SNUG_KIND_FIXED_BYTES (SNUG_KIND_COMPOUND | SNUG_KIND_BYTES)
#define SNUG_KIND_FIXED_FREE (SNUG_KIND_COMPOUND | SNUG_KIND_FREE)
#define SNUG_KIND_FIXED_SCANNED (SNUG_KIND_COMPOUND | SNUG_KIND_UNTYPED)
/* Scanned too, and the last whole word of its data leads to a name. */
#define SNUG_KIND_FIXED_NAMED (SNUG_KIND_COMPOUND | SNUG_KIND_REFS)

/* The end of a fixed item that is free; see fixed/chunks.h. */
struct snug_chunk {
    struct snug_chunk *SNUG_ANY_TYPE next;
    struct snug_chunk *SNUG_ANY_TYPE *SNUG_ANY_TYPE link;
    snug_header footer;
    snug_header following; /* the header of the next item */
};

SNUG_INLINE snug_header *snug_header_of(snug_address object)
{
    return (snug_header *)object - 1;
}

SNUG_INLINE uint32_t snug_kind(uint32_t header)
{
    return header & SNUG_KIND_MASK;
}

SNUG_INLINE size_t snug_field_bytes(uint32_t header)
{
    return (size_t)(header & SNUG_FIELD_MASK) * SNUG_GRANULE_BYTES;
}

SNUG_INLINE bool snug_is_free(uint32_t header)
{
    return header >> SNUG_KIND_SHIFT == SNUG_KIND_FREE >> SNUG_KIND_SHIFT;
}

SNUG_INLINE bool snug_is_fixed(uint32_t header)
{
    return header - SNUG_KIND_COMPOUND < SNUG_KIND_DECLARED;
}

SNUG_INLINE bool snug_is_declared(uint32_t header)
{
    return (header & ~SNUG_KIND_COMPOUND) >= SNUG_KIND_DECLARED;
}

/* Whether the collector reads the object's data. */
SNUG_INLINE bool snug_holds_pointers(uint32_t header)
{
    return header >= SNUG_KIND_REFS && !snug_is_fixed(header);
}

SNUG_INLINE bool snug_is_flagged(uint32_t header)
{
    return (header & SNUG_FIELD_MASK) >= SNUG_FLAGGED;
}

SNUG_INLINE bool snug_has_flag(uint32_t header, enum snug_flag flag)
{
    return snug_is_flagged(header) && (header & flag);
}

/* Once a slide has found its pins: whether the object must stay where it is. */
SNUG_INLINE bool snug_stays(uint32_t header)
{
    return SNUG_UNLIKELY((header & (SNUG_KIND_COMPOUND | SNUG_FLAGGED)) >= SNUG_FLAGGED) &&
           (snug_is_flagged(header) || snug_is_fixed(header));
}

SNUG_INLINE unsigned snug_pin_count(uint32_t header)
{
    return snug_is_flagged(header) ? header & SNUG_PIN_COUNT : 0;
}

/* These overwrite the field, so they are not for an old object or a fixed item. A header with no
 * flag left is plain again. */
void snug_set_flag(snug_address object, enum snug_flag flag);
void snug_clear_flag(snug_address object, enum snug_flag flag);

/* The granules of an object with `data_bytes` of data, and its header. It cannot wrap. */
SNUG_INLINE size_t snug_granules_for(size_t data_bytes)
{
    return (data_bytes - data_bytes / 2 + 5) / 4;
}

/* Where the data of an object ends, and where its whole words do. */
SNUG_INLINE snug_address snug_data_end(struct snug_extent object)
{
    return object.to - SNUG_HEADER_BYTES;
}

SNUG_INLINE snug_address snug_words_end(struct snug_extent object)
{
    return object.to - sizeof(snug_word);
}

/* The record for a declared kind. */
const struct snug_type *snug_type_of(snug_address object, uint32_t header);

/* Clears the bytes [from, to); `to` is a multiple of 4. */
void snug_clear(snug_address from, snug_address to);
#define SNUG_CLEAR(variable) \
    snug_clear((snug_address)(&(variable)), (snug_address)(&(variable) + 1))

/* Copies between two objects, which are pinned meanwhile. No pointer is ever seen in halves. */
void snug_copy(void *to, const void *from, size_t bytes);

/* Stops in snug_panic. */
__attribute__((noreturn)) void snug_damaged(snug_address where);

#endif
