/* Roots, scanned ranges and skipped ranges that a program registers while it runs. */
#include "snug_internal.h"

/* Never inlined: on some processors the frame address lies above the locals of its function. */
static SNUG_NOINLINE bool on_own_stack(uintptr_t address)
{
    const struct snug_scheduler *const scheduler = snug_heap.scheduler;

    return address >= (uintptr_t)__builtin_frame_address(0) &&
           address < (uintptr_t)(scheduler ? scheduler->stack_top() : snug_heap.stack_top);
}

/* Whether `address` could move or be reclaimed while it is registered. */
static bool is_collected(uintptr_t address)
{
    if (!snug_space_of(address)) {
        return false;
    }

    const uintptr_t object = snug_object_at(address);
    return !object || !(*snug_header_of(object) & SNUG_FIXED);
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

static bool add(struct snug_range *range, uintptr_t from, size_t bytes, enum snug_range_use use)
{
    if (!snug_may_call() || !range || !from || bytes > UINTPTR_MAX - from) {
        return false;
    }
    /* A record of a frame would outlive a return or a longjmp. */
    if (on_own_stack(from)) {
        return true;
    }
    snug_lock();

    const bool ok = !*link_to(range) && !on_own_stack((uintptr_t)range) &&
                    !is_collected((uintptr_t)range) && !is_collected(from);
    if (ok) {
        snug_insert_range(range, from, from + bytes, use);
    }
    snug_unlock();
    return ok;
}

bool snug_add_roots(struct snug_range *range, void *slots, size_t count)
{
    return (uintptr_t)slots % sizeof(void *) == 0 &&
           add(range, (uintptr_t)slots, snug_array_bytes(0, count, sizeof(void *)), SNUG_USE_ROOTS);
}

bool snug_add_scan(struct snug_range *range, const void *from, size_t size_bytes)
{
    return add(range, (uintptr_t)from, size_bytes, SNUG_USE_SCAN);
}

bool snug_add_skip(struct snug_range *range, const void *from, size_t size_bytes)
{
    return add(range, (uintptr_t)from, size_bytes, SNUG_USE_SKIP);
}

void snug_remove_range(struct snug_range *range)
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
