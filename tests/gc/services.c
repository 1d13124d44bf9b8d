/* Pins, resizing, the hook, statistics, walks, banks and idle collection, each by its contract. */
#include "support.h"

#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_pool.h"
#include "snug_walk.h"
#include "snug_withhold.h"

#include <string.h>

enum {
    REGION_BYTES = 4096,
    BANK_BYTES = 1024
};
#define NODE_BYTES footprint(sizeof(struct node))

struct vector {
    uintptr_t count;
    void *items[];
};
SNUG_TYPE(node, struct node, next, other);
SNUG_POOL_TYPE(cell, struct node, next, other);
SNUG_EXACT_FLEX_TYPE(vector, items, struct vector);

static unsigned calls;

/* ---- Pins ---- */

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
    CHECK(snug_stats().total_bytes - count * footprint(0) < 2 * sizeof(void *));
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

static void a_fixed_block_needs_no_pin(void)
{
    start_heap(REGION_BYTES);

    void *const block = snug_fixed(8);
    CHECK(snug_unpin(block) && snug_unpin(block) && snug_pin(block));
    CHECK(collect() > 0);
    snug_free(block);
    CHECK_EQ(collect(), 0);
}

static void fixed_blocks_that_fill_half_a_region_leave_the_rest_whole(void)
{
    const size_t region_bytes = at_most(memory_bytes(), 1 << 20);

    start_heap(region_bytes);
    for (size_t i = 0; i < region_bytes / 2 / 104; i++) {
        CHECK(snug_fixed_bytes(100));
    }
    CHECK(snug_bytes(region_bytes / 3));
}

static bool is_masked(void)
{
    const uint32_t state = snug_port_mask();
    const uint32_t masked = snug_port_mask();

    snug_port_restore(state);
    return state == masked;
}

static void calls_leave_interrupts_and_the_lock_as_they_found_them(void)
{
    for (int masked = 0; masked < 2; masked++) {
        start_heap(REGION_BYTES);

        const uint32_t state = snug_port_mask();
        if (!masked) {
            snug_port_restore(state);
        }
        pretence.lock_depth = 2;
        for (size_t i = 0; i < 300; i++) {
            roots[i % 8] = i % 3 ? snug_alloc(i) : snug_new(node);
            CHECK(snug_pin(roots[i % 8]) && snug_resize(roots[i % 8], 1));
            CHECK(snug_unpin(roots[i % 8]) && !snug_try_bytes(4000) && !snug_bytes(4000));
            CHECK(is_masked() == masked && pretence.lock_depth == 2);
        }
        pretence.lock_depth = 0;
        snug_port_restore(state);
    }
}

/* ---- Resizing ---- */

static void a_copy_leaves_other_pointers_with_the_unchanged_original(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_alloc(20);
    roots[1] = snug_bytes(1);
    write_pattern(roots[0], 20, 1);
    roots[2] = snug_resize(roots[0], 200);
    CHECK_EQ(collect(), footprint(20) + footprint(1) + footprint(200));
    CHECK(has_pattern(roots[0], 20, 1) && has_pattern(roots[2], 20, 1));
    CHECK(is_zero((char *)roots[2] + 20, 180));
}

static void the_newest_object_grows_and_any_shrinks_in_place(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_alloc(100);
    roots[1] = snug_alloc(20);
    write_pattern(roots[0], 100, 1);
    CHECK(snug_pin(roots[1]) && snug_resize(roots[1], 500) == roots[1]);
    CHECK(snug_resize(roots[0], 9) == roots[0]);
    CHECK(has_pattern(roots[0], 9, 1) && is_zero((char *)roots[0] + 9, 3));
    CHECK_EQ(collect(), footprint(9) + footprint(500));
    CHECK(snug_unpin(roots[1]) && !snug_unpin(roots[1]));
}

static void a_pinned_object_is_never_copied(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(20);
    roots[1] = snug_bytes(20);
    CHECK(snug_pin(roots[0]) && !snug_resize(roots[0], 21));
    CHECK(snug_resize(roots[0], 20) == roots[0]);
}

