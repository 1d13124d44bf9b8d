/* Fixed blocks, one promise at a time. */
#include "heap/features.h"
#include "snug_banks.h"
#include "snug_idle.h"
#include "snug_walk.h"
#include "support.h"

#include <string.h>

static const char *complaint;
static const void *culprit;

void snug_bad_free(const char *what, const void *pointer)
{
    complaint = what;
    culprit = pointer;
}

static bool free_is_refused(void *pointer, const char *what)
{
    const size_t before = snug_stats().free_bytes;

    complaint = NULL;
    snug_free(pointer);
    return complaint && strstr(complaint, what) && culprit == pointer &&
           snug_stats().free_bytes == before && snug_verify(NULL);
}

static void block_stays_without_a_reference(void)
{
    CHECK_EQ(grow_chain(20, 1), 20);

    volatile uintptr_t hidden = ~(uintptr_t)snug_fixed_bytes(100);
    fill((void *)~hidden, 0x5A, 100);
    CHECK_EQ(grow_chain(20, 200), 20);
    CHECK(stats_after_collection().slides > 0);
    CHECK(snug_size((void *)~hidden) >= 100);
    CHECK(is_filled((void *)~hidden, 0x5A, 100));
}

static __attribute__((noinline)) void store_object(void **block)
{
    *block = snug_bytes(4000);
    CHECK(*block);
}

/* Or a pointer to an earlier block would be near enough to keep an object. */
static void keep_objects_at_a_distance(void)
{
    for (int i = 0; i < 8; i++) {
        CHECK(snug_fixed_bytes(300));
    }
}

static void only_a_scanned_block_keeps_objects(void)
{
    void **const scanned = snug_fixed(64);
    void **const plain = snug_fixed_bytes(64);

    keep_objects_at_a_distance();
    store_object(scanned + 3);
    store_object(plain + 3);
    CHECK_EQ(stats_after_collection().live_bytes / 4000, 1);
    snug_free(scanned);
    CHECK_EQ(stats_after_collection().live_bytes / 4000, 0);
}

static void recycled_block_keeps_nothing(void)
{
    void **const first = snug_fixed(64);

    store_object(first + 3);
    snug_free(first);
    CHECK(snug_fixed(64) == first);
    CHECK(stats_after_collection().live_bytes < 4000);
}

static void pointers_from_before_a_reset_keep_nothing(void)
{
    for (size_t i = 0; i < HEAP_BYTES / sizeof(void *); i++) {
        ((snug_word *)region)[i] = (uintptr_t)region + i % 64 * 128;
    }
    start_fresh();
    CHECK(snug_fixed(1000));
    for (int i = 0; i < 40; i++) {
        CHECK(snug_bytes(200));
    }
    CHECK(stats_after_collection().live_bytes < 2000);
}

static void any_power_of_two_aligns(void)
{
    const size_t before = snug_stats().free_bytes;

    for (size_t alignment = 1; alignment <= HEAP_BYTES / 4; alignment *= 2) {
        void *const spacer = snug_fixed(alignment % 61);
        void *const block = snug_fixed_with(40, alignment, true, 0);

        CHECK(block && (uintptr_t)block % alignment == 0 && snug_size(block) < 80);
        CHECK(snug_verify(NULL));
        snug_free(spacer);
        snug_free(block);
    }
    CHECK(before - snug_stats().free_bytes <= 32); /* the ends of the space may not be aligned */
}

static void impossible_requests_fail_at_once(void)
{
    void *const block = snug_fixed(8);

    for (size_t below = 0; below < 64; below++) {
        CHECK(!snug_fixed(SIZE_MAX - below) && !snug_fixed_with(SIZE_MAX - below, 64, false, 0));
        CHECK(!snug_fixed_resize(block, SIZE_MAX - below));
    }
    CHECK(!snug_fixed_bytes(HEAP_BYTES));
    CHECK(!snug_fixed_with(8, 0, true, 0) && !snug_fixed_with(8, 24, true, 0));
    CHECK(!snug_fixed_with(8, SIZE_MAX / 2 + 1, true, 0));
    CHECK(!snug_fixed_with(8, 8, true, SNUG_MEMORY_DMA));
    CHECK_EQ(snug_stats().collections, 0);
}

