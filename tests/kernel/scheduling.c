/* Priorities, turns, sleep, and the life of a task. */
#include "kernel.h"
#include "tasks.h"

static void note_argument(void *argument)
{
    note(*(const char *)argument);
}

static void most_urgent_runs_first(void)
{
    spawn(note_argument, LOW, "l");
    spawn(note_argument, HIGH, "h");
    spawn(note_argument, MIDDLE, "m");
    spawn(note_argument, MIDDLE, "n");
    run_tasks(NULL);
    CHECK(noted("hmnl"));
}

static void start_others(void *unused)
{
    (void)unused;
    spawn(note_argument, LOW, "l");
    note('1');
    spawn(note_argument, HIGH, "h");
    note('2');
}

static void new_task_preempts_only_if_more_urgent(void)
{
    spawn(start_others, MIDDLE, NULL);
    run_tasks(NULL);
    CHECK(noted("1h2l"));
}

static volatile uint32_t ticks_seen[TASK_COUNT];

static void count_ticks_seen(void *unused)
{
    const ptrdiff_t index = snug_task_current() - tasks;
    uint32_t last = snug_kernel_ticks();

    (void)unused;
    while (ticks_seen[0] + ticks_seen[1] + ticks_seen[2] < 30) {
        const uint32_t now = snug_kernel_ticks();

        ticks_seen[index] += now != last;
        last = now;
    }
}

static void wake_every_tick(void *unused)
{
    (void)unused;
    for (int i = 0; i < 40; i++) {
        snug_task_sleep(1);
    }
}

static void equals_share_the_processor_under_an_urgent_task(void)
{
    for (int i = 0; i < 3; i++) {
        spawn(count_ticks_seen, LOW, NULL);
    }
    spawn(wake_every_tick, HIGH, NULL);
    run_tasks(NULL);
    for (int i = 0; i < 3; i++) {
        CHECK(ticks_seen[i] >= 8 && ticks_seen[i] <= 12);
    }
}

static void note_and_yield(void *argument)
{
    for (int i = 0; i < 3; i++) {
        note_argument(argument);
        snug_task_yield();
    }
}

static void yield_passes_only_to_equals(void)
{
    spawn(note_and_yield, HIGH, "a");
    spawn(note_and_yield, HIGH, "b");
    spawn(note_argument, LOW, "l");
    run_tasks(NULL);
    CHECK(noted("abababl"));
}

static void sleep_across_the_wrap(void *unused)
{
    (void)unused;
    snug_task_sleep(1);
    snug_kernel.ticks = UINT32_MAX - 2;
    snug_task_sleep(5);
    CHECK_EQ(snug_kernel_ticks(), 2);
    snug_task_sleep(0);
    snug_task_sleep_until(UINT32_MAX);
    CHECK_EQ(snug_kernel_ticks(), 2);
    snug_task_sleep_until(9);
    CHECK_EQ(snug_kernel_ticks(), 9);
    note('s');
}

static void sleep_is_exact_across_the_wrap(void)
{
    spawn(sleep_across_the_wrap, LOW, NULL);
    run_tasks(NULL);
    CHECK(noted("s"));
}

static void sleep_and_exit(void *unused)
{
    (void)unused;
    snug_task_sleep(5);
    note('e');
    snug_task_exit();
}

static void join_a_sleeper(void *unused)
{
    (void)unused;
    for (int round = 0; round < 2; round++) {
        struct snug_task *const sleeper = spawn(sleep_and_exit, LOW, NULL);

        CHECK(sleeper == &tasks[1]);
        CHECK(!snug_task_join(sleeper, 0));
        CHECK(!snug_task_join(sleeper, 2));
        note('t');
        CHECK(snug_task_join(sleeper, SNUG_FOREVER));
        note('j');
    }
}

static void join_waits_times_out_and_frees_the_task(void)
{
    spawn(join_a_sleeper, HIGH, NULL);
    run_tasks(NULL);
    CHECK(noted("tejtej"));
}

