/* Collection in idle time, under the kernel. */
#include "snug_idle.h"
#include "tasks.h"

static void *kept[16];
SNUG_ROOT(kept);

static uint32_t gap_ticks;

/* Allocates the heap five times over, an eighth of it between gaps. */
static void allocate_in_bursts(void *unused)
{
    const size_t burst = snug_stats().total_bytes / 8 / 64;

    (void)unused;
    for (size_t i = 0; i < 40 * burst; i++) {
        if (i % burst == 0) {
            snug_task_sleep_holding(gap_ticks, SNUG_NO_LOCALS);
        }
        kept[i % 16] = snug_bytes(56);
        CHECK(kept[i % 16]);
    }
    for (size_t i = 0; i < 16; i++) {
        kept[i] = NULL;
    }
}

static void long_gaps_spare_tasks_every_collection(void)
{
    gap_ticks = 100;
    spawn(allocate_in_bursts, LOW, NULL);
    run_tasks(snug_idle);
    CHECK(snug_stats().collections >= 5);
    CHECK_EQ(snug_stats().idle_collections, snug_stats().collections);
}

static uint32_t idle_attempts;

/* Makes the idle task's marking outlast any gap. */
static void dawdle(void)
{
    if (snug_task_current()->priority == 0) {
        idle_attempts++;
        spin(gap_ticks + 1);
    }
}

static void short_gaps_leave_collection_to_the_tasks(void)
{
    gap_ticks = 2;
    snug_on_collecting(dawdle);
    spawn(allocate_in_bursts, LOW, NULL);
    run_tasks(snug_idle);
    CHECK(idle_attempts > 5);
    CHECK(snug_stats().collections >= 4);
    CHECK_EQ(snug_stats().idle_collections, 0);
}

static volatile uint32_t busy_steps;

static bool count_busy_steps(void)
{
    const bool busy = snug_idle();

    busy_steps += busy;
    return busy;
}

static void allocate_then_rest(void *unused)
{
    allocate_in_bursts(unused);
    snug_task_sleep(200);

    const uint32_t steps = busy_steps;

    CHECK(steps > 0);
    snug_task_sleep(200);
    CHECK_EQ(busy_steps, steps);
}

static void idle_collection_stops_when_there_is_nothing_to_gain(void)
{
    gap_ticks = 100;
    spawn(allocate_then_rest, LOW, NULL);
    run_tasks(count_busy_steps);
}

/* Large objects are cut from holes, and leave the run as it was. */
static void idle_collection_notices_large_objects(void)
{
    const size_t size_bytes = snug_stats().total_bytes / 5;

    for (int i = 0; i < 20; i++) {
        CHECK(snug_bytes(size_bytes));
        scrub_stack();
        while (snug_idle()) {
        }
    }
    CHECK(snug_stats().collections >= 4);
    CHECK_EQ(snug_stats().idle_collections, snug_stats().collections);
}

static volatile uint32_t periods;

static void keep_time(void *unused)
{
    const uint32_t start_tick = snug_kernel_ticks();

    (void)unused;
    while (periods < 40) {
        snug_task_sleep_until(start_tick + periods + 1);
        CHECK_EQ(snug_kernel_ticks(), start_tick + ++periods);
    }
}

/* Keeps the collection going until the real-time task has had all its periods. */
static void await_periods(void)
{
    while (periods < 40) {
    }
}

static void collect_slowly(void *unused)
{
    (void)unused;
    CHECK(periods < 5);
    snug_collect();
    CHECK_EQ(periods, 40);
}

static void real_time_task_keeps_time_inside_a_collection(void)
{
    snug_on_collecting(await_periods);
    spawn_real_time(keep_time, HIGH, NULL);
    spawn(collect_slowly, LOW, NULL);
    run_tasks(NULL);
}

int main(void)
{
    RUN_FRESH(long_gaps_spare_tasks_every_collection);
    RUN_FRESH(short_gaps_leave_collection_to_the_tasks);
    RUN_FRESH(idle_collection_stops_when_there_is_nothing_to_gain);
    RUN_FRESH(idle_collection_notices_large_objects);
    RUN_FRESH(real_time_task_keeps_time_inside_a_collection);
    return check_summary();
}
