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

uint16_t snug_key_of(snug_address address)
{
    const snug_address base = snug_heap.space.base;

    return (uint16_t)(address < base ? 0 : ((address - base) >> snug_slices.key_shift) + 1);
}

struct snug_extent snug_span_of(snug_address origin, uint32_t granules)
{
    const snug_address end =
        granules ? snug_highest(origin, granules) + SNUG_GRANULE_BYTES : origin;

    return (struct snug_extent){granules ? snug_lowest(origin, granules) : origin,
                                end == snug_heap.space.end ? end - sizeof(snug_word) : end};
}

bool snug_unkey_some(void)
{
    const snug_address end = (snug_address)(snug_slices.keys + 2 * snug_slices.cards);
    const snug_address from = snug_slices.at;

    snug_slices.at = end - from > UNKEYED_BYTES ? from + UNKEYED_BYTES : end;
    snug_clear(from, snug_slices.at);
    return snug_slices.at == end;
}

SNUG_FAST SNUG_UNCHECKED_READS void snug_raise_key(snug_address from, snug_address to)
{
    const snug_address base = snug_heap.space.base, unslid = snug_slices.slide.unslid;
    size_t node = snug_slices.cards + from / SNUG_CARD_BYTES - base / SNUG_CARD_BYTES;
    snug_address floor = base;

    SNUG_UNROLL(2)
    for (const snug_word *word = (const snug_word *)from; word < (const snug_word *)to; word++) {
        if (SNUG_UNLIKELY(*word - floor < unslid - floor)) {
            floor = *word + 1;
            SNUG_OPAQUE(floor); /* or there is no branch, and every word pays */
        }
    }
    for (const uint16_t key = snug_key_of(floor - 1); node && snug_slices.keys[node] < key;
         node /= 2) {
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
    const snug_address origin = snug_slices.at, lead = snug_slices.slide.item;
    const uint32_t starts = snug_block_of(SNUG_SLICED_SPACE, origin)->starts;
    const bool leads = lead && snug_is_start(SNUG_SLICED_SPACE, lead) &&
                       snug_holds_pointers(*snug_header_of(lead));
    const struct snug_extent words = snug_span_of(origin, snug_pointer_granules(origin, leads));

    snug_raise_key(words.from, words.to);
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
SNUG_FAST void snug_visit_keyed(uint16_t least, bool (*visit)(snug_address origin, uint16_t *key))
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
            return;
        }
        for (; node % 2; node /= 2) {
            if (node == 1) {
                return;
            }
            keys[node / 2] = keys[node] > keys[node - 1] ? keys[node] : keys[node - 1];
        }
    }
}
