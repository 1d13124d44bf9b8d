/* The task that drives collection in slices. */
#include "kernel.h"
#include "snug_slices.h"

static void run_slices(void *unused)
{
    (void)unused;
    while (snug_kernel.live_tasks > 1) {
        (void)snug_slice();
        snug_task_sleep_holding(1, SNUG_NO_LOCALS);
    }
}

const char *snug_kernel_use_slices(uint32_t (*now)(void), uint32_t longest_pause, unsigned percent,
                                   uint8_t priority)
{
    SNUG_STACK(stack, SNUG_HEAP_STACK_BYTES + 128);
    static struct snug_task task;
    const struct snug_task_config config = {.name = "slices",
                                            .entry = run_slices,
                                            .stack = stack,
                                            .stack_bytes = sizeof stack,
                                            .priority = priority};
    const char *const reason =
        priority ? snug_use_slices(now, longest_pause, percent) : "a task's priority is at least 1";

    if (!reason) {
        (void)snug_task_start(&task, &config); /* which fails only if it is running already */
    }
    return reason;
}
