/* The checked build names each mistake, with the type and the task, and lets correct code be. */
#include "check.h"
#include "heap/state.h"
#include "hide.h"
#include "random.h"
#include "snug_check.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_weak.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

struct node {
    struct node *next;
    uintptr_t number;
    char name[12];
};
SNUG_EXACT_TYPE(node, struct node, next);

static uint64_t region[512];
static void *root, *other_root;
SNUG_ROOT(root);
SNUG_ROOT(other_root);
static struct snug_range range;
static uintptr_t hidden;
static uintptr_t statics[3];

static jmp_buf escape;
static const char *expected;
static unsigned warnings;
static const char *last_warning;
static bool warning_expected;

static void compare(const char *report)
{
    if (!expected || strcmp(report, expected) != 0) {
        puts(report);
        check_fail(__FILE__, __LINE__, "that report was not expected");
    }
}

void snug_panic(const char *what, const void *where)
{
    (void)where;
    compare(what);
    CHECK(!warning_expected);
    longjmp(escape, 1);
}

void snug_warn(const char *what, const void *where)
{
    (void)where;
    if (warning_expected) {
        compare(what);
    }
    last_warning = what;
    warnings++;
}

static void start(void)
{
    root = other_root = NULL;
    memset(statics, 0, sizeof statics);
    memset(&range, 0, sizeof range);
    warnings = 0;
    snug_heap.phase = SNUG_AT_REST; /* a report may have cut a collection short */
    snug_checked_stress(0);
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
}

static void expect_panic(void (*mistake)(void), const char *report)
{
    expected = report;
    if (setjmp(escape) == 0) {
        apart(mistake);
        check_fail(__FILE__, __LINE__, report);
    }
    expected = NULL;
}

static void expect_warning(void (*mistake)(void), const char *report)
{
    start();
    expected = report;
    warning_expected = true;
    apart(mistake);
    apart(snug_checked_shake);
    CHECK_EQ(warnings, 1);
    warning_expected = false;
    expected = NULL;
}

static void allocate(void)
{
    root = snug_new(node);
}

static void calls_before_init(void)
{
    expect_panic(allocate, "allocation before snug_init (type node, in task \"main\")");
    expect_panic(snug_collect, "call before snug_init (in task \"main\")");
}

/* ---- Overruns ---- */

static size_t size_bytes, excess_bytes;

static void overrun_bytes(void)
{
    scribble(snug_bytes(size_bytes), 0, size_bytes + excess_bytes);
    snug_collect();
}

static void one_byte_too_many_at_every_size(void)
{
    for (size_bytes = 0; size_bytes < 34; size_bytes++) {
        start();
        excess_bytes = 0;
        overrun_bytes();
        excess_bytes = 1;
        expect_panic(overrun_bytes,
                     "write past the end of an object (type bytes, in task \"main\")");
    }
}

static void overrun_node(void)
{
    const struct node *const upper = snug_new(node);
    struct node *const lower = snug_new(node);

    scribble(lower->name, 'x', (uintptr_t)upper - (uintptr_t)lower->name);
    snug_collect();
}

static void overrun_into_hole(void)
{
    void *const upper = snug_bytes(100);
    struct node *const node = snug_new(node);

    CHECK(snug_discard(upper));
    scribble(node, 'x', sizeof *node + 24);
    allocate();
}

static void overrun_fixed(void)
{
    void *const block = snug_fixed(10);

    scribble(block, 0, 11);
    snug_free(block);
}

static void overruns_blame_the_object_below(void)
{
    static const char into_header[] =
        "write past the end of an object, into the next header (type node, in task \"main\")";

    start();
    expect_panic(overrun_node, into_header);
    start();
    expect_panic(overrun_into_hole, into_header);
    start();
    expect_panic(overrun_fixed,
                 "write past the end of an object (fixed block of type untyped, in task \"main\")");
}

static void collect_by_allocating(void)
{
    for (const uint32_t before = snug_heap.collections; snug_heap.collections == before;) {
        CHECK(snug_bytes(40));
    }
}

static void minor_collections_run_and_check_old_objects(void)
{
    start();
    root = snug_new_array(node, 20);
    while (snug_heap.effort != SNUG_MINOR || !snug_heap.collections) {
        apart(collect_by_allocating);
        CHECK(snug_heap.collections < 8);
    }
    CHECK((uintptr_t)root >= snug_heap.old.from);
    scribble((struct node *)root + 20, 0, 1);
    expect_panic(collect_by_allocating,
                 "write past the end of an object (type node, in task \"main\")");
}

/* ---- Reclaimed memory ---- */

static void lose_a_node(void)
{
    CHECK(snug_pin(snug_bytes(8)));
    hidden = hide(snug_new(node));
}

static void lose_and_collect(void)
{
    start();
    apart(lose_a_node);
    apart(snug_collect);
}

