/* Bad input gets a clear refusal, and nothing is lost. */
#include "support.h"

#include "snug_check.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_walk.h"
#include "snug_weak.h"

#include <string.h>

enum {
    REGION_BYTES = 2048
};

struct text {
    struct text *next;
    uint32_t letters[];
};
SNUG_TYPE(node, struct node, next, other);
SNUG_POOL_TYPE(cell, struct node, next, other);
SNUG_FLEX_TYPE(text, letters, struct text, next);

static unsigned calls;

static bool count_failure(size_t size_bytes)
{
    (void)size_bytes;
    calls++;
    return false;
}

static bool count_item(const struct snug_item *item, void *context)
{
    (void)item, (void)context;
    calls++;
    return true;
}

static bool same_stats(struct snug_stats a, struct snug_stats b)
{
    return a.free_bytes == b.free_bytes && a.total_bytes == b.total_bytes &&
           a.collections == b.collections;
}

/* ---- Calls at the wrong time ---- */

static void check_that_the_heap_is_closed(void)
{
    calls = 0;
    CHECK(!snug_new(node) && !snug_new_array(node, 2) && !snug_try_new(node));
    CHECK(!snug_bytes(8) && !snug_alloc(8) && !snug_refs(1) && !snug_try_bytes(8));
    CHECK(!snug_bytes(5000) && !snug_bytes_in(0, 8) && !snug_resize(roots[0], 500));
    CHECK(!snug_pin(roots[0]) && !snug_unpin(roots[0]));
    CHECK(!snug_add_scan(&ranges[0], statics, sizeof statics) && !snug_idle());
    CHECK_EQ(snug_add_bank(&banks[0], memory() + REGION_BYTES, 512, 0), SNUG_BAD_CONTEXT);
    CHECK(!snug_fixed(8) && !snug_fixed_resize(NULL, 8) && !snug_fixed_resize(roots[0], 8));
    CHECK(!snug_set_headroom(8) && !snug_verify(NULL) && !snug_linearise(NULL).rounds);
    CHECK(!snug_new(cell) && !snug_pin(roots[1]) && !snug_weak(roots[0]));
    CHECK(!snug_add_finaliser(roots[0], snug_free) && !snug_cancel_finaliser(roots[0]));
    snug_on_finalisers_due(NULL);
    snug_remove_range(&ranges[0]);
    snug_set_idle(1, NULL);
    snug_on_collecting(NULL);
    snug_time_pauses(NULL);
    snug_collect();
    snug_walk(count_item, NULL);
    CHECK_EQ(calls, 0);
    CHECK_EQ(snug_pins_in_the_way(NULL, 0), 0);
    CHECK_EQ(snug_stats().total_bytes, 0);
}

/* The first case. */
static void calls_before_initialisation_fail_cleanly(void)
{
    check_that_the_heap_is_closed();
    CHECK_EQ(snug_size(statics), 0);
}

static void try_everything_in_an_interrupt(void)
{
    check_that_the_heap_is_closed();
    CHECK_EQ(snug_init(memory(), REGION_BYTES), SNUG_BAD_CONTEXT);
}

static void calls_from_an_interrupt_fail_cleanly(void)
{
    start_heap(REGION_BYTES);
    roots[0] = new_node(7);
    roots[1] = snug_new(cell);

    const struct snug_stats before = snug_stats();
    in_interrupt(try_everything_in_an_interrupt);
    CHECK(same_stats(snug_stats(), before));
    roots[1] = NULL;
    CHECK_EQ(collect(), footprint(sizeof(struct node)));
}

static void try_everything_in_a_collection(void)
{
    const uint32_t collections = snug_stats().collections;

    CHECK(!snug_new(node) && !snug_bytes(8) && !snug_try_bytes(8) && !snug_bytes_in(0, 8));
    CHECK(!snug_idle() && !snug_new(cell) && !snug_fixed(8) && !snug_set_headroom(8));
    CHECK(!snug_verify(NULL) && !snug_linearise(NULL).rounds && !snug_run_finalisers());
    CHECK(!snug_pin((void *)statics[0]) && !snug_resize((void *)statics[0], 100));
    CHECK_EQ(snug_pins_in_the_way(NULL, 0), 0);
    snug_collect();
    CHECK_EQ(snug_stats().collections, collections);
    calls++;
}

static void calls_from_inside_a_collection_are_refused(void)
{
    start_heap(REGION_BYTES);
    CHECK_EQ(snug_add_bank(&banks[0], memory() + REGION_BYTES, 512, 0), SNUG_OK);
    statics[0] = (uintptr_t)new_node(0);
    for (size_t i = 1; i < 30; i++) {
        struct node *const node = new_node(i);

        leave_garbage(8);
        node->next = roots[0];
        roots[0] = node;
    }
    calls = 0;
    snug_on_collecting(try_everything_in_a_collection);
    CHECK_EQ(collect(), 30 * footprint(sizeof(struct node)));
    CHECK(calls > 1);
}

/* ---- Sizes ---- */

