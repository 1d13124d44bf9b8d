/* Allocation past the fast path: the next hole, then a collection, a slide, the hook and NULL. */
#include "holes.h"

enum {
    /* A larger request would waste too much by passing over holes for good. */
    RUN_REQUEST_BYTES = 1024,
    HOOK_ROUNDS = 8,
};

/* A large hole is the chance to keep a spare. NOLINTNEXTLINE(misc-no-recursion) */
static SNUG_APART size_t advance_to_large(size_t granules)
{
    snug_keep_spare(0);
    return snug_advance(granules);
}

/* Gives up the run for the lowest hole, if it has fewer than `granules`. Returns how many the run
 * then has; or 0 if there is no hole.
 *
 * Reading a large hole's size fits in the time that interrupts may be masked only if all else is
 * fetched before, and there is no branch. That costs the usual case, so `any_size` chooses it. */
/* NOLINTNEXTLINE(misc-no-recursion): snug_advance never calls itself */
SNUG_INLINE size_t advance(size_t granules, bool any_size)
{
    struct snug_state *heap = &snug_heap;
    uintptr_t base = heap->space.base;
    uintptr_t end = base + heap->space.bytes;
    uintptr_t sizes = heap->space.pages + sizeof(uint32_t); /* a word follows the last entry */

    if (any_size) {
        __asm__ volatile("" : "+r"(heap), "+r"(base), "+r"(end), "+r"(sizes));
    }

    const uint32_t interrupts = snug_port_mask();
    size_t run = heap->limit - heap->cursor;

    /* Another task may have advanced it already. */
    if (SNUG_LIKELY(run < granules)) {
        const uintptr_t hole = heap->space.holes;

        /* An overrun could have reached the link or the header; see filler_size. */
        if (SNUG_UNLIKELY(hole < base || hole >= end)) {
            snug_port_restore(interrupts);
            if (hole) {
                snug_damaged(hole);
            }
            return 0;
        }
        if (SNUG_LIKELY(run)) {
            *snug_header_of(heap->cursor * SNUG_GRANULE_BYTES) =
                snug_small_header(run, SNUG_KIND_FREE);
        }

        run = snug_filler_granules(hole, SNUG_KIND_FREE);
        if (any_size) {
            const size_t large =
                ((const volatile uint32_t *)sizes)[hole / SNUG_PAGE_BYTES] / SNUG_GRANULE_BYTES;

            run = run ? run : large;
        }
        if (SNUG_UNLIKELY(run - 1 >= (end - hole) / SNUG_GRANULE_BYTES)) {
            snug_port_restore(interrupts);
            if (any_size) {
                snug_damaged(hole);
            }
            return advance_to_large(granules);
        }
        heap->space.holes = *(snug_word *)hole;
        /* Volatile, since two stores take a cycle less than one of a pair. */
        *(volatile uintptr_t *)&heap->cursor = hole / SNUG_GRANULE_BYTES;
        heap->limit = hole / SNUG_GRANULE_BYTES + run;
    }
    snug_port_restore(interrupts);
    return run;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
SNUG_NOINLINE size_t snug_advance(size_t granules)
{
    return advance(granules, true);
}

SNUG_INLINE void *bump_bytes(size_t granules)
{
    return snug_bump(granules, SNUG_KIND_BYTES, false);
}

/* The kind takes one store, since another task may collect at any moment. Nobody else holds the
 * object, so the most that it can overwrite is a stale mark. */
void *snug_finish(uintptr_t object, size_t size, uint32_t kind)
{
    if (kind != SNUG_KIND_BYTES && object) {
        volatile snug_header *const header = snug_header_of(object);

        snug_clear(object, object + size - SNUG_HEADER_BYTES);
        *header = (*header & SNUG_SIZE_MASK) + kind;
    }
    return (void *)object;
}

/* The same, sooner, for an object from the run. */
SNUG_INLINE void *finish_small(void *object, size_t granules, uint32_t kind)
{
    volatile snug_header *const words = object;

    if (kind == SNUG_KIND_BYTES) {
        return object;
    }
    if (SNUG_FOR_SPEED && SNUG_UNLIKELY(granules > 12)) {
        return snug_finish((uintptr_t)object, granules * SNUG_GRANULE_BYTES, kind);
    }
    for (volatile snug_header *word = words + 2 * granules - 2; *word = 0, word != words;
         word -= 2) {
        word[-1] = 0;
    }
    words[-1] = snug_small_header(granules, kind);
    return object;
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

static void note_request(size_t size)
{
    const size_t bounded = size < SNUG_LEAST_USEFUL_BYTES  ? SNUG_LEAST_USEFUL_BYTES
                           : size < SNUG_MOST_USEFUL_BYTES ? size
                                                           : SNUG_MOST_USEFUL_BYTES;

    snug_heap.useful_bytes = (uint16_t)((3 * (size_t)snug_heap.useful_bytes + bounded) / 4);
}

/* Inlined into the usual caller, which saves a frame under every collection. */
SNUG_INLINE uintptr_t obtain(size_t size, snug_taker *take, uintptr_t context,
                             const void *stack_pointer)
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
            note_request(size);
            slid = snug_heap.fragmented || snug_heap.retrying;
            snug_heap.collector->collect(stack_pointer, slid);
            snug_heap.retrying = true;
            if (SNUG_KEEPS_SPARE) {
                snug_keep_spare(size);
            }
        }
        snug_heap.retrying = false;
        snug_unlock();
        if (object || round == HOOK_ROUNDS || !hook_asks_for_retry(size - SNUG_HEADER_BYTES)) {
            return object;
        }
    }
}

