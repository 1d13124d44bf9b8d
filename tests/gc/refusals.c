/* Bad input gets a clear refusal, and nothing is lost. */
#include "support.h"

#include "snug_banks.h"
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

static struct snug_bank bank;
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
    CHECK(!snug_pin(roots[0]) && !snug_unpin(roots[0]) && !snug_discard(roots[0]));
    CHECK(!snug_add_scan(&ranges[0], statics, sizeof statics) && !snug_idle());
    CHECK_EQ(snug_add_bank(&bank, memory() + REGION_BYTES, 512, 0), SNUG_BAD_CONTEXT);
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
    CHECK(!snug_discard((void *)statics[0]));
    CHECK_EQ(snug_pins_in_the_way(NULL, 0), 0);
    snug_collect();
    CHECK_EQ(snug_stats().collections, collections);
    calls++;
}

static void calls_from_inside_a_collection_are_refused(void)
{
    start_heap(REGION_BYTES);
    CHECK_EQ(snug_add_bank(&bank, memory() + REGION_BYTES, 512, 0), SNUG_OK);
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
        start_heap(2 * REGION_BYTES);

        const uint32_t state = snug_port_mask();
        if (!masked) {
            snug_port_restore(state);
        }
        pretence.lock_depth = 2;
        for (size_t i = 0; i < 300; i++) {
            roots[i % 8] = i % 3 ? snug_alloc(i) : snug_new(node);
            CHECK(snug_pin(roots[i % 8]) && snug_resize(roots[i % 8], 1));
            CHECK(snug_unpin(roots[i % 8]) && !snug_try_bytes(4000));
            CHECK(!snug_bytes(snug_stats().total_bytes - 4));
            CHECK(is_masked() == masked && pretence.lock_depth == 2);
        }
        pretence.lock_depth = 0;
        snug_port_restore(state);
    }
}

/* ---- Sizes ---- */

static void refuse_size(size_t bytes)
{
    CHECK(!snug_bytes(bytes) && !snug_alloc(bytes));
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
    for (size_t near = 0; near < 40; near++) {
        CHECK(!snug_try_bytes(before.total_bytes - 3 + near) && !snug_try_bytes(SIZE_MAX - near));
    }
    CHECK(calls == 0 && snug_stats().collections == 0);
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
        CHECK((uintptr_t)roots[i] < (uintptr_t)roots[i - 1] && roots[i]);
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
    CHECK(!snug_add_scan(&ranges[0], (char *)roots[0] - 512, 8));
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
    char *const strays[] = {(char *)statics, memory(), object - 1, object + 24, object - 1000};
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
    RUN(calls_leave_interrupts_and_the_lock_as_they_found_them);
    RUN(impossible_sizes_fail_at_once);
    RUN(empty_objects_are_distinct);
    RUN(a_full_heap_refuses_and_stays_usable);
    RUN(an_unusable_range_is_refused);
    RUN(what_is_not_an_object_is_refused);
    return check_summary();
}
