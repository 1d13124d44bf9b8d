/* Starts the two halves, and keeps the collector as busy as it can be. */
#include "board.h"
#include "control.h"
#include "snug_idle.h"

#include <stdio.h>

enum {
    LARGEST_HEAP_BYTES = 16 * 1024,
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

int main(void)
{
    SNUG_STACK(loop_stack, STACK_BYTES);
    SNUG_STACK(serial_stack, STACK_BYTES);
    SNUG_STACK(churn_stack, STACK_BYTES);
    static struct snug_task tasks[3];
    static const struct snug_task_config configs[] = {
        {"control", loop_task, NULL, loop_stack, sizeof loop_stack, 3, .real_time = true},
        {"serial", serial_task, NULL, serial_stack, sizeof serial_stack, .priority = 2},
        {"churn", churn_task, NULL, churn_stack, sizeof churn_stack, .priority = 1},
    };
    struct snug_layout layout;

    snug_port_layout(&layout);
    if ((uintptr_t)layout.region.to - (uintptr_t)layout.region.from > LARGEST_HEAP_BYTES) {
        layout.region.to = (const char *)layout.region.from + LARGEST_HEAP_BYTES;
    }
    bool good = snug_init_with(&layout) == SNUG_OK;

    snug_time_pauses(snug_board_count);
    for (size_t i = 0; good && i < 3; i++) {
        good = snug_task_start(&tasks[i], &configs[i]);
    }
    if (!good) {
        printf("There is not enough RAM to start\n");
        return 1;
    }
    printf("Snug control loop on %s\n", snug_board_name);
    snug_kernel_run(NULL);

    const struct snug_stats stats = snug_stats();

    printf("\nHeap: %lu allocations, %lu failures, %lu collections; the longest took %lu us\n",
           (unsigned long)allocations, (unsigned long)failures, (unsigned long)stats.collections,
           (unsigned long)in_microseconds(stats.longest_pause));
    good = loop_report();
    good = serial_report() && good && failures == 0;
    printf("%s\n", good ? "Done: no period and no byte was lost." : "FAILED");
    return !good;
}
