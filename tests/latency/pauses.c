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

/* With `poll`, times a step from its last chance to give way; else from its start. A step slides
 * unless a quarter of the free memory is in one piece. */
static void measure_idle_step(const char *figure, bool slides, bool (*poll)(void))
{
    const struct census census = build(&shapes[slides ? TYPICAL : TYPICAL_WITH_ROOM]);

    snug_set_idle(4096, poll);
    BEGIN();
    const bool worked = snug_idle();
    END();
    KEEP();
    CHECK(worked && snug_stats().slides == slides);
    report(figure, slides ? "slide" : "sweep", &census);
}

/* What each tick costs a chip that has nothing to do. */
static void measure_rest(void)
{
    (void)build(&shapes[0]);
    snug_set_idle(SIZE_MAX, NULL);
    while (snug_idle()) {
    }
    for (int tick = 0; tick < 100; tick++) {
        BEGIN();
        const bool worked = snug_idle();
        END();
        KEEP();
        CHECK(!worked);
    }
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
    for (int slides = 0; slides < 2; slides++) {
        measure_idle_step("idle_step", slides, NULL);
        measure_idle_step("idle_span", slides, restart_span);
    }
    measure_rest();
}
