/* A stand-in for FreeRTOS on Cortex-M3: the names that Snug's adapter, GDB commands and tests rely
 * on. Its tasks preempt each other, block, and inherit priorities through a mutex. */
#ifndef SNUG_TESTS_FREERTOS_H
#define SNUG_TESTS_FREERTOS_H

#include <stddef.h>
#include <stdint.h>

#include "../FreeRTOSConfig.h"

/* FreeRTOS has this default on every port, even one with no TrustZone. */
#define configENABLE_TRUSTZONE 1

typedef uint32_t StackType_t, TickType_t;
typedef long BaseType_t;
typedef unsigned long UBaseType_t;

#define pdFALSE 0
#define pdTRUE 1
#define pdPASS 1
#define portMAX_DELAY 0xFFFFFFFFU
#define portUSING_MPU_WRAPPERS 0
#define portBYTE_ALIGNMENT 8
#define traceMALLOC(block, bytes)
#define traceFREE(block, bytes)

typedef struct item {
    TickType_t xItemValue;
    struct item *pxNext, *pxPrevious;
    void *pvOwner;
    struct list *pxContainer;
} ListItem_t;

typedef struct list {
    volatile UBaseType_t uxNumberOfItems;
    ListItem_t *pxIndex;
    struct {
        TickType_t xItemValue;
        ListItem_t *pxNext, *pxPrevious;
    } xListEnd;
} List_t;

#define listLIST_ITEM_CONTAINER(item) ((item)->pxContainer)
void vListInitialise(List_t *list);
void vListInitialiseItem(ListItem_t *item);
void vListInsertEnd(List_t *list, ListItem_t *item);
UBaseType_t uxListRemove(ListItem_t *item);

typedef struct {
    void *pxDummy1;
    ListItem_t xDummy3[2];
    UBaseType_t uxDummy5;
    void *pxDummy6;
    uint8_t ucDummy7[16];
    void *pxDummy8;
    UBaseType_t uxDummy10[2];
} StaticTask_t;

typedef struct {
    void *pointers[4];
    List_t lists[2];
    UBaseType_t uxDummy4[5];
} StaticQueue_t, StaticSemaphore_t;

typedef struct {
    size_t words[7];
    uint8_t ucDummy3;
} StaticStreamBuffer_t;

typedef struct {
    size_t xAvailableHeapSpaceInBytes, xMinimumEverFreeBytesRemaining;
    size_t xSizeOfLargestFreeBlockInBytes, xSizeOfSmallestFreeBlockInBytes, xNumberOfFreeBlocks;
    size_t xNumberOfSuccessfulAllocations, xNumberOfSuccessfulFrees;
} HeapStats_t;

typedef struct {
    uint8_t *pucStartAddress;
    size_t xSizeInBytes;
} HeapRegion_t;

/* The adapter defines these. */
void *pvPortMalloc(size_t size);
void vPortFree(void *block);
size_t xPortGetFreeHeapSize(void);
size_t xPortGetMinimumEverFreeHeapSize(void);
void vPortGetHeapStats(HeapStats_t *result);
void vPortDefineHeapRegions(const HeapRegion_t *regions);

#endif