static void empty_blocks_are_distinct(void)
{
    void *const first = snug_fixed(0);
    void *const second = snug_fixed(0);

    CHECK(first && second && first != second);
    complaint = NULL;
    snug_free(first);
    snug_free(second);
    snug_free(NULL);
    CHECK(!complaint);
}

static void bad_frees_are_reported_and_not_obeyed(void)
{
    static int outside;
    char *const blocks[] = {snug_fixed(100), snug_fixed(100), snug_fixed(100), snug_fixed(100)};

    /* A copy of a real header does not make a block. */
    memcpy(blocks[3] + 12, blocks[3] - 4, 4);
    CHECK(free_is_refused(blocks[3] + 16, "inside") && free_is_refused(blocks[3] + 1, "inside"));
    CHECK(free_is_refused(&outside, "outside") && free_is_refused(region, "outside"));
    CHECK(free_is_refused((char *)snug_alloc(64) + 8, "inside"));
    for (int i = 0; i < 3; i++) {
        snug_free(blocks[(i + 1) % 3]);
        for (int j = 0; j <= i; j++) {
            CHECK(free_is_refused(blocks[(j + 1) % 3], "double"));
        }
    }
    snug_collect();
    CHECK(free_is_refused(blocks[0], "double") && free_is_refused(blocks[2], "double"));
    complaint = NULL;
    CHECK(!snug_fixed_resize(blocks[1], 8) && complaint);
}

static void collected_objects_survive_free_and_resize(void)
{
    char *const object = snug_bytes(100);

    fill(object, 7, 100);
    complaint = NULL;
    snug_free(object);
    snug_free(object);
    snug_collect();
    CHECK(!complaint && is_filled(object, 7, 100));

    char *const larger = snug_fixed_resize(object, 3000);
    CHECK(snug_size(larger) >= 3000 && is_filled(larger, 7, 100));
    CHECK(!snug_is_fixed(*snug_header_of((uintptr_t)larger)));
}

static void resize_keeps_contents_or_fails_cleanly(void)
{
    char *block = snug_fixed(100);

    fill(block, 9, 100);
    block = snug_fixed_resize(block, HEAP_BYTES * 4 / 10);
    CHECK(block && is_filled(block, 9, 100));

    char *const huge = snug_fixed_resize(block, HEAP_BYTES * 7 / 10);
    block = huge ? huge : block;
    CHECK(is_filled(block, 9, 100));
    block = snug_fixed_resize(block, 50);
    CHECK(is_filled(block, 9, 50) && snug_size(block) < 100);
    CHECK(snug_stats().free_bytes > snug_stats().total_bytes - 200);
}

static void shrinking_drops_pointers(void)
{
    void **const block = snug_fixed(5 * sizeof(void *));

    keep_objects_at_a_distance();
    store_object(block + 4);
    CHECK(snug_fixed_resize(block, 4 * sizeof(void *)));
    CHECK(stats_after_collection().live_bytes < 4000);
}

static __attribute__((noinline)) size_t count_blocks_that_fit(size_t bytes)
{
    void **last = NULL;
    size_t count = 0;

    for (void **block; (block = snug_fixed_bytes(bytes)); count++) {
        *block = last;
        last = block;
    }
    for (void **block; (block = last);) {
        last = *block;
        snug_free(block);
    }
    return count;
}

static void each_side_can_have_the_whole_heap(void)
{
    const size_t blocks = count_blocks_that_fit(500);
    const size_t links = grow_chain(SIZE_MAX, 0);

    CHECK(blocks * 500 > HEAP_BYTES * 9 / 10);
    CHECK(links * sizeof(struct link) > HEAP_BYTES / 2);
    CHECK(snug_stats().free_bytes < 64);
    while (chain) {
        struct link *const link = chain;

        chain = link->next;
        link->next = NULL;
    }
    scrub_stack();
    CHECK(count_blocks_that_fit(500) + 2 >= blocks);
}

