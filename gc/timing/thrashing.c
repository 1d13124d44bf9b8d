/* Telling the program that its heap is so full that collections will take most of the time. */
#include "../heap/checks.h"
#include "../heap/features.h"

#include "../snug_idle.h"

enum {
    THRASHING_SHARE = 16
};

static struct {
    struct snug_feature feature;
    snug_thrashing_hook *hook;
    size_t free_bytes;
    bool is_tight; /* by the last full collection */
    bool is_untold, in_hook;
} thrashing;

static void judge_free_memory(void)
{
    size_t total_bytes = 0;
    size_t free_bytes = 0;

    SNUG_EACH_SPACE(space) {
        total_bytes += space->end - space->base;
        free_bytes += space->free_granules * SNUG_GRANULE_BYTES;
    }

    const bool is_tight = free_bytes < total_bytes / THRASHING_SHARE;
    if (snug_heap.effort != SNUG_MINOR) {
        thrashing.is_tight = thrashing.is_untold = is_tight;
        thrashing.free_bytes = free_bytes;
    } else if (is_tight && !thrashing.is_tight) {
        snug_forget_old(); /* the old objects may be dead, which the next collection will show */
    }
}

static void tell_of_thrashing(void)
{
    snug_lock();

    snug_thrashing_hook *const hook =
        thrashing.is_untold && !thrashing.in_hook ? thrashing.hook : NULL;
    thrashing.in_hook |= hook != NULL;
    snug_unlock();
    if (hook) {
        const bool dropped = hook(thrashing.free_bytes);

        snug_lock();
        thrashing.in_hook = thrashing.is_untold = false;
        if (dropped) {
            snug_forget_old(); /* a cache is likely to be old */
        }
        snug_unlock();
    }
}

static void watch_for_thrashing(enum snug_event event)
{
    if (event == SNUG_ON_RESUME && thrashing.is_untold) {
        tell_of_thrashing();
    } else if (event == SNUG_ON_END && snug_heap.phase == SNUG_RECLAIMING) {
        judge_free_memory();
    }
}

SNUG_APART void snug_on_thrashing(snug_thrashing_hook *hook)
{
    static const struct snug_hooks hooks = {.on = watch_for_thrashing,
                                            .events = SNUG_EVENT(END) | SNUG_EVENT(RESUME)};

    if (snug_may_call()) {
        snug_lock();
        (void)snug_attach(&thrashing.feature, sizeof thrashing, &hooks);
        thrashing.hook = hook;
        snug_unlock();
    }
}
