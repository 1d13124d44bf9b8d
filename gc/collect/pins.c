/* Before a slide: an object that a scanned word points to cannot move, since that word might be a
 * number, and so is never rewritten. */
#include "collect.h"

#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

static SNUG_APART void pin_item(struct snug_space *space, snug_address address)
{
    const snug_address item = snug_search_start(space, address);
    const uint32_t header = *snug_header_of(item);

    (void)snug_pace(14);
    if (snug_is_reached(space, item) && !snug_is_fixed(header) &&
        !snug_has_flag(header, SNUG_PINNED_NOW)) {
        snug_set_flag(item, SNUG_PINNED_NOW);
        snug_heap.pinned_objects++;
        snug_heap.pinned_bytes += snug_search_end(space, item) - item;
        space->highest_pin = item > space->highest_pin ? item : space->highest_pin;
    }
}

static SNUG_FAST SNUG_UNCHECKED_READS void pin_words(const snug_word *from, const snug_word *to)
{
    int32_t credit = snug_heap.credit;

    SNUG_EACH_SPACE(space) {
        for (const snug_word *word = from; word < to; word++) {
            /* Read once: an interrupt or a real-time task may change it. */
            const snug_address value = *(const volatile snug_word *)word;

            if (SNUG_UNLIKELY(snug_in_window(space, value))) {
                snug_heap.credit = credit;
                pin_item(space, value);
                credit = snug_heap.credit;
            }
            (void)snug_spend(&credit, 1);
        }
    }
    snug_heap.credit = credit;
}

void snug_visit_live(const struct snug_visitor *visitor)
{
    snug_visit_roots(visitor);
    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(item, space, space->base, space->end) {
            const uint32_t header = *snug_header_of(item.from);

            if (snug_holds_pointers(header) && snug_is_reached(space, item.from)) {
                snug_visit_pointers(visitor, header, item.from, snug_data_end(item));
            }
        }
    }
}

void snug_find_pins(void)
{
    static const struct snug_visitor pinner = {.words = pin_words};

    snug_heap.pinned_objects = 0;
    snug_heap.pinned_bytes = 0;
    SNUG_EACH_SPACE(space) {
        space->highest_pin = 0;
    }
    (snug_heap.saw_scanned_word ? snug_visit_live : snug_visit_roots)(&pinner);
}

SNUG_FAST snug_address snug_next_staying(const struct snug_space *space, snug_address lowest,
                                         snug_address below)
{
    uint32_t wanted = snug_bits_before(below);

    for (snug_address origin = snug_block_origin(below); origin + SNUG_BLOCK_BYTES > lowest;
         origin -= SNUG_BLOCK_BYTES, wanted = ~0U) {
        uint32_t live = snug_live_bits(snug_block_of(space, origin)) & wanted;

        (void)snug_pace(live ? 16 : 1);
        while (live) {
            const snug_address object = snug_take_highest(origin, &live);

            if (SNUG_UNLIKELY(snug_stays(*snug_header_of(object)))) {
                return object >= lowest ? object : 0;
            }
        }
    }
    return 0;
}

void snug_unpin_items(const struct snug_space *space, snug_address from, snug_address to)
{
    to = to <= space->highest_pin ? to : space->highest_pin + SNUG_GRANULE_BYTES;
    while (from < to && (to = snug_next_staying(space, from, to))) {
        if (snug_has_flag(*snug_header_of(to), SNUG_PINNED_NOW)) {
            snug_clear_flag(to, SNUG_PINNED_NOW);
        }
    }
}
