/* Quick collections lose nothing: not the spare that they mark in, nor what only settled objects
 * lead to. */
#include "snug_fixed.h"
#include "snug_internal.h"
#include "snug_weak.h"
#include "support.h"

enum {
    SETTLED_NODES = 40,
    BUFFER_BYTES = 5000
};

/* A large buffer, a table of nodes in roots[0], an untyped object, and last a small buffer. */
static void settle(void)
{
    start_heap(at_most(memory_bytes(), 16384));
    roots[1] = snug_bytes(BUFFER_BYTES);
    collect();
    roots[0] = snug_refs(SETTLED_NODES);
    for (size_t i = 0; i < SETTLED_NODES; i++) {
        struct node *const node = new_node(i);

        ((void **)roots[0])[i] = node;
    }
    roots[2] = snug_alloc(20);
    roots[3] = snug_bytes(20);
    collect();
}

static void turn_over(void)
{
    for (const uint32_t before = snug_stats().collections; snug_stats().collections == before;) {
        write_pattern(snug_bytes(100), 100, 0);
    }
}

/* Only a full collection counts the live bytes, so a change that it misses shows a short one. */
static void a_young_object_lives_through_a_settled_one(void)
{
    unsigned short_collections = 0;

    settle();
    for (uintptr_t round = 0; round < SETTLED_NODES; round++) {
        const size_t live_bytes = snug_stats().live_bytes;

        leave_garbage(500);

        struct node *const young = new_node(round);
        struct node *const *const nodes = roots[0];
        if (round % 2) {
            nodes[round]->other = young;
        } else {
            nodes[round]->value = (uintptr_t)young;
        }
        turn_over();
        short_collections += snug_stats().live_bytes == live_bytes;
        for (uintptr_t i = 0; i <= round; i++) {
            const struct node *const old = ((struct node **)roots[0])[i];
            const struct node *const held = i % 2 ? old->other : (void *)old->value;

            CHECK(snug_size(held) && held->value == i);
        }
    }
    CHECK(short_collections > SETTLED_NODES / 2);
}

static void settled_garbage_is_reclaimed_before_a_request_fails(void)
{
    for (size_t turns = 0; turns < 6; turns++) {
        settle();
        for (size_t i = 0; i < turns; i++) {
            turn_over();
        }
        roots[0] = roots[1] = roots[2] = roots[3] = NULL;
        CHECK(snug_bytes(snug_stats().total_bytes - 4));
    }
}

static void start_with_spare(void)
{
    start_heap(8192);
    leave_garbage(8);
    CHECK(snug_has_spare());
}

static void the_spare_is_given_up_for_a_request_that_needs_it(void)
{
    start_with_spare();
    turn_over();
    CHECK(snug_has_spare() && snug_stats().live_bytes == 0 && snug_stats().slides == 0);
    CHECK(snug_bytes(snug_stats().total_bytes - SNUG_HEADER_BYTES));
}

static void a_tight_heap_keeps_no_spare(void)
{
    start_with_spare();
    roots[0] = snug_bytes(snug_stats().largest_bytes - 400);
    turn_over();
    turn_over();
    CHECK(!snug_has_spare() && snug_stats().slides == 0);
    roots[0] = NULL;
    turn_over();
    CHECK(snug_has_spare());
}

static void a_fixed_block_takes_the_place_of_the_spare(void)
{
    start_with_spare();

    const char *const block = snug_fixed(SNUG_LARGE_BYTES);
    CHECK_EQ(block + snug_size(block) + SNUG_HEADER_BYTES, snug_space_end(&snug_heap.space));
    CHECK_EQ(snug_stats().collections, 0);
}

static void a_stale_word_keeps_no_free_memory(void)
{
    start_with_spare();
    roots[0] = new_node(1);
    statics[0] = (uintptr_t)snug_bytes(2000);
    roots[1] = new_node(2);

    const uintptr_t hidden = ~statics[0];
    statics[0] = 0;
    turn_over();
    statics[0] = ~hidden;
    statics[1] = snug_heap.spare;
    /* Too large for any hole, and so for the one at the stale word too. */
    while (snug_stats().collections < 2) {
        CHECK(snug_bytes(2100));
    }
    CHECK(snug_has_spare() && snug_stats().slides == 0);
    CHECK_EQ(snug_stats().live_bytes, 2 * footprint(sizeof(struct node)));
}

static void weak_references_see_the_marks(void)
{
    start_with_spare();
    roots[0] = new_node(1);
    roots[1] = snug_weak(roots[0]);
    roots[2] = snug_weak(new_node(2));
    turn_over();
    CHECK(snug_has_spare() && snug_weak_get(roots[1]) == roots[0] && !snug_weak_get(roots[2]));
}

int main(void)
{
    RUN(the_spare_is_given_up_for_a_request_that_needs_it);
    RUN(a_tight_heap_keeps_no_spare);
    RUN(a_fixed_block_takes_the_place_of_the_spare);
    RUN(a_stale_word_keeps_no_free_memory);
    RUN(weak_references_see_the_marks);
    RUN(a_young_object_lives_through_a_settled_one);
    RUN(settled_garbage_is_reclaimed_before_a_request_fails);
    return check_summary();
}
