/* Pass 1 of a slide: gives each movable object the distance to its new place, in its field.
 *
 *                object          fence            filled
 *   | not yet seen |  seen ...  | pin |   room    | planned |
 */
#include "descent.h"

#include "../heap/search.h"

/* The pins that the walk has passed, and `filled` has not. With none, `highest` is all 0. */
struct pins_ahead {
    struct snug_extent highest; /* its end is the fence */
    snug_address lowest;
};

/* Moves the fence down to the next pin, and returns the start of the one that it was at. */
static SNUG_APART snug_address pass_pin(const struct snug_space *space, struct pins_ahead *pins)
{
    const snug_address pin = pins->highest.from;
    const snug_address next = snug_next_staying(space, pins->lowest, pin);

    pins->highest = (struct snug_extent){next, next ? snug_search_end(space, next) : 0};
    return pin;
}

SNUG_FAST void snug_plan(struct snug_space *space)
{
    struct pins_ahead pins = {{0, 0}, 0};
    struct descent at = begin_descent(space);
    snug_address filled = at.above;
    snug_address fence = 0;

    while (next_block(&at, space->from, 40, false)) {
        do {
            const struct snug_extent object = take_object(&at);
            const uint32_t header = *snug_header_of(object.from);

            if (SNUG_UNLIKELY(snug_stays(header))) {
                pins.lowest = object.from;
                if (!fence) {
                    pins.highest = object;
                    fence = object.to;
                }
                continue;
            }

            size_t distance = filled - object.to;
            while (SNUG_UNLIKELY((filled = object.from + distance) < fence)) {
                distance = pass_pin(space, &pins) - object.to;
                fence = pins.highest.to;
            }
            *snug_header_of(object.from) =
                snug_kind(header) | (uint32_t)(distance / SNUG_GRANULE_BYTES);
        } while (at.live);
    }
}
