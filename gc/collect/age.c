/* Old objects, with no write barrier.
 *
 * Allocation runs down and slides go up, so long-lived objects gather at the top of the first
 * space. If two full collections find it dense, the *minor* ones that follow take all of it to be
 * live. They neither mark nor sweep there, and only read the words of each object that holds
 * pointers, in case one leads to a young object.
 *
 * CHAIN: from the first minor collection on, those objects are linked downwards through their
 *        fields, but for pinned ones, which are roots. Whatever would break the chain calls
 *        snug_touch first. */
#include "trace.h"

#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/search.h"

enum {
    MOST_MINOR_ROUNDS = 31,
    MOST_STRIKES = 4,          /* minor collections in a row that free a quarter less */
    USEFUL_HOLE_GRANULES = 16, /* such a hole ends the dense part */
};

#define LONGEST_LINK_BYTES ((SNUG_FLAGGED >> SNUG_LINK_SHIFT) * SNUG_GRANULE_BYTES - 1)

static SNUG_FAST SNUG_UNCHECKED_READS int32_t push_old_for_first_space(int32_t credit)
{
    return push_some_old(window_of(&snug_heap.space), (struct window){0}, credit);
}

bool snug_push_old(void)
{
    if ((intptr_t)(snug_heap.next_old - snug_heap.young_end) < 0 || !snug_pace(4)) {
        return false;
    }

    SNUG_ASSERT(snug_is_start(&snug_heap.space, snug_heap.next_old) && /* CHAIN */
                snug_holds_pointers(*snug_header_of(snug_heap.next_old)));
    snug_heap.credit = (snug_heap.space.next ? snug_heap.bank_loops->push_old
                                             : push_old_for_first_space)(snug_heap.credit);
    return true;
}

SNUG_FAST bool snug_chain_old(void)
{
    const snug_address from = snug_heap.old.from;
    const struct snug_space *const space = &snug_heap.space;
    snug_address previous = from - SNUG_GRANULE_BYTES; /* is young, and so ends the chain */
    snug_address object = 0;
    uint32_t wanted = ~snug_bits_before(from);

    for (snug_address origin = snug_block_origin(from); origin <= space->end;
         origin += SNUG_BLOCK_BYTES, wanted = ~0U) {
        uint32_t starts = snug_block_of(space, origin)->starts & wanted;

        snug_block_of(space, origin)->unreached = 0;
        if (!snug_pace(starts ? 32 : 1)) {
            return false;
        }
        for (; starts; starts ^= 0x80000000U >> snug_port_leading_zeros(starts)) {
            const snug_address end = snug_lowest(origin, starts);
            const uint32_t header = object ? *snug_header_of(object) : 0;

            if (header >= SNUG_KIND_REFS && !snug_stays(header)) {
                const size_t down = object - previous - 1;

                if (down >= LONGEST_LINK_BYTES) {
                    return false;
                }
                *snug_header_of(object) = snug_kind(header) |
                                          (uint32_t)(down / SNUG_GRANULE_BYTES << SNUG_LINK_SHIFT) |
                                          snug_words_in_link(header, end - object);
                previous = object;
            }
            object = end;
        }
    }
    snug_heap.old.chain = previous;
    return true;
}

/* Old objects die too, so minor collections last only while they free nearly as much. */
static void judge_minor_collection(struct snug_old *old, size_t free_granules)
{
    const bool is_poor = free_granules < old->free_granules - old->free_granules / 4;

    old->strikes = is_poor ? old->strikes + 1 : 0;
    if (++old->rounds >= MOST_MINOR_ROUNDS || old->strikes >= MOST_STRIKES) {
        snug_forget_old();
        old->is_untidy = old->rounds > MOST_STRIKES;
    }
}

/* Objects that replace old ones lie scattered among the young. That matters in a tight heap, where
 * collections are frequent; and only if minor ones have been lasting. */
bool snug_wants_tidying(void)
{
    const struct snug_space *const space = &snug_heap.space;

    return snug_heap.old.is_untidy && snug_heap.effort == SNUG_FULL &&
           space->free_granules * 3 * SNUG_GRANULE_BYTES < space->end - space->base;
}

void snug_age(void)
{
    struct snug_space *const space = &snug_heap.space;
    struct snug_old *const old = &snug_heap.old;
    struct snug_hole *hole = space->holes;
    snug_address dense = space->end;

    if (snug_heap.effort == SNUG_MINOR) {
        judge_minor_collection(old, space->free_granules);
        return;
    }
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->wants_full) {
            return;
        }
    }
    /* The dense part may take in small holes, up to an eighth of the free memory. */
    for (size_t lost = 0; hole; hole = hole->next) {
        const size_t granules = *snug_header_of((snug_address)hole) & SNUG_FIELD_MASK;

        if (granules >= USEFUL_HOLE_GRANULES || (lost += granules) > space->free_granules / 8) {
            dense = (snug_address)hole + granules * SNUG_GRANULE_BYTES;
            break;
        }
        (void)snug_pace(2);
    }

    const snug_address from = dense > old->dense ? dense : old->dense;
    const size_t live_bytes = space->end - space->base - space->free_granules * SNUG_GRANULE_BYTES;

    old->dense = dense;
    if (from < space->end && (space->end - from) * 4 >= live_bytes) {
        const snug_address first = snug_search_end(space, from - SNUG_GRANULE_BYTES);

        while (hole != space->holes && (snug_address)space->holes >= first) {
            space->holes = space->holes->next;
            (void)snug_pace(2);
        }
        old->free_granules = space->free_granules;
        old->rounds = old->strikes = 0;
        old->from = first;
    }
}
