/* Roots, scanned ranges and skipped ranges that a program registers while it runs. */
#include "checks.h"
#include "roots.h"

/* Never inlined: on some processors the frame address lies above the locals of its function. */
static SNUG_APART bool on_own_stack(snug_address address)
{
    return address >= (snug_address)__builtin_frame_address(0) &&
           address < (snug_address)snug_running_task().stack.to;
}

/* Whether `address` could move or be reclaimed while it is registered. */
static bool is_collected(snug_address address)
{
    if (!snug_space_of(address)) {
        return false;
    }

    const snug_address object = snug_object_at(address);
    return !object || !snug_is_fixed(*snug_header_of(object));
}

/* The link that leads to `range`, or the null one at the end of the list. */
static struct snug_range **link_to(const struct snug_range *range)
{
    struct snug_range **link = &snug_heap.ranges;

    while (*link && *link != range) {
        link = &(*link)->next;
    }
    return link;
}

static bool add(struct snug_range *range, snug_address from, size_t bytes, enum snug_range_use use)
{
    if (!snug_may_call() || !range || !from || bytes > UINTPTR_MAX - from) {
        return false;
    }
    snug_lock();

    /* A record of a frame would outlive a return or a longjmp. */
    const bool is_local = on_own_stack(from);
    const bool ok = is_local || (!*link_to(range) && !on_own_stack((snug_address)range) &&
                                 !is_collected((snug_address)range) && !is_collected(from));
    if (ok && !is_local) {
        snug_insert_range(range, from, from + bytes, use);
    }
    snug_unlock();
    return ok;
}

SNUG_APART bool snug_add_roots(struct snug_range *range, void *slots, size_t count)
{
    return (snug_address)slots % sizeof(void *) == 0 &&
           add(range, (snug_address)slots, snug_array_bytes(0, count, sizeof(void *)),
               SNUG_USE_ROOTS);
}

SNUG_APART bool snug_add_scan(struct snug_range *range, const void *from, size_t size_bytes)
{
    return add(range, (snug_address)from, size_bytes, SNUG_USE_SCAN);
}

SNUG_APART bool snug_add_skip(struct snug_range *range, const void *from, size_t size_bytes)
{
    return add(range, (snug_address)from, size_bytes, SNUG_USE_SKIP);
}

SNUG_APART void snug_remove_range(struct snug_range *range)
{
    if (!snug_may_call()) {
        return;
    }
    snug_lock();

    struct snug_range **const link = link_to(range);
    if (*link) {
        *link = range->next;
    }
    snug_unlock();
}