static void freed_blocks_count_as_free(void)
{
    const struct snug_stats before = snug_stats();

    snug_free(snug_fixed(HEAP_BYTES * 3 / 4));

    const struct snug_stats after = snug_stats();
    CHECK(before.free_bytes - after.free_bytes <= 32);
    CHECK(after.largest_bytes >= HEAP_BYTES * 3 / 4 && snug_bytes(after.largest_bytes));
}

static void blocks_alone_never_collect(void)
{
    void *blocks[16] = {NULL};

    for (size_t i = 0; i < 5000; i++) {
        snug_free(blocks[i * 7 % 16]);
        blocks[i * 7 % 16] = snug_fixed(i * 37 % (HEAP_BYTES / 32));
        CHECK(blocks[i * 7 % 16]);
    }
    CHECK_EQ(snug_stats().collections, 0);
}

static void blocks_do_not_cut_up_the_movable_space(void)
{
    for (int i = 0; i < 40; i++) {
        CHECK_EQ(grow_chain(HEAP_BYTES / 8192, 30), HEAP_BYTES / 8192);
        scrub_stack();
        CHECK(snug_fixed(HEAP_BYTES / 256));
    }

    const struct snug_stats stats = stats_after_collection();
    CHECK(stats.largest_bytes > stats.free_bytes / 10 * 9);
}

static void request_slides_when_that_makes_room(void)
{
    CHECK_EQ(grow_chain(HEAP_BYTES / 256, 4), HEAP_BYTES / 256);
    scrub_stack();
    CHECK(snug_fixed(HEAP_BYTES / 2));
    CHECK(snug_stats().slides > 0);
}

static void headroom_outlasts_a_full_heap(void)
{
    CHECK(snug_set_headroom(HEAP_BYTES / 4));
    for (int round = 0; round < 3; round++) {
        CHECK(grow_chain(SIZE_MAX, 2) > 0 || round > 0);
        CHECK(!snug_bytes(256) && snug_stats().largest_bytes < 256);

        void *const buffer = snug_fixed_bytes(HEAP_BYTES / 4 - 16);
        CHECK(buffer);
        snug_free(buffer);
    }
    CHECK(snug_set_headroom(0));
    CHECK(snug_bytes(HEAP_BYTES / 8));
    CHECK(!snug_set_headroom(HEAP_BYTES / 2) && !snug_set_headroom(SIZE_MAX));
}

static void idle_collection_rests_beside_a_large_headroom(void)
{
    snug_set_idle(4096, NULL);
    CHECK(snug_set_headroom(HEAP_BYTES * 3 / 4));
    for (int steps = 0; snug_idle(); steps++) {
        CHECK(steps < 10);
    }
}

static int polls;

static bool work_arrives(void)
{
    return --polls < 0;
}

static void bins_outlast_marking_that_gives_way(void)
{
    for (int patience = 0; patience < 30; patience++) {
        start_fresh();

        void *const top = snug_fixed(200);
        void *const kept = snug_fixed(200);
        void *const low = snug_fixed(200);
        snug_free(top);
        snug_free(low);
        snug_set_idle(4096, work_arrives);
        CHECK_EQ(grow_chain(HEAP_BYTES / 256, 3), HEAP_BYTES / 256);
        polls = patience;
        snug_idle();

        volatile uintptr_t hidden = ~(uintptr_t)snug_fixed(100);
        fill((void *)~hidden, 3, 100);
        snug_free(kept);
        stats_after_collection();
        CHECK(snug_size((void *)~hidden) && is_filled((void *)~hidden, 3, 100));
        CHECK(snug_verify(NULL));
    }
}

static bool lies_in(const void *block, const void *memory, size_t bytes)
{
    return (uintptr_t)block - (uintptr_t)memory < bytes;
}

