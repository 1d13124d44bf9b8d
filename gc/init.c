/* Starting a heap: every check comes before the first change. */
#include "snug_internal.h"

extern const struct snug_root first_root[] __asm__("__start_snug_roots") __attribute__((weak));
extern const struct snug_root roots_end[] __asm__("__stop_snug_roots") __attribute__((weak));

static enum snug_status check(const struct snug_layout *layout)
{
    const uintptr_t self = (uintptr_t)&snug_heap;

    if (snug_port_in_interrupt()) {
        return SNUG_BAD_CONTEXT;
    }
    if (!layout->stack_top && !snug_heap.scheduler) {
        return SNUG_NO_STACK;
    }
    /* The heap's own state is static data, so spans that miss it are wrong. */
    if ((self < (uintptr_t)layout->bss.from || self >= (uintptr_t)layout->bss.to) ||
        (uintptr_t)layout->data.to < (uintptr_t)layout->data.from) {
        return SNUG_NO_STATIC_DATA;
    }
    if (snug_kind_of(snug_types_end) > SNUG_TYPE_MASK + (1U << SNUG_TYPE_SHIFT)) {
        return SNUG_TOO_MANY_TYPES;
    }
    for (const struct snug_root *root = first_root; root < roots_end; root++) {
        if ((uintptr_t)root->slots % sizeof(void *)) {
            return SNUG_BAD_ROOT;
        }
    }
    return snug_check_region(layout->region);
}

static void insert_span(struct snug_range *range, struct snug_span span, enum snug_range_use use)
{
    snug_insert_range(range, (uintptr_t)span.from, (uintptr_t)span.to, use);
}

enum snug_status snug_init_with(const struct snug_layout *layout)
{
    const enum snug_status status = check(layout);

    if (status != SNUG_OK) {
        return status;
    }
    if (snug_heap.permanent) {
        return (uintptr_t)layout->region.from == snug_heap.region.from &&
                       (uintptr_t)layout->region.to == snug_heap.region.to
                   ? SNUG_OK
                   : SNUG_REGION_IN_USE;
    }
    snug_clear((uintptr_t)&snug_heap, (uintptr_t)&snug_heap.scheduler);
    snug_format_space(&snug_heap.space, layout->region);

    snug_heap.largest_space_bytes = snug_heap.space.bytes;
    snug_heap.useful_bytes = SNUG_LEAST_USEFUL_BYTES;
    snug_heap.stack_top = layout->stack_top;
    snug_heap.collector = &snug_plain_collector;
    snug_heap.take = snug_take;

    insert_span(&snug_heap.data, layout->data, SNUG_USE_SCAN);
    insert_span(&snug_heap.bss, layout->bss, SNUG_USE_SCAN);
    insert_span(&snug_heap.region, layout->region, SNUG_USE_SKIP);
    insert_span(&snug_heap.self, (struct snug_span){&snug_heap, &snug_heap + 1}, SNUG_USE_SKIP);
    /* Backwards, since roots tend to be linked in address order and the list is sorted. */
    for (const struct snug_root *root = roots_end; root > first_root;) {
        root--;
        snug_insert_range(root->range, (uintptr_t)root->slots,
                          (uintptr_t)root->slots + root->size_bytes, SNUG_USE_ROOTS);
    }
    if (SNUG_CHECKED) {
        snug_checked_init();
    }
    if (SNUG_WIPE) {
        snug_wipe_init();
    }
    return SNUG_OK;
}

enum snug_status snug_init(void *region, size_t size_bytes)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    if (region) {
        layout.region.from = region;
        layout.region.to = (const void *)((uintptr_t)region + size_bytes);
    }
    return snug_init_with(&layout);
}
