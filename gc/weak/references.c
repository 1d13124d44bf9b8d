/* A weak reference is a watch, which is listed while it lives and has a target in the heap. */
#include "watch.h"

#include "../heap/checks.h"
#include "../snug_weak.h"

struct snug_weak {
    struct snug_watch watch;
};

SNUG_APART struct snug_weak *snug_weak(const void *target)
{
    if (!snug_may_call() ||
        (!snug_watches.feature.hooks && snug_slices_refuse("weak references"))) {
        return NULL;
    }

    /* A fixed block is freed between collections, and its address may be reused unseen. */
    const struct snug_cell found = snug_find_watched((snug_address)target);
    if (found.extent.from ? snug_is_fixed(found.header) : !!snug_space_of((snug_address)target)) {
        return NULL;
    }

    struct snug_weak *const weak = snug_bytes(sizeof *weak);
    if (weak) {
        snug_lock();
        if (SNUG_CHECKED) {
            snug_checked_exempt(weak);
        }
        weak->watch = (struct snug_watch){snug_watches.weak, (void *)(uintptr_t)target};
        if (found.extent.from) {
            if (!snug_watches.feature.hooks) {
                snug_attach_watches();
            }
            snug_watches.weak = &weak->watch;
        }
        snug_unlock();
    }
    return weak;
}

/* One load needs no lock: once the target is in a register, that keeps and pins it. */
SNUG_APART void *snug_weak_get(const struct snug_weak *weak)
{
    return weak ? *(void *const volatile *)&weak->watch.target : NULL;
}
