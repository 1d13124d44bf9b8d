/* The start of a collection: taking the marks away a part at a time, and then reading the roots in
 * one slice. */
#include "slices.h"

#include "../heap/roots.h"

enum {
    UNMARKED_BLOCKS = 3 /* between looks at the clock */
};

static snug_address *pinned_list(void)
{
    return (snug_address *)snug_slices.keys;
}

/* Has the snapshot read a pinned object (PINS). Returns false if the list is full. */
static bool list_pinned(snug_address object)
{
    if ((snug_slices.mark.pinned + 1) * sizeof object > 2 * snug_slices.cards * sizeof(uint16_t)) {
        return false;
    }
    pinned_list()[snug_slices.mark.pinned++] = object;
    return true;
}

/* Returns whether a flagged object is still pinned. An earlier collection may have outlived its
 * pin.
 */
static SNUG_APART bool keeps_its_pin(snug_address object)
{
    const uint32_t header = *snug_header_of(object);

    if (!snug_pin_count(header)) {
        *snug_header_of(object) = snug_kind(header);
        return false;
    }
    if (snug_holds_pointers(header) && !list_pinned(object)) {
        snug_abandon_slices();
    }
    return true;
}

/* WHITE. */
static SNUG_FAST void unmark_block(snug_address origin)
{
    uint32_t unreached = snug_items_in(origin);

    for (uint32_t starts = unreached; starts;) {
        const uint32_t bit = starts & -starts;
        const snug_address item = snug_take_highest(origin, &starts);
        const uint32_t header = *snug_header_of(item);

        if (snug_is_free(header) ||
            (snug_stays(header) && (snug_is_fixed(header) || keeps_its_pin(item)))) {
            unreached ^= bit;
        }
    }
    snug_block_of(SNUG_SLICED_SPACE, origin)->unreached = unreached;
}

SNUG_FAST bool snug_unmark_some(void)
{
    snug_address at = snug_slices.at;
    struct snug_block *block = snug_block_of(SNUG_SLICED_SPACE, at);

    for (int credit = 16 * UNMARKED_BLOCKS; credit > 0 && at <= snug_heap.space.end;
         at += SNUG_BLOCK_BYTES, block++, credit--) {
        block->unreached = 0;
        if (block->starts) {
            unmark_block(at);
            credit -= 15;
        }
    }
    snug_slices.at = at;
    return at > snug_heap.space.end;
}

/* The first start after `address`, or else `to`. */
static SNUG_FAST snug_address next_start_before(snug_address address, snug_address to)
{
    const struct snug_block *block = snug_block_of(SNUG_SLICED_SPACE, address);
    const struct snug_block *const last = snug_block_of(SNUG_SLICED_SPACE, to);
    const struct snug_block *const first = block;
    uint32_t starts = block->starts & snug_bits_after(address);

    while (!starts && block != last) {
        starts = (++block)->starts;
    }
    address = snug_block_origin(address) + (size_t)(block - first) * SNUG_BLOCK_BYTES;
    return starts && snug_lowest(address, starts) < to ? snug_lowest(address, starts) : to;
}

/* Returns the last item, which may reach further; or `to` if there is none. */
static snug_address visit_edge(const struct snug_visitor *visitor, snug_address from,
                               snug_address to)
{
    snug_address item = to;

    for (snug_address end = from < to ? snug_start_of(SNUG_SLICED_SPACE, from) : to; end < to;) {
        const uint32_t header = *snug_header_of(item = end);

        end = snug_is_fixed(header) ? item + snug_field_bytes(header) : next_start_before(item, to);
        if (snug_holds_pointers(header)) {
            snug_visit_words(visitor, item > from ? item : from,
                             end - (snug_is_start(SNUG_SLICED_SPACE, end) ? SNUG_HEADER_BYTES : 0));
        }
    }
    return item;
}

snug_address snug_visit_uncovered(const struct snug_visitor *visitor)
{
    struct snug_space *const space = SNUG_SLICED_SPACE;
    const uint32_t pin_zones = space->pin_zones;

    space->pin_zones = 0; /* a search of those would grow with the heap */
    snug_visit_roots(visitor);
    space->pin_zones = pin_zones;
    (void)visit_edge(visitor, snug_slices.barrier.to, space->end);
    return visit_edge(visitor, space->base, snug_slices.barrier.from);
}

static void shade_slots(snug_word *from, snug_word *to)
{
    snug_shade_words(from, to);
}

static void shade_contents(snug_address object)
{
    if (snug_holds_pointers(*snug_header_of(object))) {
        snug_shade_words(
            (const snug_word *)object,
            (const snug_word *)(snug_end_of(SNUG_SLICED_SPACE, object) - sizeof(snug_word)));
    }
}

void snug_take_snapshot(void)
{
    static const struct snug_visitor shader = {.words = snug_shade_words, .slots = shade_slots};

    const snug_address last = snug_visit_uncovered(&shader);

    /* An object whose header is in the edge may be new and so marked, unseen by the barrier. */
    snug_note_block(snug_is_start(SNUG_SLICED_SPACE, snug_slices.barrier.from)
                        ? snug_slices.barrier.from
                        : last);
    for (size_t i = 0; i < snug_slices.mark.pinned; i++) {
        shade_contents(pinned_list()[i]);
    }
}

void snug_settle(snug_address object)
{
    const bool holds_pointers = snug_holds_pointers(*snug_header_of(object));

    snug_keep(SNUG_SLICED_SPACE, object);
    if (snug_slices.stage == SNUG_TRACING) {
        shade_contents(object);
    } else if (holds_pointers && !list_pinned(object)) {
        snug_abandon_slices();
    }
}
