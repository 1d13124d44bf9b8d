/* With the default handlers, a fault that cannot be survived stops at a trap. These are the lists
 * and headers that a write past an object, or after a free, can reach. */
#include "support.h"

#include "fixed_bins.h"
#include "pool.h"
#include "snug_inspect.h"

struct large {
    char bytes[256];
};
SNUG_POOL_TYPE(large, struct large);

static void read_statistics(void)
{
    (void)snug_stats();
}

static void allocate_small(void)
{
    (void)snug_bytes(400);
}

static void allocate_large(void)
{
    (void)snug_bytes(14000);
}

static void allocate_fixed(void)
{
    (void)snug_fixed_bytes(20);
}

static void join_the_bins(void)
{
    snug_fixed_join(true);
}

static void ignore(char byte)
{
    (void)byte;
}

static void print_census(void)
{
    snug_print_census(ignore);
}

/* Returns the first of three holes; the last is the rest of the region. */
static snug_word *make_holes(void)
{
    start_heap(16384);

    snug_word *const first = snug_bytes(300);
    statics[0] = (uintptr_t)snug_bytes(8);
    leave_garbage(3000);
    statics[1] = (uintptr_t)snug_bytes(8);
    collect();
    return first;
}

static void a_damaged_list_of_holes_stops(void)
{
    static void (*const calls[])(void) = {read_statistics, allocate_small, allocate_large};

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        *make_holes() = UINTPTR_MAX - 7;
        expect_trap(calls[i]);

        snug_word *const hole = make_holes();
        *hole = statics[0];
        expect_trap(calls[i]);
    }

    snug_word *const hole = make_holes();
    *hole = (uintptr_t)hole;
    expect_trap(read_statistics);
    *make_holes() = (uintptr_t)hole;
    expect_trap(allocate_small);

    CHECK(make_holes() == hole && snug_bytes(5000));
    *hole = 0;
    expect_trap(allocate_large);
}

static void a_header_with_an_impossible_type_or_size_stops(void)
{
    static const uint32_t headers[] = {SNUG_TYPE_MASK | 1 << SNUG_SIZE_SHIFT, SNUG_KIND_BYTES,
                                       SNUG_KIND_BYTES | SNUG_SIZE_MASK};

    for (size_t i = 0; i < 3 * COUNT_OF(headers); i++) {
        start_heap(2048);
        roots[0] = snug_bytes(4);
        *snug_header_of((uintptr_t)roots[0]) = headers[i % 3];
        roots[0] = i / 3 == 1 && i % 3 ? NULL : roots[0];
        expect_trap(i / 3 == 2 ? print_census : snug_collect);
    }
}

static void resize(void)
{
    (void)snug_resize(roots[0], 8);
}

static void a_resize_does_not_trust_a_damaged_header(void)
{
    for (int slab = 0; slab < 2; slab++) {
        start_heap(2048);
        roots[0] = snug_bytes(4);
        *snug_header_of((uintptr_t)roots[0]) |= slab ? SNUG_KIND_CELLS : SNUG_SIZE_MASK;
        expect_trap(resize);
    }
}

static void send_a_mover_out_of_the_region(void)
{
    if (!snug_heap.marking) {
        *snug_header_of(~statics[0]) |= ~0U << SNUG_FLAGS_SHIFT;
    }
}

static void invent_a_cell(void)
{
    struct snug_group *const group = snug_groups((struct snug_slab *)roots[0] - 1);

    group->used |= 1U << 31;
    group->marked |= 1U << 31;
}

/* As a stray write by an interrupt or by DMA would. */
static void damage_in_the_middle_of_a_slide_stops(void)
{
    start_heap(8192);
    leave_garbage(8);
    roots[0] = snug_bytes(5000);
    statics[0] = ~(uintptr_t)roots[0];
    pretence.on_visit = send_a_mover_out_of_the_region;
    expect_trap(snug_collect);

    start_heap(2048);
    roots[0] = snug_new(large);
    roots[1] = snug_new(large);
    pretence.on_visit = invent_a_cell;
    expect_trap(snug_collect);
}

/* Returns the first slab of a pool that has two, and cells ready in the second. */
static struct snug_slab *make_slabs(void)
{
    start_heap(8192);
    for (size_t i = 0; i < 3; i++) {
        roots[i] = snug_new(large);
    }
    return (struct snug_slab *)roots[0] - 1;
}

