/* Starts the two halves, and keeps the collector as busy as it can be. */
#include "board.h"
#include "control.h"
#include "snug_idle.h"
#include "snug_slices.h"

#include <stdio.h>

enum {
    LARGEST_HEAP_BYTES = CONTROL_SLICED ? 1024 * 1024 : 16 * 1024,
    STACK_BYTES = 128 + SNUG_HEAP_STACK_BYTES,
    KEPT = 64
};

volatile uint32_t stopping, collecting;

static void *kept[KEPT];
SNUG_ROOT(kept);
static uint32_t allocations, failures;

static void churn_task(void *unused)
{
    const size_t largest_bytes = snug_stats().total_bytes / KEPT / 2;
    uint32_t random = 1;

    (void)unused;
    while (!stopping) {
        random = random * 1664525U + 1013904223U;

        void *const object = snug_alloc((random >> 8) % largest_bytes);

        kept[(random >> 24) % KEPT] = object;
        failures += !object;
        if (++allocations % 256 == 0) {
            collecting = 1;
            snug_collect();
            collecting = 0;
        }
    }
}

/* In place of that, with slices: it allocates 440 KB a second. */
static void log_task(void *unused)
{
    (void)unused;
    for (; !stopping; snug_task_sleep(1)) {
        failures += !history_add_logs();
        collecting = snug_slice();
    }
}

static bool start_slices(void)
{
    /* Pauses of 250 microseconds, and at most 40% of the time, from a task of priority 2. */
    const char *refusal =
        snug_kernel_use_slices(snug_board_count, snug_board_count_hz() / 4000, 40, 2);

    if (refusal) {
        printf("No slices: %s\n", refusal);
    }
    return !refusal;
}

static bool report_slices(void)
{
    const struct snug_slice_stats done = snug_slices_done();

    printf("\nHeap: %lu KiB live, %lu failures, %lu collections in %lu slices, %lu stalls; the "
           "longest slice took %lu us\n",
           (unsigned long)snug_stats().live_bytes / 1024, (unsigned long)failures,
           (unsigned long)done.collections, (unsigned long)done.slices, (unsigned long)done.stalls,
           (unsigned long)in_microseconds(done.longest));
    return done.collections >= 2;
}

static bool report_collections(void)
{
    const struct snug_stats stats = snug_stats();

    printf("\nHeap: %lu allocations, %lu failures, %lu collections; the longest took %lu us\n",
           (unsigned long)allocations, (unsigned long)failures, (unsigned long)stats.collections,
           (unsigned long)in_microseconds(stats.longest_pause));
    return stats.collections > 0;
}

int main(void)
{
    SNUG_STACK(loop_stack, STACK_BYTES);
    SNUG_STACK(serial_stack, STACK_BYTES);
    SNUG_STACK(churn_stack, STACK_BYTES);
    static struct snug_task tasks[3];
    static const struct snug_task_config configs[] = {
        {"control", loop_task, NULL, loop_stack, sizeof loop_stack, 3,
         .real_time = !CONTROL_SLICED},
        {"serial", serial_task, NULL, serial_stack, sizeof serial_stack, .priority = 2},
        {"churn", CONTROL_SLICED ? log_task : churn_task, NULL, churn_stack, sizeof churn_stack,
         .priority = 1},
    };
    struct snug_layout layout;

    snug_port_layout(&layout);
    if ((uintptr_t)layout.region.to - (uintptr_t)layout.region.from > LARGEST_HEAP_BYTES) {
        layout.region.from = (const char *)layout.region.to - LARGEST_HEAP_BYTES;
    }
    bool good = snug_init_with(&layout) == SNUG_OK && (!CONTROL_SLICED || start_slices());

    snug_time_pauses(snug_board_count);
    for (size_t i = 0; good && i < 3; i++) {
        good = snug_task_start(&tasks[i], &configs[i]);
    }
    if (!good) {
        printf("There is not enough RAM to start\n");
        return 1;
    }
    printf("Snug control loop on %s\n", snug_board_name);
    snug_kernel_run(CONTROL_SLICED ? snug_slice : NULL);
    good = CONTROL_SLICED ? report_slices() : report_collections();
    good = loop_report() && good;
    good = serial_report() && good && failures == 0;
    printf("%s\n", good ? "Done: no period and no byte was lost." : "FAILED");
    return !good;
}
