/** @file
 * Real-time tasks under FreeRTOS. */
#ifndef SNUG_FREERTOS_H
#define SNUG_FREERTOS_H

#include "FreeRTOS.h"
#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Lets the heap hold up tasks one by one, instead of suspending the scheduler.
 *
 * Declare it in FreeRTOSConfig.h, and define `traceTASK_SWITCHED_IN()` to call it. If a tracer
 * already has that macro, call this function first in it. */
void snug_freertos_switched_in(void);

/** Lets `task`, or with NULL the caller, run during a collection from now on.
 *
 * In return it may touch only explicitly pinned objects, fixed blocks and reserve buffers, like an
 * interrupt handler. The heap panics unless snug_freertos_switched_in() is set up. Under
 * CMSIS-RTOS2, pass the thread's id. */
void snug_freertos_real_time(TaskHandle_t task);

#ifdef __cplusplus
}
#endif
#endif
