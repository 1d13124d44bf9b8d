/* Refusals, stalls, statistics, and what the heap still promises with slices. */
#include "support.h"

#include "snug_banks.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_pool.h"
#include "snug_weak.h"

#include <string.h>

enum {
    HEAP_BYTES = 64 << 10
};

struct cell {
    struct cell *next;
};
SNUG_POOL_TYPE(cell, struct cell, next);

static struct snug_bank bank;

static void expect_refusal(const char *words)
{
    const char *const reason = snug_use_slices(count_steps, 1000, 50);

    CHECK(reason && strstr(reason, words));
    CHECK(!snug_slice());
    roots[0] = new_node(7);
    snug_collect();
    CHECK(is_node(roots[0], 7));
    CHECK_EQ(snug_slices_done().slices, 0);
}

static void bad_settings_are_refused(void)
{
    CHECK(strstr(snug_use_slices(count_steps, 1000, 50), "after snug_init"));
    start_plain_heap(HEAP_BYTES, 0);
    CHECK(snug_use_slices(NULL, 1000, 50) && snug_use_slices(count_steps, 3, 50));
    CHECK(snug_use_slices(count_steps, 1000, 0) && snug_use_slices(count_steps, 1000, 101));
    CHECK(snug_use_slices(count_steps, UINT32_MAX, 1));
    for (void **link; (link = snug_refs(50)); roots[0] = link) {
        *link = roots[0];
    }
    CHECK(strstr(snug_use_slices(count_steps, 1000, 50), "no room"));
}

static void finalise(void *object)
{
    (void)object;
}

static void do_nothing(void)
{
}

static void ignore(bool begins)
{
    (void)begins;
}

static void slices_are_refused_after_what_they_cannot_serve(void)
{
    start_plain_heap(HEAP_BYTES, 0);
    CHECK(snug_weak(new_node(1)));
    expect_refusal("weak references");
    start_plain_heap(HEAP_BYTES, 0);
    CHECK(snug_add_finaliser(new_node(1), finalise));
    expect_refusal("finalisers");
    start_plain_heap(HEAP_BYTES, 0);
    CHECK(snug_new(cell));
    expect_refusal("pools");
    start_plain_heap(HEAP_BYTES, 0);
    CHECK_EQ(snug_add_bank(&bank, spare_memory(), 4096, 0), SNUG_OK);
    expect_refusal("banks");
    start_plain_heap(HEAP_BYTES, 0);
    CHECK(snug_fixed(4096)); /* with no objects in sight, it goes at the top */
    expect_refusal("has fixed blocks");
    start_plain_heap(HEAP_BYTES, 0);
    snug_set_scheduler(
        &(const struct snug_scheduler){do_nothing, do_nothing, .on_collection = ignore});
    CHECK(strstr(snug_use_slices(count_steps, 1000, 50), "this kernel"));
    snug_set_scheduler(NULL);
}

static void what_slices_cannot_serve_is_refused_after_them(void)
{
    start_heap(HEAP_BYTES);
    CHECK(!snug_slices_done().refused);
    CHECK(!snug_weak(new_node(1)) && strstr(snug_slices_done().refused, "weak"));
    CHECK(!snug_add_finaliser(new_node(1), finalise) &&
          strstr(snug_slices_done().refused, "finalisers"));
    CHECK_EQ(snug_add_bank(&bank, spare_memory(), 4096, 0), SNUG_NOT_WITH_SLICES);
    CHECK((roots[0] = snug_new(cell)) && strstr(snug_slices_done().refused, "pools"));
    snug_collect_in_slices();
    run_to_rest();
    CHECK_EQ(snug_object_at((snug_address)roots[0]), roots[0]);
}

/* Makes one region or entry of the program's own, out of the heap's way; or with `on` false ends
 * it.
 */
static void use_region(uint32_t region, uintptr_t address, bool on)
{
#ifdef SNUG_PORT_RISCV
    (void)region, (void)address;
    __asm__ volatile("csrw pmpcfg0, %0" : : "r"(on ? 0x17 << 24 : 0));
#else
    volatile uint32_t *const mpu =
        (volatile uint32_t *)0xE000ED98; /* RNR, RBAR, and RASR or RLAR */

    mpu[0] = region;
    mpu[1] = address;
    mpu[2] = !on ? 0 : __ARM_ARCH >= 8 ? address | 1 : 3 << 24 | 4 << 1 | 1;
#endif
}

