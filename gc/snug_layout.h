/* The heap's layout, defined once for the collector, the inline allocator and the tools.
 *
 * A space is tiled by objects. An object's address is that of its first byte of data, a multiple
 * of 8; its header is the 4 bytes before. Its size counts one header, so the addresses
 * [object, object + size) are its data and the word just past its end.
 *
 *   header at rest    | holds:8 | - | pinned | grey | -:2 | size:9 | type:9 | marked |
 *   header of a mover | new address (13 to 22 bits) | size, if it fits | type:9 |  1   |
 */
#ifndef SNUG_LAYOUT_H
#define SNUG_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "snug_config.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Snug needs a little-endian processor"
#endif

enum snug_geometry {
    SNUG_HEADER_BYTES = 4,
    SNUG_GRANULE_BYTES = 8,  /* one bit of the map of starts */
    SNUG_BLOCK_BYTES = 256,  /* one word of that map */
    SNUG_PAGE_BYTES = 2048,  /* one word of the page table */
    SNUG_LARGE_BYTES = 4096, /* from here, the size field is 0 and the page table has the size */
    SNUG_MAX_REGION_BYTES = 32 << 20,
};

enum snug_header_bits {
    SNUG_MARKED = 1,
    SNUG_MOVES = 1, /* the same bit, once a slide has planned its moves */
    SNUG_TYPE_SHIFT = 1,
    SNUG_TYPE_MASK = 0x1FF << SNUG_TYPE_SHIFT,
    SNUG_SIZE_SHIFT = 10, /* in granules */
    SNUG_SIZE_MASK = 0x1FF << SNUG_SIZE_SHIFT,
    SNUG_FLAGS_SHIFT = 19,
    SNUG_GREY = 1 << 21,   /* marked, but the mark stack had no room for it */
    SNUG_PINNED = 1 << 22, /* stays put in this slide */
    SNUG_FIXED = 1 << 23,  /* freed by hand; its count of holds is never 0 */
    SNUG_HOLDS_SHIFT = 24, /* explicit pins; a byte of its own, so that interrupts can count */
};

/* The type field, in place. Declared types follow these. */
enum snug_kind {
    SNUG_KIND_BYTES = 0 << SNUG_TYPE_SHIFT,
    SNUG_KIND_FREE = 1 << SNUG_TYPE_SHIFT,
    SNUG_KIND_REFS = 2 << SNUG_TYPE_SHIFT,
    SNUG_KIND_UNTYPED = 3 << SNUG_TYPE_SHIFT,
    SNUG_KIND_CELLS = 4 << SNUG_TYPE_SHIFT, /* a slab of a pool */
    SNUG_KIND_DECLARED = 5 << SNUG_TYPE_SHIFT,
};

/* Memory that the program may have stored under any type. */
typedef uintptr_t __attribute__((may_alias)) snug_word;
typedef uint32_t __attribute__((may_alias)) snug_header;

#define SNUG_INLINE static inline __attribute__((always_inline, unused))

SNUG_INLINE snug_header *snug_header_of(uintptr_t object)
{
    return (snug_header *)object - 1;
}

/* The size of an object with `data_bytes` of data, which must not wrap. */
SNUG_INLINE size_t snug_size_for(size_t data_bytes)
{
    return (data_bytes + SNUG_HEADER_BYTES + SNUG_GRANULE_BYTES - 1) &
           ~(size_t)(SNUG_GRANULE_BYTES - 1);
}

/* The size field for a size below SNUG_LARGE_BYTES. */
SNUG_INLINE uint32_t snug_size_field(size_t size)
{
    return (uint32_t)size << (SNUG_SIZE_SHIFT - 3);
}

/* The header of a small object or filler. */
SNUG_INLINE uint32_t snug_small_header(size_t granules, uint32_t kind)
{
    return (uint32_t)(granules << SNUG_SIZE_SHIFT) + kind;
}

SNUG_INLINE uint32_t *snug_start_word(uintptr_t starts, uintptr_t address)
{
    return (uint32_t *)(starts + address / SNUG_BLOCK_BYTES * sizeof(uint32_t));
}

SNUG_INLINE uint32_t snug_start_index(uintptr_t address)
{
    return (uint32_t)(address / SNUG_GRANULE_BYTES % 32);
}

SNUG_INLINE uint32_t snug_start_bit(uintptr_t address)
{
    return 0x80000000U >> snug_start_index(address);
}

SNUG_INLINE void snug_set_start(uintptr_t starts, uintptr_t address)
{
    *snug_start_word(starts, address) |= snug_start_bit(address);
}

SNUG_INLINE void snug_clear_start(uintptr_t starts, uintptr_t address)
{
    *snug_start_word(starts, address) &= ~snug_start_bit(address);
}

#endif