static void a_resize_keeps_whole_elements_and_drops_the_rest(void)
{
    for (int kind = 0; kind < 3; kind++) {
        const size_t element = kind ? sizeof(void *) : sizeof(struct node);

        start_heap(REGION_BYTES);

        char *const array = roots[0] = kind == 0   ? (void *)snug_new_array(node, 4)
                                       : kind == 1 ? snug_refs(4)
                                                   : (void *)snug_new_array(vector, 3);
        for (size_t i = 1; i < 4; i++) {
            *(struct node **)(array + i * element) = new_node(i);
        }
        CHECK(snug_resize(array, 2 * element + 1) == array);
        CHECK_EQ(collect(), footprint(3 * element) + 2 * NODE_BYTES);
        CHECK_EQ((*(struct node **)(array + 2 * element))->value, 2);
        CHECK(snug_size(snug_resize(array, 0)) >= (kind == 1 ? 0 : element));
    }
}

/* ---- Trying ---- */

static void trying_never_collects_and_goes_on_through_the_holes(void)
{
    size_t count = 0;

    start_heap(REGION_BYTES);
    for (size_t i = 0; i < 4; i++) {
        leave_garbage(i == 3 ? 300 : 100);
        statics[i] = (uintptr_t)snug_bytes(8);
    }
    roots[0] = snug_bytes(snug_stats().largest_bytes);
    CHECK(snug_pin(roots[0]));
    collect();
    while (!snug_try_bytes(200)) {
        CHECK(++count < 4);
    }
    CHECK(count > 0 && !snug_try_bytes(200) && !snug_try_bytes(200));
    CHECK_EQ(snug_stats().collections, 1);

    start_heap(8192);
    CHECK(!snug_try_bytes(SNUG_SMALL_DATA_BYTES + 1) && snug_try_bytes(SNUG_SMALL_DATA_BYTES));
}

static void withheld_memory_cannot_be_had_until_it_is_given_back(void)
{
    start_heap(REGION_BYTES);
    leave_garbage(8);

    const struct snug_withheld withheld = snug_withhold();
    CHECK(!snug_try_bytes(8));
    snug_give_back(withheld);
    CHECK(snug_try_bytes(8));
}

/* ---- The hook ---- */

static bool drop_one_root(size_t size_bytes)
{
    CHECK(size_bytes >= 1000 && size_bytes < 1008 && pretence.lock_depth == 0);
    roots[calls++] = NULL;
    return true;
}

static bool ask_for_ever(size_t size_bytes)
{
    calls++;
    CHECK(!snug_bytes(size_bytes) && snug_bytes(8));
    snug_collect();
    return true;
}

static bool give_up(size_t size_bytes)
{
    return !drop_one_root(size_bytes);
}

static void fill_the_roots(snug_out_of_memory_hook *hook)
{
    start_heap(REGION_BYTES);
    for (size_t i = 0; i < 8; i++) {
        roots[i] = snug_bytes(480);
    }
    calls = 0;
    snug_on_out_of_memory(hook);
}

static void the_hook_may_drop_references_until_the_request_fits(void)
{
    fill_the_roots(drop_one_root);
    CHECK(snug_bytes(1000));
    CHECK_EQ(calls, 2);
    CHECK(snug_bytes(1000));
    CHECK_EQ(calls, 2);
}

static void the_hook_may_allocate_and_collect_and_cannot_hang(void)
{
    fill_the_roots(ask_for_ever);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 8);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 16);
}

static void the_hook_may_decline_and_be_removed(void)
{
    fill_the_roots(give_up);
    CHECK(!snug_bytes(1000));
    snug_on_out_of_memory(NULL);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 1);
}

/* ---- Statistics and walks ---- */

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
    roots[0] = snug_bytes(1000);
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

static void a_freed_block_counts_as_the_largest_in_a_heap_of_fixed_blocks(void)
{
    start_heap(REGION_BYTES);

    void *const block = snug_fixed_bytes(500);
    while (snug_fixed_bytes(0)) {
    }
    snug_free(block);
    CHECK(snug_stats().largest_bytes >= 500);
    CHECK(snug_fixed_bytes(snug_stats().largest_bytes));
}

static uint32_t count_by_tens(void)
{
    return UINT32_MAX - 15 + 10 * calls++;
}

