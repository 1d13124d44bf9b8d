/* The counter, the tick and the alarm agree with each other. Time here is the emulator's. */
#include "board.h"
#include "check.h"
#include "snug_port.h"

static volatile uint32_t ticks, ticked_at, alarms, alarmed_at;
static volatile bool was_in_interrupt;

static uint32_t counts_in(uint32_t milliseconds)
{
    return (uint32_t)((uint64_t)snug_board_count_hz() * milliseconds / 1000);
}

static void spin(uint32_t milliseconds)
{
    const uint32_t start = snug_board_count();

    while (snug_board_count() - start < counts_in(milliseconds)) {
        for (volatile int i = 0; i < 50; i++) { /* an emulator is slow at reading a device */
        }
    }
}

/* To within 200 microseconds. */
static bool is_about(uint32_t counts, uint32_t milliseconds)
{
    const uint32_t slack = snug_board_count_hz() / 5000;

    return counts - counts_in(milliseconds) + slack <= 2 * slack;
}

static void on_tick(void)
{
    ticks++;
    ticked_at = snug_board_count();
}

static void on_alarm(void)
{
    alarms++;
    alarmed_at = snug_board_count();
    was_in_interrupt = snug_port_in_interrupt();
}

static void on_chained_alarm(void)
{
    if (++alarms < 20) {
        snug_board_set_alarm(alarms - 1, on_chained_alarm);
    }
}

static void alarm_rings_once_on_time(void)
{
    for (uint32_t milliseconds = 1; milliseconds <= 9; milliseconds *= 3) {
        const uint32_t start = snug_board_count();

        alarms = 0;
        snug_board_set_alarm(counts_in(milliseconds), on_alarm);
        spin(3 * milliseconds);
        CHECK_EQ(alarms, 1);
        CHECK(is_about(alarmed_at - start, milliseconds));
        CHECK(was_in_interrupt && !snug_port_in_interrupt());
    }
}

static void shortest_alarms_are_not_lost(void)
{
    for (uint32_t counts = 0; counts < 24; counts++) {
        alarms = 0;
        snug_board_set_alarm(counts, on_alarm);
        spin(1);
        CHECK_EQ(alarms, 1);
    }
}

static void handler_sets_the_next_alarm(void)
{
    alarms = 0;
    snug_board_set_alarm(1, on_chained_alarm);
    spin(10);
    CHECK_EQ(alarms, 20);
}

static void masked_alarm_waits(void)
{
    const uint32_t state = snug_port_mask();

    alarms = 0;
    snug_board_set_alarm(counts_in(1), on_alarm);
    spin(3);
    CHECK_EQ(alarms, 0);
    snug_port_restore(state);
    spin(2);
    CHECK_EQ(alarms, 1);
}

static void pending_alarm_is_replaced_or_cancelled(void)
{
    const uint32_t state = snug_port_mask();

    alarms = 0;
    snug_board_set_alarm(1, on_alarm);
    spin(1);
    snug_board_set_alarm(counts_in(3), on_alarm);
    snug_port_restore(state);
    spin(1);
    snug_board_set_alarm(0, NULL);
    spin(4);
    CHECK_EQ(alarms, 0);
}

static void tick_keeps_its_rate(uint32_t hz, uint32_t count)
{
    const uint32_t start = snug_board_count();

    snug_board_start_tick(hz, on_tick);
    ticks = 0;
    while (ticks < count) {
    }
    CHECK(is_about(ticked_at - start, 1000 * count / hz));
}

/* At 168 MHz, this is longer than SysTick can count. */
static void slow_tick_keeps_its_rate(void)
{
    tick_keeps_its_rate(8, 1);
}

static void fast_tick_does_not_drift(void)
{
    tick_keeps_its_rate(1000, 50);
}

static void alarm_shares_with_the_tick(void)
{
    const uint32_t start = snug_board_count();
    const uint32_t first = ticks;

    alarm_rings_once_on_time();
    CHECK((ticks - first) - (snug_board_count() - start) / counts_in(1) + 1 <= 2);
}

int main(void)
{
    RUN(alarm_rings_once_on_time);
    RUN(shortest_alarms_are_not_lost);
    RUN(handler_sets_the_next_alarm);
    RUN(masked_alarm_waits);
    RUN(pending_alarm_is_replaced_or_cancelled);
    RUN(slow_tick_keeps_its_rate);
    RUN(fast_tick_does_not_drift);
    RUN(alarm_shares_with_the_tick);
    return check_summary();
}
