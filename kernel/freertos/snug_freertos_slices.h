/** @file
 * Collecting in slices under FreeRTOS. */
#ifndef SNUG_FREERTOS_SLICES_H
#define SNUG_FREERTOS_SLICES_H

#include "snug_freertos.h"
#include "snug_slices.h"

/** @cond INTERNAL */
static inline void snug_freertos_run_slices(void *unused)
{
    (void)unused;
    for (;;) {
        (void)snug_slice();
        vTaskDelay(1);
    }
}
/** @endcond */

/** Calls snug_use_slices(), and creates a task that runs a slice at
 * each tick. Call it once, from `main`, before creating other tasks.
 *
 * @param now,longest_pause,percent As for snug_use_slices().
 * @param priority Above the tasks that can keep the processor busy, and below the real-time ones.
 * @return NULL; or the reason for a refusal, and then the heap works as before. If only the task
 *     could not be made, allocations that find no memory run the slices themselves. */
static inline const char *snug_freertos_use_slices(uint32_t (*now)(void), uint32_t longest_pause,
                                                   unsigned percent, UBaseType_t priority)
{
    vPortFree(pvPortMalloc(1)); /* starts the heap, if nothing else has */

    const char *const reason = snug_use_slices(now, longest_pause, percent);
    if (!reason && xTaskCreate(snug_freertos_run_slices, "slices", 1536 / sizeof(StackType_t), NULL,
                               priority, NULL) != pdPASS) {
        return "slices are on, but the heap has no room for the task that runs them";
    }
    return reason;
}

#endif
