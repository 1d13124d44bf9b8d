/* A finaliser is a watch that its list keeps alive. Once it is due, that keeps its object too.
 *
 * So a heap that had filled with such objects would have no room even after a collection. They have
 * an *allowance* of three quarters of the free memory, and then snug_run_finalisers collects. */
#include "watch.h"

#include "../collect/collect.h"
#include "../heap/checks.h"
#include "../heap/pace.h"
#include "../snug_final.h"

struct snug_finaliser {
    struct snug_watch watch;
    void (*finalise)(void *object);
};

SNUG_STEP void keep_finaliser(const struct snug_watch *watch)
{
    snug_keep(snug_watched_space((snug_address)watch), (snug_address)watch);
}

/* Every dead object is found before any is marked, so cycles and chains fall due together. */
static SNUG_FAST void find_due_finalisers(void)
{
    struct snug_watch **end = &snug_watches.due;

    for (; *end; end = &(*end)->next) {
        (void)snug_pace(1);
    }
    for (struct snug_watch **link = &snug_watches.waiting, *watch; (watch = *link);) {
        if (!watch->target) {
            *link = watch->next;
            (void)snug_pace(1);
        } else if (snug_was_reached(watch->target)) {
            keep_finaliser(watch);
            link = &watch->next;
        } else {
            *link = watch->next;
            *end = watch;
            end = &watch->next;
            snug_watches.due_count++;
        }
    }
    *end = NULL;
    for (struct snug_watch *watch = snug_watches.due; watch; watch = watch->next) {
        keep_finaliser(watch);
        (void)snug_pace(14);
        snug_marker.slots((snug_word *)&watch->target, (snug_word *)&watch->target + 1);
    }
    snug_drain();
}

SNUG_FAST struct snug_finaliser *snug_add_finaliser(void *object, void (*finalise)(void *object))
{
    if (!snug_may_call() || !object || !finalise ||
        (!snug_watches.find_due && snug_slices_refuse("finalisers"))) {
        return NULL;
    }

    const struct snug_cell found = snug_find_watched((snug_address)object);
    if (found.extent.from != (snug_address)object || snug_is_fixed(found.header)) {
        return NULL;
    }

    const snug_address end =
        found.extent.to ? found.extent.to
                        : snug_end_of(snug_watched_space(found.extent.from), found.extent.from);
    struct snug_finaliser *const finaliser = snug_bytes(sizeof *finaliser);
    if (finaliser) {
        snug_lock();
        if (SNUG_CHECKED) {
            snug_checked_exempt(finaliser);
        }
        if (!snug_watches.find_due) {
            snug_attach_watches();
            snug_watches.find_due = find_due_finalisers;
        }
        snug_watches.added_bytes += end - found.extent.from + sizeof *finaliser + sizeof(void *);
        snug_watches.finalised_kinds |= snug_kind_filter(found.header);
        *finaliser = (struct snug_finaliser){{snug_watches.waiting, object}, finalise};
        snug_watches.waiting = &finaliser->watch;
        snug_unlock();
    }
    return finaliser;
}

SNUG_APART bool snug_cancel_finaliser(struct snug_finaliser *finaliser)
{
    if (!finaliser || !snug_may_call()) {
        return false;
    }
    snug_lock();

    const bool stopped = finaliser->watch.target;
    finaliser->watch.target = NULL;
    snug_unlock();
    return stopped;
}

/* Takes the first finaliser off the due list, and returns whether it ran. */
static SNUG_APART bool run_next_finaliser(void)
{
    void *object = NULL;

    snug_lock();

    struct snug_finaliser *const first = (struct snug_finaliser *)snug_watches.due;
    if (first) {
        snug_watches.due = first->watch.next;
        snug_watches.due_count--;
        object = first->watch.target;
        first->watch.target = NULL;
    }
    snug_unlock();
    if (object) {
        first->finalise(object);
        SNUG_KEEP(object);
    }
    return object;
}

static void *collect_for_finalisers(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    (void)a, (void)b;
    snug_lock();
    snug_heap.stack_pointer = stack_pointer;
    (void)snug_collect_for(SNUG_FULL, 0, 0);
    snug_unlock();
    return NULL;
}

static size_t run_due_finalisers(bool collects)
{
    size_t ran = 0;

    if (!snug_may_call() || snug_is_collecting()) {
        return 0;
    }
    if (SNUG_CHECKED) {
        snug_checked_stress_point(); /* so that each runs as early as it ever could */
    }
    if (collects && snug_watches.waiting) {
        (void)snug_port_enter(0, 0, collect_for_finalisers);
    }
    for (size_t turns = snug_watches.due_count; turns; turns--) {
        ran += run_next_finaliser();
    }
    return ran;
}

SNUG_APART size_t snug_run_finalisers(void)
{
    return run_due_finalisers(snug_watches.added_bytes > snug_watches.allowance_bytes);
}

SNUG_APART size_t snug_finalise_now(void)
{
    return run_due_finalisers(true);
}

SNUG_APART void snug_on_finalisers_due(void (*wake)(void))
{
    if (snug_may_call() && !snug_slices_refuse("finalisers")) {
        snug_lock();
        snug_attach_watches();
        snug_watches.wake = wake;
        snug_unlock();
    }
}