static void a_pause_spans_every_collection_of_one_call(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(3000);
    snug_time_pauses(count_by_tens);
    calls = 0;
    collect();
    CHECK_EQ(snug_stats().longest_pause, 10);
    calls = 0;
    CHECK(!snug_bytes(3000));
    CHECK_EQ(snug_stats().longest_pause, 10 * (snug_stats().collections - 1));

    const uint32_t longest = snug_stats().longest_pause;
    collect();
    snug_time_pauses(NULL);
    calls = 0;
    collect();
    CHECK(snug_stats().longest_pause == longest && calls == 0);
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
    roots[0] = new_node(0);
    CHECK(snug_resize(snug_refs(20), 8) && snug_pin(roots[0]));
    calls = 0;
    snug_walk(note_item, items);
    CHECK(calls == 3 && items[0].address == roots[0] && items[0].size_bytes == NODE_BYTES);
    CHECK(strcmp(items[0].type_name, "node") == 0 && items[0].pins == 1 && !items[0].free);
    CHECK(strcmp(items[1].type_name, "refs") == 0 && !items[1].pins && !items[1].fixed);
    CHECK(strcmp(items[2].type_name, "free") == 0 && items[2].free);
}

/* ---- Banks ---- */

static void start_banks(void)
{
    start_heap(BANK_BYTES);
    snug_set_first_kinds(SNUG_MEMORY_DMA);
    CHECK_EQ(snug_add_bank(&banks[0], memory() + 2 * BANK_BYTES, 2 * BANK_BYTES, SNUG_MEMORY_FAST),
             SNUG_OK);
    CHECK_EQ(snug_add_bank(&banks[1], memory() + BANK_BYTES, BANK_BYTES,
                           SNUG_MEMORY_DMA | SNUG_MEMORY_EXTERNAL),
             SNUG_OK);
}

/* 0 for the first region, 2 for the first bank and 1 for the second. */
static size_t place_of(const void *object)
{
    CHECK(object);
    return at_most((size_t)((const char *)object - memory()) / BANK_BYTES, 2);
}

static void banks_fill_in_order_before_any_collection(void)
{
    start_banks();
    CHECK_EQ(place_of(snug_bytes(900)), 0);
    CHECK_EQ(place_of(snug_bytes(900)), 2);
    CHECK_EQ(place_of(snug_bytes(900)), 2);
    CHECK_EQ(place_of(snug_bytes(900)), 1);
    CHECK_EQ(snug_stats().collections, 0);
    CHECK_EQ(place_of(snug_bytes(1900)), 2);
}

static void an_object_gets_and_keeps_the_kind_of_memory_that_it_asks_for(void)
{
    start_banks();
    CHECK(!snug_bytes_in(SNUG_MEMORY_DMA | SNUG_MEMORY_FAST, 8));
    CHECK(!snug_bytes_in(SNUG_MEMORY_DMA, 1500) && snug_stats().collections == 0);
    CHECK_EQ(place_of(snug_new_in(SNUG_MEMORY_FAST, node)), 2);
    CHECK_EQ(place_of(snug_refs_in(SNUG_MEMORY_EXTERNAL, 2)), 1);
    roots[0] = snug_alloc_in(SNUG_MEMORY_DMA, 8);
    roots[1] = snug_bytes_in(SNUG_MEMORY_DMA, 800);
    CHECK(place_of(roots[0]) == 0 && place_of(roots[1]) == 0);
    CHECK_EQ(place_of(snug_resize(roots[0], 800)), 1);
    CHECK(!snug_resize(roots[0], 1500));
}

static void a_list_across_banks_slides_within_each(void)
{
    static const uint8_t kinds[] = {SNUG_MEMORY_DMA, SNUG_MEMORY_EXTERNAL, SNUG_MEMORY_FAST};
    size_t count = 0;

    start_banks();
    for (; count < 24; count++) {
        struct node *const node = snug_new_in(kinds[count % 3], node);

        CHECK(snug_bytes_in(kinds[count % 3], 20));
        *node = (struct node){roots[0], NULL, count};
        roots[0] = node;
    }
    CHECK_EQ(collect(), count * NODE_BYTES);
    CHECK_EQ(snug_pins_in_the_way(NULL, 0), 0);
    for (const struct node *node = roots[0]; count > 0; node = node->next) {
        CHECK(node->value == --count && place_of(node) == count % 3);
    }
}

/* ---- Idle collection ---- */

/* Fills the heap with a list, with garbage after each node. Returns its bytes. */
static size_t make_lace(void)
{
    size_t bytes = 0;

    for (; snug_stats().largest_bytes > 200; bytes += NODE_BYTES) {
        struct node *const node = new_node(0);

        leave_garbage(120);
        node->next = roots[0];
        roots[0] = node;
    }
    return bytes;
}