static void blocks_come_from_the_right_bank(void)
{
    static struct snug_bank bank;
    static uint64_t dma[HEAP_BYTES / 32];

    CHECK_EQ(snug_add_bank(&bank, dma, sizeof dma, SNUG_MEMORY_DMA), SNUG_OK);
    CHECK(grow_chain(1, 0)); /* with no objects, blocks keep what they have had */

    const size_t before = snug_stats().free_bytes;
    void *buffer = snug_fixed_with(100, 64, false, SNUG_MEMORY_DMA);
    CHECK(lies_in(buffer, dma, sizeof dma) && (uintptr_t)buffer % 64 == 0);
    buffer = snug_fixed_resize(buffer, 1000);
    CHECK(lies_in(buffer, dma, sizeof dma));
    snug_collect();
    snug_free(buffer);
    CHECK(free_is_refused(buffer, "double"));
    CHECK(before - stats_after_collection().free_bytes <= 64); /* and so is the bank's table */

    /* Any block comes from the first region while that has room. */
    CHECK(lies_in(snug_fixed(HEAP_BYTES * 7 / 8), region, sizeof region));
    CHECK(lies_in(snug_fixed(HEAP_BYTES / 6), dma, sizeof dma));
    CHECK(!snug_fixed_with(HEAP_BYTES / 6, 8, false, SNUG_MEMORY_DMA));
}

static void resize_grows_in_place_both_ways(void)
{
    char *const below = snug_fixed(200);
    char *const block = snug_fixed(200);
    char *const above = snug_fixed(200);

    CHECK(snug_fixed(8));
    fill(block, 5, 200);
    snug_free(above);
    snug_free(below);
    CHECK(snug_fixed_resize(block, 380) == block);
    CHECK(snug_fixed_resize(block, 600) == below && is_filled(below, 5, 200));
}

static void one_buffer_grows_to_fill_the_heap(void)
{
    for (size_t objects = 0; objects <= 1; objects++) {
        size_t length = 0;
        char *text = NULL;

        start_fresh();
        CHECK_EQ(grow_chain(objects, 0), objects);
        for (char *longer; (longer = snug_fixed_resize(text, length + 100)); length += 100) {
            text = longer;
            fill(text + length, 'x', 100);
        }
        CHECK(length >= HEAP_BYTES * 9 / 10 && is_filled(text, 'x', length));
    }
}

static void shrinking_the_largest_block_leaves_one_piece(void)
{
    for (int i = 0; i < 30; i++) {
        void *const block = snug_fixed_bytes(i % 2 ? 4096 : snug_stats().largest_bytes - 32);

        CHECK(block && snug_fixed_resize(block, 500));
    }
    CHECK(snug_stats().largest_bytes + 100 > snug_stats().free_bytes);
}

static void data_that_looks_like_a_chunk_is_not_joined(void)
{
    char *const block = snug_fixed_bytes(200);
    char *const next = snug_fixed_bytes(200);
    struct snug_chunk *const record = (struct snug_chunk *)next - 1;

    CHECK(snug_fixed(8) && next > block);
    fill(block, 0, 100);
    record->footer = (uint32_t)-8;
    *snug_header_of((uintptr_t)next - 64) = SNUG_KIND_FIXED_FREE + 8;
    snug_free(next);
    CHECK(snug_size(block) >= 200 && snug_fixed_bytes(200) == next);
}

static void objects_find_room_after_blocks_without_a_collection(void)
{
    CHECK(snug_fixed(100) && snug_fixed(2000));
    CHECK(snug_try_bytes(100) && snug_bytes(HEAP_BYTES / 2));
    CHECK_EQ(snug_stats().collections, 0);
}

static void room_follows_blocks_and_remembers_the_least(void)
{
    const size_t total = snug_stats().total_bytes;
    void *const block = snug_fixed(5000);
    const size_t left = snug_room().free_bytes;

    CHECK(total - left >= 5000 && total - left < 5032);
    snug_free(snug_fixed(1000));
    snug_free(block);
    CHECK_EQ(snug_room().free_bytes, total);
    CHECK(snug_room().least_free_bytes <= left - 1000);
    snug_reset_room();
    CHECK_EQ(snug_room().least_free_bytes, total);
    CHECK_EQ(grow_chain(100, 3), 100);

    const size_t live_bytes = stats_after_collection().live_bytes;
    CHECK_EQ(live_bytes, total - snug_room().free_bytes);
}

