/* How long collections take, in a bare loop. */
#include "probe.h"

static void lap(void)
{
    END();
    KEEP();
    BEGIN();
}

static void feed_nothing(void)
{
}

/* The longest pause there is: a request that sweeps, then slides, and then fails. */
static void refuse(size_t size_bytes)
{
    BEGIN();
    const void *const object = snug_bytes(size_bytes);
    END();
    KEEP();
    CHECK(!object || snug_stats().live_bytes < 4096);
}

static void measure_shape(const struct shape *shape)
{
    const struct census census = build(shape);
    const size_t nearly_all = snug_stats().total_bytes - 16;

    /* The collector that calls hooks is the slower of the two. */
    snug_on_collecting(feed_nothing);
    refuse(nearly_all);
    CHECK(snug_stats().live_bytes >= census.live_bytes);
    report("pause", shape->name, &census);

    (void)build(shape);
    snug_on_collecting(lap);
    refuse(nearly_all);
    report("watchdog", shape->name, NULL);
}

static bool restart_span(void)
{
    BEGIN();
    return false;
}

enum {
    BUDGET_BYTES = 4096,
    IDLE_STEPS = 3,
};

/* With `poll`, times a step from its last chance to give way; else from its start. */
static void measure_idle_steps(const char *figure, bool (*poll)(void))
{
    const struct census census = build(&shapes[0]);

    snug_set_idle(BUDGET_BYTES, poll);
    for (int step = 0; step < IDLE_STEPS; step++) {
        BEGIN();
        const bool worked = snug_idle();
        END();
        KEEP();
        CHECK(worked);
        if (step == 0) {
            CHECK_EQ(snug_stats().slides, 0);
            report(figure, "sweep", &census);
        }
    }
    CHECK_EQ(snug_stats().slides, IDLE_STEPS - 1);
    report(figure, "slide", &census);
}

/* What each tick costs a chip that has nothing to do. */
static void measure_rest(void)
{
    (void)build(&shapes[0]);
    snug_set_idle(SIZE_MAX, NULL);
    while (snug_idle()) {
    }
    BEGIN();
    const bool worked = snug_idle();
    END();
    KEEP();
    CHECK(!worked);
    report("idle_rest", "typical", NULL);
}

/* Spans of known length, which show that the stopwatch is right. */
static void calibrate(void)
{
    CLEAR();
    __asm__ volatile("dbg #1\n"
                     "mrs r0, primask\n cpsid i\n"
                     "movs r1, #10\n 1: subs r1, #1\n bne 1b\n"
                     "msr primask, r0\n"
                     "dbg #2\n dbg #4"
                     :
                     :
                     : "r0", "r1", "cc");
    report("calibration", "loop", NULL);
}

void measure(void)
{
    calibrate();
    for (const struct shape *shape = shapes; shape < shapes + SHAPE_COUNT; shape++) {
        measure_shape(shape);
    }
    measure_idle_steps("idle_step", NULL);
    measure_idle_steps("idle_span", restart_span);
    measure_rest();
}
