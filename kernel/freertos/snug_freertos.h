/* Real-time tasks under FreeRTOS. docs/freertos.md describes the whole adapter. */
#ifndef SNUG_FREERTOS_H
#define SNUG_FREERTOS_H

#include "FreeRTOS.h"
#include "task.h"

#ifdef __cplusplus
extern "C" {
#endif

/* With this in FreeRTOSConfig.h, the heap no longer suspends the scheduler:
 *
 *   void snug_freertos_switched_in(void);
 *   #define traceTASK_SWITCHED_IN() snug_freertos_switched_in()
 *
 * If a tracer has that macro, call this first in it. */
void snug_freertos_switched_in(void);

/* Lets `task`, or with NULL the caller, run during a collection from now on. In return it touches
 * only explicitly pinned, fixed and reserve objects, as an interrupt handler does. It needs the
 * macro above; the heap panics without it. A CMSIS-RTOS2 thread's id is its handle. */
void snug_freertos_real_time(TaskHandle_t task);

#ifdef __cplusplus
}
#endif
#endif