static void bad_starts_are_refused(void)
{
    const struct snug_task_config good = config_of(0, sleep_and_exit, LOW);
    struct snug_task_config bad[] = {good, good, good, good, good};

    bad[0].priority = 0;
    bad[1].entry = NULL;
    bad[2].stack = NULL;
    bad[3].stack_bytes = SNUG_STACK_GUARD_BYTES;
    bad[4].stack_bytes = SIZE_MAX;
    for (size_t i = 0; i < sizeof bad / sizeof bad[0]; i++) {
        CHECK(!snug_task_start(&tasks[0], &bad[i]));
    }
    const struct snug_task_config other_stack = config_of(1, sleep_and_exit, LOW);

    CHECK(snug_task_start(&tasks[0], &good));
    CHECK(!snug_task_start(&tasks[0], &other_stack));
    CHECK(!snug_task_start(&tasks[1], &good));
    snug_kernel_run(NULL);
    CHECK(snug_task_start(&tasks[0], &good));
    run_tasks(NULL);
    CHECK(noted("ee"));
}

static void measure_stack(void *unused)
{
    const size_t before = snug_task_stack_unused(snug_task_current());

    (void)unused;
    scrub_stack();

    const size_t after = snug_task_stack_unused(snug_task_current());
    const struct snug_task *const task = snug_task_current();

    CHECK(after > 0 && after <= before);
    CHECK(after + 512 <= (size_t)(task->stack_top - task->stack_limit) * sizeof(uintptr_t));
}

static void stack_use_is_measured(void)
{
    spawn(measure_stack, LOW, NULL);
    run_tasks(NULL);
}

static const struct snug_task *hooked;
static unsigned switches;

static void follow_switch(struct snug_task *from, struct snug_task *to)
{
    CHECK(from == hooked && to != from);
    hooked = to;
    switches++;
}

static void check_hooked(void *unused)
{
    (void)unused;
    for (int i = 0; i < 3; i++) {
        CHECK(hooked == snug_task_current());
        snug_task_sleep(1);
    }
}

static void switch_hook_sees_every_switch(void)
{
    hooked = snug_task_current();
    snug_kernel_on_switch(follow_switch);
    spawn(check_hooked, LOW, NULL);
    spawn(check_hooked, HIGH, NULL);
    run_tasks(NULL);
    snug_kernel_on_switch(NULL);
    CHECK(switches >= 8);
}

/* Keeps many integer and floating-point registers busy. */
static uint32_t churn_registers(uint32_t seed)
{
    uint32_t a = seed, b = a * 3, c = a * 5, d = a * 7, e = a * 11, f = a * 13, g = a * 17;
    float x = (float)seed, y = 1.5F, z = 0.25F;

    for (uint32_t i = 0; i < 200; i++) {
        a += b ^ i, b += c >> 1, c ^= d + a, d += e << 1, e ^= f + c, f += g ^ d, g += a + e;
        x = x * 0.5F + y, y = y * 0.75F + z, z = z * 0.5F + (float)(g & 7U);
    }
    return a ^ b ^ c ^ d ^ e ^ f ^ g ^ (uint32_t)(x * 1000.0F);
}

static volatile uint32_t seeds[] = {1, 2, 3}, churned[3];

static void churn_and_compare(void *unused)
{
    const ptrdiff_t index = snug_task_current() - tasks;
    const uint32_t start_tick = snug_kernel_ticks();

    (void)unused;
    while (snug_kernel_ticks() - start_tick < 30) {
        CHECK_EQ(churn_registers(seeds[index]), churned[index]);
    }
}

static void registers_survive_preemption(void)
{
    for (int i = 0; i < 3; i++) {
        churned[i] = churn_registers(seeds[i]);
        spawn(churn_and_compare, LOW, NULL);
    }
    run_tasks(NULL);
}

static unsigned idle_calls;

static bool count_idle_calls(void)
{
    return ++idle_calls < 100;
}

static void idle_hook_runs_until_it_has_nothing_to_do(void)
{
    spawn(wake_every_tick, LOW, NULL);
    run_tasks(count_idle_calls);
    CHECK(idle_calls > 100 && idle_calls < 200);
}

int main(void)
{
    RUN_FRESH(most_urgent_runs_first);
    RUN_FRESH(new_task_preempts_only_if_more_urgent);
    RUN_FRESH(equals_share_the_processor_under_an_urgent_task);
    RUN_FRESH(yield_passes_only_to_equals);
    RUN_FRESH(sleep_is_exact_across_the_wrap);
    RUN_FRESH(join_waits_times_out_and_frees_the_task);
    RUN_FRESH(bad_starts_are_refused);
    RUN_FRESH(stack_use_is_measured);
    RUN_FRESH(switch_hook_sees_every_switch);
    RUN_FRESH(registers_survive_preemption);
    RUN_FRESH(idle_hook_runs_until_it_has_nothing_to_do);
    return check_summary();
}
