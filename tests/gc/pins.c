/* Explicit pins, by their contract. */
#include "support.h"

#include <string.h>

enum {
    REGION_BYTES = 4096
};

static void a_pinned_buffer_lives_and_stays_with_no_reference_until_it_is_unpinned(void)
{
    start_heap(REGION_BYTES);
    leave_garbage(100);

    char *const buffer = snug_bytes(64);
    write_pattern(buffer, 64, 1);
    CHECK(snug_pin(buffer) && snug_pin(buffer + 64));
    for (size_t i = 0; i < 500; i++) {
        memset(snug_bytes(i), 0, i);
    }
    CHECK(snug_unpin(buffer + 10));
    CHECK_EQ(collect(), footprint(64));
    CHECK(has_pattern(buffer, 64, 1) && snug_unpin(buffer));
    CHECK_EQ(collect(), 0);
}

static void pins_nest_255_deep(void)
{
    start_heap(REGION_BYTES);
    roots[0] = new_node(0);
    for (int i = 0; i < 255; i++) {
        CHECK(snug_pin(roots[0]));
    }
    CHECK(!snug_pin(roots[0]));
    CHECK_EQ(collect(), NODE_BYTES);
    for (int i = 0; i < 255; i++) {
        CHECK(snug_unpin(roots[0]));
    }
    CHECK(!snug_unpin(roots[0]));
}

static void every_object_may_be_pinned(void)
{
    size_t count = 0;

    start_heap(at_most(memory_bytes(), 64 << 10));
    for (void *object; (object = snug_bytes(0)); count++) {
        CHECK(snug_pin(object));
    }
    CHECK_EQ(collect(), count * footprint(0));
    CHECK_EQ(snug_stats().pinned_objects, count);
    CHECK(snug_stats().total_bytes - count * footprint(0) < 2 * SNUG_GRANULE_BYTES);
}

/* A collection skips the stretches of the heap that have no pins. */
static void lone_pins_are_found_wherever_they_lie(void)
{
    const size_t bytes = at_most(memory_bytes(), 256 << 10);

    for (size_t round = 0; round < 20; round++) {
        size_t pinned_bytes = 0;

        start_heap(bytes);
        for (size_t used = 0; used < bytes / 2;) {
            const size_t size = random_below(random_below(8) ? 100 : bytes / 8);
            void *const object = snug_bytes(size);

            if (random_below(16) == 0) {
                CHECK(snug_pin(object));
                pinned_bytes += footprint(size);
            }
            used += footprint(size);
        }
        CHECK_EQ(collect(), pinned_bytes);
        CHECK_EQ(collect(), pinned_bytes);
    }
}

static void pin_again_and_unpin_twice(void)
{
    CHECK(snug_pin(roots[0]) && snug_unpin(roots[0]) && snug_unpin(roots[0]));
}

static void an_interrupt_may_count_the_pins_of_a_pinned_object(void)
{
    start_heap(REGION_BYTES);
    roots[0] = new_node(0);
    CHECK(snug_pin(roots[0]));
    in_interrupt(pin_again_and_unpin_twice);
    CHECK(!snug_unpin(roots[0]));
}

int main(void)
{
    RUN(a_pinned_buffer_lives_and_stays_with_no_reference_until_it_is_unpinned);
    RUN(pins_nest_255_deep);
    RUN(every_object_may_be_pinned);
    RUN(lone_pins_are_found_wherever_they_lie);
    RUN(an_interrupt_may_count_the_pins_of_a_pinned_object);
    return check_summary();
}
