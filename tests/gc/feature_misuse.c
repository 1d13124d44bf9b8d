/* The features refuse an interrupt handler, a hook inside a collection and bad arguments, and what
 * is freed by hand is really gone. */
#include "support.h"

#include "snug_banks.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_pool.h"
#include "snug_weak.h"

#include <string.h>

enum {
    REGION_BYTES = 8192,
    BLOCK_BYTES = 100,
};

SNUG_POOL_TYPE(cell, struct node, next, other);

static struct snug_bank banks[3];
static void *block;
static unsigned tries;

static void start_with_a_bank_awake_and_one_asleep(void)
{
    start_heap(REGION_BYTES);
    for (size_t i = 0; i < 2; i++) {
        CHECK_EQ(snug_add_bank(&banks[i], memory() + (i + 1) * REGION_BYTES, REGION_BYTES, 0),
                 SNUG_OK);
    }
    CHECK(snug_suspend_bank(&banks[1]));
    roots[0] = new_node(7);
    block = snug_fixed(BLOCK_BYTES);
    write_pattern(block, BLOCK_BYTES, 3);
    tries = 0;
}

static void expect_no_change(void)
{
    CHECK(tries > 0);
    (void)collect();
    CHECK(((struct node *)roots[0])->value == 7 && has_pattern(block, BLOCK_BYTES, 3));
    CHECK(snug_stats().total_bytes > REGION_BYTES && snug_stats().total_bytes < 2 * REGION_BYTES);
}

static void try_what_needs_the_heap_at_rest(void)
{
    tries++;
    CHECK_EQ(snug_add_bank(&banks[2], memory() + 3 * REGION_BYTES, REGION_BYTES, 0),
             SNUG_BAD_CONTEXT);
    CHECK_EQ(snug_init(memory(), REGION_BYTES), SNUG_BAD_CONTEXT);
    CHECK(!snug_suspend_bank(&banks[0]) && !snug_resume_bank(&banks[1]));
    CHECK(!snug_fixed(8) && !snug_fixed_resize(block, 1000) && !snug_new(cell));
    CHECK(!snug_fixed_with(8, 64, true, 0) && !snug_set_headroom(64));
}

static void try_in_an_interrupt(void)
{
    try_what_needs_the_heap_at_rest();
    CHECK_EQ(snug_stats_in(0).total_bytes, 0);
    CHECK(!snug_malloc_named(8, "name"));
    snug_on_thrashing(NULL);
}

static void an_interrupt_is_refused(void)
{
    start_with_a_bank_awake_and_one_asleep();
    in_interrupt(try_in_an_interrupt);
    expect_no_change();
}

static void a_hook_inside_a_collection_is_refused(void)
{
    start_with_a_bank_awake_and_one_asleep();
    snug_on_collecting(try_what_needs_the_heap_at_rest);
    snug_collect();
    snug_on_collecting(NULL);
    expect_no_change();
}

static void a_bank_that_was_never_added_neither_sleeps_nor_wakes(void)
{
    start_with_a_bank_awake_and_one_asleep();
    tries++;
    CHECK(!snug_suspend_bank(&banks[2]) && !snug_resume_bank(&banks[2]));
    CHECK(snug_resume_bank(&banks[0]) && snug_suspend_bank(&banks[1]));
    expect_no_change();
}

static void free_the_block(void)
{
    snug_free(block);
}

static void resize_the_block(void)
{
    (void)snug_fixed_resize(block, 200);
}

static void take_a_block(void)
{
    (void)snug_fixed(BLOCK_BYTES);
}

/* Between two others, so that it stays a chunk of its own. */
static void start_with_a_block(void)
{
    start_heap(REGION_BYTES);
    CHECK(snug_fixed(8) && (block = snug_fixed(BLOCK_BYTES)) && snug_fixed(8));
}

static void by_default_a_freed_block_stops_free_and_resize(void)
{
    start_with_a_block();
    free_the_block();
    expect_trap(free_the_block);
    expect_trap(resize_the_block);
}

/* It leaves the footer, as a stale pointer to a shorter struct would. */
static void a_write_to_a_freed_blocks_links_stops_the_next_call(void)
{
    for (int is_deferred = 0; is_deferred < 2; is_deferred++) {
        start_with_a_block();

        const size_t bytes = snug_size(block);
        is_deferred ? in_interrupt(free_the_block) : free_the_block();
        for (size_t i = 0; i < bytes / sizeof(void *); i++) {
            ((void **)block)[i] = i + 2 == bytes / sizeof(void *) && is_deferred ? NULL : statics;
        }
        expect_trap(is_deferred ? snug_collect : take_a_block);
    }
}

static void a_wiped_block_keeps_no_secret(void)
{
    start_with_a_block();
    memset(block, 0x5A, BLOCK_BYTES);
    snug_free_wiped(block);
    snug_free_wiped(NULL);
    CHECK(is_zero(block, BLOCK_BYTES / 2) && !snug_size(block));
}

static unsigned finalised;

static void finalise(void *object)
{
    finalised += ((struct node *)object)->value == 7;
}

static void a_finaliser_follows_an_object_that_realloc_copies(void)
{
    start_heap(REGION_BYTES);
    pretence.stack[0] = (uintptr_t)new_node(7);
    CHECK(snug_add_finaliser((void *)pretence.stack[0], finalise));
    roots[0] = snug_fixed_resize((void *)pretence.stack[0], 10 * sizeof(struct node));
    pretence.stack[0] = 0;
    CHECK(roots[0] && snug_finalise_now() == 0);
    roots[0] = NULL;
    CHECK(snug_finalise_now() == 1 && finalised == 1);
}

static void a_discard_clears_a_weak_reference_just_past_its_cell(void)
{
    start_heap(REGION_BYTES);

    struct node *const cell = roots[0] = snug_new(cell);
    roots[1] = snug_weak(cell + 1);
    roots[0] = NULL;
    CHECK(snug_weak_get(roots[1]) && snug_discard(cell) && !snug_weak_get(roots[1]));
}

int main(void)
{
    RUN(an_interrupt_is_refused);
    RUN(a_hook_inside_a_collection_is_refused);
    RUN(a_bank_that_was_never_added_neither_sleeps_nor_wakes);
    RUN(by_default_a_freed_block_stops_free_and_resize);
    RUN(a_write_to_a_freed_blocks_links_stops_the_next_call);
    RUN(a_wiped_block_keeps_no_secret);
    RUN(a_finaliser_follows_an_object_that_realloc_copies);
    RUN(a_discard_clears_a_weak_reference_just_past_its_cell);
    return check_summary();
}
