/* See deadlines.h. Each tick is due one period after the last was due, however late that ran, so
 * none is lost and the rate does not drift. */
#include "deadlines.h"

#include "board.h"
#include "snug_port.h"

struct deadline {
    snug_board_handler *handler; /* NULL when off */
    uint32_t due;
};

/* Protected by masking, or by being in the comparator's interrupt. */
static struct deadline tick, alarm;
static uint32_t tick_hz, period_counts;
/* A period is `period_fraction / tick_hz` of a count longer: 32,768 Hz holds no whole millisecond.
 */
static uint32_t period_fraction, fraction_owed;

static int32_t counts_left(const struct deadline *deadline, uint32_t now)
{
    return deadline->handler ? (int32_t)(deadline->due - now) : INT32_MAX;
}

static void wake_for_the_earlier(uint32_t now)
{
    const int32_t to_tick = counts_left(&tick, now);
    const int32_t to_alarm = counts_left(&alarm, now);

    snug_board_wake_at(now + (uint32_t)(to_tick < to_alarm ? to_tick : to_alarm));
}

static void advance_tick(void)
{
    tick.due += period_counts;
    fraction_owed += period_fraction;
    if (fraction_owed >= tick_hz) {
        fraction_owed -= tick_hz;
        tick.due++;
    }
}

void snug_board_start_tick(uint32_t hz, snug_board_handler *handler)
{
    const uint32_t state = snug_port_mask();
    const uint32_t now = snug_board_count();

    tick_hz = hz;
    period_counts = snug_board_count_hz() / hz;
    period_fraction = snug_board_count_hz() % hz;
    fraction_owed = 0;
    tick = (struct deadline){handler, now};
    advance_tick();
    wake_for_the_earlier(now);
    snug_port_restore(state);
}

void snug_board_set_alarm(uint32_t counts, snug_board_handler *handler)
{
    const uint32_t state = snug_port_mask();
    const uint32_t now = snug_board_count();

    alarm = (struct deadline){handler, now + counts};
    wake_for_the_earlier(now);
    snug_port_restore(state);
}

void snug_deadlines_serve(void)
{
    const uint32_t now = snug_board_count();

    if (counts_left(&alarm, now) <= 0) {
        snug_board_handler *const handler = alarm.handler;

        alarm.handler = NULL;
        handler();
    }
    if (counts_left(&tick, now) <= 0) {
        advance_tick();
        tick.handler();
    }
    const uint32_t state = snug_port_mask();

    wake_for_the_earlier(snug_board_count());
    snug_port_restore(state);
}
