/* Where the checked build joins a collection. */
#include "checked.h"

struct snug_checked_state snug_checked;

/* Even if marking gave way, when searches of the map would stop short and give wrong sizes. */
static void poison_in_full(const struct snug_space *space)
{
    const uint8_t phase = snug_heap.phase;

    snug_heap.phase = SNUG_RECLAIMING;
    snug_poison_space(space);
    snug_heap.phase = phase;
}

static void check_on_event(enum snug_event event)
{
    /* A thorough collection is sure to move objects, so one search serves for both dangers. */
    const bool is_thorough = snug_heap.effort == SNUG_THOROUGH;

    if (snug_heap.effort == SNUG_MARK_ONLY && event != SNUG_ON_RESET) {
        return;
    }
    if (event == SNUG_ON_BEGIN) {
        snug_audit();
    } else if (event == SNUG_ON_SETTLE && !is_thorough) {
        snug_check_pointers(true, false);
    } else if (event == SNUG_ON_PINNED) {
        snug_check_pointers(is_thorough, true);
    }
    SNUG_EACH_SPACE(space) {
        if (event == SNUG_ON_END) {
            poison_in_full(space);
        } else if (event == SNUG_ON_RESET) {
            snug_shadow((struct snug_extent){space->base, space->end}, space->end - space->base);
        }
    }
}

static void show_newborn(const struct snug_visitor *visitor)
{
    snug_visit_slots(visitor, (snug_address)&snug_checked.newborn,
                     (snug_address)(&snug_checked.newborn + 1));
}

void snug_checked_init(void)
{
    static const struct snug_hooks hooks = {
        .on = check_on_event,
        .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(SETTLE) | SNUG_EVENT(PINNED) | SNUG_EVENT(END) |
                  SNUG_EVENT(RESET),
        .roots = show_newborn,
    };

    snug_lock();
    (void)snug_attach(&snug_checked.feature, sizeof snug_checked, &hooks);
    snug_unlock();
}
