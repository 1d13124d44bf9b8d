/* The start of a collection: taking the marks away a part at a time, and then reading the roots in
 * one slice. */
#include "slices.h"

enum {
    UNMARKED_STEPS = 64 /* blocks and items, between looks at the clock */
};

#define PINNED_LIST ((snug_word *)snug_slices.keys)

/* Has the snapshot read a pinned object (PINS), or gives the collection up if the list is full. */
static void list_pinned(snug_address object)
{
    if (!snug_holds_pointers(*snug_header_of(object))) {
        return;
    }
    if ((snug_slices.mark.pinned + 1) * sizeof object > 2 * snug_slices.cards * sizeof(uint16_t)) {
        snug_abandon_slices();
    } else {
        PINNED_LIST[snug_slices.mark.pinned++] = object;
    }
}

/* For a fixed item, or a flagged object, whose pin an earlier collection may have outlived. */
static SNUG_APART bool stays_marked(snug_address item)
{
    const uint32_t header = *snug_header_of(item);

    if (!snug_is_fixed(header) && !snug_pin_count(header)) {
        *snug_header_of(item) = snug_kind(header);
        return false;
    }
    list_pinned(item);
    return true;
}

/* WHITE. */
SNUG_FAST bool snug_unmark_some(void)
{
    const snug_address last = snug_block_origin(snug_heap.space.end);
    snug_address at = snug_slices.at;
    struct snug_block *block = snug_block_of(SNUG_SLICED_SPACE, at);

    for (int credit = UNMARKED_STEPS; credit > 0 && at <= last;
         at += SNUG_BLOCK_BYTES, block++, credit--) {
        uint32_t unreached = SNUG_UNLIKELY(at == last) ? SNUG_ITEMS_IN(at) : block->starts;

        for (uint32_t starts = unreached; starts; credit--) {
            const uint32_t bit = starts & -starts;
            const snug_address item = snug_take_highest(at, &starts);
            const uint32_t header = *snug_header_of(item);

            if (snug_is_free(header) || (snug_stays(header) && stays_marked(item))) {
                unreached ^= bit;
            }
        }
        block->unreached = unreached;
    }
    snug_slices.at = at;
    return at > last;
}

/* The end of `item`, or else `to`. Only the last hole's size is sure to be up to date. */
static snug_address end_before(snug_address item, snug_address to)
{
    const struct snug_hole *const hole = (const struct snug_hole *)item;
    const snug_address end =
        snug_is_fixed(*snug_header_of(item)) || (snug_is_hole(hole) && !hole->next)
            ? item + snug_field_bytes(*snug_header_of(item))
            : snug_end_within(SNUG_SLICED_SPACE, item, to);

    return end && end < to ? end : to;
}

/* Returns the last item, which may reach further; or `to` if there is none. */
static snug_address visit_edge(const struct snug_visitor *visitor, snug_address from,
                               snug_address to)
{
    snug_address item = to;

    for (snug_address end = from < to ? snug_start_of(SNUG_SLICED_SPACE, from) : to; end < to;) {
        const uint32_t header = *snug_header_of(item = end);

        end = end_before(item, to);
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
        snug_shade_words((snug_word *)object,
                         (snug_word *)snug_end_of(SNUG_SLICED_SPACE, object) - 1);
    }
}

void snug_take_snapshot(void)
{
    static const struct snug_visitor shader = {.words = snug_shade_words, .slots = shade_slots};
    const snug_address from = snug_slices.barrier.from, last = snug_visit_uncovered(&shader);

    /* An object whose header is in the edge may be new and so marked, unseen by the barrier. */
    snug_retrace(snug_is_start(SNUG_SLICED_SPACE, from) ? from : last);
    for (size_t i = 0; i < snug_slices.mark.pinned; i++) {
        shade_contents(PINNED_LIST[i]);
    }
}

void snug_settle(snug_address object)
{
    snug_keep(SNUG_SLICED_SPACE, object);
    if (snug_slices.stage == SNUG_TRACING) {
        shade_contents(object);
    } else {
        list_pinned(object);
    }
}
