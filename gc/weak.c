/* Weak references. One is on the list exactly while it is alive and has a target in the heap. */
#include "snug_weak.h"
#include "watch.h"

struct snug_weak {
    struct snug_watch watch;
};

static void clear_dead_targets(const struct snug_visitor *marker)
{
    (void)marker;
    for (struct snug_watch *watch = snug_first_watch(SNUG_WEAK_LIST); watch;
         watch = snug_next_watch(watch)) {
        if (!snug_survives(snug_watch_target(watch))) {
            snug_veil(&watch->target, NULL);
        }
    }
}

static void prune(const struct snug_visitor *marker)
{
    struct snug_veiled *link = &snug_watches.lists[SNUG_WEAK_LIST];

    (void)marker;
    for (struct snug_watch *watch; (watch = snug_unveil(link));) {
        snug_pace(30);
        if (snug_is_reached((uintptr_t)watch, *snug_header_of((uintptr_t)watch)) &&
            snug_watch_target(watch)) {
            link = &watch->next;
        } else {
            *link = watch->next;
        }
    }
}

struct snug_weak *snug_weak(const void *target)
{
    if (!snug_may_call()) {
        return NULL;
    }

    /* A fixed block is freed between collections, and its address may be reused unseen. */
    const struct snug_cell object = snug_watched(target);
    const bool in_heap = object.start || snug_space_of((uintptr_t)target);
    if (in_heap && (!object.start || (object.header & SNUG_FIXED))) {
        return NULL;
    }

    struct snug_weak *const weak = snug_bytes(sizeof *weak);
    if (!weak) {
        return NULL;
    }
    snug_lock();
    if (in_heap) {
        snug_use_watches();
        snug_watches.steps[SNUG_CLEAR_WEAK] = clear_dead_targets;
        snug_watches.steps[SNUG_PRUNE_WEAK] = prune;
        snug_add_watch(SNUG_WEAK_LIST, &weak->watch, target);
    } else {
        snug_veil(&weak->watch.target, target);
    }
    snug_unlock();
    return weak;
}

/* No lock: once the target is in a register, that keeps and pins it. */
void *snug_weak_get(const struct snug_weak *weak)
{
    const uint32_t interrupts = snug_port_mask();
    void *const target = weak ? snug_unveil(&weak->watch.target) : NULL;

    snug_port_restore(interrupts);
    return target;
}
