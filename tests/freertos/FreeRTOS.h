/* A stand-in for FreeRTOS on Cortex-M: the names that Snug's adapter and GDB commands rely on, with
 * a scheduler in stand_in.c that switches tasks only when they ask. */
#ifndef SNUG_TESTS_FREERTOS_H
#define SNUG_TESTS_FREERTOS_H

#include <stddef.h>
#include <stdint.h>

#define configUSE_TRACE_FACILITY 1
#define configRECORD_STACK_HIGH_ADDRESS 1
#define configUSE_RECURSIVE_MUTEXES 1
#define configUSE_MALLOC_FAILED_HOOK 0
#define configSUPPORT_STATIC_ALLOCATION 0
#define configAPPLICATION_ALLOCATED_HEAP 0
#define configTOTAL_HEAP_SIZE 49152U
#define INCLUDE_xTaskGetSchedulerState 1
#define INCLUDE_xTaskGetCurrentTaskHandle 1
#define portUSING_MPU_WRAPPERS 0
#define portHAS_STACK_OVERFLOW_CHECKING 0
#define portBYTE_ALIGNMENT 8
#define portMAX_DELAY UINT32_MAX
#define traceMALLOC(block, bytes)
#define traceFREE(block, bytes)

typedef uint32_t StackType_t;
typedef unsigned long UBaseType_t;
typedef void (*TaskFunction_t)(void *);

typedef struct {
    void *before[8];
    void *pxDummy8; /* where a task has the end of its stack */
} StaticTask_t;

typedef struct {
    size_t xAvailableHeapSpaceInBytes, xMinimumEverFreeBytesRemaining;
    size_t xSizeOfLargestFreeBlockInBytes, xSizeOfSmallestFreeBlockInBytes, xNumberOfFreeBlocks;
    size_t xNumberOfSuccessfulAllocations, xNumberOfSuccessfulFrees;
} HeapStats_t;

StackType_t *pxPortInitialiseStack(StackType_t *top, TaskFunction_t entry, void *argument);

/* The adapter defines these. */
void *pvPortMalloc(size_t size);
void vPortFree(void *block);
size_t xPortGetFreeHeapSize(void);
size_t xPortGetMinimumEverFreeHeapSize(void);
void vPortGetHeapStats(HeapStats_t *result);

#endif
