/* A search for a start that crosses a whole page leaves its answer in that page's entry, as a
 * *note*. Such a page has no start, so marking has no other use for the entry. */
#include "search.h"
#include "pace.h"

#define NOTE (1U << 31)

static snug_address page_origin(snug_address address)
{
    return address & -(snug_address)SNUG_PAGE_BYTES;
}

/* For an address whose own page has no start at or before it. */
static SNUG_APART snug_address search_earlier_pages(struct snug_space *space, snug_address address)
{
    snug_address page = page_origin(address);
    snug_address start = 0;

    while (!start) {
        if (page <= space->base) {
            snug_damaged(address); /* TILED */
        }
        page -= SNUG_PAGE_BYTES;

        if (!snug_pace(8)) {
            return space->base;
        }

        const uint32_t entry = space->pages[page / SNUG_PAGE_BYTES];
        start = entry & NOTE && snug_is_collecting()
                    ? space->base + (entry - NOTE)
                    : snug_start_within(space, page + SNUG_PAGE_BYTES - 1,
                                        page > space->base ? page : space->base);
    }
    while (snug_is_collecting() && (page += SNUG_PAGE_BYTES) < page_origin(address) &&
           snug_pace(2)) {
        space->pages[page / SNUG_PAGE_BYTES] = NOTE + (uint32_t)(start - space->base);
        space->has_notes = true;
    }
    return start;
}

snug_address snug_search_start(struct snug_space *space, snug_address address)
{
    const snug_address start = snug_start_within(space, address, page_origin(address));

    return start ? start : search_earlier_pages(space, address);
}

snug_address snug_search_end(const struct snug_space *space, snug_address address)
{
    for (;;) {
        const snug_address last = address + SNUG_PAGE_BYTES;
        const snug_address end = snug_end_within(space, address, last);

        if (end) {
            return end;
        }
        if (!snug_pace(8)) {
            return space->end;
        }
        address = last;
    }
}

void snug_forget_searches(struct snug_space *space)
{
    if (!space->has_notes || snug_heap.phase == SNUG_GIVING_WAY) {
        return;
    }
    for (size_t page = space->base / SNUG_PAGE_BYTES; page <= space->end / SNUG_PAGE_BYTES;
         page++) {
        if (space->pages[page] & NOTE) {
            space->pages[page] = 0;
        }
        if (page % 4 == 0 && !snug_pace(4)) {
            return;
        }
    }
    space->has_notes = false;
}

struct snug_extent snug_item_at(const struct snug_space *space, snug_address start)
{
    SNUG_ASSERT_LOCKED();
    SNUG_ASSERT(snug_is_start(space, start));
    (void)snug_pace(5);
    return (struct snug_extent){start, start < space->end ? snug_search_end(space, start) : start};
}
