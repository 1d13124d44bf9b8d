/* The control loop. It is a real-time task, so it preempts the collector, and it keeps to memory
 * that cannot move: its stack, static data and one pinned object. With CONTROL_SLICED it is an
 * ordinary task, and free to use the heap. */
#include "board.h"
#include "control.h"

#include <stdio.h>

enum {
    LOOP_HZ = 1000,
    BINS = 20,
    BIN_MICROSECONDS = 20,
    BAR_COLUMNS = 40,
};

struct plant {
    int32_t speed, integral;
};

static struct snug_queue releases;
static volatile uint32_t released, released_at;
static uint32_t periods, periods_missed, periods_in_collections, worst_microseconds;
static uint32_t histogram[BINS];
static int32_t final_error = INT32_MAX;

static void release(uint32_t due)
{
    released_at = due;
    released++;
    (void)snug_queue_send(&releases, &releases, 0);
}

static void record(uint32_t latency_counts)
{
    const uint32_t microseconds = in_microseconds(latency_counts);
    const uint32_t bin = microseconds / BIN_MICROSECONDS;

    histogram[bin < BINS ? bin : BINS - 1]++;
    worst_microseconds = microseconds > worst_microseconds ? microseconds : worst_microseconds;
    periods++;
    periods_in_collections += collecting;
}

/* A proportional-integral controller, and the motor that it drives. Returns the error. */
static int32_t control(struct plant *plant)
{
    const int32_t error = 3000 - plant->speed;

    plant->integral += error;
    plant->speed += (error * 2 + plant->integral / 8 - plant->speed) / 16;
    return error;
}

void loop_task(void *unused)
{
    static void *slot;
    struct plant *const plant = snug_alloc(sizeof *plant);

    (void)unused;
    if (!plant || !snug_pin(plant) || !snug_queue_init(&releases, &slot, 1)) {
        return;
    }
    timer_start(CONTROL_TIMER, LOOP_HZ, release);
    while (!stopping) {
        (void)snug_queue_receive(&releases, SNUG_FOREVER);

        const uint32_t period = released;
        const uint32_t due = released_at;

        record(snug_board_count() - due);
        final_error = control(plant);

        const bool is_recorded = !CONTROL_SLICED || history_add_sample();
        /* A period is lost if it was skipped, or if its work ran into the next. */
        if (!is_recorded || period != periods ||
            snug_board_count() - due >= snug_board_count_hz() / LOOP_HZ) {
            periods_missed++;
        }
    }
    timer_stop(CONTROL_TIMER);
    (void)snug_unpin(plant);
}

bool loop_report(void)
{
    printf("Control task, from the timer's due time to its first instruction:\n");
    for (unsigned bin = 0; bin < BINS && bin * BIN_MICROSECONDS <= worst_microseconds; bin++) {
        printf("  %3u us and up %6lu ", bin * BIN_MICROSECONDS, (unsigned long)histogram[bin]);
        for (uint32_t bar = 0; bar * periods < histogram[bin] * BAR_COLUMNS; bar++) {
            putchar('#');
        }
        putchar('\n');
    }
    printf("%lu periods, %lu of them during collections, %lu missed; the worst took %lu us\n",
           (unsigned long)periods, (unsigned long)periods_in_collections,
           (unsigned long)periods_missed, (unsigned long)worst_microseconds);
    return periods_missed == 0 && periods_in_collections > 0 && final_error > -16 &&
           final_error < 16;
}
