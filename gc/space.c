/* A space's tables: laying them out, and finding objects through them.
 *
 *   | page table | map of starts | header | objects and fillers ... |
 *                                         ^ base                    ^ end, less one header
 */
#include "snug_internal.h"

enum {
    /* A search this far back that finds no start has crossed three pages, so the page before the
     * address holds the object's offset (PAGES). */
    SEARCH_BLOCKS = 3 * SNUG_PAGE_BYTES / SNUG_BLOCK_BYTES,
    /* The tables of a tiny region, alignment, and one object. */
    MIN_REGION_BYTES = 64,
};

enum snug_status snug_check_region(struct snug_span region)
{
    const uintptr_t from = (uintptr_t)region.from;
    const size_t bytes = (uintptr_t)region.to - from;

    if (!from) {
        return SNUG_NO_REGION;
    }
    if (bytes < MIN_REGION_BYTES) {
        return SNUG_REGION_TOO_SMALL;
    }
    /* The fast path adds a small size to the cursor before it compares. */
    if (bytes > SNUG_MAX_REGION_BYTES || from > UINTPTR_MAX - SNUG_LARGE_BYTES - bytes) {
        return SNUG_REGION_TOO_LARGE;
    }
    return SNUG_OK;
}

void snug_format_space(struct snug_space *space, struct snug_span region)
{
    const uintptr_t from = ((uintptr_t)region.from + 3) & ~(uintptr_t)3;
    const uintptr_t end = ((uintptr_t)region.to + SNUG_HEADER_BYTES) & ~(uintptr_t)7;
    /* The tables need not cover themselves, and they take more than this. */
    const uintptr_t lowest = from + (end - from) / 64;
    const uintptr_t map = from + (end / SNUG_PAGE_BYTES - lowest / SNUG_PAGE_BYTES + 1) * 4;
    const uintptr_t map_end = map + (end / SNUG_BLOCK_BYTES - lowest / SNUG_BLOCK_BYTES + 1) * 4;
    const uintptr_t base = (map_end + SNUG_HEADER_BYTES + 7) & ~(uintptr_t)7;
    uint32_t shift = SNUG_FLAGS_SHIFT;

    snug_clear(from, map_end);
    space->pages = from - lowest / SNUG_PAGE_BYTES * 4;
    space->starts = map - lowest / SNUG_BLOCK_BYTES * 4;
    space->base = base;
    space->bytes = end - base;
    while (space->bytes / SNUG_GRANULE_BYTES >> (32 - shift)) {
        shift--;
    }
    space->forward_shift = (uint8_t)shift;

    snug_set_start(space->starts, base);
    snug_set_start(space->starts, end);
    snug_write_header(space, base, space->bytes, SNUG_KIND_FREE);
    *(snug_word *)base = 0;
    space->holes = base;
    space->rover = &space->holes;
}

struct snug_space *snug_space_of(uintptr_t address)
{
    struct snug_space *space = &snug_heap.space;

    while (space && !snug_in_space(space, address)) {
        space = space->next;
    }
    return space;
}

/* The large object that the page before `address` names, if that entry could be right. */
SNUG_INLINE uintptr_t start_by_page(const struct snug_space *space, uintptr_t address)
{
    const uint32_t offset = snug_page_entry(space, address)[-1];
    const uintptr_t object = space->base + offset;

    return offset % SNUG_GRANULE_BYTES == 0 && offset < address - space->base &&
                   snug_is_start(space->starts, object)
               ? object
               : 0;
}

SNUG_INLINE bool step_back(const uint32_t **word, uint32_t *starts)
{
    --*word;
    SNUG_OPAQUE(*word);
    *starts = **word;
    return *starts;
}

/* snug_find_start for an address whose own block has no start below it. */
static SNUG_APART uintptr_t start_in_earlier_block(const struct snug_space *space,
                                                   uintptr_t address)
{
    const uint32_t *word = snug_start_word(space->starts, address);
    const uintptr_t last = (uintptr_t)word - SEARCH_BLOCKS * sizeof *word;
    uint32_t starts;

    /* NOLINTBEGIN(misc-redundant-expression): four words a round, in a build for speed */
    while (!step_back(&word, &starts) &&
           !(SNUG_FOR_SPEED && (step_back(&word, &starts) || step_back(&word, &starts) ||
                                step_back(&word, &starts)))) {
        if ((uintptr_t)word == last) {
            return start_by_page(space, address);
        }
    }
    /* NOLINTEND(misc-redundant-expression) */

    const uintptr_t block = ((uintptr_t)word - space->starts) * (SNUG_BLOCK_BYTES / sizeof *word);
    return block + (uintptr_t)(31 - __builtin_ctz(starts)) * SNUG_GRANULE_BYTES;
}

uintptr_t snug_find_start(const struct snug_space *space, uintptr_t address)
{
    const uint32_t starts =
        *snug_start_word(space->starts, address) >> (31 - snug_start_index(address));

    return starts ? (address / SNUG_GRANULE_BYTES - (uintptr_t)__builtin_ctz(starts)) *
                        SNUG_GRANULE_BYTES
                  : start_in_earlier_block(space, address);
}

uintptr_t snug_find(const struct snug_space *space, uintptr_t address)
{
    const uintptr_t object = snug_find_start(space, address);

    if (!object) {
        return 0;
    }

    const uint32_t header = *snug_header_of(object);
    return !snug_is_free(header) && address - object < snug_size_of(space, object, header) ? object
                                                                                           : 0;
}

uintptr_t snug_object_at(uintptr_t address)
{
    const struct snug_space *const space = snug_space_of(address);
    const uint32_t interrupts = snug_port_mask();
    const bool in_run = address >= snug_run_start() && address < snug_run_end();

    snug_port_restore(interrupts);
    /* The run has no header to read. */
    return space && !in_run ? snug_find(space, address) : 0;
}

size_t snug_large_size(const struct snug_space *space, uintptr_t object)
{
    return snug_read_large_size(space, object);
}

size_t snug_measure(const struct snug_space *space, uintptr_t object)
{
    snug_pace(250);

    const size_t size = snug_size_by_map(space, object, SNUG_LARGE_BYTES);

    return size ? size : snug_large_size(space, object);
}

void snug_write_pages(const struct snug_space *space, uintptr_t object, size_t size, bool used)
{
    uint32_t *entry = snug_page_entry(space, object) + 1;

    *entry = (uint32_t)size;
    if (used) {
        for (const uint32_t *last = snug_page_entry(space, object + size); ++entry < last;) {
            *entry = (uint32_t)(object - space->base);
            snug_pace(40);
        }
    }
}

void snug_clear(uintptr_t from, uintptr_t to)
{
    /* Volatile, or the compiler would call memset. */
    volatile snug_header *word = (volatile snug_header *)from;

#ifndef __OPTIMIZE_SIZE__
    for (; (uintptr_t)(word + 8) <= to; word += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            word[i] = 0;
        }
    }
#endif
    for (; (uintptr_t)word < to; word++) {
        *word = 0;
    }
}
