/* Periodic timers on the board's one alarm. They keep to their schedule however late they run. */
#include "board.h"
#include "control.h"

static struct {
    void (*handler)(uint32_t due);
    uint32_t due, period;
} timers[TIMER_COUNT];

static void serve(void)
{
    int32_t soonest = INT32_MAX;

    for (int i = 0; i < TIMER_COUNT; i++) {
        if (timers[i].handler && (int32_t)(snug_board_count() - timers[i].due) >= 0) {
            timers[i].handler(timers[i].due);
            timers[i].due += timers[i].period;
        }
    }
    const uint32_t now = snug_board_count();

    for (int i = 0; i < TIMER_COUNT; i++) {
        const int32_t left = (int32_t)(timers[i].due - now);

        soonest = timers[i].handler && left < soonest ? left : soonest;
    }
    snug_board_set_alarm(soonest > 0 ? (uint32_t)soonest : 1, serve);
}

void timer_start(enum timer timer, uint32_t hz, void (*handler)(uint32_t due))
{
    const uint32_t state = snug_port_mask();

    timers[timer].period = snug_board_count_hz() / hz;
    timers[timer].due = snug_board_count() + timers[timer].period;
    timers[timer].handler = handler;
    snug_board_set_alarm(1, serve);
    snug_port_restore(state);
}

void timer_stop(enum timer timer)
{
    timers[timer].handler = NULL;
}

/* The HiFive1 counts at 32,768 Hz. */
uint32_t in_microseconds(uint32_t counts)
{
    const uint32_t hz = snug_board_count_hz();

    return hz >= 1000000 ? counts / (hz / 1000000) : (uint32_t)(counts * 1000000ULL / hz);
}