static void measure(void)
{
    (void)snug_size(roots[0]);
}

static void send_a_link_out_of_the_region(void)
{
    if (!snug_heap.marking) {
        ((struct snug_slab *)~statics[0])->next = (struct snug_slab *)statics;
    }
}

static void a_damaged_slab_stops(void)
{
    struct snug_slab *const slab = make_slabs();

    slab->next = slab;
    expect_trap(snug_collect);
    make_slabs()->next = NULL;
    expect_trap(snug_collect);
    make_slabs()->next = roots[1];
    expect_trap(snug_collect);
    make_slabs()->capacity++;
    expect_trap(snug_collect);

    statics[0] = ~(uintptr_t)make_slabs();
    roots[1] = NULL;
    pretence.on_visit = send_a_link_out_of_the_region;
    expect_trap(snug_collect);

    /* An overrun of a cell reaches the link in the next, which is ready. */
    make_slabs();
    *(snug_word *)((struct large *)roots[2] + 1) = 8;
    roots[3] = snug_new(large);
    expect_trap(snug_collect);

    for (int collecting = 0; collecting < 2; collecting++) {
        make_slabs();
        roots[0] = snug_alloc(100);
        *snug_header_of((uintptr_t)roots[0]) += SNUG_KIND_CELLS - SNUG_KIND_UNTYPED;
        expect_trap(collecting ? snug_collect : measure);
    }
}

/* A freed block between two that are not. */
static snug_word *make_freed_block(void)
{
    start_heap(4096);
    CHECK(snug_fixed_bytes(40));

    snug_word *const block = snug_fixed_bytes(40);
    CHECK(snug_fixed_bytes(40));
    snug_free(block);
    return block;
}

static void a_write_to_a_freed_block_stops(void)
{
    *make_freed_block() = 8;
    expect_trap(read_statistics);
    *snug_header_of((uintptr_t)make_freed_block()) = SNUG_KIND_REFS;
    expect_trap(read_statistics);

    snug_word *const block = make_freed_block();
    *block = (uintptr_t)block;
    expect_trap(read_statistics);

    *snug_header_of((uintptr_t)make_freed_block()) |= SNUG_SIZE_MASK;
    expect_trap(join_the_bins);

    *snug_header_of((uintptr_t)make_freed_block()) -= snug_size_field(32);
    expect_trap(allocate_fixed);
}

static void free_the_static(void)
{
    snug_free((void *)statics[0]);
}

static void a_write_to_a_block_that_an_interrupt_freed_stops(void)
{
    for (size_t offset = 0; offset <= 8; offset += 8) {
        start_heap(4096);
        statics[0] = (uintptr_t)snug_fixed_bytes(40);
        in_interrupt(free_the_static);
        *(snug_word *)statics[0] = (uintptr_t)snug_fixed_bytes(40) + offset;
        expect_trap(snug_collect);
    }
}

static void a_wild_free_stops(void)
{
    start_heap(4096);
    statics[0] = (uintptr_t)statics;
    expect_trap(free_the_static);
}

/* The first case. The host has no region for the default snug_malloc_start to take. */
static void malloc_with_no_heap_to_start_stops(void)
{
    in_interrupt(snug_fixed_adopt);
    expect_trap(snug_fixed_adopt);
}

/* The last case. */
static void a_heap_that_malloc_has_used_is_kept(void)
{
    start_heap(4096);
    roots[0] = new_node(7);
    snug_fixed_adopt();
    CHECK_EQ(snug_init(memory(), 4096), SNUG_OK);
    CHECK_EQ(snug_init(memory(), 2048), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_init(memory() + 2048, 2048), SNUG_REGION_IN_USE);
    CHECK(collect() > 0 && ((struct node *)roots[0])->value == 7);
}

int main(void)
{
    RUN(malloc_with_no_heap_to_start_stops);
    RUN(a_damaged_list_of_holes_stops);
    RUN(a_header_with_an_impossible_type_or_size_stops);
    RUN(a_resize_does_not_trust_a_damaged_header);
    RUN(damage_in_the_middle_of_a_slide_stops);
    RUN(a_damaged_slab_stops);
    RUN(a_write_to_a_freed_block_stops);
    RUN(a_write_to_a_block_that_an_interrupt_freed_stops);
    RUN(a_wild_free_stops);
    RUN(a_heap_that_malloc_has_used_is_kept);
    return check_summary();
}