static void refuse_size(size_t bytes)
{
    CHECK(!snug_bytes(bytes) && !snug_alloc(bytes) && !snug_try_bytes(bytes));
    CHECK(!snug_bytes_in(0, bytes) && !snug_alloc_in(0, bytes));
    CHECK(!snug_resize(NULL, bytes) && !snug_fixed(bytes) && !snug_fixed_bytes(bytes));
    for (size_t i = 0; i < 4; i++) {
        CHECK(!snug_resize(roots[i], bytes));
    }
}

static void refuse_count(size_t count)
{
    CHECK(!snug_refs(count) && !snug_refs_in(0, count));
    CHECK(!snug_new_array(node, count) && !snug_new_array_in(0, node, count));
    CHECK(!snug_new_array(text, count));
}

static void impossible_sizes_fail_at_once(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(8);
    roots[1] = snug_refs(2);
    roots[2] = snug_new(node);
    roots[3] = snug_new(text);
    snug_on_out_of_memory(count_failure);
    calls = 0;

    const struct snug_stats before = snug_stats();
    for (size_t near = 0; near < 40; near++) {
        refuse_size(before.total_bytes - 3 + near);
        refuse_size(SIZE_MAX - near);
        refuse_count(SIZE_MAX - near);
        refuse_count(SIZE_MAX / sizeof(struct node) - 20 + near);
    }
    for (size_t power = REGION_BYTES; power; power *= 2) {
        for (size_t near = 0; near < 12; near++) {
            refuse_size(power + near - 8);
            refuse_count(power + near - 8);
        }
    }
    CHECK(same_stats(snug_stats(), before) && snug_verify(NULL));
    CHECK_EQ(calls, 0);
    CHECK(!snug_add_roots(&ranges[0], statics, SIZE_MAX / sizeof(void *) + 2));
    CHECK(!snug_fixed_with(8, 0, true, 0) && !snug_fixed_with(8, 24, true, 0) &&
          !snug_set_headroom(SIZE_MAX));
    CHECK(!snug_add_scan(&ranges[0], statics, SIZE_MAX) &&
          !snug_add_skip(&ranges[0], statics, SIZE_MAX));
}

static void empty_objects_are_distinct(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(0);
    roots[1] = snug_alloc(0);
    roots[2] = snug_refs(0);
    roots[3] = snug_new_array(node, 0);
    roots[4] = snug_try_bytes(0);
    CHECK_EQ(collect(), 5 * footprint(0));
    for (size_t i = 1; i < 5; i++) {
        CHECK((uintptr_t)roots[i] > (uintptr_t)roots[i - 1] && roots[i - 1]);
    }
}

static void a_full_heap_refuses_and_stays_usable(void)
{
    size_t count = 0;

    start_heap(REGION_BYTES);
    for (struct node *node; (node = snug_new(node)); count++) {
        *node = (struct node){roots[0], NULL, count};
        roots[0] = node;
    }
    CHECK_EQ(count, snug_stats().total_bytes / footprint(sizeof(struct node)));
    CHECK(!snug_new(node) && !snug_try_new(node));
    for (const struct node *node = roots[0]; count > 0; node = node->next) {
        CHECK_EQ(node->value, --count);
    }
    roots[0] = ((struct node *)roots[0])->next;
    CHECK(snug_new(node));
}

/* ---- Regions ---- */

static void every_small_region_works_or_is_refused(void)
{
    char *const guarded = memory() + 16;

    start_heap(REGION_BYTES);
    for (size_t bytes = 0; bytes <= 256; bytes++) {
        for (char *region = guarded; region < guarded + 8; region += 1 + bytes % 2) {
            write_pattern(region - 16, 16, 1);
            write_pattern(region + bytes, 16, 2);
            roots[0] = NULL;
            CHECK_EQ(snug_init(region, bytes), bytes < 64 ? SNUG_REGION_TOO_SMALL : SNUG_OK);
            if (bytes >= 64) {
                const size_t largest = snug_stats().largest_bytes;

                leave_garbage(largest);
                roots[0] = snug_alloc(largest);
                CHECK(roots[0] && largest + 40 >= bytes && !snug_bytes(0));
                CHECK_EQ(collect(), largest + 4);
            }
            CHECK(has_pattern(region - 16, 16, 1) && has_pattern(region + bytes, 16, 2));
        }
    }
}

