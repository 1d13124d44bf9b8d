/* Reading and writing the headers and tables of objects at rest. */
#ifndef SNUG_INTERNAL_OBJECTS_H
#define SNUG_INTERNAL_OBJECTS_H

#include "../snug_scheduler.h"
#include "hints.h"

extern const struct snug_type snug_types_end[] __asm__("__stop_snug_types") __attribute__((weak));

/* ---- Objects ---- */

__attribute__((noreturn)) void snug_damaged(uintptr_t where);

SNUG_INLINE uint32_t *snug_page_entry(const struct snug_space *space, uintptr_t address)
{
    return (uint32_t *)(space->pages + address / SNUG_PAGE_BYTES * sizeof(uint32_t));
}

SNUG_INLINE bool snug_in_space(const struct snug_space *space, uintptr_t address)
{
    return address - space->base < space->bytes;
}

SNUG_INLINE uintptr_t snug_space_end(const struct snug_space *space)
{
    return space->base + space->bytes;
}

SNUG_INLINE bool snug_is_start(uintptr_t starts, uintptr_t address)
{
    return (int32_t)(*snug_start_word(starts, address) << snug_start_index(address)) < 0;
}

SNUG_INLINE bool snug_is_free(uint32_t header)
{
    return (header & SNUG_TYPE_MASK) == SNUG_KIND_FREE;
}

SNUG_INLINE bool snug_may_hold_pointers(uint32_t header)
{
    return header & (SNUG_TYPE_MASK & ~SNUG_KIND_FREE); /* neither bytes nor a filler */
}

/* The size in a header at rest, in granules; 0 for a large object. */
SNUG_INLINE size_t snug_granules(uint32_t header)
{
    return (header & SNUG_SIZE_MASK) >> SNUG_SIZE_SHIFT;
}

SNUG_INLINE size_t snug_small_size(uint32_t header)
{
    return snug_granules(header) * SNUG_GRANULE_BYTES;
}

/* The size of a large object or filler. A word follows the last page's entry. */
SNUG_INLINE size_t snug_read_large_size(const struct snug_space *space, uintptr_t object)
{
    const size_t size = snug_page_entry(space, object)[1];

    if (SNUG_UNLIKELY(size < SNUG_LARGE_BYTES || size > snug_space_end(space) - object)) {
        snug_damaged(object);
    }
    return size & ~(size_t)(SNUG_GRANULE_BYTES - 1);
}

size_t snug_large_size(const struct snug_space *space, uintptr_t object);

/* The distance to the next start. It may be 0 if that is more than `most`. */
SNUG_INLINE size_t snug_size_by_map(const struct snug_space *space, uintptr_t object, size_t most)
{
    uintptr_t first = object + SNUG_GRANULE_BYTES; /* what the highest bit stands for */
    const uint32_t *word = snug_start_word(space->starts, first);

    for (uint32_t starts = *word << snug_start_index(first); first - object <= most;
         starts = *++word) {
        if (starts) {
            return first + (size_t)__builtin_clz(starts) * SNUG_GRANULE_BYTES - object;
        }
        first = (first | (SNUG_BLOCK_BYTES - 1)) + 1;
    }
    return 0;
}

/* The size of an object or filler at rest. */
SNUG_INLINE size_t snug_size_of(const struct snug_space *space, uintptr_t object, uint32_t header)
{
    size_t granules = snug_granules(header);

    if (SNUG_UNLIKELY(!granules)) {
        granules = snug_large_size(space, object) / SNUG_GRANULE_BYTES;
    }
    return granules * SNUG_GRANULE_BYTES;
}

/* The end of the whole words of an object's data. */
SNUG_INLINE uintptr_t snug_words_end(uintptr_t object, size_t size)
{
    return object + size - sizeof(snug_word);
}

/* Stores the byte of `header` that holds `flag`, and no other (HOLDS). */
SNUG_INLINE void snug_store_flag(uintptr_t object, uint32_t header, uint32_t flag)
{
    const unsigned byte = flag > 0xFF ? 2 : 0;

    ((uint8_t *)snug_header_of(object))[byte] = (uint8_t)(header >> 8 * byte);
}

SNUG_INLINE volatile uint8_t *snug_holds_of(uintptr_t object)
{
    return (volatile uint8_t *)snug_header_of(object) + SNUG_HOLDS_SHIFT / 8;
}

/* The descriptor for a header whose type is SNUG_KIND_DECLARED or later. */
SNUG_INLINE const struct snug_type *snug_type_of(uintptr_t object, uint32_t header)
{
    const uintptr_t type =
        (uintptr_t)snug_first_type + ((header & SNUG_TYPE_MASK) - SNUG_KIND_DECLARED) *
                                         (sizeof(struct snug_type) >> SNUG_TYPE_SHIFT);

    if (SNUG_UNLIKELY(type >= (uintptr_t)snug_types_end)) {
        snug_damaged(object);
    }
    return (const struct snug_type *)type;
}

const char *snug_type_name(uintptr_t object, uint32_t header);

/* Shows `visitor` the declared slots and scanned words of the object or cell at [object, end),
 * whose type is in `header` and is not bytes, free or a slab. */
void snug_visit_pointers(const struct snug_visitor *visitor, uintptr_t object, uint32_t header,
                         uintptr_t end);

/* From SNUG_EVENT_MARKED: whether marking reached the object or cell with `header`. */
SNUG_INLINE bool snug_is_reached(uintptr_t object, uint32_t header)
{
    return snug_heap.unreached ? !snug_is_start(snug_heap.unreached, object) : header & SNUG_MARKED;
}

/* ---- Spaces (space.c) ---- */

/* Lays out an empty space, whose tables take the start of `region`. */
enum snug_status snug_check_region(struct snug_span region);
void snug_format_space(struct snug_space *space, struct snug_span region);

/* The space that holds `address`, or NULL. */
struct snug_space *snug_space_of(uintptr_t address);

/* The object that `address` lies in, whatever state its header is in. For an address in free
 * memory the result is a filler, 0 or an object that does not reach it. Constant time. */
uintptr_t snug_find_start(const struct snug_space *space, uintptr_t address);

/* The object at rest that `address`, which is in `space`, lies in; or 0. */
uintptr_t snug_find(const struct snug_space *space, uintptr_t address);

/* The same for any address. */
uintptr_t snug_object_at(uintptr_t address);

/* Makes PAGES hold for a large object, or for a large filler if it is not `used`. */
void snug_write_pages(const struct snug_space *space, uintptr_t object, size_t size, bool used);

/* Gives `object` a header of `bits` and `size`, and its pages their entries. A filler has the
 * bits SNUG_KIND_FREE. The map of starts is the caller's to keep. */
SNUG_HOT void snug_write_header(const struct snug_space *space, uintptr_t object, size_t size,
                                uint32_t bits)
{
    if (SNUG_LIKELY(size < SNUG_LARGE_BYTES)) {
        *snug_header_of(object) = snug_size_field(size) + bits;
    } else {
        *snug_header_of(object) = bits;
        snug_write_pages(space, object, size, !snug_is_free(bits));
    }
}

#endif