static void write_to_lost_node(void)
{
    scribble(((struct node *)reveal(hidden))->name, 'x', 1);
}

static void write_to_first_word(void)
{
    scribble(reveal(hidden), 'x', sizeof(void *));
}

static void write_to_a_link(void)
{
    scribble(snug_heap.run.holes, 'x', 1);
}

static void read_from_lost_node(void)
{
    copy_bytes(&root, &((struct node *)reveal(hidden))->number, sizeof root);
}

static void store_lost_node(void)
{
    root = reveal(hidden);
}

static void store_lost_node_in_a_table(void)
{
    void **const refs = snug_fixed(8);

    CHECK(snug_add_roots(&range, refs, 1));
    refs[0] = reveal(hidden);
}

static void after_loss(void (*mistake)(void), void (*next_call)(void), const char *report)
{
    lose_and_collect();
    apart(mistake);
    expect_panic(next_call, report);
}

static void uses_of_reclaimed_memory(void)
{
    static const char written[] = "write to reclaimed memory (type node, in task \"main\")";
    static const char dead[] =
        "a declared slot points into dead space (type node, in task \"main\")";

    after_loss(write_to_lost_node, snug_collect, written);
    after_loss(write_to_lost_node, allocate, written);
    after_loss(write_to_first_word, snug_collect, written);
    after_loss(write_to_first_word, allocate, written);
    after_loss(write_to_a_link, allocate, "write to reclaimed memory (in task \"main\")");
    after_loss(store_lost_node, snug_collect, dead);
    after_loss(store_lost_node_in_a_table, snug_collect, dead);
    after_loss(read_from_lost_node, snug_collect,
               "a declared slot holds what was read from reclaimed memory "
               "(type node, in task \"main\")");

    lose_and_collect();
    CHECK(snug_verify(NULL));
    write_to_lost_node();
    CHECK(!snug_verify(NULL));
}

static void write_after_free(void)
{
    char *const block = snug_fixed_bytes(40);

    snug_free(block);
    scribble(block + 20, 0, 1);
    snug_collect();
}

static void keep_a_freed_block(void)
{
    struct node *const node = root = snug_new(node);

    node->next = snug_fixed(40);
    snug_free(node->next);
}

static void write_after_discard(void)
{
    struct node *const node = snug_new(node);

    CHECK(snug_discard(node));
    scribble(node->name, 0, 1);
    snug_collect();
}

static void uses_of_freed_blocks(void)
{
    start();
    expect_panic(write_after_discard, "write to reclaimed memory (type node, in task \"main\")");
    start();
    expect_panic(write_after_free,
                 "write to reclaimed memory (fixed block of type bytes, in task \"main\")");
    expect_warning(keep_a_freed_block, "a declared slot points to freed memory "
                                       "(fixed block of type untyped, in task \"main\")");
}

static void use_after_a_move(void)
{
    write_to_lost_node();
    other_root = snug_bytes(1);
}

static void hide_a_live_node(void)
{
    snug_checked_stress(1);
    allocate();
    hidden = hide(root);
}

static void allocate_other(void)
{
    other_root = snug_new(node);
}

static void stress_exposes_a_stale_copy_of_a_live_pointer(void)
{
    start();
    apart(hide_a_live_node);
    apart(allocate_other);
    expect_panic(use_after_a_move, "write to reclaimed memory (type node, in task \"main\")");
}

/* ---- Hidden pointers ---- */

static void hide_in(void *place)
{
    const struct node *const node = snug_new(node);

    copy_bytes(place, &node, sizeof node);
}

static void hide_in_bytes(void)
{
    hide_in(root = snug_bytes(sizeof(void *)));
}

static void hide_in_an_exact_type(void)
{
    allocate();
    hide_in(&((struct node *)root)->number);
}

static void hide_in_a_skipped_range(void)
{
    CHECK(snug_add_skip(&range, statics, sizeof statics));
    hide_in(&statics[1]);
}

static void hide_a_mover_in_bytes(void)
{
    other_root = snug_new(node);
    root = snug_bytes(32);
    copy_bytes(root, &other_root, sizeof other_root);
}

static void hide_unaligned_in_an_object(void)
{
    root = snug_alloc(32);
    hide_in((char *)root + 3);
}

static void hide_unaligned_in_static_data(void)
{
    hide_in((char *)statics + 1);
}

static void hidden_pointers_earn_a_warning(void)
{
    static const char pointer_free[] =
        "a pointer in pointer-free memory may have lost its object (type node, in task \"main\")";
    static const char unaligned[] =
        "a pointer at an unaligned offset may have lost its object (type node, in task \"main\")";

    expect_warning(hide_in_bytes, pointer_free);
    expect_warning(hide_in_an_exact_type, pointer_free);
    expect_warning(hide_in_a_skipped_range, pointer_free);
    expect_warning(hide_a_mover_in_bytes, pointer_free);
    expect_warning(hide_unaligned_in_an_object, unaligned);
    expect_warning(hide_unaligned_in_static_data, unaligned);
}