static void an_unusable_layout_is_refused_and_the_old_heap_goes_on(void)
{
    struct snug_layout good;
    struct snug_layout bad;

    start_heap_with_stack(REGION_BYTES);
    roots[0] = new_node(7);
    CHECK_EQ(snug_init(memory(), (size_t)SNUG_MAX_REGION_BYTES + 1), SNUG_REGION_TOO_LARGE);
    CHECK_EQ(snug_init(memory(), SIZE_MAX), SNUG_REGION_TOO_LARGE);
    CHECK_EQ(snug_init((void *)(UINTPTR_MAX - 1023), 1024), SNUG_REGION_TOO_LARGE);

    snug_port_layout(&good);
    good.region = (struct snug_span){memory(), memory() + REGION_BYTES};
    bad = good;
    bad.region.from = NULL;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_REGION);
    bad = good;
    bad.stack_top = NULL;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STACK);
    bad = good;
    bad.bss.to = bad.bss.from;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STATIC_DATA);
    bad = good;
    bad.bss.from = bad.bss.to;
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STATIC_DATA);
    bad = good;
    bad.data = (struct snug_span){statics + 1, statics};
    CHECK_EQ(snug_init_with(&bad), SNUG_NO_STATIC_DATA);
    CHECK(collect() > 0 && ((struct node *)roots[0])->value == 7);

    roots[0] = NULL;
    CHECK_EQ(snug_init(NULL, 0), ON_HOST ? SNUG_NO_REGION : SNUG_OK);
    CHECK(ON_HOST || snug_stats().total_bytes > memory_bytes() / 50 * 49 - 40);
}

static void each_status_has_words_of_its_own(void)
{
    for (int status = SNUG_OK; status <= SNUG_BAD_CONTEXT + 1; status++) {
        for (int earlier = SNUG_OK; earlier < status; earlier++) {
            CHECK(strcmp(snug_status_text((enum snug_status)status),
                         snug_status_text((enum snug_status)earlier)) != 0);
        }
    }
}

static void an_unusable_bank_is_refused(void)
{
    char *const region = memory() + REGION_BYTES;

    start_heap(REGION_BYTES);
    CHECK_EQ(snug_add_bank(&banks[0], NULL, 512, 0), SNUG_NO_REGION);
    CHECK_EQ(snug_add_bank(&banks[0], region, 63, 0), SNUG_REGION_TOO_SMALL);
    CHECK_EQ(snug_add_bank(&banks[0], region, SIZE_MAX, 0), SNUG_REGION_TOO_LARGE);
    CHECK_EQ(snug_add_bank(&banks[0], region - 1, 512, 0), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_add_bank(&banks[0], region + 512, 512, 0), SNUG_OK);

    const size_t total_bytes = snug_stats().total_bytes;
    CHECK_EQ(snug_add_bank(&banks[0], region, 512, 0), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_add_bank(&banks[1], region, 513, 0), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_add_bank(&banks[1], region + 1023, 512, 0), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_stats().total_bytes, total_bytes);
    CHECK_EQ(snug_add_bank(&banks[1], region, 512, 0), SNUG_OK);
}

/* ---- Ranges and pointers ---- */

static void an_unusable_range_is_refused(void)
{
    struct snug_range on_the_stack;

    start_heap(REGION_BYTES);
    roots[0] = snug_alloc(64);
    CHECK(!snug_add_scan(NULL, statics, sizeof statics) && !snug_add_scan(&ranges[0], NULL, 8));
    CHECK(!snug_add_scan(&on_the_stack, statics, sizeof statics));
    CHECK(!snug_add_scan(roots[0], statics, sizeof statics));
    CHECK(!snug_add_roots(&ranges[0], roots[0], 1) && !snug_add_skip(&ranges[0], roots[0], 8));
    CHECK(!snug_add_scan(&ranges[0], (char *)roots[0] + 512, 8));
    CHECK(!snug_add_roots(&ranges[0], (char *)statics + 1, 1));
    snug_remove_range(&ranges[0]);
    snug_remove_range(NULL);
    CHECK(snug_add_scan(&ranges[0], statics, sizeof statics));
    CHECK(!snug_add_skip(&ranges[0], statics, sizeof statics));
    CHECK_EQ(collect(), footprint(64));
}

static void what_is_not_an_object_is_refused(void)
{
    start_heap(REGION_BYTES);

    char *const object = roots[0] = snug_bytes(20);
    char *const strays[] = {(char *)statics, memory(), object - 1, object + 24, object + 1000};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        CHECK(!snug_pin(strays[i]) && !snug_unpin(strays[i]) && !snug_resize(strays[i], 8));
        CHECK_EQ(snug_size(strays[i]), 0);
    }
    CHECK(!snug_pin(NULL) && !snug_unpin(NULL) && !snug_size(NULL));
    CHECK(!snug_resize(object + 8, 8) && !snug_unpin(object));
    CHECK_EQ(collect(), footprint(20));
}

int main(void)
{
    RUN(calls_before_initialisation_fail_cleanly);
    RUN(calls_from_an_interrupt_fail_cleanly);
    RUN(calls_from_inside_a_collection_are_refused);
    RUN(impossible_sizes_fail_at_once);
    RUN(empty_objects_are_distinct);
    RUN(a_full_heap_refuses_and_stays_usable);
    RUN(every_small_region_works_or_is_refused);
    RUN(an_unusable_layout_is_refused_and_the_old_heap_goes_on);
    RUN(each_status_has_words_of_its_own);
    RUN(an_unusable_bank_is_refused);
    RUN(an_unusable_range_is_refused);
    RUN(what_is_not_an_object_is_refused);
    return check_summary();
}
