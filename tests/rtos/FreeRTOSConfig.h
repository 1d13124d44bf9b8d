/* The tests' settings, for the stand-in or for FreeRTOS itself. */
#ifndef SNUG_TESTS_FREERTOS_CONFIG_H
#define SNUG_TESTS_FREERTOS_CONFIG_H

#define configUSE_TRACE_FACILITY 1
#define configRECORD_STACK_HIGH_ADDRESS 1
#define INCLUDE_xTaskGetSchedulerState 1

#define configMAX_PRIORITIES 7
#define configUSE_RECURSIVE_MUTEXES 1
#define configUSE_TICK_HOOK 1
#define configUSE_MALLOC_FAILED_HOOK 0
#define configSUPPORT_STATIC_ALLOCATION 1
#define configAPPLICATION_ALLOCATED_HEAP 0
#define configHEAP_CLEAR_MEMORY_ON_FREE 1

#ifndef WITH_REGIONS
#define configTOTAL_HEAP_SIZE (96 * 1024U)
#endif

#ifndef WITHOUT_HOOK
void snug_freertos_switched_in(void);
#define traceTASK_SWITCHED_IN() snug_freertos_switched_in()
#endif

#endif
