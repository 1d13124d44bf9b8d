/* Starting a heap: every check comes before the first change. */
#include "checks.h"
#include "features.h"
#include "holes.h"
#include "pace.h"
#include "roots.h"

extern const struct snug_root first_root[] __asm__("__start_snug_roots") __attribute__((weak));
extern const struct snug_root roots_end[] __asm__("__stop_snug_roots") __attribute__((weak));
enum snug_status programs_start(void) __asm__("snug_malloc_start") __attribute__((weak));

enum {
    SET_UP_STACK_WORDS = 40 /* with snug_port_enter's, more than laying out a space takes */
};

static size_t type_count(void)
{
    return ((uintptr_t)snug_types_end - (uintptr_t)snug_first_type) / sizeof(struct snug_type);
}

static enum snug_status check_layout(const struct snug_layout *layout)
{
    const snug_address self = (snug_address)&snug_heap;

    if (snug_port_in_interrupt() || snug_is_collecting()) {
        return SNUG_BAD_CONTEXT;
    }
    if (!layout->stack_top && !snug_heap.scheduler) {
        return SNUG_NO_STACK;
    }
    /* The heap's own state is static data, so spans that miss it are wrong. */
    if ((self < (snug_address)layout->bss.from || self >= (snug_address)layout->bss.to) ||
        (snug_address)layout->data.to < (snug_address)layout->data.from) {
        return SNUG_NO_STATIC_DATA;
    }
    if (type_count() > SNUG_MAX_TYPES) {
        return SNUG_TOO_MANY_TYPES;
    }
    /* A linker script may put both tables in RAM that the start-up code does not fill. */
    for (const struct snug_type *type = snug_first_type; type < snug_types_end; type++) {
        if (!type->name || type->flags > UINT8_MAX) {
            return SNUG_BAD_SECTIONS;
        }
    }
    for (const struct snug_root *root = first_root; root < roots_end; root++) {
        if (!root->range || root->size_bytes & ~(SNUG_MAX_REGION_BYTES - sizeof(void *))) {
            return SNUG_BAD_SECTIONS;
        }
        if ((snug_address)root->slots % sizeof(void *)) {
            return SNUG_BAD_ROOT;
        }
    }
    return snug_check_region(layout->region);
}

/* An earlier heap's memory may be gone, so this reads only static records. */
static void forget_heap(void)
{
    snug_notify(SNUG_ON_RESET);
    for (const struct snug_root *root = first_root; root < roots_end; root++) {
        snug_word *const slots = (snug_word *)(snug_address)root->slots;

        for (size_t i = 0; i < root->size_bytes / sizeof *slots; i++) {
            if (snug_space_of(slots[i])) {
                slots[i] = 0;
            }
        }
    }
    while (snug_heap.features) {
        const struct snug_range state = snug_heap.features->self;

        snug_heap.features = snug_heap.features->next;
        snug_clear(state.from, state.to);
    }
    snug_clear((snug_address)&snug_heap, (snug_address)&snug_heap.scheduler);
}

static void insert_span(struct snug_range *range, struct snug_span span, enum snug_range_use use)
{
    snug_insert_range(range, (snug_address)span.from, (snug_address)span.to, use);
}

static void insert_ranges(const struct snug_layout *layout)
{
    insert_span(&snug_heap.data, layout->data, SNUG_USE_SCAN);
    insert_span(&snug_heap.bss, layout->bss, SNUG_USE_SCAN);
    insert_span(&snug_heap.region, layout->region, SNUG_USE_REGION);
    insert_span(&snug_heap.self, (struct snug_span){&snug_heap, &snug_heap + 1}, SNUG_USE_SKIP);
#ifdef SNUG_PORT_HOST
    static struct snug_range thread_data;

    insert_span(&thread_data, snug_port_thread_data(), SNUG_USE_SCAN);
#endif
    /* Backwards, since roots tend to be linked in address order and the list is sorted. */
    for (const struct snug_root *root = roots_end; root > first_root;) {
        root--;
        snug_insert_range(root->range, (snug_address)root->slots,
                          (snug_address)root->slots + root->size_bytes, SNUG_USE_ROOTS);
    }
}

static SNUG_APART enum snug_status start_heap(const struct snug_layout *layout)
{
    const enum snug_status status = check_layout(layout);

    if (status != SNUG_OK) {
        return status;
    }
    if (snug_heap.permanent) {
        return (snug_address)layout->region.from == snug_heap.region.from &&
                       (snug_address)layout->region.to == snug_heap.region.to
                   ? SNUG_OK
                   : SNUG_REGION_IN_USE;
    }
    forget_heap();
    snug_heap.stack = (struct snug_span){layout->stack_limit, layout->stack_top};
    snug_format_space(&snug_heap.space, layout->region);
    snug_forget_old();
    snug_heap.run_space = &snug_heap.space;
    snug_heap.least_hole_granules = SNUG_LEAST_HOLE_GRANULES;
    snug_heap.batch = snug_heap.credit = SNUG_ENDLESS_BATCH;
    snug_heap.types = (const struct snug_type *)((uintptr_t)snug_first_type -
                                                 (SNUG_KIND_DECLARED >> SNUG_KIND_SHIFT) *
                                                     sizeof *snug_heap.types);
    snug_heap.simple_kinds = (uint32_t)type_count() << SNUG_KIND_SHIFT;
    snug_heap.run.kind_bias = -(uint32_t)((uintptr_t)snug_heap.types *
                                          ((1U << SNUG_KIND_SHIFT) / sizeof *snug_heap.types));
    insert_ranges(layout);
    if (SNUG_CHECKED) {
        snug_checked_init();
    } else if (SNUG_WIPE) {
        snug_wipe_init();
    }
    if (snug_prepare_malloc) {
        snug_prepare_malloc();
    }
    return SNUG_OK;
}

static void *clear_dead_stack(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    snug_word words[SET_UP_STACK_WORDS];

    (void)a, (void)b, (void)stack_pointer;
    for (volatile snug_word *word = words; word < words + SET_UP_STACK_WORDS; word++) {
        *word = 0;
    }
    return NULL;
}

void snug_erase_tracks(void)
{
    (void)snug_port_enter(0, 0, clear_dead_stack); /* which fills the argument registers too */
}

SNUG_APART enum snug_status snug_init_with(const struct snug_layout *layout)
{
    const enum snug_status status = start_heap(layout);

    snug_erase_tracks();
    return status;
}

SNUG_APART enum snug_status snug_init(void *region, size_t size_bytes)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    if (region) {
        layout.region.from = region;
        layout.region.to = (const void *)((snug_address)region + size_bytes);
    }
    return snug_init_with(&layout);
}

bool snug_start_by_itself(enum snug_status (*fallback)(void))
{
    enum snug_status (*const start)(void) = programs_start ? programs_start : fallback;

    if (!snug_has_started() && start) {
        /* The program cannot tell when this comes, so a hook that it has installed stays. */
        snug_out_of_memory_hook *const hook = snug_heap.out_of_memory;
        const enum snug_status status = start();

        if (status != SNUG_OK) {
            snug_panic("the heap cannot start: see snug_malloc_start, and this enum snug_status",
                       (const void *)(uintptr_t)status);
        }
        snug_heap.permanent = true;
        if (hook) {
            snug_heap.out_of_memory = hook;
        }
    }
    return snug_has_started();
}