static void *lent[3];

static void lend_at(enum snug_event event)
{
    (void)event;
    if (!lent[0]) {
        for (size_t i = 0; i < 3; i++) {
            lent[i] = snug_try_fixed(100);
            CHECK(lent[i]);
            fill(lent[i], (uint8_t)i, 100);
        }
        CHECK(!snug_try_fixed(1000));
        snug_free_wiped(lent[1]);
    }
}

static void try_takes_from_the_headroom_in_a_collection(void)
{
    static const struct snug_hooks hooks = {.on = lend_at, .events = SNUG_EVENT(PINNED)};
    static struct snug_feature feature;

    CHECK(!snug_try_fixed(8) && snug_set_headroom(1000));
    CHECK_EQ(grow_chain(50, 2), 50);
    snug_lock();
    CHECK(snug_attach(&feature, sizeof feature, &hooks));
    snug_unlock();
    snug_collect();
    CHECK(snug_verify(NULL) && is_filled(lent[0], 0, 100) && is_filled(lent[2], 2, 100));
    CHECK(snug_size(lent[0]) >= 100 && free_is_refused(lent[1], "double"));

    /* The headroom is whole again, and serves a full heap with no collection. */
    CHECK(grow_chain(SIZE_MAX, 0) > 0);

    const uint32_t collections = snug_stats().collections;
    CHECK(snug_try_fixed(1000) && !snug_try_fixed(1000));
    CHECK_EQ(snug_stats().collections, collections);
}

/* The lock stands for a task that an interrupt has stopped inside the heap. */
static void *free_a_block_behind_the_lock(void)
{
    void *const block = snug_fixed_bytes(HEAP_BYTES / 2);

    CHECK(block);
    snug_lock();
    snug_free(block);
    snug_unlock();
    return block;
}

static void a_deferred_block_serves_the_next_request(void)
{
    void *const block = free_a_block_behind_the_lock();

    CHECK_EQ(snug_try_fixed(HEAP_BYTES / 2), block);
    snug_free(block);
    CHECK_EQ(free_a_block_behind_the_lock(), block);
    CHECK_EQ(snug_fixed_bytes(HEAP_BYTES / 2), block);
    CHECK_EQ(snug_stats().collections, 0);
}

static void *ballast;

static bool free_the_ballast(size_t size_bytes)
{
    CHECK_EQ(size_bytes, HEAP_BYTES / 2);
    snug_free(ballast);
    return true;
}

static void the_hook_can_make_room_among_blocks_alone(void)
{
    CHECK((ballast = snug_fixed_bytes(HEAP_BYTES / 2)));
    snug_on_out_of_memory(free_the_ballast);
    CHECK_EQ(snug_fixed_bytes(HEAP_BYTES / 2), ballast);
}

static unsigned hook_calls;

static bool make_an_object_in_vain(size_t size_bytes)
{
    (void)size_bytes;
    CHECK(++hook_calls != 3 || snug_bytes(4));
    return true;
}

static void a_first_object_gives_the_hook_no_more_turns(void)
{
    CHECK((ballast = snug_fixed_bytes(HEAP_BYTES / 2)));
    snug_on_out_of_memory(make_an_object_in_vain);
    CHECK(!snug_fixed_bytes(HEAP_BYTES / 2));
    CHECK_EQ(hook_calls, 8);
}

static void resize_refuses_what_is_no_block_or_no_size(void)
{
    char *const block = snug_fixed_bytes(100);

    CHECK(!snug_fixed_resize(block, SIZE_MAX));
    complaint = NULL;
    CHECK(!snug_fixed_resize(block + 16, 200) && strstr(complaint, "inside"));
    CHECK(snug_size(block) >= 100);
}

static bool add_up_lwip(const struct snug_item *item, void *bytes)
{
    *(size_t *)bytes += strcmp(item->type_name, "lwIP") == 0 ? item->size_bytes : 0;
    return true;
}

