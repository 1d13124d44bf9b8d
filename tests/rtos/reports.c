/* The checked build names the task that made a mistake, whoever holds the heap's lock. */
#include "board.h"
#include "check.h"
#include "rtos.h"
#include "snug_check.h"
#include "snug_idle.h"

#include <string.h>

static void *object;
static void *way_back[5];
static const char *volatile report;

void snug_panic(const char *what, const void *where)
{
    if (!strstr(what, "unpin without a pin") || where != object) {
        check_fail(__FILE__, __LINE__, what);
    }
    report = what;
    __builtin_longjmp(way_back, 1);
}

static void make_a_mistake(void)
{
    if (!__builtin_setjmp(way_back)) {
        (void)snug_unpin(object);
    }
}

static void expect_report(const char *ending)
{
    CHECK(report);
    if (!strstr(report, ending)) {
        check_fail(__FILE__, __LINE__, report);
    }
    report = NULL;
}

/* This comes before any collection, so the adapter has yet to list a task. */
static void an_interrupt_is_reported_with_its_task(void)
{
    snug_board_set_alarm(100, make_a_mistake);
    while (!report) {
    }
    expect_report("in an interrupt of task \"cases\")");
}

static void a_task_is_named_while_nobody_has_the_lock(void)
{
    make_a_mistake();
    expect_report("in task \"cases\")");
}

static void err_when_woken(void)
{
    for (;;) {
        (void)rtos_receive(0, true);
        make_a_mistake();
    }
}

static volatile bool has_erred_in_a_collection;

static void wake_once(void)
{
    if (!has_erred_in_a_collection) {
        CHECK(rtos_send(0, way_back));
        has_erred_in_a_collection = report != NULL;
    }
}

static void a_real_time_task_is_named_inside_a_collection(void)
{
    rtos_start(0, "control", err_when_woken, RTOS_REAL_TIME);
    snug_on_collecting(wake_once);
    snug_collect();
    CHECK(has_erred_in_a_collection);
    expect_report("in task \"control\")");
}

void run_cases(void)
{
    object = snug_bytes(8);
    RUN(an_interrupt_is_reported_with_its_task);
    RUN(a_task_is_named_while_nobody_has_the_lock);
    RUN(a_real_time_task_is_named_inside_a_collection);
    snug_board_exit(check_summary());
}
