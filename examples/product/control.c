/* The control loop. It has the top priority and never allocates, so it need never wait. */
#include "board.h"
#include "product.h"

#include <stdio.h>

#define SYSTICK_RELOAD (*(volatile uint32_t *)0xE000E014U)
#define SYSTICK_VALUE (*(volatile uint32_t *)0xE000E018U)

volatile int32_t set_point = 3000;

static uint32_t periods, best_counts = UINT32_MAX, worst_counts;
static int32_t speed, integral;

static void control(void *unused)
{
    (void)unused;
    os_sleep(1);

    const uint32_t period_counts = SYSTICK_RELOAD + 1;
    const uint32_t since_tick = period_counts - SYSTICK_VALUE;
    uint32_t due = snug_board_count() - since_tick;

    for (uint32_t tick = os_ticks(); !stopping; periods++) {
        os_sleep_until(++tick);
        due += period_counts;

        const uint32_t delay = snug_board_count() - due;
        const int32_t error = set_point - speed;

        best_counts = delay < best_counts ? delay : best_counts;
        worst_counts = delay > worst_counts ? delay : worst_counts;
        integral += error;
        speed += (error * 2 + integral / 8 - speed) / 16;
    }
    os_sleep(OS_FOREVER);
}

void control_start(void)
{
    os_spawn("control", control, 192, OS_REAL_TIME);
}

bool control_report(void)
{
    const uint32_t per_microsecond = snug_board_count_hz() / 1000000;

    printf("control periods: %lu\n", (unsigned long)periods);
    printf("quickest wake-up, us: %lu\n", (unsigned long)(best_counts / per_microsecond));
    printf("slowest wake-up, us: %lu\n", (unsigned long)(worst_counts / per_microsecond));
    return periods > 0;
}
