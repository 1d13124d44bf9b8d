/* The checked build under a scheduler. A report ends the program, so that case comes last. */
#include "board.h"
#include "check.h"
#include "hide.h"
#include "snug_check.h"
#include "snug_kernel.h"

#include <stdlib.h>
#include <string.h>

struct node {
    struct node *next;
    uint32_t number;
};
SNUG_EXACT_TYPE(node, struct node, next);

static uint64_t region[512];
static void *root;
SNUG_ROOT(root);

static const char *expected = "no report";

void snug_panic(const char *what, const void *where)
{
    (void)where;
    if (strcmp(what, expected) != 0) {
        check_fail(__FILE__, __LINE__, what);
    }
    check_end();
    _Exit(check_summary());
}

static void run(void (*entry)(void *), size_t count)
{
    static struct snug_task tasks[2];
    SNUG_STACK(first_stack, 4096);
    SNUG_STACK(second_stack, 4096);

    root = NULL;
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    for (size_t i = 0; i < count; i++) {
        const struct snug_task_config config = {.name = "worker",
                                                .entry = entry,
                                                .stack = i ? second_stack : first_stack,
                                                .stack_bytes = sizeof first_stack,
                                                .priority = 1};

        CHECK(snug_task_start(&tasks[i], &config));
    }
    snug_kernel_run(NULL);
}

static void build_lists(void *argument)
{
    (void)argument;
    for (unsigned round = 0; round < 20; round++) {
        struct node *list = NULL;

        for (uint32_t number = 0; number < 10; number++) {
            struct node *const node = snug_new(node);

            *node = (struct node){list, number};
            list = node;
        }
        for (uint32_t number = 10; number-- > 0; list = list->next) {
            CHECK_EQ(list->number, number);
        }
    }
}

static void preempting_tasks_are_not_reported(void)
{
    snug_checked_stress(1);
    run(build_lists, 2);
    CHECK(snug_stats().collections >= 400 && snug_verify(NULL));
    snug_checked_stress(0);
}

static bool drop_root(size_t wanted_bytes)
{
    CHECK(wanted_bytes >= 3000 && wanted_bytes < 3008);
    snug_task_sleep(1); /* a fault, if the lock were held */
    root = NULL;
    clear_dead_frames();
    return true;
}

static void take_most_of_the_heap(void)
{
    root = snug_bytes(3000);
    CHECK(root);
}

static void take_it_twice(void *argument)
{
    (void)argument;
    snug_on_out_of_memory(drop_root);
    apart(take_most_of_the_heap);
    apart(take_most_of_the_heap);
}

static void the_hook_runs_with_no_lock_held(void)
{
    run(take_it_twice, 1);
}

static void allocate(void)
{
    root = snug_new(node);
}

static void await_the_alarm(void *argument)
{
    (void)argument;
    snug_board_set_alarm(100, allocate);
    for (const uint32_t began = snug_kernel_ticks(); snug_kernel_ticks() - began < 1000;) {
    }
}

int main(void)
{
    RUN(the_hook_runs_with_no_lock_held);
    RUN(preempting_tasks_are_not_reported);

    check_begin("a_report_names_the_interrupted_task");
    expected = "allocation in an interrupt (type node, in an interrupt of task \"worker\")";
    run(await_the_alarm, 1);
    return 1;
}
