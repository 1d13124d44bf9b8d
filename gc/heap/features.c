/* The list of features, and telling them of events. */
#include "features.h"
#include "pace.h"
#include "roots.h"

bool snug_attach(struct snug_feature *feature, size_t state_bytes, const struct snug_hooks *hooks)
{
    struct snug_feature **link = &snug_heap.features;

    SNUG_ASSERT_LOCKED();
    if (feature->hooks) {
        return false;
    }
    snug_insert_range(&feature->self, (snug_address)feature, (snug_address)feature + state_bytes,
                      SNUG_USE_SKIP);
    /* Those that are polled come first, so that a poll need not look at the others. */
    while (*link && !(hooks->events & SNUG_EVENT(POLL))) {
        link = &(*link)->next;
    }
    feature->next = *link;
    feature->hooks = hooks;
    snug_heap.has_cells |= hooks->cells != NULL;
    __atomic_signal_fence(__ATOMIC_RELEASE); /* an interrupt may follow the link */
    *link = feature;
    if (hooks->wants_full) {
        snug_forget_old();
    }
    return true;
}

SNUG_FAST void snug_notify(enum snug_event event)
{
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->events >> event & 1) {
            feature->hooks->on(event);
        }
    }
}

SNUG_FAST int32_t snug_poll(void)
{
    SNUG_ASSERT_LOCKED();
    for (const struct snug_feature *feature = snug_heap.features;
         snug_heap.phase != SNUG_GIVING_WAY; feature = feature->next) {
        if (!feature || !(feature->hooks->events & SNUG_EVENT(POLL))) {
            return snug_heap.batch;
        }
        feature->hooks->on(SNUG_ON_POLL);
    }
    return 0;
}

static SNUG_FAST bool pace_by_poll(int32_t steps)
{
    const int32_t batch = SNUG_UNLIKELY(snug_heap.phase == SNUG_GIVING_WAY) ? 0 : snug_poll();

    snug_heap.credit = batch ? batch - steps : -1;
    return batch;
}

SNUG_FAST bool snug_pace(int32_t steps)
{
    if (SNUG_LIKELY((snug_heap.credit -= steps) >= 0)) {
        return true;
    }
    return pace_by_poll(steps);
}

void snug_tell_slices(snug_address item)
{
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->slices) {
            feature->hooks->slices->change(item);
        }
    }
}

bool snug_slices_refuse(const char *reason)
{
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->slices) {
            *feature->hooks->slices->refused = reason;
            return true;
        }
    }
    return false;
}

const struct snug_cell_hooks *snug_cell_hooks(snug_address owner)
{
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->cells) {
            return feature->hooks->cells;
        }
    }
    snug_damaged(owner);
}

struct snug_cell snug_find(snug_address address)
{
    const snug_address object = snug_object_at(address);
    const uint32_t header = object ? *snug_header_of(object) : SNUG_KIND_FREE;

    if (snug_kind(header) == SNUG_KIND_CELLS) {
        return snug_cell_hooks(object)->find(object, address);
    }
    return (struct snug_cell){{object, 0}, header, false};
}