/* The last case, since the heap is then kept. */
static void a_name_follows_its_block(void)
{
    void **block = snug_malloc_named(41, "lwIP");
    size_t bytes = 0;

    fill(block, 7, snug_size(block));
    CHECK(snug_size(block) >= 41 && snug_malloc_with(100, 0));
    block = snug_fixed_resize(block, 3000);
    CHECK(is_filled(block, 7, 41));
    block = snug_fixed_resize(block, 2000);
    store_object(block + 10);
    CHECK(stats_after_collection().live_bytes > 6000);
    snug_walk(add_up_lwip, &bytes);
    CHECK(bytes >= 2000 && bytes < 2064);
}

/* Three clients take large buffers, among small blocks that come and go. */
static void large_buffers_are_seldom_refused(void)
{
    static uint64_t larger[65536 / 8];
    static void *blocks[3 + 100];
    uint32_t random = 1;
    unsigned refused = 0;

    CHECK_EQ(snug_init(larger, sizeof larger), SNUG_OK);
    for (int buffers = 0; buffers < 4000;) {
        random = random * 1664525 + 1013904223;

        const bool is_large = random >> 30 == 0;
        void **const slot = &blocks[is_large ? (random >> 8) % 3 : 3 + (random >> 8) % 100];

        if (*slot) {
            snug_free(*slot);
            *slot = NULL;
            continue;
        }
        random = random * 1664525 + 1013904223;
        *slot = snug_fixed_bytes(is_large ? 4096 + (random >> 12) % 9216 : (random >> 16) % 256);
        buffers += is_large;
        refused += !*slot;
    }
    check_note("refused", refused);
    CHECK(refused <= 4);
}

int main(void)
{
    RUN_FRESH(block_stays_without_a_reference);
    RUN_FRESH(only_a_scanned_block_keeps_objects);
    RUN_FRESH(recycled_block_keeps_nothing);
    RUN_FRESH(pointers_from_before_a_reset_keep_nothing);
    RUN_FRESH(any_power_of_two_aligns);
    RUN_FRESH(impossible_requests_fail_at_once);
    RUN_FRESH(empty_blocks_are_distinct);
    RUN_FRESH(bad_frees_are_reported_and_not_obeyed);
    RUN_FRESH(collected_objects_survive_free_and_resize);
    RUN_FRESH(resize_keeps_contents_or_fails_cleanly);
    RUN_FRESH(shrinking_drops_pointers);
    RUN_FRESH(each_side_can_have_the_whole_heap);
    RUN_FRESH(freed_blocks_count_as_free);
    RUN_FRESH(blocks_alone_never_collect);
    RUN_FRESH(blocks_do_not_cut_up_the_movable_space);
    RUN_FRESH(request_slides_when_that_makes_room);
    RUN_FRESH(headroom_outlasts_a_full_heap);
    RUN_FRESH(idle_collection_rests_beside_a_large_headroom);
    RUN_FRESH(bins_outlast_marking_that_gives_way);
    RUN_FRESH(blocks_come_from_the_right_bank);
    RUN_FRESH(resize_grows_in_place_both_ways);
    RUN_FRESH(one_buffer_grows_to_fill_the_heap);
    RUN_FRESH(shrinking_the_largest_block_leaves_one_piece);
    RUN_FRESH(large_buffers_are_seldom_refused);
    RUN_FRESH(data_that_looks_like_a_chunk_is_not_joined);
    RUN_FRESH(objects_find_room_after_blocks_without_a_collection);
    RUN_FRESH(room_follows_blocks_and_remembers_the_least);
    RUN_FRESH(try_takes_from_the_headroom_in_a_collection);
    RUN_FRESH(a_deferred_block_serves_the_next_request);
    RUN_FRESH(the_hook_can_make_room_among_blocks_alone);
    RUN_FRESH(a_first_object_gives_the_hook_no_more_turns);
    RUN_FRESH(resize_refuses_what_is_no_block_or_no_size);
    RUN_FRESH(a_name_follows_its_block);
    return check_summary();
}
