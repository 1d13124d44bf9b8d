/* Idle collection: when it runs, how much it moves, and giving way. */
#include "support.h"

#include "snug_idle.h"

static unsigned polls, patience;

/* Fills `share` sixteenths of the heap with a list that has `gap_bytes` of garbage after each link.
 */
static size_t make_lace(size_t share, size_t gap_bytes)
{
    const size_t total = snug_stats().total_bytes;

    while (snug_stats().free_bytes > total - total * share / 16 + 2 * gap_bytes + 64) {
        push_link(0, 0);
        CHECK(snug_bytes(gap_bytes));
    }
    return list_length(0);
}

static void it_collects_once_more_is_allocated_than_is_left(void)
{
    new_heap(4096);
    CHECK(!snug_idle() && snug_bytes(900) && snug_bytes(900) && !snug_idle());
    CHECK(snug_bytes(500) && snug_idle() && !snug_idle());

    const struct snug_stats stats = snug_stats();
    CHECK(stats.collections == 1 && stats.idle_collections == 1 && stats.slides == 0);
}

static void it_notices_the_half_way_point_among_many_holes(void)
{
    for (size_t request = 12; request < 1000; request *= 5) {
        new_heap(64 << 10);
        /* The checked build allocates as for a medium request, which the next case is about. */
        make_lace(request < 100 && !SNUG_CHECKED ? 16 : 4, 120);
        while (snug_stats().collections == 0) {
            CHECK(snug_bytes(4));
        }
        while (snug_idle()) {
        }

        const uint32_t collections = snug_stats().collections;
        const size_t supply = snug_stats().free_bytes;
        size_t used = 0;
        for (; !snug_idle(); used += request + 4 + 8 * SNUG_CHECKED) {
            CHECK(snug_bytes(request));
        }
        CHECK(used > supply * 3 / 8 && used < supply * 3 / 4);
        CHECK_EQ(snug_stats().collections, collections + 1);
    }
}

/* Such requests pass over the small holes, and leave them listed. */
static void it_takes_over_although_most_holes_are_too_small(void)
{
    for (size_t request = 300; request < 3000; request *= 2) {
        uint32_t late = 0;

        new_heap(64 << 10);
        make_lace(12, 200);
        for (size_t round = 0; round < 2; round++) {
            late = snug_stats().collections - snug_stats().idle_collections;
            for (size_t used = 0; used < 400000; used += request) {
                CHECK(snug_bytes(request));
                (void)snug_idle();
            }
        }
        CHECK_EQ(snug_stats().collections - snug_stats().idle_collections, late);
    }
}

static uint32_t collections_for_messages(size_t gap_bytes, size_t share, size_t bytes, bool idles)
{
    new_heap(32 << 10);
    make_lace(share, gap_bytes);
    for (size_t used = 0; used < 400000; used += bytes) {
        CHECK(snug_bytes(bytes));
        for (int steps = 0; idles && snug_idle(); steps++) {
            CHECK_EQ(steps, 0);
        }
    }
    return snug_stats().collections;
}

static void it_runs_at_most_twice_as_often_as_allocation_would(void)
{
    for (size_t gap_bytes = 12; gap_bytes < 400; gap_bytes *= 3) {
        for (size_t share = 5; share < 16; share += 5) {
            for (size_t bytes = 25; bytes < 2000; bytes *= 4) {
                const uint32_t alone = collections_for_messages(gap_bytes, share, bytes, false);

                CHECK(collections_for_messages(gap_bytes, share, bytes, true) <= 2 * (alone + 1));
            }
        }
    }
}

/* Returns how many links one step moved. */
static size_t links_moved_by_a_step(void)
{
    static const struct link *places[400];
    size_t count = 0;
    size_t moved = 0;

    for (const struct link *link = held[0]; link; link = link->next) {
        places[count++] = link;
    }
    while (!snug_idle()) {
        CHECK(snug_bytes(4));
    }
    count = 0;
    for (const struct link *link = held[0]; link; link = link->next) {
        moved += places[count++] != link;
    }
    return moved;
}

static void a_step_moves_no_more_than_its_budget_and_steps_join_the_pieces(void)
{
    for (size_t budget = 256; budget < 20000; budget *= 4) {
        new_heap(16 << 10);
        snug_set_idle(budget, NULL);
        CHECK(snug_bytes(4) && snug_pin(snug_bytes(1500)));

        const size_t length = make_lace(16, 60);
        const size_t link_bytes = snug_size(held[0]) + 4;
        size_t steps = 0;
        for (size_t moved; (moved = links_moved_by_a_step()); steps++) {
            CHECK(moved * link_bytes <= budget + link_bytes && steps < length);
        }
        CHECK(steps > 0 && snug_stats().largest_bytes > snug_stats().free_bytes / 5);
        CHECK_EQ(snug_stats().collections, snug_stats().idle_collections);
        CHECK(live_bytes() && list_length(0) == length);
    }
}

static bool work_has_arrived(void)
{
    return ++polls > patience;
}

static void it_gives_way_and_an_allocation_does_not(void)
{
    for (int is_bare = 0; is_bare < 2; is_bare++) {
        new_heap(8192);
        snug_set_idle(4096, is_bare ? work_has_arrived : NULL);

        const size_t length = make_lace(16, 120);
        patience = 0;
        task_is_waiting = !is_bare;
        CHECK(snug_idle() && snug_idle());
        CHECK(snug_stats().collections == 0 && snug_stats().idle_collections == 0);
        CHECK(snug_bytes(4000) && list_length(0) == length);
    }
}

/* A list, pins, and two tables whose entries overflow the mark stack. */
static void plant_mixed_objects(void)
{
    enum {
        ENTRIES = SNUG_MARK_STACK_DEPTH + 40
    };

    for (size_t i = 0; i < 40; i++) {
        CHECK(i % 9 || snug_pin(snug_refs(3)));
        push_link(0, 0)->other = snug_bytes(i);
    }
    held[1] = snug_alloc(ENTRIES * sizeof(void *));
    held[2] = snug_refs(ENTRIES);
    for (size_t i = 0; i < ENTRIES; i++) {
        ((void **)held[1])[i] = snug_refs(i % 8 ? 1 : 40);
        ((void **)held[2])[i] = push_link(3, 0);
    }
}

static void marking_may_give_way_at_any_poll(void)
{
    bool finished = false;

    new_heap(32 << 10);
    plant_mixed_objects();

    const size_t expected = live_bytes();
    for (patience = 0; !finished; patience++) {
        new_heap(32 << 10);
        snug_set_idle(4096, work_has_arrived);
        plant_mixed_objects();
        CHECK(snug_bytes(snug_stats().largest_bytes - 200));
        polls = 0;
        CHECK(snug_idle());
        finished = snug_stats().collections;
        polls = 0;
        CHECK(patience % 2 || finished || snug_idle());
        CHECK(live_bytes() == expected && list_length(0) == 40);
    }
    CHECK(patience > 10);
}

int main(void)
{
    RUN(it_collects_once_more_is_allocated_than_is_left);
    RUN(it_notices_the_half_way_point_among_many_holes);
    RUN(it_takes_over_although_most_holes_are_too_small);
    RUN(it_runs_at_most_twice_as_often_as_allocation_would);
    RUN(a_step_moves_no_more_than_its_budget_and_steps_join_the_pieces);
    RUN(it_gives_way_and_an_allocation_does_not);
    RUN(marking_may_give_way_at_any_poll);
    return check_summary();
}
