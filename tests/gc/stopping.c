/* With the default handler, a fault that cannot be survived stops at a trap. These are the links
 * and headers that a write past an object, or through a stale pointer, can reach. */
#include "support.h"

#include "heap/object.h"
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

int main(void)
{
    RUN(a_damaged_list_of_holes_stops);
    RUN(a_header_with_an_impossible_type_stops);
    return check_summary();
}
