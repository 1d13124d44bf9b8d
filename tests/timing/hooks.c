/* The watchdog hook, the timing of pauses, the warning of thrashing, and reserves. */
#include "support.h"

#include "snug_idle.h"
#include "snug_reserve.h"

static unsigned calls;
static uint32_t time_now;

static void feed(void)
{
    CHECK(lock_depth > 0 && !snug_try_bytes(4) && !snug_bytes(4) && !snug_bytes_in(0, 4));
    calls++;
}

static void the_watchdog_is_fed_until_it_is_removed_and_cannot_allocate(void)
{
    new_heap(16 << 10);
    for (size_t i = 0; i < 150; i++) {
        CHECK(push_link(0, 0) && snug_bytes(40));
    }
    calls = 0;
    snug_on_collecting(feed);
    while (snug_stats().collections == 0) {
        CHECK(snug_bytes(4));
    }
    CHECK(snug_bytes(8000) && calls > 10 && list_length(0) == 150);
    calls = 0;
    snug_on_collecting(NULL);
    CHECK(live_bytes() && calls == 0);
}

static uint32_t tick_by_tens(void)
{
    calls++;
    return time_now += 10;
}

static void a_pause_spans_every_collection_of_one_call(void)
{
    new_heap(4096);
    held[0] = snug_bytes(3000);
    time_now = UINT32_MAX - 25;
    snug_time_pauses(tick_by_tens);
    snug_collect();
    snug_collect();
    CHECK_EQ(snug_stats().longest_pause, 10);
    CHECK(!snug_bytes(3000));

    const struct snug_stats stats = snug_stats();
    CHECK(stats.collections > 3);
    CHECK_EQ(stats.longest_pause, 20 * (stats.collections - 2) - 10);
    snug_time_pauses(NULL);
    calls = 0;
    snug_collect();
    CHECK(snug_stats().longest_pause == stats.longest_pause && calls == 0);
}

static uint32_t collection_counts;

/* It is read as a collection begins and as it ends. */
static uint32_t read_clock(void)
{
    const uint32_t now = time_now;

    time_now += collection_counts;
    collection_counts = 0;
    return now;
}

static unsigned share_after(uint32_t working, uint32_t collecting)
{
    for (int i = 0; i < 60; i++) {
        time_now += working;
        collection_counts = collecting;
        snug_collect();
    }
    return snug_stats().collecting_permille;
}

static void the_share_of_time_follows_the_recent_collections(void)
{
    new_heap(4096);
    snug_time_pauses(read_clock);
    CHECK_EQ(snug_stats().collecting_permille, 0);
    CHECK(share_after(9000, 1000) - 98 < 4);
    CHECK(share_after(1000, 9000) - 898 < 4);
    CHECK(share_after(3000000000U, 1000000000) - 248 < 4);
    CHECK(share_after(0, 1000000000) > 997);
    time_now += 4000000000U;
    CHECK(snug_stats().collecting_permille < 700);
}

static bool holds_local; /* which this heap would not see */

static bool drop_cache(size_t free_bytes)
{
    CHECK(lock_depth == 0 && free_bytes < snug_stats().total_bytes / 16);
    calls++;
    for (size_t i = 0; i < 100 && !holds_local; i++) {
        CHECK(snug_bytes(44)); /* collects again, and must not come back here */
    }
    held[1] = NULL;
    return true;
}

static void a_filling_heap_asks_for_its_caches_before_it_thrashes(void)
{
    new_heap(16 << 10);
    snug_on_thrashing(drop_cache);

    const size_t link_bytes = snug_size(push_link(1, 0)) + 4;
    const size_t total = snug_stats().total_bytes;
    for (calls = 0; calls < 3;) {
        const unsigned before = calls;
        const size_t most_links = held[1] ? ((struct link *)held[1])->number : 0;

        holds_local = true;
        push_link(1, 0);
        holds_local = false;
        for (size_t i = 0; i < 4; i++) {
            CHECK(snug_bytes(44));
        }
        CHECK(most_links * link_bytes < total - total / 32);
        CHECK(calls == before || (calls == before + 1 && most_links * link_bytes > total * 7 / 8));
    }
    CHECK_EQ(snug_stats().failed_bytes, 0);
}

static void a_reserve_keeps_its_buffers_and_counts_its_misses(void)
{
    SNUG_RESERVE(reserve, 3, 500);

    new_heap(4096);
    CHECK(snug_reserve_fill(&reserve));

    const size_t full = live_bytes();
    void *const buffer = snug_reserve_take(&reserve);
    CHECK(full >= 1500 && live_bytes() == full && snug_size(buffer) >= 500 && snug_unpin(buffer));
    CHECK_EQ(live_bytes(), full * 2 / 3);
    snug_reserve_drain(&reserve);
    CHECK(live_bytes() == 0 && !snug_reserve_take(&reserve) && reserve.misses == 1);
    held[0] = snug_bytes(3000);
    CHECK(!snug_reserve_fill(&reserve) && reserve.count == 1);
    snug_reserve_drain(&reserve);
}

static bool count_call(void)
{
    return ++calls;
}

static void a_new_heap_forgets_the_hooks_of_the_old(void)
{
    new_heap(4096);
    snug_on_collecting(feed);
    snug_set_idle(1, count_call);
    snug_time_pauses(tick_by_tens);
    snug_on_thrashing(drop_cache);
    new_heap(4096);
    calls = 0;
    held[0] = snug_bytes(3750);
    for (size_t i = 0; i < 100; i++) {
        CHECK(snug_bytes(20));
        (void)(i > 50 && snug_idle());
    }
    CHECK(calls == 0 && snug_stats().idle_collections > 0);
}

int main(void)
{
    RUN(the_watchdog_is_fed_until_it_is_removed_and_cannot_allocate);
    RUN(a_pause_spans_every_collection_of_one_call);
    RUN(the_share_of_time_follows_the_recent_collections);
    RUN(a_filling_heap_asks_for_its_caches_before_it_thrashes);
    RUN(a_reserve_keeps_its_buffers_and_counts_its_misses);
    RUN(a_new_heap_forgets_the_hooks_of_the_old);
    return check_summary();
}