uintptr_t snug_obtain(size_t size, snug_taker *take, uintptr_t context, const void *stack_pointer)
{
    return obtain(size, take, context, stack_pointer);
}

static void *allocate_locked(uintptr_t size, uintptr_t kind, const void *stack_pointer)
{
    /* The limit is 0 before snug_init. */
    if (size > snug_heap.largest_space_bytes) {
        return NULL;
    }
    return snug_finish(obtain(size, snug_heap.take, SNUG_KIND_BYTES, stack_pointer), size,
                       (uint32_t)kind);
}

/* Passes over holes until the run has `granules`. Returns false if that takes the lock. */
SNUG_INLINE bool refill(size_t granules)
{
    while (SNUG_LIKELY(granules <= RUN_REQUEST_BYTES / SNUG_GRANULE_BYTES)) {
        const size_t run = SNUG_FOR_SPEED ? advance(granules, false) : snug_advance(granules);

        if (SNUG_LIKELY(run >= granules)) {
            return true;
        }
        /* An estimate, which a race does not harm. A damaged link could lead round in a circle,
         * which the locked search reports. */
        snug_heap.space.wasted += run * SNUG_GRANULE_BYTES;
        if (SNUG_UNLIKELY(!run || snug_heap.space.wasted > snug_heap.space.bytes)) {
            break;
        }
    }
    return false;
}

SNUG_INLINE void *allocate(size_t granules, uint32_t kind, bool try_the_run)
{
    for (; try_the_run || refill(granules); try_the_run = false) {
        void *const object = bump_bytes(granules);

        if (SNUG_LIKELY(object)) {
            return finish_small(object, granules, kind);
        }
    }
    return snug_port_enter(granules * SNUG_GRANULE_BYTES, kind, allocate_locked);
}

void *snug_allocate_elsewhere(uint32_t header)
{
    return allocate(snug_granules(header), header & SNUG_TYPE_MASK, false);
}

void *snug_bytes_elsewhere(size_t granules)
{
    return allocate(granules, SNUG_KIND_BYTES, false);
}

void *snug_allocate_unchecked(size_t data_bytes, uint32_t kind)
{
    if (SNUG_UNLIKELY(data_bytes / SNUG_MAX_REGION_BYTES | snug_port_in_interrupt())) {
        return NULL;
    }
    return allocate(snug_size_for(data_bytes) / SNUG_GRANULE_BYTES, kind,
                    data_bytes <= SNUG_SMALL_DATA_BYTES);
}

void *snug_allocate(size_t data_bytes, uint32_t kind)
{
    return SNUG_CHECKED ? snug_checked_allocate(data_bytes, kind, snug_allocate_unchecked)
                        : snug_allocate_unchecked(data_bytes, kind);
}

void *snug_try_unchecked(size_t data_bytes, uint32_t kind)
{
    const size_t granules = snug_size_for(data_bytes) / SNUG_GRANULE_BYTES;

    if (data_bytes > SNUG_SMALL_DATA_BYTES || snug_port_in_interrupt()) {
        return NULL;
    }
    void *const object = snug_try_bump(granules, SNUG_KIND_BYTES, false);
    return object ? finish_small(object, granules, kind) : NULL;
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