static void idle_collects_only_when_half_of_the_free_memory_is_used(void)
{
    start_heap(REGION_BYTES);
    CHECK(!snug_idle());
    leave_garbage(1900);
    CHECK(!snug_idle());
    leave_garbage(200);
    CHECK(snug_idle() && !snug_idle());
    CHECK(snug_stats().collections == 1 && snug_stats().idle_collections == 1);
    CHECK_EQ(snug_stats().slides, 0);
}

static void idle_notices_the_half_way_point_among_survivors(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_refs(8);
    for (size_t i = 0; i < 8; i++) {
        leave_garbage(200);
        ((void **)roots[0])[i] = snug_bytes(100);
    }
    CHECK(snug_idle() && !snug_idle() && snug_stats().slides == 0);

    const size_t half = snug_stats().free_bytes / 2;
    for (bool due = false; !due;) {
        leave_garbage(12);
        due = snug_stats().free_bytes < half;
        CHECK_EQ(snug_idle(), due);
    }
}

static void idle_steps_join_the_pieces_a_budget_at_a_time(void)
{
    uint32_t slides[2];

    for (size_t large = 0; large < 2; large++) {
        start_heap(REGION_BYTES);
        snug_set_idle(large ? REGION_BYTES : 0, NULL);

        const size_t live_bytes = make_lace();
        for (int steps = 0; snug_idle(); steps++) {
            CHECK(steps < 100);
        }
        CHECK_EQ(snug_stats().live_bytes, live_bytes);
        CHECK(snug_stats().largest_bytes > REGION_BYTES / 6);
        slides[large] = snug_stats().slides;
    }
    CHECK(slides[0] > 2 && slides[1] == 1);
}

static bool work_arrives_late(void)
{
    return ++calls > 2;
}

static void idle_marking_gives_way_and_an_allocation_does_not(void)
{
    for (int bare = 0; bare < 2; bare++) {
        start_heap(REGION_BYTES);
        snug_set_idle(REGION_BYTES, bare ? work_arrives_late : NULL);

        const size_t live_bytes = make_lace();
        calls = 0;
        pretence.task_waiting = !bare;
        CHECK(snug_idle() && snug_idle());
        CHECK(snug_stats().collections == 0 && snug_stats().idle_collections == 0);
        CHECK(snug_bytes(2000));
        CHECK_EQ(snug_stats().live_bytes, live_bytes);
    }
}

static unsigned patience;

static bool work_arrives_at_last(void)
{
    return ++calls > patience;
}

/* A tree of cells and objects, some of them pinned, beside a task that is copying a root. */
static void plant_a_mixed_tree(size_t count)
{
    struct node **const nodes = (struct node **)(memory() + REGION_BYTES);

    for (size_t i = 0; i < count; i++) {
        nodes[i] = i % 5 ? snug_new(cell) : new_node(0);
        nodes[i]->value = i;
        CHECK(i % 25 || snug_pin(nodes[i]));
        if (i) {
            *(i % 2 ? (void **)&nodes[(i - 1) / 2]->next : &nodes[(i - 1) / 2]->other) = nodes[i];
        }
    }
    roots[0] = nodes[0];
    pretence.registers[0] = pretence.registers[1] = (uintptr_t)roots;
}

static void idle_marking_may_give_way_at_any_point(void)
{
    const size_t count = 60;
    bool finished = false;

    for (patience = 0; !finished; patience++) {
        start_heap(REGION_BYTES);
        snug_set_idle(REGION_BYTES, work_arrives_at_last);
        plant_a_mixed_tree(count);
        while (snug_stats().free_bytes > 200) {
            leave_garbage(50);
        }
        calls = 0;
        CHECK(snug_idle());
        finished = snug_stats().collections;
        collect();
        for (size_t i = 0; i < count; i++) {
            const struct node *node = roots[0];

            for (int bit = 30 - __builtin_clz((unsigned)i + 1); bit >= 0; bit--) {
                node = (i + 1) >> bit & 1 ? node->other : node->next;
            }
            CHECK(snug_size(node) && node->value == i);
        }
    }
    CHECK(patience > 10);
}

