/* Free memory can always be had: the faults of heaps that fragment, leak or drift. */
#include "support.h"

#include <string.h>

/* The host runs the long versions. */
#define ROUNDS(full) (ON_HOST ? (full) : (full) / 50)

static bool is_roomy(void)
{
    return memory_bytes() >= 256 << 10;
}

static void tables_take_at_most_a_thirtieth_and_one_object_may_have_the_rest(void)
{
    for (size_t bytes = 1024; bytes <= at_most(memory_bytes(), 32 << 20); bytes *= 2) {
        start_heap(bytes);

        const size_t total_bytes = snug_stats().total_bytes;
        CHECK(bytes - total_bytes <= bytes / 30 + 40);
        leave_garbage(1);

        char *const object = snug_bytes(total_bytes - 4);
        CHECK(object && object + total_bytes - 4 <= memory() + bytes);
        object[0] = object[total_bytes - 5] = 1;
        roots[0] = object + total_bytes - 4;
        CHECK_EQ(collect(), total_bytes);
        CHECK(!snug_bytes(0));
    }
}

static void an_object_costs_four_bytes_and_is_aligned_to_eight(void)
{
    for (size_t bytes = 0; bytes < 6000; bytes += bytes < 64 || bytes / 32 == 127 ? 1 : 29) {
        start_heap(8192);
        roots[0] = snug_bytes(bytes);
        CHECK_EQ((uintptr_t)roots[0] % 8, 0);
        CHECK_EQ(collect(), footprint(bytes));
    }
}

static size_t count_pins(void **table, size_t slots)
{
    size_t pins = 0;

    for (size_t i = 0; i < slots; i++) {
        pins += table[i] && snug_unpin(table[i]) && snug_pin(table[i]);
    }
    return pins;
}

/* With p pins there are at most p + 1 holes, and each loses a header. */
static void a_request_succeeds_if_it_is_at_most_a_share_of_the_free_memory(void)
{
    enum {
        SLOTS = 48
    };

    for (size_t round = 0; round < ROUNDS(1000); round++) {
        const size_t odds = 1 + round % 50;

        start_heap(8192);

        void **const table = roots[0] = snug_refs(SLOTS);
        for (size_t i = 0; i < SLOTS; i++) {
            leave_garbage(random_below(odds == 1 ? 1 : 80));
            table[i] = snug_bytes(random_below(60));
            CHECK(round % 10 == 9 || random_below(odds) || snug_pin(table[i]));
        }

        size_t free_bytes = snug_stats().total_bytes - footprint(SLOTS * sizeof *table);
        for (size_t i = 0; i < SLOTS; i++) {
            free_bytes -= snug_size(table[i]) + 4;
        }

        const size_t holes = count_pins(table, SLOTS) + 1;
        CHECK(snug_bytes((free_bytes - 4 * holes) / holes));
    }
}

static void the_space_around_pins_is_used(void)
{
    size_t count = 0;

    start_heap(8192);
    for (size_t i = 0; i < 20; i++) {
        leave_garbage(10 * footprint(sizeof(struct node)) - 4);
        CHECK(snug_pin(new_node(0)));
    }

    const size_t room = snug_stats().total_bytes / footprint(sizeof(struct node)) - 20;
    for (; count < room; count++) {
        struct node *const node = new_node(count);

        node->next = roots[0];
        roots[0] = node;
    }
    CHECK(!snug_bytes(sizeof(struct node)));
}

static void a_failure_names_the_pins_in_the_way(void)
{
    void *pins[3] = {0};

    start_heap(4096);
    for (size_t i = 0; i < 3; i++) {
        leave_garbage(900);
        roots[i] = snug_bytes(8);
    }
    CHECK(snug_pin(roots[2]));
    statics[0] = (uintptr_t)roots[0];
    CHECK(!snug_bytes(2500));
    CHECK_EQ(snug_stats().failed_bytes, 2500);
    CHECK_EQ(snug_stats().pinned_objects, 2);
    CHECK_EQ(snug_pins_in_the_way(pins, 1), 2);
    CHECK(pins[0] == roots[2] && !pins[1]);
    CHECK_EQ(snug_pins_in_the_way(pins, 3), 2);
    CHECK(pins[1] == roots[0] && !pins[2]);
    statics[0] = 0;
    CHECK(snug_bytes(2500));
}

/* Replaces a random entry of the table in roots[0]; low entries change most often. */
static void churn(size_t slots, size_t most_bytes)
{
    const size_t slot = random_below(1 + random_below(slots));
    const size_t bytes = 1 + random_below(random_below(8) ? most_bytes / 8 : most_bytes);
    uint8_t *const old = ((void **)roots[0])[slot];

    CHECK(!old || old[0] == (uint8_t)slot);

    uint8_t *const fresh = snug_bytes(bytes);
    CHECK(fresh);
    fresh[0] = (uint8_t)slot;
    ((void **)roots[0])[slot] = fresh;
}