static void hide_a_pinned_node(void)
{
    void *const node = snug_new(node);

    root = snug_bytes(32);
    CHECK(snug_pin(node));
    copy_bytes((char *)root + 1, &node, sizeof node);
}

static void a_pinned_object_may_be_hidden(void)
{
    start();
    apart(hide_a_pinned_node);
    apart(snug_checked_shake);
    CHECK_EQ(warnings, 0);
}

/* Half of the words are addresses in the heap, which chance alone would seldom give. */
static void random_bytes_stop_nothing(void)
{
    start();
    snug_checked_stress(1);
    for (unsigned round = 0; round < 60; round++) {
        uintptr_t *const words = root = snug_bytes(40 * sizeof *words);

        for (size_t i = 0; i < 40; i++) {
            words[i] = i % 2 ? random_word() : (uintptr_t)&region[random_below(512)];
        }
        other_root = snug_new(node);
        CHECK(snug_verify(NULL));
    }
}

static void note_finalised(void *object)
{
    (void)object;
    statics[0]++;
}

static void watch_two_nodes(void)
{
    root = snug_new(node);
    other_root = snug_weak(root);
    CHECK(snug_weak(root) && snug_add_finaliser(root, note_finalised));
}

static void watches_hide_no_pointer(void)
{
    start();
    snug_checked_stress(1);
    apart(watch_two_nodes);
    apart(snug_checked_shake);
    CHECK(snug_weak_get(other_root) == root);
    CHECK_EQ(warnings, 0);
}

/* ---- Finalisers ---- */

static __attribute__((noinline)) struct node *open_node(void)
{
    struct node *const node = snug_new(node);

    CHECK(snug_add_finaliser(node, note_finalised));
    return node;
}

static void run_finalisers(void)
{
    (void)snug_run_finalisers();
}

static void open_and_forget(void)
{
    (void)open_node();
}

static void open_and_hold(void)
{
    SNUG_SCOPED struct node *const node = open_node();

    CHECK(node);
    apart(run_finalisers);
    CHECK_EQ(statics[0], 0);
}

static void stress_finalises_an_object_that_is_not_held_at_the_first_chance(void)
{
    start();
    apart(open_and_forget);
    apart(run_finalisers);
    CHECK_EQ(statics[0], 0);

    start();
    snug_checked_stress(1);
    apart(open_and_hold);
    apart(open_and_forget);
    apart(run_finalisers);
    CHECK_EQ(statics[0], 2);
}

/* ---- Linked queues ---- */

static bool clears_links;

/* From `root` to `other_root`, while the stack has the first node. */
static void serve_a_queue(void)
{
    struct node *volatile const first = root = other_root = snug_new(node);

    for (struct node *node; statics[0]++ < 500 && (node = snug_new(node));) {
        struct node *const removed = root;

        other_root = ((struct node *)other_root)->next = node;
        root = removed->next;
        removed->next = clears_links ? NULL : removed->next;
    }
    SNUG_KEEP(first);
}

static void a_queue_whose_removed_nodes_keep_their_links_earns_a_warning(void)
{
    for (unsigned period = 0; period < 2; period++) {
        start();
        snug_checked_stress(period);
        clears_links = false;
        apart(serve_a_queue);
        CHECK_EQ(warnings, 1);
        CHECK(strstr(last_warning, " nodes that have left a linked queue; as you take one off, set "
                                   "its link node+0 to NULL (in task \"main\")"));

        start();
        snug_checked_stress(period);
        clears_links = true;
        apart(serve_a_queue);
        CHECK(statics[0] > 500 && warnings == 0);
    }
}

/* ---- Pins ---- */

static void unpin_twice(void)
{
    allocate();
    CHECK(snug_pin(root) && snug_unpin(root));
    (void)snug_unpin(root);
}

static void an_unbalanced_unpin(void)
{
    start();
    expect_panic(unpin_twice, "unpin without a pin (type node, in task \"main\")");
}

int main(void)
{
    RUN(calls_before_init);
    RUN(one_byte_too_many_at_every_size);
    RUN(overruns_blame_the_object_below);
    RUN(minor_collections_run_and_check_old_objects);
    RUN(uses_of_reclaimed_memory);
    RUN(uses_of_freed_blocks);
    RUN(stress_exposes_a_stale_copy_of_a_live_pointer);
    RUN(hidden_pointers_earn_a_warning);
    RUN(a_pinned_object_may_be_hidden);
    RUN(random_bytes_stop_nothing);
    RUN(watches_hide_no_pointer);
    RUN(stress_finalises_an_object_that_is_not_held_at_the_first_chance);
    RUN(a_queue_whose_removed_nodes_keep_their_links_earns_a_warning);
    RUN(an_unbalanced_unpin);
    return check_summary();
}