static void give_way_in_a_table(bool untyped)
{
    const size_t count = SNUG_MARK_STACK_DEPTH + 40;
    bool finished = false;

    for (patience = 0; !finished; patience++) {
        start_heap(REGION_BYTES);
        snug_set_idle(REGION_BYTES, work_arrives_at_last);
        roots[0] = untyped ? snug_alloc(count * sizeof(void *)) : snug_refs(count);
        for (size_t i = 0; i < count; i++) {
            ((void **)roots[0])[i] = snug_refs(1);
        }
        while (snug_stats().free_bytes > 200) {
            leave_garbage(50);
        }
        calls = 0;
        CHECK(snug_idle());
        finished = snug_stats().collections;
        CHECK_EQ(collect(), footprint(count * sizeof(void *)) + count * footprint(sizeof(void *)));
    }
}

static void idle_marking_may_give_way_in_a_rescan(void)
{
    give_way_in_a_table(true);
}

static void idle_marking_may_give_way_while_an_array_waits(void)
{
    give_way_in_a_table(false);
}

static void feed(void)
{
    CHECK(pretence.lock_depth > 0);
    calls++;
}

static void the_watchdog_is_fed_during_collections_until_it_is_removed(void)
{
    start_heap(REGION_BYTES);
    make_lace();
    calls = 0;
    snug_on_collecting(feed);
    collect();
    CHECK(calls > 3);
    calls = 0;
    snug_on_collecting(NULL);
    collect();
    CHECK_EQ(calls, 0);
}

static void a_new_heap_forgets_the_hooks_of_the_old(void)
{
    fill_the_roots(give_up);
    snug_on_collecting(feed);
    snug_set_idle(1, work_arrives_late);
    snug_time_pauses(count_by_tens);
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(3500);
    CHECK(!snug_bytes(1000));
    (void)snug_idle();
    collect();
    CHECK_EQ(calls, 0);
}

int main(void)
{
    RUN(a_pinned_buffer_lives_and_stays_with_no_reference_until_it_is_unpinned);
    RUN(pins_nest_255_deep);
    RUN(every_object_may_be_pinned);
    RUN(lone_pins_are_found_wherever_they_lie);
    RUN(an_interrupt_may_count_the_pins_of_a_pinned_object);
    RUN(a_fixed_block_needs_no_pin);
    RUN(fixed_blocks_that_fill_half_a_region_leave_the_rest_whole);
    RUN(calls_leave_interrupts_and_the_lock_as_they_found_them);
    RUN(a_copy_leaves_other_pointers_with_the_unchanged_original);
    RUN(the_newest_object_grows_and_any_shrinks_in_place);
    RUN(a_pinned_object_is_never_copied);
    RUN(a_resize_keeps_whole_elements_and_drops_the_rest);
    RUN(trying_never_collects_and_goes_on_through_the_holes);
    RUN(withheld_memory_cannot_be_had_until_it_is_given_back);
    RUN(the_hook_may_drop_references_until_the_request_fits);
    RUN(the_hook_may_allocate_and_collect_and_cannot_hang);
    RUN(the_hook_may_decline_and_be_removed);
    RUN(collecting_a_new_heap_changes_nothing);
    RUN(statistics_follow_a_short_life);
    RUN(a_freed_block_counts_as_the_largest_in_a_heap_of_fixed_blocks);
    RUN(a_pause_spans_every_collection_of_one_call);
    RUN(a_walk_shows_items_in_order_until_it_is_stopped);
    RUN(banks_fill_in_order_before_any_collection);
    RUN(an_object_gets_and_keeps_the_kind_of_memory_that_it_asks_for);
    RUN(a_list_across_banks_slides_within_each);
    RUN(idle_collects_only_when_half_of_the_free_memory_is_used);
    RUN(idle_notices_the_half_way_point_among_survivors);
    RUN(idle_steps_join_the_pieces_a_budget_at_a_time);
    RUN(idle_marking_gives_way_and_an_allocation_does_not);
    RUN(idle_marking_may_give_way_at_any_point);
    RUN(idle_marking_may_give_way_in_a_rescan);
    RUN(idle_marking_may_give_way_while_an_array_waits);
    RUN(the_watchdog_is_fed_during_collections_until_it_is_removed);
    RUN(a_new_heap_forgets_the_hooks_of_the_old);
    return check_summary();
}
