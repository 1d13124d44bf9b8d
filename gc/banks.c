/* Further RAM banks: a list of spaces after the first, and takers that choose among them. */
#include "snug_banks.h"
#include "snug_internal.h"

enum {
    KINDS_SHIFT = 16
}; /* a request is a header's type field, and above it the kinds wanted */

static bool serves(const struct snug_space *space, uintptr_t request)
{
    return !(request >> KINDS_SHIFT & ~(uintptr_t)space->kinds);
}

static uintptr_t take(size_t size, uintptr_t request)
{
    snug_seal();
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        const uintptr_t object =
            serves(space, request) ? snug_take_from(space, size, SNUG_KIND_BYTES) : 0;

        if (object) {
            return object;
        }
    }
    return 0;
}

static void *allocate_locked(uintptr_t size, uintptr_t request, const void *stack_pointer)
{
    return snug_finish(snug_obtain(size, take, request, stack_pointer), size,
                       (uint32_t)request & SNUG_TYPE_MASK);
}

static void *allocate(size_t data_bytes, uint32_t request)
{
    const size_t size = snug_size_for(data_bytes);

    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        if (serves(space, request) && data_bytes < space->bytes && size <= space->bytes) {
            return snug_port_enter(size, request, allocate_locked);
        }
    }
    return NULL;
}

void *snug_allocate_in(size_t data_bytes, uint32_t kind, uint8_t kinds)
{
    const uint32_t request = kind | (uint32_t)kinds << KINDS_SHIFT;

    if (!snug_may_call()) {
        return NULL;
    }
    return SNUG_CHECKED ? snug_checked_allocate(data_bytes, request, allocate)
                        : allocate(data_bytes, request);
}

static void *allocate_like(uintptr_t object, size_t data_bytes, uint32_t kind)
{
    const uint8_t kinds = snug_space_of(object)->kinds;

    return kinds ? snug_allocate_in(data_bytes, kind, kinds) : snug_allocate(data_bytes, kind);
}

static bool is_in_use(const struct snug_bank *bank, struct snug_span region)
{
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        const struct snug_range *const range = space == &snug_heap.space
                                                   ? &snug_heap.region
                                                   : &((const struct snug_bank *)space)->range;

        if (space == &bank->space ||
            ((uintptr_t)region.from < range->to && range->from < (uintptr_t)region.to)) {
            return true;
        }
    }
    return false;
}

static void add(struct snug_bank *bank, struct snug_span region, uint8_t kinds)
{
    struct snug_space *last = &snug_heap.space;

    snug_clear((uintptr_t)bank, (uintptr_t)(bank + 1));
    snug_format_space(&bank->space, region);
    bank->space.kinds = kinds;
    snug_insert_range(&bank->range, (uintptr_t)region.from, (uintptr_t)region.to, SNUG_USE_SKIP);
    /* The record's own addresses would pin the objects that come to lie at them. */
    snug_insert_range(&bank->self, (uintptr_t)bank, (uintptr_t)(bank + 1), SNUG_USE_SKIP);
    if (bank->space.bytes > snug_heap.largest_space_bytes) {
        snug_heap.largest_space_bytes = bank->space.bytes;
    }
    snug_use_extended();
    snug_heap.take = take;
    snug_heap.allocate_like = allocate_like;
    while (last->next) {
        last = last->next;
    }
    /* An interrupt that follows the link must find the space complete. */
    __atomic_signal_fence(__ATOMIC_RELEASE);
    last->next = &bank->space;
}

enum snug_status snug_add_bank(struct snug_bank *bank, void *region, size_t size_bytes,
                               uint8_t kinds)
{
    const struct snug_span span = {region, (const void *)((uintptr_t)region + size_bytes)};
    enum snug_status status = snug_may_call() ? snug_check_region(span) : SNUG_BAD_CONTEXT;

    if (status == SNUG_OK) {
        snug_lock();
        if (is_in_use(bank, span)) {
            status = SNUG_REGION_IN_USE;
        } else {
            add(bank, span, kinds);
        }
        snug_unlock();
    }
    return status;
}

void snug_set_first_kinds(uint8_t kinds)
{
    snug_heap.space.kinds = kinds;
}
