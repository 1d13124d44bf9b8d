/* A space, which is one region of RAM, and the maps that divide it into items.
 *
 *   region   | maps 3.1% | pages 0.2% | header | item | header | item ... |
 *                                              ^ base                      ^ end, less a header
 *
 * An item is an object or a *filler* of free memory.
 *
 * TILED: items tile the space. `starts` has a bit for each, one for the end, and no other.
 * SWEPT: every object was reached by the last collection that covered it, or is newer. So a stale
 *        word cannot bring back an object whose referents are gone. */
#ifndef SNUG_HEAP_MAP_H
#define SNUG_HEAP_MAP_H

#include "object.h"

enum {
    SNUG_BLOCK_BYTES = 32 * SNUG_GRANULE_BYTES,
    SNUG_PAGE_BYTES = 8 * SNUG_BLOCK_BYTES,
};

/* A bit for each granule of one block, highest first. */
struct snug_block {
    uint32_t starts;
    uint32_t unreached; /* in a collection: the starts that marking has not reached */
};

struct snug_space {
    struct snug_block *blocks; /* indexed by address / SNUG_BLOCK_BYTES */
    /* The *window* [from, from + span): all that the current phase may mark, sweep or move. */
    snug_address from;
    size_t span;
    struct snug_space *next;
    snug_address base, end;
    uint32_t *pages;          /* indexed by address / SNUG_PAGE_BYTES; zero between collections */
    struct snug_hole *rover;  /* a listed hole, unless it is NULL or above the first */
    struct snug_hole *holes;  /* see holes.h */
    struct snug_bins *bins;   /* see fixed/chunks.h; NULL while it has no fixed item */
    size_t free_granules;     /* that the last sweep found */
    snug_address highest_pin; /* in a slide */
    uint32_t grey_page;       /* see collect/rescan.c */
    uint32_t pin_zones;       /* see pin.c */
    uint8_t kinds;            /* of memory, for requests that name some */
    bool has_notes;           /* see search.c */
};

SNUG_INLINE struct snug_block *snug_block_of(const struct snug_space *space, snug_address address)
{
    return &space->blocks[address / SNUG_BLOCK_BYTES];
}

SNUG_INLINE uint32_t snug_bit_of(snug_address address)
{
    return snug_port_top_bit_right(address / SNUG_GRANULE_BYTES);
}

/* The bits for the addresses after `address` in its block, and for those before it. */
SNUG_INLINE uint32_t snug_bits_after(snug_address address)
{
    return snug_bit_of(address) - 1;
}

SNUG_INLINE uint32_t snug_bits_before(snug_address address)
{
    return -snug_bit_of(address) << 1;
}

SNUG_INLINE snug_address snug_block_origin(snug_address address)
{
    return address & -(snug_address)SNUG_BLOCK_BYTES;
}

/* The lowest and the highest address that `bits` stand for, in the block at `origin`. */
SNUG_INLINE snug_address snug_lowest(snug_address origin, uint32_t bits)
{
    return origin + SNUG_GRANULE_BYTES * snug_port_leading_zeros(bits);
}

SNUG_INLINE snug_address snug_highest(snug_address origin, uint32_t bits)
{
    return snug_lowest(origin, bits & -bits);
}

SNUG_INLINE bool snug_in_space(const struct snug_space *space, snug_address address)
{
    return address - space->base < space->end - space->base;
}

SNUG_INLINE bool snug_in_window(const struct snug_space *space, snug_address address)
{
    return address - space->from < space->span;
}

SNUG_INLINE bool snug_is_start(const struct snug_space *space, snug_address address)
{
    return snug_block_of(space, address)->starts & snug_bit_of(address);
}

/* These change a word of the map that lock-free allocation may share, so they mask interrupts. A
 * new start counts as reached. */
void snug_set_start(const struct snug_space *space, snug_address address);
void snug_clear_start(const struct snug_space *space, snug_address address);

/* The last start at or before `address`, or 0 if there is none in the blocks from `lowest` on. */
snug_address snug_start_within(const struct snug_space *space, snug_address address,
                               snug_address lowest);

/* The first start after `address`, or 0 if there is none in the blocks up to `highest`. */
snug_address snug_end_within(const struct snug_space *space, snug_address address,
                             snug_address highest);

/* The start and the end of the item that `address` lies in. Any context. They take a step for each
 * block on the way, so a collection uses those in search.c. */
SNUG_INLINE snug_address snug_start_of(const struct snug_space *space, snug_address address)
{
    return snug_start_within(space, address, space->base);
}

SNUG_INLINE snug_address snug_end_of(const struct snug_space *space, snug_address address)
{
    return snug_end_within(space, address, space->end);
}

/* The space that holds `address`, or NULL. */
struct snug_space *snug_space_of(snug_address address);

/* The object or fixed block that `address` lies in, or 0. Any context. */
snug_address snug_object_at(snug_address address);

/* Whether `region` can hold a space, and laying one out: all free, in one listed hole. */
enum snug_status snug_check_region(struct snug_span region);
void snug_format_space(struct snug_space *space, struct snug_span region);

#endif
