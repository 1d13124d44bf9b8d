/* One collection: mark, sweep, and slide if that is needed. */
#include "collect.h"

#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/search.h"

void snug_tell_scheduler(bool begins)
{
    if (snug_heap.scheduler && snug_heap.scheduler->on_collection) {
        snug_heap.scheduler->on_collection(begins);
    }
}

void snug_begin_collection(enum snug_effort effort)
{
    SNUG_ASSERT_LOCKED();
    SNUG_ASSERT(!snug_is_collecting());
    snug_expect_sharing();
    snug_withdraw_run();
    snug_heap.phase = SNUG_MARKING;
    snug_heap.effort = (uint8_t)effort;
    snug_heap.credit = snug_heap.batch;
    snug_tell_scheduler(true);
    /* Marking that gave way may have left notes, and objects grey. */
    SNUG_EACH_SPACE(space) {
        snug_forget_searches(space);
    }
    while (snug_heap.mark_top = snug_heap.mark_stack, snug_rescan()) {
    }
    if (snug_heap.phase == SNUG_MARKING) {
        snug_notify(SNUG_ON_BEGIN);
    }
    if (snug_heap.effort == SNUG_MINOR && (snug_heap.old.from == snug_heap.space.end ||
                                           (!snug_heap.old.rounds && !snug_chain_old()))) {
        snug_heap.effort = SNUG_FULL;
    }
    if (snug_heap.effort != SNUG_MINOR) {
        snug_forget_old();
    }
    snug_heap.young_end = snug_heap.old.from;
}

void snug_end_collection(bool reclaimed)
{
    size_t live_bytes = 0;

    SNUG_EACH_SPACE(space) {
        snug_forget_searches(space);
        live_bytes += space->end - space->base - space->free_granules * SNUG_GRANULE_BYTES;
    }
    if (reclaimed) {
        snug_heap.collections++;
        snug_heap.run_space = &snug_heap.space;
        if (snug_heap.effort != SNUG_MINOR) {
            snug_heap.live_bytes = live_bytes;
        }
    }
    snug_heap.phase = reclaimed ? SNUG_RECLAIMING : SNUG_GIVING_WAY;
    snug_notify(SNUG_ON_END);
    if (snug_heap.live_bytes > snug_heap.peak_live_bytes) {
        snug_heap.peak_live_bytes = snug_heap.live_bytes;
    }
    snug_heap.phase = SNUG_AT_REST;
    snug_tell_scheduler(false);
}

/* Whether a slide could give a hole that the sweep has not. */
static bool needs_slide(size_t granules, uint8_t kinds)
{
    bool would_fit = false;

    SNUG_EACH_SPACE(space) {
        struct snug_hole *previous;

        if (!(kinds & ~space->kinds) && space->free_granules >= granules) {
            if (snug_find_hole(space, granules, &previous)) {
                return false;
            }
            would_fit = true;
        }
    }
    return would_fit;
}

/* Ends the window as low as leaves it `wanted` free granules, and a quarter of all that are free.
 */
static void narrow_to_enough(struct snug_space *space, size_t wanted)
{
    size_t free_below = space->free_granules;

    wanted = wanted > free_below / 4 ? wanted : free_below / 4;
    for (const struct snug_hole *hole = space->holes; hole && free_below >= wanted;
         hole = hole->next) {
        const size_t bytes = snug_field_bytes(*snug_header_of((snug_address)hole));

        space->span = (snug_address)hole + bytes - space->from;
        free_below -= bytes / SNUG_GRANULE_BYTES;
        (void)snug_pace(1);
    }
}

/* After a sweep: slides as little as is likely to make room, and then all if pins prevented that.
 */
static void slide_for(size_t granules, uint8_t kinds, size_t wanted)
{
    for (; needs_slide(granules, kinds); wanted = SIZE_MAX) {
        SNUG_EACH_SPACE(space) {
            snug_open_window(space);
            narrow_to_enough(space, wanted);
        }
        snug_slide();
        if (wanted == SIZE_MAX) {
            return;
        }
    }
}

bool snug_collect_gathering(enum snug_effort effort, size_t granules, uint8_t kinds, size_t enough)
{
    const uint32_t slides = snug_heap.slides;

    snug_begin_collection(effort);
    if (!snug_mark()) {
        snug_end_collection(false);
        return false;
    }
    if (effort != SNUG_THOROUGH) {
        SNUG_EACH_SPACE(space) {
            snug_sweep(space);
        }
    }
    if (effort == SNUG_THOROUGH || snug_wants_tidying()) {
        snug_slide();
    } else {
        slide_for(granules, kinds, enough);
    }
    if (slides == snug_heap.slides) {
        snug_age();
    }
    snug_end_collection(true);
    return slides != snug_heap.slides;
}
