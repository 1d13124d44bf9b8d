/* soak.h, and waiting for slices, under Snug's kernel. */
#include "soak.h"

#include "board.h"
#include "snug_fixed.h"
#include "snug_kernel.h"

enum {
    DRIVER_PRIORITY = 3
};

static struct snug_task tasks[3];

static void start(struct snug_task *task, void (*entry)(void *), uint8_t priority)
{
    const struct snug_task_config config = {.name = "tester",
                                            .entry = entry,
                                            .stack = snug_fixed(SOAK_STACK_BYTES),
                                            .stack_bytes = SOAK_STACK_BYTES,
                                            .priority = priority,
                                            .real_time = priority > DRIVER_PRIORITY};

    CHECK(snug_task_start(task, &config));
}

static void start_sliced_heap(size_t bytes)
{
    start_plain_heap(bytes, 0);
    expect_no_refusal(
        snug_kernel_use_slices(snug_board_count, soak_pause(), SOAK_PERCENT, DRIVER_PRIORITY));
}

static void change_the_graph(void *unused)
{
    (void)unused;
    while (soak_graph()) {
    }
}

static void change_the_lists(void *unused)
{
    (void)unused;
    while (soak_lists()) {
        snug_task_sleep(2);
    }
}

static void count_in_real_time(void *unused)
{
    (void)unused;
    while (soak_real_time()) {
        snug_task_sleep(2);
    }
}

static void tasks_and_handlers_share_a_heap_in_slices(void)
{
    start_sliced_heap(SOAK_HEAP_BYTES);
    start(&tasks[0], change_the_graph, 1);
    start(&tasks[1], change_the_lists, 2);
    start(&tasks[2], count_in_real_time, 4);
    begin_soak();
    snug_kernel_run(snug_slice);
    end_soak();
    for (size_t i = 0; i < 3; i++) {
        CHECK(snug_task_join(&tasks[i], 0));
    }
}

static volatile uint32_t turns, is_over;

static void take_turns(void *unused)
{
    (void)unused;
    for (; !is_over; turns++) {
        snug_task_sleep(1);
    }
}

static NOINLINE void fill_with_small_holes(void)
{
    for (uintptr_t i = 0; i < 600; i++) {
        struct node *const node = new_node(i);

        node->next = roots[15];
        roots[15] = node;
        CHECK(snug_bytes(100));
    }
}

static void ask_for_half_the_heap(void *unused)
{
    const uint32_t began = snug_kernel_ticks();

    (void)unused;
    CHECK(snug_bytes(48 << 10));
    is_over = true;
    CHECK(SOAK_STACK_BYTES - snug_task_stack_unused(&tasks[0]) <= SNUG_HEAP_STACK_BYTES);
    CHECK(turns > 10 && turns > (snug_kernel_ticks() - began) / 3);
}

static void only_the_task_that_needs_a_slide_waits(void)
{
    start_sliced_heap(96 << 10);
    start(&tasks[0], ask_for_half_the_heap, 1);
    start(&tasks[1], take_turns, 2);
    fill_with_small_holes();
    snug_kernel_run(NULL);
    CHECK(snug_slices_done().waits == 1 && snug_slices_done().stalls == 0);
    check_heap();
    CHECK(snug_task_join(&tasks[0], 0) && snug_task_join(&tasks[1], 0));
}

int main(void)
{
    /* In this order, since the soak leaves words in static data that would pin. */
    RUN(only_the_task_that_needs_a_slide_waits);
    RUN(tasks_and_handlers_share_a_heap_in_slices);
    return check_summary();
}