static void a_busy_mpu_is_refused(void)
{
    start_plain_heap(HEAP_BYTES, 0);
    for (int on = 1; on >= 0; on--) {
        for (uint32_t region = 2; region < 16; region++) {
#ifdef SNUG_PORT_CORTEX_M
            if (region >= (*(volatile uint32_t *)0xE000ED90 >> 8 & 0xFF)) {
                break;
            }
#endif
            use_region(region, (uintptr_t)spare_memory() / 32 * 32 + 32 * (region + 1), on);
        }
        if (on) {
            expect_refusal("too few regions");
        }
    }
#ifdef SNUG_PORT_CORTEX_M
    use_region(2, snug_heap.space.end - 64, true);
    expect_refusal("already covers");
    use_region(2, 0, false);
#endif
#if defined(SNUG_PORT_CORTEX_M) && __ARM_ARCH < 8
    start_plain_heap(1 << 20, 20000);
    expect_refusal("end the region");
#endif
}

/* Keeps one of every two nodes, until about `bytes` are live. */
static NOINLINE void fragment(size_t bytes)
{
    for (uintptr_t i = 0; i < bytes / 16; i++) {
        struct node *const node = new_node(i);

        node->next = roots[0];
        roots[0] = node;
        CHECK(snug_bytes(12));
    }
}

static void check_fragments(void)
{
    const struct node *node = roots[0];

    for (uintptr_t i = node->value + 1; i > 0; i--, node = node->next) {
        CHECK(is_node(node, i - 1));
    }
    check_heap();
}

static void slices_alone_keep_up_with_a_program(void)
{
    start_heap(HEAP_BYTES);
    steps_in_a_slice = 30;
    fragment(HEAP_BYTES / 4);
    for (size_t made = 0; made < 6 * HEAP_BYTES; made += 400) {
        for (size_t i = 0; i < 10; i++) {
            CHECK((roots[1 + i] = snug_alloc(random_below(72))));
        }
        (void)snug_slice();
    }
    check_fragments();
    CHECK(snug_slices_done().collections >= 6);
    CHECK_EQ(snug_slices_done().stalls, 0);
    CHECK_EQ(snug_stats().collections, snug_slices_done().collections);
    CHECK(snug_stats().live_bytes < HEAP_BYTES / 2);
}

static void a_slide_leaves_free_memory_in_one_piece(void)
{
    start_heap(HEAP_BYTES);
    steps_in_a_slice = 30;
    CHECK(snug_bytes(4000));
    CHECK(snug_pin(roots[1] = new_node(1)));
    fragment(HEAP_BYTES / 3);

    const uintptr_t pinned = ~(uintptr_t)roots[1];
    clear_dead_frames();
    snug_collect_in_slices();
    run_to_rest();
    check_fragments();
    CHECK_EQ(roots[1], ~pinned);
    CHECK(snug_slices_done().slides == 1 && snug_stats().slides == 0);
    CHECK(snug_stats().free_bytes > HEAP_BYTES / 2);
    CHECK(snug_stats().largest_bytes >= snug_stats().free_bytes / 100 * 99);
}

static void in_each_stage(void (*act)(void))
{
    for (unsigned stage = SNUG_UNMARKING; stage <= SNUG_SLIDING; stage++) {
        start_heap(HEAP_BYTES);
        steps_in_a_slice = 2;
        fragment(HEAP_BYTES / 4);
        clear_dead_frames();
        run_to((enum snug_stage)stage);
        for (int i = 0; i < 20 && (stage == SNUG_TRACING || stage == SNUG_SWEEPING); i++) {
            (void)snug_slice();
        }
        CHECK_EQ(snug_slices.stage, stage);
        act();
        check_fragments();
        steps_in_a_slice = 200;
        snug_collect_in_slices();
        run_to_rest();
        check_fragments();
    }
}

