/* The part of a collection that weak references and finalisers share. */
#include "watch.h"

struct snug_watches snug_watches;

bool snug_survives(const void *pointer)
{
    snug_pace(250);
    const struct snug_cell watched = snug_watched(pointer);
    return watched.start && snug_is_reached(watched.start, watched.header);
}

/* Returns the old pointer, which is good until objects move. */
static void *update(struct snug_veiled *veiled, const struct snug_visitor *updater)
{
    void *const old = snug_unveil(veiled);
    void *slot = old;

    updater->slots(&slot, &slot + 1);
    snug_veil(veiled, slot);
    return old;
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    for (unsigned step = 0; event == SNUG_EVENT_MARKED && step < SNUG_WATCH_STEPS; step++) {
        if (snug_watches.steps[step]) {
            snug_watches.steps[step](visitor);
        }
    }
    for (unsigned list = 0; event == SNUG_EVENT_UPDATE && list < SNUG_WATCH_LISTS; list++) {
        for (struct snug_watch *watch = update(&snug_watches.lists[list], visitor); watch;
             watch = update(&watch->next, visitor)) {
            update(&watch->target, visitor);
        }
    }
}

void snug_use_watches(void)
{
    static struct snug_extension extension = {.on = on_event};

    if (snug_extend(&extension)) {
        snug_clear((uintptr_t)&snug_watches, (uintptr_t)(&snug_watches + 1));
    }
}
