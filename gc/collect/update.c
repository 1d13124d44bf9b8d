/* Pass 2 of a slide: rewrites each declared slot that leads to an object that is to move. A slot
 * whose object stays is not written, so an interrupt may be using it. */
#include "collect.h"

#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

static SNUG_APART snug_address start_of_target(snug_address address)
{
    (void)snug_pace(12);
    return snug_search_start(snug_heap.run_space, address);
}

SNUG_STEP void update_slot(snug_word *slot, const struct snug_block *blocks, snug_address from,
                           size_t span)
{
    const snug_address word = *slot;

    if (SNUG_UNLIKELY(word - from >= span)) {
        return;
    }

    snug_address target = word & -(snug_address)SNUG_GRANULE_BYTES;
    if (SNUG_UNLIKELY(!(blocks[word / SNUG_BLOCK_BYTES].starts & snug_bit_of(word)))) {
        target = start_of_target(word);
    }

    /* A slot that a preempted task has written in part may lead to free memory. */
    const uint32_t header = *snug_header_of(target);
    if (SNUG_LIKELY(!snug_stays(header) && !snug_is_free(header))) {
        *slot = word + snug_field_bytes(header);
    }
}

static SNUG_FAST void update_slots(snug_word *slot, snug_word *end)
{
    const struct snug_space *const space = snug_heap.run_space;
    const struct snug_block *const blocks = space->blocks;
    const snug_address from = space->from;
    const size_t span = space->span;
    int32_t credit = snug_heap.credit;

    for (; slot < end; slot++) {
        update_slot(slot, blocks, from, span);
        (void)snug_spend(&credit, 1);
    }
    snug_heap.credit = credit;
}

static const struct snug_visitor updater = {.slots = update_slots};

static SNUG_APART void update_any_object(const struct snug_space *home, snug_address object)
{
    const uint32_t header = *snug_header_of(object);

    if (snug_holds_pointers(header) && snug_kind(header) != SNUG_KIND_UNTYPED) {
        (void)snug_pace(12);
        snug_visit_pointers(&updater, header, object,
                            snug_search_end(home, object) - SNUG_HEADER_BYTES);
    }
}

/* Rewrites the slots of the objects that start in the blocks [origin, stop) of `home`. Those of the
 * first `simple_kinds` are trusted to be as large as their types. */
static SNUG_FAST void update_objects(const struct snug_space *home, snug_address origin,
                                     snug_address stop, uint32_t simple_kinds)
{
    const struct snug_space *const space = snug_heap.run_space;
    const struct snug_block *const blocks = space->blocks;
    const snug_address from = space->from;
    const size_t span = space->span;
    const struct snug_block *block = snug_block_of(home, origin);

    for (; origin < stop; origin += SNUG_BLOCK_BYTES) {
        uint32_t live = snug_live_bits(block++);

        if (!live && SNUG_LIKELY(--snug_heap.credit >= 0)) {
            continue;
        }
        if (SNUG_UNLIKELY(!simple_kinds) && home->end - origin < SNUG_BLOCK_BYTES) {
            live &= snug_bits_before(home->end);
        }

        const int32_t cost = snug_block_steps(live, 48);
        if (SNUG_UNLIKELY((snug_heap.credit -= cost) < 0)) {
            (void)snug_pace(cost);
        }
        while (live) {
            snug_word *slot = (snug_word *)snug_take_highest(origin, &live);
            const uint32_t header = *snug_header_of((snug_address)slot);

            if (SNUG_LIKELY(header - SNUG_KIND_DECLARED < simple_kinds)) {
                uint32_t slots = (uint32_t)snug_numbered_type(snug_heap.types, header)->slots &
                                 ~SNUG_SCANS_OTHER_WORDS;

                do {
                    if (SNUG_LIKELY((int32_t)slots < 0)) {
                        update_slot(slot, blocks, from, span);
                    }
                    slot++;
                } while (slots <<= 1);
            } else if (SNUG_UNLIKELY(header >= SNUG_KIND_REFS)) {
                update_any_object(home, (snug_address)slot);
            }
        }
    }
}

void snug_update(struct snug_space *space)
{
    snug_heap.run_space = space; /* the run is withdrawn, so this can tell the visitor */
    snug_visit_roots(&updater);
    SNUG_EACH_SPACE(home) {
        const snug_address first = snug_block_origin(home->base);
        /* A damaged header must not lead to a write past the end of the region. */
        const snug_address near_end =
            snug_block_origin(home->end - SNUG_SIMPLE_WORDS * sizeof(snug_word));
        const snug_address middle = near_end > first ? near_end : first;

        update_objects(home, first, middle, snug_heap.simple_kinds);
        update_objects(home, middle, home->end, 0);
    }
}
