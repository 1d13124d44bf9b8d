/* Keys, which find the pointers to the next object to slide without a search of the heap.
 *
 * A slide runs down the heap. A card's *key* is an upper bound on the highest address that it
 * points to in the part still to slide, or 0. The keys are the leaves of a tree of maxima, laid out
 * as a binary heap: node n has the children 2n and 2n + 1, and the first card is node `cards`. */
#include "slices.h"

enum {
    UNKEYED_BYTES = 1024, /* between looks at the clock */
    LARGE_ITEM_BYTES = 4096,
};

bool snug_unkey_some(void)
{
    const snug_address end = (snug_address)(snug_slices.keys + 2 * snug_slices.cards);
    const snug_address from = snug_slices.at;

    snug_slices.at = end - from > UNKEYED_BYTES ? from + UNKEYED_BYTES : end;
    snug_clear(from, snug_slices.at);
    return snug_slices.at == end;
}

SNUG_FAST SNUG_UNCHECKED_READS void snug_raise_key(const snug_word *from, const snug_word *to)
{
    const snug_address base = snug_heap.space.base;
    const size_t span = snug_slices.slide.unslid - base;
    size_t node = snug_slices.cards + (snug_address)from / SNUG_CARD_BYTES - base / SNUG_CARD_BYTES;
    snug_address highest = 0;

    SNUG_UNROLL(2)
    for (; from < to; from++) {
        if (SNUG_UNLIKELY(*from - base < span) && *from > highest) {
            highest = *from;
        }
    }
    for (const uint16_t key = highest ? snug_key_of(highest) : 0;
         node && snug_slices.keys[node] < key; node /= 2) {
        snug_slices.keys[node] = key;
    }
}

/* Keeps the few largest objects with pointers, whose starts are too far away to search for. */
static void note_large(struct snug_extent object)
{
    struct snug_extent *least = snug_slices.slide.large;

    for (struct snug_extent *each = least; each < snug_slices.slide.large + SNUG_LARGE_ITEMS;
         each++) {
        least = each->to - each->from < least->to - least->from ? each : least;
    }
    if (object.to - object.from > least->to - least->from) {
        *least = object;
    }
}

/* One card. Whatever tasks store in an object meanwhile, the barrier sees. */
bool snug_key_some(void)
{
    const snug_address origin = snug_slices.at;
    const snug_address lead = snug_slices.slide.item;
    const uint32_t starts = snug_block_of(SNUG_SLICED_SPACE, origin)->starts;
    const bool leads = lead && snug_is_start(SNUG_SLICED_SPACE, lead) &&
                       snug_holds_pointers(*snug_header_of(lead));
    const uint32_t granules = snug_pointer_granules(origin, leads);

    if (granules) {
        const snug_address end = snug_highest(origin, granules) + SNUG_GRANULE_BYTES;
        const snug_address last = snug_heap.space.end - sizeof(snug_word);

        snug_raise_key((const snug_word *)snug_lowest(origin, granules),
                       (const snug_word *)(end < last ? end : last));
    }
    if (starts) {
        if (leads && origin - lead >= LARGE_ITEM_BYTES) {
            note_large(
                (struct snug_extent){lead, snug_end_within(SNUG_SLICED_SPACE, origin - 1, origin)});
        }
        snug_slices.slide.item = snug_highest(origin, starts);
    }
    snug_slices.at += SNUG_CARD_BYTES;
    return snug_slices.at > snug_heap.space.end;
}

/* If it stops early, some maxima stay too high, which costs only time. */
SNUG_FAST bool snug_visit_keyed(uint16_t least, bool (*visit)(snug_address origin, uint16_t *key))
{
    uint16_t *const keys = snug_slices.keys;
    const size_t cards = snug_slices.cards;

    for (size_t node = 1;; node++) {
        while (node < cards && keys[node] >= least) {
            node *= 2;
        }
        if (keys[node] >= least &&
            !visit(snug_block_origin(snug_heap.space.base) + (node - cards) * SNUG_CARD_BYTES,
                   &keys[node])) {
            return false;
        }
        for (; node % 2; node /= 2) {
            if (node == 1) {
                return true;
            }
            keys[node / 2] = keys[node] > keys[node - 1] ? keys[node] : keys[node - 1];
        }
    }
}
