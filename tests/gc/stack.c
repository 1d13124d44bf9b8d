/* A bare loop's own stack: what it keeps, what it must not, and stacks that are not the loop's. */
#include "support.h"

#include <setjmp.h>
#include <string.h>

enum {
    REGION_BYTES = 4096
};

static NOINLINE void use(const struct node *a, const struct node *b, uintptr_t value)
{
    CHECK(a != b && snug_size(a) && snug_size(b));
    CHECK(a->value == value && b->value == value + 1);
}

static struct node *new_node_after_a_slide(uintptr_t value)
{
    leave_garbage(24);
    snug_collect();
    leave_garbage(24);
    return new_node(value);
}

static void locals_survive_a_collection_at_every_allocation(void)
{
    start_heap_with_stack(REGION_BYTES);
    for (uintptr_t i = 0; i < 100; i++) {
        const struct node *const a = new_node_after_a_slide(i);
        const struct node *const b = new_node_after_a_slide(i + 1);

        snug_collect();
        use(a, b, i);
    }
}

/* More than any processor has registers for, through collections that allocation starts. */
static void many_locals_survive_while_the_heap_turns_over(void)
{
#define TWELVE(each)                                                                         \
    each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) \
        each(11)
#define MAKE(i) const struct node *const node##i = new_node_after_a_slide(i);
#define EXPECT(i) CHECK(snug_size(node##i) && node##i->value == (i));
    start_heap_with_stack(REGION_BYTES);
    TWELVE(MAKE)
    for (size_t i = 0; i < 1000; i++) {
        memset(snug_bytes(40), 0, 40);
    }
    TWELVE(EXPECT)
}

static jmp_buf escape;

static NOINLINE void register_a_local_and_leave(bool jump)
{
    void *local = roots[0];

    CHECK(snug_add_roots(&ranges[0], &local, 1));
    collect();
    CHECK_EQ(local, roots[0]);

    if (jump) {
        longjmp(escape, 1);
    }
}

/* Nothing was registered, so nothing can write to the frame: the record is free for another use. */
static void a_scope_of_roots_may_be_left_in_any_way(void)
{
    for (volatile int way = 0; way < 2; way++) {
        start_heap_with_stack(REGION_BYTES);
        leave_garbage(100);
        roots[0] = new_node(7);
        if (!setjmp(escape)) {
            register_a_local_and_leave(way);
        }
        CHECK(snug_add_scan(&ranges[0], statics, sizeof statics));
        collect();
        CHECK_EQ(((struct node *)roots[0])->value, 7);
    }
}

static NOINLINE void fill_with_dead_loops(void)
{
    while (snug_stats().largest_bytes > 2 * NODE_BYTES) {
        struct node *const node = new_node(0);

        node->next = node;
    }
}

static void a_region_that_is_a_local_array_does_not_keep_its_garbage(void)
{
    uint64_t region[128];

    start_heap_with_stack(REGION_BYTES);
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    fill_with_dead_loops();
    scrub_stack();
    CHECK(collect() <= 2 * NODE_BYTES); /* this frame knows the region's two ends */

    const struct node *const kept = new_node_after_a_slide(7);
    turn_over();
    CHECK(snug_size(kept) && kept->value == 7);
}

#if ON_HOST
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

enum {
    COROUTINE_BYTES = 64 << 10
};

static void collect_and_stop(void)
{
    expect_trap(turn_over);
}

static void run_on(void *stack)
{
    static ucontext_t loop;
    static ucontext_t coroutine;

    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = COROUTINE_BYTES};
    coroutine.uc_link = &loop;
    makecontext(&coroutine, collect_and_stop, 0);
    CHECK(swapcontext(&loop, &coroutine) == 0);
}

static void *run_thread(void *unused)
{
    collect_and_stop();
    return unused;
}

/* The fragment checks that the message names the remedy. */
static void a_collection_on_an_unknown_stack_stops(void)
{
    static uint64_t in_static_data[COROUTINE_BYTES / 8];
    pthread_t thread;

    start_heap_with_stack(REGION_BYTES);
    run_on(in_static_data);
    start_heap_with_stack(REGION_BYTES);
    run_on(memory() + REGION_BYTES);
    start_heap_with_stack(4 * COROUTINE_BYTES);
    run_on(snug_alloc(COROUTINE_BYTES));
    start_heap_with_stack(REGION_BYTES);
    CHECK(pthread_create(&thread, NULL, run_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
#endif

int main(void)
{
    RUN(locals_survive_a_collection_at_every_allocation);
    RUN(many_locals_survive_while_the_heap_turns_over);
    RUN(a_scope_of_roots_may_be_left_in_any_way);
    RUN(a_region_that_is_a_local_array_does_not_keep_its_garbage);
#if ON_HOST
    RUN(a_collection_on_an_unknown_stack_stops);
#endif
    return check_summary();
}
