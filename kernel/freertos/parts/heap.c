/* The calls of heap_4.c and heap_5.c, on fixed blocks. */
#include "snug_banks.h"
#include "snug_fixed.h"
#include "snug_walk.h"

#include <string.h>

/* Changed with interrupts masked. */
static size_t allocations, frees;

static void count_one(size_t *counter)
{
    const uint32_t state = snug_port_mask();

    ++*counter;
    snug_port_restore(state);
}

void snug_tasks_needed(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = lock,
        .unlock = unlock,
        .list_tasks = list_tasks,
        .task_waiting = task_waiting,
        .find_queue = find_queue,
    };

    snug_set_scheduler(&scheduler);
}

#if defined(configTOTAL_HEAP_SIZE)
#if configAPPLICATION_ALLOCATED_HEAP == 1
extern uint8_t ucHeap[configTOTAL_HEAP_SIZE];
#else
static uint8_t ucHeap[configTOTAL_HEAP_SIZE];
#endif

enum snug_status snug_malloc_start(void)
{
    return snug_init(ucHeap, sizeof ucHeap);
}
#endif

__attribute__((constructor)) void vPortInitialiseBlocks(void)
{
    static const struct snug_scheduler only_lock = {.lock = lock, .unlock = unlock};
    static bool is_done;

    if (!is_done) {
        is_done = true;
        snug_set_lock(&only_lock);
#if defined(configTOTAL_HEAP_SIZE)
        if (snug_room().free_bytes == 0) {
            (void)snug_malloc_start();
        }
#endif
    }
}

/* Unless the heap has started, the first region starts it. Each bank begins with its record. */
void vPortDefineHeapRegions(const HeapRegion_t *const regions)
{
    const HeapRegion_t *region = regions;

    if (snug_room().free_bytes == 0 &&
        snug_init(region->pucStartAddress, region->xSizeInBytes) == SNUG_OK) {
        region++;
    }
    for (; region->xSizeInBytes; region++) {
        const size_t slack = -(uintptr_t)region->pucStartAddress % sizeof(uint64_t);
        struct snug_bank *const bank =
            (struct snug_bank *)(void *)(region->pucStartAddress + slack);

        if (region->xSizeInBytes < slack + sizeof *bank ||
            snug_add_bank(bank, bank + 1, region->xSizeInBytes - slack - sizeof *bank, 0) !=
                SNUG_OK) {
            snug_panic("vPortDefineHeapRegions: a region is too small or in use", region);
        }
    }
}

void *pvPortMalloc(size_t size)
{
    vPortInitialiseBlocks();

    void *const block = size ? snug_malloc_with(size, portBYTE_ALIGNMENT) : NULL;

    traceMALLOC(block, size);
    if (block) {
        count_one(&allocations);
    }
#if configUSE_MALLOC_FAILED_HOOK == 1
    if (!block) {
        extern void vApplicationMallocFailedHook(void);

        vApplicationMallocFailedHook();
    }
#endif
    return block;
}

void *pvPortCalloc(size_t count, size_t size)
{
    const size_t total = size ? snug_array_bytes(0, count, size) : 0;
    void *const block = pvPortMalloc(total);

    return block ? memset(block, 0, total) : NULL;
}

void vPortFree(void *block)
{
    if (block) {
        traceFREE(block, snug_size(block));
#if defined(configHEAP_CLEAR_MEMORY_ON_FREE) && configHEAP_CLEAR_MEMORY_ON_FREE == 1
        snug_free_wiped(block);
#else
        snug_free(block);
#endif
        count_one(&frees);
    }
}

size_t xPortGetFreeHeapSize(void)
{
    return snug_room().free_bytes;
}

size_t xPortGetMinimumEverFreeHeapSize(void)
{
    return snug_room().least_free_bytes;
}

void xPortResetHeapMinimumEverFreeHeapSize(void)
{
    snug_reset_room();
}

static bool count_free_block(const struct snug_item *item, void *result)
{
    HeapStats_t *const stats = result;

    if (item->free && (stats->xNumberOfFreeBlocks++ == 0 ||
                       item->size_bytes < stats->xSizeOfSmallestFreeBlockInBytes)) {
        stats->xSizeOfSmallestFreeBlockInBytes = item->size_bytes;
    }
    if (item->free && item->size_bytes > stats->xSizeOfLargestFreeBlockInBytes) {
        stats->xSizeOfLargestFreeBlockInBytes = item->size_bytes;
    }
    return true;
}

void vPortGetHeapStats(HeapStats_t *result)
{
    lock();

    const struct snug_room room = snug_room();

    *result = (HeapStats_t){
        .xAvailableHeapSpaceInBytes = room.free_bytes,
        .xMinimumEverFreeBytesRemaining = room.least_free_bytes,
        .xNumberOfSuccessfulAllocations = allocations,
        .xNumberOfSuccessfulFrees = frees,
    };
    snug_walk(count_free_block, result);
    unlock();
}