static void a_large_request_succeeds_after_long_churn(void)
{
    const size_t scale = is_roomy() ? 1 : 24;

    start_heap_with_stack((192 << 10) / scale);
    roots[0] = snug_refs(700 / scale);
    for (size_t round = 0; round < 10; round++) {
        for (size_t i = 0; i < ROUNDS(30000); i++) {
            churn(700 / scale, is_roomy() ? 800 : 320);
        }
        CHECK(snug_bytes(16717 / scale));
    }
    CHECK(snug_stats().total_bytes - collect() >= 100000 / scale);
}

static void the_largest_size_can_be_had_at_any_moment(void)
{
    start_heap(8192);
    roots[0] = snug_refs(40);
    for (size_t round = 0; round < ROUNDS(5000); round++) {
        for (size_t i = random_below(20); i > 0; i--) {
            churn(40, 400);
        }
        statics[round % 4] = (uintptr_t)((void **)roots[0])[random_below(40)];

        const struct snug_stats stats = snug_stats();
        CHECK(!stats.largest_bytes || snug_bytes(stats.largest_bytes));
        CHECK_EQ(snug_stats().collections, stats.collections);
    }
}

static void a_string_grown_by_appends_leaves_no_drift(void)
{
    size_t free_at_ten = 0;

    start_heap(at_most(memory_bytes(), 256 << 10));
    for (size_t round = 1; round <= ROUNDS(1000000); round++) {
        roots[0] = snug_bytes(0);
        for (size_t length = 0; length < 4 * 23; length += 23) {
            roots[1] = snug_bytes(23);
            pretence.stack[0] = (uintptr_t)roots[0];
            roots[0] = snug_resize(roots[0], length + 23);
            pretence.stack[0] = 0;
            memset((char *)roots[0] + length, (int)length, 23);
        }
        CHECK(((char *)roots[0])[22] == 0 && ((char *)roots[0])[46] == 46);
        if (round == 10) {
            collect();
            free_at_ten = snug_stats().free_bytes;
        }
    }
    collect();
    CHECK_EQ(snug_stats().free_bytes, free_at_ten);
}

static NOINLINE void pass_one_through_the_queue(uintptr_t serial, size_t length)
{
    struct node *const node = new_node(serial % 1000);

    if (roots[1]) {
        ((struct node *)roots[1])->next = node;
    } else {
        roots[0] = node;
    }
    roots[1] = node;
    if (serial >= length) {
        struct node *const head = roots[0];

        CHECK_EQ(head->value, (serial - length) % 1000);
        roots[0] = head->next;
        head->next = NULL;
    }
}

static void a_linked_queue_stays_flat_beside_random_static_bytes(void)
{
    static uint8_t noise[512];
    const size_t length = 50;

    start_heap_with_stack(8192);
    for (size_t i = 0; i < sizeof noise; i++) {
        noise[i] = (uint8_t)random_below(256);
    }
    SNUG_KEEP(noise);
    for (uintptr_t serial = 0; serial < ROUNDS(500000U); serial++) {
        pass_one_through_the_queue(serial, length);
        statics[0] = serial == 100 ? (uintptr_t)roots[0] : statics[0]; /* one stale word */
    }
    CHECK(snug_stats().collections > 10);
    CHECK(snug_stats().peak_live_bytes <= (length + 16) * footprint(sizeof(struct node)));
}

static void objects_of_every_size_slide_in_every_size_of_region(void)
{
    static const uint16_t sizes[] = {0,    4,    5,    60,   124,  252, 508,
                                     1020, 2044, 4084, 4085, 4093, 9000};

    for (size_t bytes = 64 << 10; bytes <= at_most(memory_bytes(), 32 << 20); bytes *= 2) {
        start_heap(bytes);
        roots[0] = snug_refs(COUNT_OF(sizes));
        /* When this dies, the distance to slide needs the highest bits of a header's field. */
        roots[1] = snug_bytes(snug_stats().largest_bytes - 40000);
        collect();
        for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
            leave_garbage(8);

            char *const object = i % 2 ? snug_bytes(sizes[i]) : snug_alloc(sizes[i]);
            write_pattern(object, sizes[i], i);
            ((char **)roots[0])[i] = object + sizes[i];
        }
        for (int round = 0; round < 2; round++, roots[1] = NULL) {
            collect();
            CHECK_EQ(snug_stats().largest_bytes + 4, snug_stats().free_bytes);
            for (unsigned i = 0; i < COUNT_OF(sizes); i++) {
                CHECK(has_pattern(((char **)roots[0])[i] - sizes[i], sizes[i], i));
            }
        }
    }
}

int main(void)
{
    RUN(tables_take_at_most_a_thirtieth_and_one_object_may_have_the_rest);
    RUN(an_object_costs_four_bytes_and_is_aligned_to_eight);
    RUN(a_request_succeeds_if_it_is_at_most_a_share_of_the_free_memory);
    RUN(the_space_around_pins_is_used);
    RUN(a_failure_names_the_pins_in_the_way);
    RUN(a_large_request_succeeds_after_long_churn);
    RUN(the_largest_size_can_be_had_at_any_moment);
    RUN(a_string_grown_by_appends_leaves_no_drift);
    RUN(a_linked_queue_stays_flat_beside_random_static_bytes);
    if (memory_bytes() >= 64 << 10) {
        RUN(objects_of_every_size_slide_in_every_size_of_region);
    }
    return check_summary();
}
