/* Statistics and walks, by their contracts. */
#include "support.h"

#include "snug_walk.h"

#include <string.h>

enum {
    REGION_BYTES = 4096
};

static unsigned calls;

static void collecting_a_new_heap_changes_nothing(void)
{
    start_heap_with_stack(REGION_BYTES);

    const struct snug_stats before = snug_stats();
    CHECK(before.free_bytes == before.total_bytes && !before.collections && !before.live_bytes);
    CHECK_EQ(collect(), 0);
    CHECK_EQ(snug_stats().largest_bytes, before.total_bytes - 4);
}

static void statistics_follow_a_short_life(void)
{
    start_heap(REGION_BYTES);
    leave_garbage(100);
    roots[0] = snug_bytes(1004);
    statics[0] = (uintptr_t)snug_bytes(52);

    struct snug_stats stats = snug_stats();
    CHECK_EQ(stats.total_bytes - stats.free_bytes, 104 + 1008 + 56);
    collect();
    roots[0] = NULL;
    collect();
    stats = snug_stats();
    CHECK(stats.live_bytes == 56 && stats.peak_live_bytes == 1008 + 56);
    CHECK(stats.pinned_objects == 1 && stats.pinned_bytes == 56);
    CHECK(stats.collections == 2 && stats.slides == 2 && !stats.failed_bytes);
    CHECK_EQ(stats.free_bytes, stats.total_bytes - 56);
    CHECK_EQ(stats.largest_bytes, stats.free_bytes - 104 - 1008 - 4);
    while (snug_stats().collections < 10) {
        leave_garbage(20);
    }
    CHECK_EQ(snug_stats().slides, 2); /* garbage alone is no reason to slide */
}

static bool note_item(const struct snug_item *item, void *context)
{
    ((struct snug_item *)context)[calls++] = *item;
    return calls < 3;
}

static void a_walk_shows_items_in_order_until_it_is_stopped(void)
{
    struct snug_item items[3];

    start_heap(REGION_BYTES);
    leave_garbage(8);
    roots[0] = new_node(0);
    CHECK(snug_refs(1) && snug_pin(roots[0]));
    calls = 0;
    snug_walk(note_item, items);
    CHECK(calls == 3 && strcmp(items[0].type_name, "free") == 0 && items[0].free);
    CHECK(strcmp(items[1].type_name, "refs") == 0 && !items[1].pins && !items[1].fixed);
    CHECK(items[2].address == roots[0] && items[2].size_bytes == NODE_BYTES);
    CHECK(strcmp(items[2].type_name, "node") == 0 && items[2].pins == 1 && !items[2].free);
}

int main(void)
{
    RUN(collecting_a_new_heap_changes_nothing);
    RUN(statistics_follow_a_short_life);
    RUN(a_walk_shows_items_in_order_until_it_is_stopped);
    return check_summary();
}
