/* Pass 1 of a slide: gives each movable object the distance to its new place, in its field.
 *
 *                object          fence            filled
 *   | not yet seen |  seen ...  | pin |   room    | planned |
 */
#include "collect.h"

#include "../heap/pace.h"
#include "../heap/search.h"

/* The pins that the walk has passed, and `filled` has not. With none, all is 0. */
struct pins_ahead {
    struct snug_extent highest; /* its end is the fence */
    snug_address lowest;
};

/* Moves the fence down to the next pin, and returns the start of the one that it was at. */
static SNUG_FAST snug_address pass_pin(const struct snug_space *space, struct pins_ahead *pins)
{
    const snug_address pin = pins->highest.from;
    uint32_t wanted = snug_bits_before(pin);

    (void)snug_pace(4);
    if (pin == pins->lowest) {
        pins->highest = (struct snug_extent){0, 0};
        return pin;
    }
    for (snug_address origin = snug_block_origin(pin);; origin -= SNUG_BLOCK_BYTES, wanted = ~0U) {
        uint32_t live = snug_live_bits(snug_block_of(space, origin)) & wanted;

        while (live) {
            const snug_address object = snug_take_highest(origin, &live);

            if (SNUG_UNLIKELY(snug_stays(*snug_header_of(object)))) {
                pins->highest = (struct snug_extent){object, snug_search_end(space, object)};
                return pin;
            }
        }
        (void)snug_pace(16);
    }
}

SNUG_FAST void snug_plan(struct snug_space *space)
{
    struct pins_ahead pins = {{0, 0}, 0};
    snug_address filled = space->from + space->span;
    snug_address above = filled;
    snug_address fence = 0;
    snug_address origin = snug_block_origin(filled);
    uint32_t wanted = snug_bits_before(filled);
    int32_t credit = 0;

    for (const struct snug_block *block = snug_block_of(space, filled);; block--, wanted = ~0U) {
        const uint32_t starts = block->starts & wanted;

        for (uint32_t live = starts & ~block->unreached; live;) {
            const struct snug_extent object = snug_take_extent(origin, &live, starts, above);
            const size_t size = object.to - object.from;
            const uint32_t header = *snug_header_of(object.from);

            if (SNUG_UNLIKELY(snug_stays(header))) {
                pins.lowest = object.from;
                if (!fence) {
                    pins.highest = object;
                    fence = object.to;
                }
                continue;
            }
            while (SNUG_UNLIKELY(filled - size < fence)) {
                filled = pass_pin(space, &pins);
                fence = pins.highest.to;
            }
            *snug_header_of(object.from) =
                snug_kind(header) | (uint32_t)((filled - object.to) / SNUG_GRANULE_BYTES);
            filled -= size;
        }
        if (starts) {
            above = snug_lowest(origin, starts);
        }
        (void)snug_spend(&credit, starts ? 28 : 1);
        if (origin <= space->from) {
            break;
        }
        origin -= SNUG_BLOCK_BYTES;
    }
    snug_heap.credit = credit;
}
