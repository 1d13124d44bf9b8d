/* Laying out a space, and searching its map of starts. */
#include "checks.h"
#include "holes.h"

enum {
    MIN_REGION_BYTES = 64, /* the tables of a tiny region, alignment, and one object */
    LAST_BYTES = 4096,     /* of the address space, which no region may reach */
};

enum snug_status snug_check_region(struct snug_span region)
{
    const snug_address from = (snug_address)region.from;
    const size_t bytes = (snug_address)region.to - from;

    if (!from) {
        return SNUG_NO_REGION;
    }
    if (bytes < MIN_REGION_BYTES) {
        return SNUG_REGION_TOO_SMALL;
    }
    if (bytes > SNUG_MAX_REGION_BYTES || from > UINTPTR_MAX - LAST_BYTES - bytes) {
        return SNUG_REGION_TOO_LARGE;
    }
    return SNUG_OK;
}

void snug_format_space(struct snug_space *space, struct snug_span region)
{
    const snug_address from = ((snug_address)region.from + 3) & ~(snug_address)3;
    const snug_address end = ((snug_address)region.to + SNUG_HEADER_BYTES) & ~(snug_address)7;
    /* The tables need not cover themselves, and they take more than this. */
    const snug_address lowest = from + (end - from) / 32;
    struct snug_block *const blocks = (struct snug_block *)from;
    uint32_t *const pages =
        (uint32_t *)(blocks + (end / SNUG_BLOCK_BYTES - lowest / SNUG_BLOCK_BYTES + 2));
    const snug_address tables_end =
        (snug_address)(pages + (end / SNUG_PAGE_BYTES - lowest / SNUG_PAGE_BYTES + 1));

    snug_clear(from, tables_end);
    space->blocks = (struct snug_block *)(from - lowest / SNUG_BLOCK_BYTES * sizeof *blocks);
    space->pages = (uint32_t *)((snug_address)pages - lowest / SNUG_PAGE_BYTES * sizeof *pages);
    space->base = space->from = (tables_end + SNUG_HEADER_BYTES + 7) & ~(snug_address)7;
    space->end = end;
    SNUG_ASSERT(space->base >= lowest);
    SNUG_ASSERT((end - space->base) / SNUG_GRANULE_BYTES < SNUG_FLAGGED);

    snug_set_start(space, space->base);
    snug_set_start(space, end);
    space->holes = snug_make_hole((struct snug_extent){space->base, end}, NULL);
    if (SNUG_CHECKED) {
        snug_checked_adopt(space);
    }
}

void snug_set_start(const struct snug_space *space, snug_address address)
{
    struct snug_block *const block = snug_block_of(space, address);
    const uint32_t bit = snug_bit_of(address);
    const uint32_t interrupts = snug_port_mask();

    block->starts |= bit;
    block->unreached &= ~bit;
    snug_port_restore(interrupts);
}

void snug_clear_start(const struct snug_space *space, snug_address address)
{
    struct snug_block *const block = snug_block_of(space, address);
    const uint32_t bit = snug_bit_of(address);
    const uint32_t interrupts = snug_port_mask();

    block->starts &= ~bit;
    block->unreached &= ~bit;
    snug_port_restore(interrupts);
}

snug_address snug_start_within(const struct snug_space *space, snug_address address,
                               snug_address lowest)
{
    const struct snug_block *block = snug_block_of(space, address);
    uint32_t starts = block->starts & ~snug_bits_after(address);

    for (address = snug_block_origin(address); !starts; address -= SNUG_BLOCK_BYTES) {
        if (address <= lowest) {
            return 0;
        }
        starts = (--block)->starts;
    }
    return snug_highest(address, starts);
}

snug_address snug_end_within(const struct snug_space *space, snug_address address,
                             snug_address highest)
{
    const struct snug_block *block = snug_block_of(space, address);
    uint32_t starts = block->starts & snug_bits_after(address);

    for (address = snug_block_origin(address); !starts; starts = (++block)->starts) {
        address += SNUG_BLOCK_BYTES;
        if (address > highest) {
            return 0;
        }
    }
    return snug_lowest(address, starts);
}

struct snug_space *snug_space_of(snug_address address)
{
    struct snug_space *space = &snug_heap.space;

    while (space && !snug_in_space(space, address)) {
        space = space->next;
    }
    return space;
}

static SNUG_APART snug_address search_for_item(snug_address address)
{
    const struct snug_space *const space = snug_space_of(address);

    return space ? snug_start_of(space, address) : 0;
}

SNUG_FAST snug_address snug_object_at(snug_address address)
{
    const struct snug_space *const space = &snug_heap.space;
    const snug_address item =
        SNUG_LIKELY(snug_in_space(space, address) && snug_is_start(space, address))
            ? address & -(snug_address)SNUG_GRANULE_BYTES
            : search_for_item(address);

    return item && !snug_is_free(*snug_header_of(item) & ~SNUG_KIND_COMPOUND) ? item : 0;
}
