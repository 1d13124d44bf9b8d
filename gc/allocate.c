/* Allocation past the fast path: the next hole, then a collection, a slide, the hook and NULL. */
#include "holes.h"

enum {
    /* A larger request would waste too much by passing over holes for good. */
    RUN_REQUEST_BYTES = 1024,
    HOOK_ROUNDS = 8,
};

/* Gives up a run that is shorter than `size`, which is small, for the lowest hole. Returns false
 * if there is none. */
SNUG_INLINE bool advance_run(size_t size)
{
    struct snug_space *const space = &snug_heap.space;
    const uint32_t interrupts = snug_port_mask();
    const uintptr_t run = snug_heap.cursor;
    const size_t left = snug_heap.limit - run;
    const uintptr_t hole = space->holes;

    /* Another task may have advanced it already. */
    if (SNUG_UNLIKELY(left >= size || !hole)) {
        snug_port_restore(interrupts);
        return left >= size;
    }
    if (SNUG_LIKELY(left)) {
        *snug_header_of(run) = snug_size_field(left) + SNUG_KIND_FREE;
    }
    snug_heap.cursor = hole;
    snug_heap.limit = hole + hole_size(space, hole);
    space->holes = *(snug_word *)hole;
    snug_port_restore(interrupts);
    space->wasted += left; /* an estimate, which a race does not harm */
    return true;
}

void *snug_finish(uintptr_t object, size_t size, uint32_t kind)
{
    if (kind != SNUG_KIND_BYTES && object) {
        volatile snug_header *const header = snug_header_of(object);

        snug_clear(object, object + size - SNUG_HEADER_BYTES);
        /* One store, since another task may collect at any moment. Nobody else holds the object,
         * so the most that it can overwrite is a stale mark. */
        *header = (*header & SNUG_SIZE_MASK) + kind;
    }
    return (void *)object;
}

static bool hook_asks_for_retry(size_t data_bytes)
{
    bool retry = false;
    const uint32_t interrupts = snug_port_mask();
    bool (*const hook)(size_t) = snug_heap.in_hook ? NULL : snug_heap.out_of_memory;

    snug_heap.in_hook |= hook != NULL;
    snug_port_restore(interrupts);
    snug_heap.failed_bytes = data_bytes;
    if (hook) {
        retry = hook(data_bytes);
        snug_heap.in_hook = false;
    }
    return retry;
}

uintptr_t snug_obtain(size_t size, snug_taker *take, uintptr_t context, const void *stack_pointer)
{
    for (unsigned round = 0;; round++) {
        uintptr_t object = 0;

        snug_lock();
        /* A hook that runs inside a collection cannot start another. */
        if (snug_heap.collecting) {
            snug_unlock();
            return 0;
        }
        for (bool slid = false; !(object = take(size, context)) && !slid;) {
            slid = snug_heap.fragmented || snug_heap.retrying;
            snug_heap.collector->collect(stack_pointer, slid);
            snug_heap.retrying = true;
        }
        snug_heap.retrying = false;
        snug_unlock();
        if (object || round == HOOK_ROUNDS || !hook_asks_for_retry(size - SNUG_HEADER_BYTES)) {
            return object;
        }
    }
}

static void *allocate_locked(uintptr_t size, uintptr_t kind, const void *stack_pointer)
{
    return snug_finish(snug_obtain(size, snug_heap.take, SNUG_KIND_BYTES, stack_pointer), size,
                       (uint32_t)kind);
}

void *snug_allocate_elsewhere(size_t size, uint32_t kind)
{
    uintptr_t object;

    if (SNUG_LIKELY(size <= RUN_REQUEST_BYTES)) {
        while (SNUG_LIKELY(advance_run(size))) {
            if (SNUG_LIKELY(snug_bump(size, SNUG_KIND_BYTES, false, &object))) {
                return kind == SNUG_KIND_BYTES ? (void *)object : snug_finish(object, size, kind);
            }
        }
    }
    return snug_port_enter(size, kind, allocate_locked);
}

void *snug_allocate_unchecked(size_t data_bytes, uint32_t kind)
{
    const size_t size = snug_size_for(data_bytes);
    uintptr_t object;

    /* The limit is 0 before snug_init. */
    if (data_bytes >= snug_heap.largest_space_bytes || size > snug_heap.largest_space_bytes ||
        snug_port_in_interrupt()) {
        return NULL;
    }
    if (size >= SNUG_LARGE_BYTES) {
        return snug_port_enter(size, kind, allocate_locked);
    }
    if (snug_bump(size, SNUG_KIND_BYTES, false, &object)) {
        return snug_finish(object, size, kind);
    }
    return snug_allocate_elsewhere(size, kind);
}

void *snug_allocate(size_t data_bytes, uint32_t kind)
{
    return SNUG_CHECKED ? snug_checked_allocate(data_bytes, kind, snug_allocate_unchecked)
                        : snug_allocate_unchecked(data_bytes, kind);
}

void *snug_try_unchecked(size_t data_bytes, uint32_t kind)
{
    const size_t size = snug_size_for(data_bytes);
    uintptr_t object;

    if (data_bytes > SNUG_SMALL_DATA_BYTES || snug_port_in_interrupt()) {
        return NULL;
    }
    if (!snug_bump(size, SNUG_KIND_BYTES, false, &object) &&
        !(advance_run(size) && snug_bump(size, SNUG_KIND_BYTES, false, &object))) {
        return NULL;
    }
    return snug_finish(object, size, kind);
}

void *snug_try_allocate(size_t data_bytes, uint32_t kind)
{
    return SNUG_CHECKED ? snug_checked_allocate(data_bytes, kind, snug_try_unchecked)
                        : snug_try_unchecked(data_bytes, kind);
}

static void *collect_locked(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    (void)a, (void)b;
    snug_lock();
    if (!snug_heap.collecting) {
        snug_heap.collector->collect(stack_pointer, true);
    }
    snug_unlock();
    return NULL;
}

void snug_collect(void)
{
    if (snug_may_call()) {
        snug_port_enter(0, 0, collect_locked);
    }
}

void snug_on_out_of_memory(snug_out_of_memory_hook *hook)
{
    snug_heap.out_of_memory = hook;
}
