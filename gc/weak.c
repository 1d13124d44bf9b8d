/* Weak references. One is on the list exactly while it is alive and has a target in the heap. */
#include "snug_weak.h"
#include "watch.h"

struct snug_weak {
    struct snug_watch watch;
};

static void clear_dead_targets(const struct snug_visitor *marker)
{
    (void)marker;
    for (struct snug_watch *watch = snug_first_watch(SNUG_WEAK_LIST); watch; watch = watch->next) {
        if (!snug_survives(watch->target)) {
            watch->target = NULL;
        }
    }
}

static void prune(const struct snug_visitor *marker)
{
    struct snug_watch *first = snug_first_watch(SNUG_WEAK_LIST);

    (void)marker;
    for (struct snug_watch **link = &first; *link;) {
        struct snug_watch *const watch = *link;

        if (snug_survives(watch) && watch->target) {
            link = &watch->next;
        } else {
            *link = watch->next;
        }
    }
    snug_set_first_watch(SNUG_WEAK_LIST, first);
}

struct snug_weak *snug_weak(const void *target)
{
    if (!snug_may_call()) {
        return NULL;
    }

    /* A fixed block is freed between collections, and its address may be reused unseen. */
    const bool in_heap = snug_space_of((uintptr_t)target);
    const struct snug_cell object = snug_watched(target);
    if (in_heap && (!object.start || (object.header & SNUG_FIXED))) {
        return NULL;
    }

    struct snug_weak *const weak = snug_allocate(sizeof *weak, SNUG_KIND_BYTES);
    if (!weak) {
        return NULL;
    }
    snug_lock();
    weak->watch.target = (void *)target;
    if (in_heap) {
        snug_use_watches();
        snug_watches.steps[SNUG_CLEAR_WEAK] = clear_dead_targets;
        snug_watches.steps[SNUG_PRUNE_WEAK] = prune;
        weak->watch.next = snug_first_watch(SNUG_WEAK_LIST);
        snug_set_first_watch(SNUG_WEAK_LIST, &weak->watch);
    }
    snug_unlock();
    return weak;
}

/* No lock: from the load on, the target is in a register, which keeps and pins it. */
void *snug_weak_get(const struct snug_weak *weak)
{
    return weak ? weak->watch.target : NULL;
}