static void take_all_that_is_free(void)
{
    CHECK(snug_bytes(snug_stats().total_bytes - HEAP_BYTES / 4 - HEAP_BYTES / 50 - 1500));
    CHECK_EQ(snug_slices_done().stalls, 1);
}

static void a_request_that_only_a_whole_slide_can_meet_succeeds(void)
{
    in_each_stage(take_all_that_is_free);
}

/* It could be a stack. */
static void write_to_a_new_block(void)
{
    char *const block = snug_fixed(6000);
    const uint32_t faults = snug_slices_done().faults;

    CHECK(block);
    memset(block, 0, 6000);
    CHECK_EQ(snug_slices_done().faults, faults);
    snug_free(block);
}

static void a_fixed_block_is_never_read_only(void)
{
    in_each_stage(write_to_a_new_block);
}

static bool work_is_waiting(void)
{
    static unsigned asked;

    return ++asked % 8 == 0;
}

static void idle_and_give_way(void)
{
    snug_set_idle(4096, work_is_waiting);
    for (int made = 0; !snug_idle(); made++) {
        CHECK(snug_bytes(500) && made < 1000);
    }
}

static void idle_marking_may_break_in(void)
{
    in_each_stage(idle_and_give_way);
}

static void start_again(void)
{
    start_plain_heap(HEAP_BYTES, 0);
    CHECK(!snug_slice() && snug_slices_done().slices == 0);
    fragment(HEAP_BYTES / 4);
    use_slices();
}

static void a_new_heap_has_no_barrier(void)
{
    in_each_stage(start_again);
}

static uint32_t clock_count, step;

static uint32_t read_clock(void)
{
    return clock_count += step;
}

static void slices_keep_to_their_length_and_share(void)
{
    uint32_t working = 0;

    start_heap(HEAP_BYTES);
    fragment(HEAP_BYTES / 3);
    clock_count = UINT32_MAX - 5000;
    CHECK(!snug_use_slices(read_clock, 1000, 25));
    snug_collect_in_slices();

    const uint32_t began = clock_count;
    for (bool is_busy = true; is_busy; clock_count += 20) {
        const uint32_t before = clock_count;
        const uint32_t slices = snug_slices_done().slices;

        step = 10;
        is_busy = snug_slice();
        working += snug_slices_done().slices != slices ? clock_count - before : 0;
    }
    CHECK(snug_slices_done().longest >= 800 && snug_slices_done().longest <= 1000);
    CHECK(working / ((clock_count - began) / 100) - 22 <= 5);
}

static uint32_t tries_in_slices;

/* It stands for a real-time task that preempts the slice. */
static uint32_t allocate_and_count(void)
{
    if (snug_is_between_slices() && snug_heap.lock_depth && !snug_slices.barrier.raised_bytes) {
        CHECK(!snug_try_bytes(8) || snug_slices.stage == SNUG_SWEEPING ||
              snug_slices.stage == SNUG_UNKEYING);
        tries_in_slices++;
    }
    return count_steps();
}

static void nothing_is_allocated_behind_the_back_of_the_barrier(void)
{
    start_heap(HEAP_BYTES);
    fragment(HEAP_BYTES / 8);
    CHECK(!snug_use_slices(allocate_and_count, 1000, 100));
    snug_collect_in_slices();
    run_to_rest();
    CHECK(tries_in_slices > 100);
}

int main(void)
{
    RUN(bad_settings_are_refused);
    RUN(slices_are_refused_after_what_they_cannot_serve);
    RUN(a_busy_mpu_is_refused);
    RUN(what_slices_cannot_serve_is_refused_after_them);
    RUN(slices_alone_keep_up_with_a_program);
    RUN(a_slide_leaves_free_memory_in_one_piece);
    RUN(a_request_that_only_a_whole_slide_can_meet_succeeds);
    RUN(a_fixed_block_is_never_read_only);
    RUN(idle_marking_may_break_in);
    RUN(a_new_heap_has_no_barrier);
    RUN(nothing_is_allocated_behind_the_back_of_the_barrier);
    RUN(slices_keep_to_their_length_and_share);
    return check_summary();
}
