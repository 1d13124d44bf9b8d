/* The lists of watches, through collections, resizes and discards. */
#include "watch.h"

#include "../collect/collect.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

struct snug_watch_lists snug_watches;

SNUG_FAST bool snug_was_reached(const void *pointer)
{
    const snug_address address = (snug_address)pointer;
    struct snug_space *const space = snug_watched_space(address);

    (void)snug_spend(&snug_heap.credit, 3);
    if (!space || snug_is_start(space, address)) {
        /* What is in no space is in a suspended bank, and that keeps everything. */
        return !space || snug_is_reached(space, address & -(snug_address)SNUG_GRANULE_BYTES);
    }

    const snug_address item = snug_search_start(space, address);
    (void)snug_pace(8);
    return snug_kind(*snug_header_of(item)) == SNUG_KIND_CELLS
               ? snug_cell_hooks(item)->find(item, address).reached
               : snug_is_reached(space, item);
}

static void renew_allowance(void)
{
    size_t bytes = 0;

    SNUG_EACH_SPACE(space) {
        bytes += snug_heap.collections ? space->free_granules * SNUG_GRANULE_BYTES
                                       : space->end - space->base;
    }
    snug_watches.allowance_bytes = bytes - bytes / 4;
    snug_watches.added_bytes = 0;
}

static void settle_watches(enum snug_event event)
{
    if (event == SNUG_ON_END) {
        renew_allowance();
        if (snug_watches.due && snug_watches.wake) {
            snug_watches.wake();
        }
        return;
    }
    for (struct snug_watch *watch = snug_watches.weak; watch; watch = watch->next) {
        watch->target = snug_was_reached(watch->target) ? watch->target : NULL;
    }
    /* A finaliser's object may be all that leads to a weak reference, so those are judged last. */
    if (snug_watches.find_due) {
        snug_watches.find_due();
    }
    for (struct snug_watch **link = &snug_watches.weak, *watch; (watch = *link);) {
        if (snug_was_reached(watch) && watch->target) {
            link = &watch->next;
        } else {
            *link = watch->next;
        }
    }
}

/* Shows `visitor` the first `words` of each watch. It may rewrite a link before the watch moves. */
static void show_watch_list(const struct snug_visitor *visitor, struct snug_watch **list,
                            size_t words)
{
    struct snug_watch *watch = *list;

    visitor->slots((snug_word *)list, (snug_word *)list + 1);
    while (watch && snug_pace(8)) {
        snug_word *const slots = (snug_word *)watch;

        watch = watch->next;
        visitor->slots(slots, slots + words);
    }
}

/* A pass that ignores words is rewriting slots, and sees all. A report sees what is kept. */
static void show_watches(const struct snug_visitor *visitor)
{
    if (!visitor->slots || snug_heap.phase == SNUG_MARKING) {
        return;
    }
    if (!visitor->words) {
        show_watch_list(visitor, &snug_watches.weak, 2);
    }
    snug_name_holder(visitor, SNUG_HELD_BY_FINALISER, NULL);
    show_watch_list(visitor, &snug_watches.waiting, visitor->words ? 1 : 2);
    show_watch_list(visitor, &snug_watches.due, 2);
}

/* Passes the finalisers of `object` to `copy`, unless that is 0. Returns whether it has or is one.
 */
static bool pass_on_finalisers(struct snug_watch *watch, snug_address object, snug_address copy)
{
    bool found = false;

    for (; watch; watch = watch->next) {
        const bool is_target = (snug_address)watch->target == object;

        found |= is_target || (snug_address)watch == object;
        watch->target = is_target && copy ? (void *)copy : watch->target;
    }
    return found;
}

static void clear_weaks_to(snug_address object)
{
    const snug_address cell_end = snug_find(object).extent.to;
    const snug_address end = cell_end ? cell_end : snug_end_of(snug_space_of(object), object);

    for (struct snug_watch **link = &snug_watches.weak, *watch; (watch = *link);) {
        const snug_address target = (snug_address)watch->target;

        /* A pointer just past a cell may lie in the gap before the next. */
        if (target - object < end - object || (snug_address)watch == object ||
            (target == cell_end && snug_find(target).extent.from == object)) {
            watch->target = NULL;
            *link = watch->next;
        } else {
            link = &watch->next;
        }
    }
}

static bool replace_watched(snug_address object, snug_address copy)
{
    if (copy && !(snug_watches.finalised_kinds & snug_kind_filter(*snug_header_of(copy)))) {
        return true;
    }
    snug_lock();

    const bool waits = pass_on_finalisers(snug_watches.waiting, object, copy);
    const bool is_finalised = pass_on_finalisers(snug_watches.due, object, copy) || waits;
    if (!copy && !is_finalised) {
        clear_weaks_to(object);
    }
    snug_unlock();
    return !is_finalised;
}

void snug_attach_watches(void)
{
    static const struct snug_hooks hooks = {.on = settle_watches,
                                            .events = SNUG_EVENT(MARKED) | SNUG_EVENT(END),
                                            .roots = show_watches,
                                            .replace = replace_watched};

    if (snug_attach(&snug_watches.feature, sizeof snug_watches, &hooks)) {
        renew_allowance();
    }
}
