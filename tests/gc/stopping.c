/* With the default handler, a fault that cannot be survived stops at a trap. These are the links
 * and headers that a write past an object, or through a stale pointer, can reach. */
#include "support.h"

#include "detail/data.h"
#include "heap/object.h"
#include "orders/pool.h"
#include "snug_idle.h"
#include "snug_inspect.h"
#include "snug_pool.h"
#include "snug_walk.h"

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

static void allocate_a_node(void)
{
    (void)new_node(0);
}

static void discard_the_lowest(void)
{
    (void)snug_discard((void *)statics[1]);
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
    static void (*const calls[])(void) = {read_statistics, allocate_a_node, allocate_small,
                                          allocate_large, discard_the_lowest};

    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        for (size_t way = 0; way < 4; way++) {
            snug_word *const hole = make_holes();
            const uintptr_t links[] = {UINTPTR_MAX - 7, statics[0], (uintptr_t)hole, 0};

            *hole = links[way];
            expect_trap(calls[i]);
        }
        *snug_header_of((uintptr_t)make_holes()) += 100;
        expect_trap(calls[i]);
    }
}

static bool go_on(const struct snug_item *item, void *context)
{
    (void)item, (void)context;
    return true;
}

static void walk(void)
{
    snug_walk(go_on, NULL);
}

static void resize(void)
{
    (void)snug_resize(roots[0], 8);
}

static void a_header_with_an_impossible_type_stops(void)
{
    static void (*const calls[])(void) = {snug_collect, walk, resize};
    static const uint32_t headers[] = {SNUG_KIND_MASK, SNUG_KIND_MASK & ~SNUG_KIND_COMPOUND,
                                       SNUG_KIND_CELLS};

    for (size_t i = 0; i < COUNT_OF(calls) * COUNT_OF(headers); i++) {
        start_heap(2048);
        roots[0] = snug_bytes(4);
        *snug_header_of((uintptr_t)roots[0]) = headers[i % 3];
        if (calls[i / 3] != walk || headers[i % 3] != SNUG_KIND_CELLS) {
            expect_trap(calls[i / 3]);
        }
    }
}

static void idle(void)
{
    (void)snug_idle();
}

static void idle_collection_stops_at_a_damaged_hole(void)
{
    *make_holes() = statics[0];
    expect_trap(idle);
}

static void say_nothing(char letter)
{
    (void)letter;
}

static void take_a_census(void)
{
    snug_print_census(say_nothing);
}

static void inspection_stops_at_an_impossible_type(void)
{
    start_heap(2048);
    *snug_header_of((uintptr_t)snug_bytes(4)) = SNUG_KIND_MASK;
    expect_trap(take_a_census);
}

SNUG_POOL_TYPE(cell, struct node, next);

static void pin_the_cell(void)
{
    (void)snug_pin(roots[0]);
}

static struct snug_slab *make_a_slab(void)
{
    start_heap(8192);
    roots[0] = snug_new(cell);
    return snug_pools.first->first;
}

static void a_damaged_slab_stops(void)
{
    make_a_slab()->pool = NULL;
    expect_trap(snug_collect);
    make_a_slab()->pool = NULL;
    expect_trap(pin_the_cell);
    make_a_slab()->next = (struct snug_slab *)statics;
    expect_trap(snug_collect);

    struct snug_slab *const slab = make_a_slab();
    slab->next = slab;
    expect_trap(snug_collect);
}

enum snug_status snug_malloc_start(void)
{
    return SNUG_NO_REGION;
}

static void a_heap_that_cannot_start_by_itself_stops(void)
{
    expect_trap(allocate_small);
}

static void find_a_class(void)
{
    (void)snug_find_class("node", sizeof(struct node), 0);
}

static void a_class_whose_record_was_not_linked_stops(void)
{
    expect_trap(find_a_class);
}

int main(void)
{
    RUN(a_heap_that_cannot_start_by_itself_stops);
    RUN(a_damaged_list_of_holes_stops);
    RUN(a_header_with_an_impossible_type_stops);
    RUN(idle_collection_stops_at_a_damaged_hole);
    RUN(inspection_stops_at_an_impossible_type);
    RUN(a_damaged_slab_stops);
    RUN(a_class_whose_record_was_not_linked_stops);
    return check_summary();
}
