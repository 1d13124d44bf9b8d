/* Snug as FreeRTOS's heap, in place of heap_4.c or heap_5.c, with collected objects for every task.
 * Compile this file alone: it includes its parts. */
#include "snug_freertos.h"

#if configUSE_TRACE_FACILITY != 1
#error "Snug needs configUSE_TRACE_FACILITY set to 1 in FreeRTOSConfig.h"
#endif
#if configRECORD_STACK_HIGH_ADDRESS != 1
#error "Snug needs configRECORD_STACK_HIGH_ADDRESS set to 1 in FreeRTOSConfig.h"
#endif
#if INCLUDE_xTaskGetSchedulerState != 1
#error "Snug needs INCLUDE_xTaskGetSchedulerState set to 1 in FreeRTOSConfig.h"
#endif
#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES != 1
#error "Snug needs configNUMBER_OF_CORES set to 1 in FreeRTOSConfig.h"
#endif
#if portUSING_MPU_WRAPPERS != 0
#error "Snug masks interrupts, which an unprivileged task cannot: use a port without the MPU"
#endif

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "parts/lock.c"

#include "parts/queues.c"
#include "parts/tasks.c"

#include "parts/heap.c"
#include "parts/libc.c"
/* NOLINTEND(bugprone-suspicious-include) */
