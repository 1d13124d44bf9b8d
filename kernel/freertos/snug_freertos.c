/* Snug as FreeRTOS's heap, in place of heap_4.c, with collected objects for every task.
 *
 * The kernel's own objects are scanned fixed blocks or static data, so a pointer in a queue, a
 * notification or a timer is found without help. That holds for stacks too, which keeps a new
 * task's argument until the kernel lists the task. Once it does, a collection or an inspection
 * hides the stack from those scans and reads only the part in use. */
#include "FreeRTOS.h"
#include "semphr.h"
#include "task.h"

#include "fixed_bins.h"
#include "libc/snug_libc.h"
#include "snug_check.h"
#include "snug_inspect.h"

#include <string.h>

#if configUSE_TRACE_FACILITY != 1
#error "Snug needs configUSE_TRACE_FACILITY set to 1 in FreeRTOSConfig.h"
#endif
#if configRECORD_STACK_HIGH_ADDRESS != 1
#error "Snug needs configRECORD_STACK_HIGH_ADDRESS set to 1 in FreeRTOSConfig.h"
#endif
#if INCLUDE_xTaskGetSchedulerState != 1
#error "Snug needs INCLUDE_xTaskGetSchedulerState set to 1 in FreeRTOSConfig.h"
#endif
#if INCLUDE_xTaskGetCurrentTaskHandle != 1
#error "Snug needs INCLUDE_xTaskGetCurrentTaskHandle set to 1 in FreeRTOSConfig.h"
#endif
#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES != 1
#error "Snug needs configNUMBER_OF_CORES set to 1 in FreeRTOSConfig.h"
#endif
#if portUSING_MPU_WRAPPERS != 0
#error "Snug masks interrupts, which an unprivileged task cannot: use a port without the MPU"
#endif

/* The tasks that static RAM has room to list, about 60 bytes each. The list grows on the heap as
 * tasks are created there, so this limits only those from xTaskCreateStatic. */
#ifndef SNUG_FREERTOS_TASKS
#define SNUG_FREERTOS_TASKS 16
#endif

/* A port's saved general registers lie within this many words of the stack pointer. */
enum {
    CONTEXT_WORDS = 36
};

/* What a collection has done to hide one stack. */
struct hidden {
    struct snug_range range;
    bool is_block; /* a scanned fixed block, which is marked pointer-free meanwhile */
};

/* Skipped, since it keeps the addresses of tasks that are gone. */
static struct {
    TaskStatus_t status[SNUG_FREERTOS_TASKS];
    struct hidden hidden[SNUG_FREERTOS_TASKS];
    struct snug_range range;
} first;

/* Under the lock. */
static struct {
    TaskStatus_t *status;
    struct hidden *hidden;
    UBaseType_t capacity, count;
    bool are_hidden;
} tasks = {first.status, first.hidden, SNUG_FREERTOS_TASKS, 0, false};

static struct {
    size_t allocations, frees;
    size_t bytes, peak_bytes;
} blocks;

/* ---- The scheduler, as the heap sees it ---- */

/* Until it starts, the kernel's calls would leave interrupts masked. */
static bool has_started(void)
{
    return xTaskGetSchedulerState() != taskSCHEDULER_NOT_STARTED;
}

static void lock(void)
{
    if (has_started()) {
        vTaskSuspendAll();
    }
}

static void unlock(void)
{
    if (has_started()) {
        (void)xTaskResumeAll();
    }
}

/* TaskStatus_t has these two only from version 11. StaticTask_t mirrors the task in any. */
static const StackType_t *saved_stack_pointer(TaskHandle_t task)
{
    return *(const StackType_t *const volatile *)task;
}

static const StackType_t *top_of(TaskHandle_t task)
{
    const StackType_t *last;

    memcpy(&last, (const char *)task + offsetof(StaticTask_t, pxDummy8), sizeof last);
    return last + 1;
}

/* The checked build would take the address of a task that is gone for a hidden pointer. */
static void forget_tasks(void)
{
    if (SNUG_CHECKED) {
        memset(tasks.status, 0, tasks.count * sizeof *tasks.status);
        memset(tasks.hidden, 0, tasks.count * sizeof *tasks.hidden);
    }
    tasks.count = 0;
}

static void list_tasks(void)
{
    forget_tasks();
    tasks.count = has_started() ? uxTaskGetSystemState(tasks.status, tasks.capacity, NULL) : 0;
    if (has_started() && !tasks.count) {
        snug_panic("too many static tasks: raise SNUG_FREERTOS_TASKS", NULL);
    }
}

static void set_kind(uintptr_t block, uint32_t kind)
{
    snug_store_flag(block, (*snug_header_of(block) & ~(uint32_t)SNUG_TYPE_MASK) | kind,
                    SNUG_MARKED);
#if SNUG_CHECKED
    snug_checked_retype(block);
#endif
}

static void hide_stack(const TaskStatus_t *task, struct hidden *hidden)
{
    const uintptr_t base = (uintptr_t)task->pxStackBase;

    snug_insert_range(&hidden->range, base, (uintptr_t)top_of(task->xHandle), SNUG_USE_SKIP);
    hidden->is_block =
        snug_object_at(base) == base &&
        (*snug_header_of(base) & (SNUG_FIXED | SNUG_TYPE_MASK)) == (SNUG_FIXED | SNUG_KIND_UNTYPED);
    if (hidden->is_block) {
        set_kind(base, SNUG_KIND_BYTES);
    }
}

static void show_stack(struct hidden *hidden)
{
    if (hidden->is_block) {
        set_kind(hidden->range.from, SNUG_KIND_UNTYPED);
    }
    snug_remove_range(&hidden->range);
}

static void hide_stacks(bool hide)
{
    if (hide) {
        list_tasks();
    }
    for (UBaseType_t i = 0; i < tasks.count; i++) {
        if (hide) {
            hide_stack(&tasks.status[i], &tasks.hidden[i]);
        } else if (tasks.are_hidden) {
            show_stack(&tasks.hidden[i]);
        }
    }
    tasks.are_hidden = hide;
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    (void)visitor;
    if (event == SNUG_EVENT_BEGIN || event == SNUG_EVENT_END) {
        hide_stacks(event == SNUG_EVENT_BEGIN);
    }
}

void snug_on_inspection(bool begins)
{
    hide_stacks(begins);
}

static const void *stack_top(void)
{
    return has_started() ? (const void *)top_of(xTaskGetCurrentTaskHandle()) : snug_heap.stack_top;
}

#ifdef SNUG_PORT_CORTEX_M

enum {
    FRAME_WORDS = 8,   /* r0 to r3, r12, lr, pc and xPSR, which an exception stacks */
    FRAME_GENERAL = 6, /* and so the place of pc */
    SAVED_GENERAL = 8, /* r4 to r11 */
    SAVED_FP_WORDS = 16,
    EXC_RETURN_NO_FP = 0x10,
    EXC_RETURN_SECURE = 0x40,
};

/* Where the port keeps a task's registers, in words from its stack pointer. */
static struct {
    ptrdiff_t r4, exc_return, frame;
    uint32_t first_exc_return; /* 0 if the port keeps none */
} context;

/* Ports and versions differ in this, so it is read off a context made for the purpose. */
static void learn_context(void)
{
    StackType_t stack[CONTEXT_WORDS] = {0};
    const StackType_t *const from = pxPortInitialiseStack(&stack[CONTEXT_WORDS - 1],
#if portHAS_STACK_OVERFLOW_CHECKING == 1
                                                          stack,
#endif
                                                          NULL, &context);

    for (context.frame = 0; from[context.frame] != (uintptr_t)&context; context.frame++) {
        if (from[context.frame] >> 8 == 0xFFFFFF) {
            context.exc_return = context.frame;
            context.first_exc_return = from[context.frame];
        }
    }
    context.r4 = context.exc_return == SAVED_GENERAL ? 0 : context.frame - SAVED_GENERAL;
}

/* Keeps what a preempted task holds only in part. */
static void visit_registers(const struct snug_visitor *visitor, const StackType_t *from,
                            const StackType_t *top)
{
    const uint32_t exc_return = context.first_exc_return ? from[context.exc_return] : 0;
    const uint32_t changed = exc_return ^ context.first_exc_return;
    const StackType_t *const frame =
        from + context.frame + (changed & EXC_RETURN_NO_FP ? SAVED_FP_WORDS : 0);
    uint32_t general[FRAME_GENERAL + SAVED_GENERAL];

    /* A task in a secure call has its frame on another stack. */
    if (!(changed & EXC_RETURN_SECURE) && top - frame >= FRAME_WORDS) {
        memcpy(general, frame, FRAME_GENERAL * sizeof general[0]);
        memcpy(general + FRAME_GENERAL, from + context.r4, SAVED_GENERAL * sizeof general[0]);
        snug_visit_preempted(visitor, general, general + FRAME_GENERAL + SAVED_GENERAL);
    }
}

#else

static void learn_context(void)
{
}

static void visit_registers(const struct snug_visitor *visitor, const StackType_t *from,
                            const StackType_t *top)
{
    snug_visit_preempted(visitor, from, top - from > CONTEXT_WORDS ? from + CONTEXT_WORDS : top);
}

#endif

static void visit_task(const struct snug_visitor *visitor, const TaskStatus_t *task)
{
    const StackType_t *const from = saved_stack_pointer(task->xHandle);

    visitor->stack(from, top_of(task->xHandle));
    if (task->eCurrentState != eBlocked) {
        visit_registers(visitor, from, top_of(task->xHandle));
    }
}

static void visit(const struct snug_visitor *visitor, const void *stack_pointer)
{
    if (!stack_top()) {
        snug_panic(snug_status_text(SNUG_NO_STACK), NULL);
    }
    if (!tasks.are_hidden) {
        list_tasks();
    }
    visitor->stack(stack_pointer, stack_top());
    for (UBaseType_t i = 0; i < tasks.count; i++) {
        const TaskStatus_t *const task = &tasks.status[i];

        if (task->xHandle != xTaskGetCurrentTaskHandle() && task->eCurrentState != eDeleted) {
            visit_task(visitor, task);
        }
        /* A program may have put more than a stack in the block. */
        if (tasks.are_hidden && tasks.hidden[i].is_block && snug_heap.marking) {
            visitor->words(top_of(task->xHandle),
                           (const char *)task->pxStackBase + snug_size(task->pxStackBase));
        }
    }
}

/* Its callers run inside a collection or an inspection, which has listed the tasks. */
const char *snug_stack_owner(const void *address)
{
    for (UBaseType_t i = 0; i < tasks.count; i++) {
        const TaskStatus_t *const task = &tasks.status[i];

        if ((uintptr_t)address >= (uintptr_t)task->pxStackBase &&
            (uintptr_t)address < (uintptr_t)top_of(task->xHandle)) {
            return task->pcTaskName;
        }
    }
    return NULL;
}

/* The kernel does not tell which tasks have woken while it is suspended. */
static bool task_waiting(void)
{
    return false;
}

static const char *task_name(void)
{
    return has_started() ? pcTaskGetName(NULL) : "main";
}

/* snug_init drops extensions, so each lock makes sure of this one. */
static void lock_and_follow(void)
{
    static struct snug_extension extension = {.on = on_event};

    lock();
    if (snug_extend(&extension)) {
        snug_insert_range(&first.range, (uintptr_t)&first, (uintptr_t)(&first + 1), SNUG_USE_SKIP);
    }
}

/* ---- Starting ---- */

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

/* A failure to start is left for the program's own snug_init, or the first allocation, to meet. */
__attribute__((constructor)) void vPortInitialiseBlocks(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = lock_and_follow,
        .unlock = unlock,
        .visit = visit,
        .stack_top = stack_top,
        .task_waiting = task_waiting,
        .task_name = task_name,
    };

    if (snug_heap.scheduler != &scheduler) {
        if (!snug_heap.collector) {
            (void)snug_malloc_start();
        }
        learn_context();
        snug_set_scheduler(&scheduler);
    }
}

/* ---- The heap, as the kernel sees it ---- */

/* Any allocation may be for a new task, and every task may be creating one. */
static bool make_room_to_list_tasks(void)
{
    const UBaseType_t count = uxTaskGetNumberOfTasks();

    if (2 * count <= tasks.capacity) {
        return true;
    }

    const UBaseType_t capacity = 3 * count;
    void *spare = snug_fixed_bytes(capacity * (sizeof(TaskStatus_t) + sizeof(struct hidden)));
    if (!spare) {
        return false;
    }
    lock();
    if (capacity > tasks.capacity) {
        TaskStatus_t *const old = tasks.status;

        forget_tasks();
        tasks.status = spare;
        tasks.hidden = (struct hidden *)(tasks.status + capacity);
        tasks.capacity = capacity;
        spare = old == first.status ? NULL : old;
    }
    unlock();
    snug_free(spare);
    return true;
}

/* With its header, or 0 if `pointer` is no fixed block. */
static size_t bytes_of(const void *pointer)
{
    const uintptr_t block = (uintptr_t)pointer;

    return pointer && snug_object_at(block) == block && is_in_use(*snug_header_of(block))
               ? size_of_block(block)
               : 0;
}

void *pvPortMalloc(size_t size)
{
    vPortInitialiseBlocks();
    adopt_heap();

    void *const block = size && make_room_to_list_tasks()
                            ? snug_fixed_with(size, portBYTE_ALIGNMENT, true, 0)
                            : NULL;
    lock();
    blocks.allocations += block != NULL;
    blocks.bytes += bytes_of(block);
    blocks.peak_bytes = blocks.bytes > blocks.peak_bytes ? blocks.bytes : blocks.peak_bytes;
    traceMALLOC(block, size);
    unlock();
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
    lock();

    const size_t bytes = bytes_of(block);
    if (bytes) {
        blocks.frees++;
        blocks.bytes -= bytes < blocks.bytes ? bytes : blocks.bytes;
        traceFREE(block, bytes);
    }
    unlock();
    snug_free(block);
}

size_t xPortGetFreeHeapSize(void)
{
    return snug_stats().free_bytes;
}

/* Garbage is not counted, so this is the least that a collection left, or would have left had
 * there been nothing but the kernel's blocks. */
size_t xPortGetMinimumEverFreeHeapSize(void)
{
    const struct snug_stats stats = snug_stats();

    return stats.total_bytes -
           (stats.peak_live_bytes > blocks.peak_bytes ? stats.peak_live_bytes : blocks.peak_bytes);
}

void xPortResetHeapMinimumEverFreeHeapSize(void)
{
    lock();
    snug_heap.peak_live_bytes = snug_heap.live_bytes;
    blocks.peak_bytes = blocks.bytes;
    unlock();
}

static bool count_free_block(const struct snug_item *item, void *result)
{
    HeapStats_t *const stats = result;

    if (item->free && (stats->xNumberOfFreeBlocks++ == 0 ||
                       item->size_bytes < stats->xSizeOfSmallestFreeBlockInBytes)) {
        stats->xSizeOfSmallestFreeBlockInBytes = item->size_bytes;
    }
    return true;
}

void vPortGetHeapStats(HeapStats_t *result)
{
    lock();

    const struct snug_stats stats = snug_stats();
    *result = (HeapStats_t){
        .xAvailableHeapSpaceInBytes = stats.free_bytes,
        .xSizeOfLargestFreeBlockInBytes = stats.largest_bytes,
        .xMinimumEverFreeBytesRemaining = xPortGetMinimumEverFreeHeapSize(),
        .xNumberOfSuccessfulAllocations = blocks.allocations,
        .xNumberOfSuccessfulFrees = blocks.frees,
    };
    snug_walk(count_free_block, result);
    unlock();
}

/* ---- The lock for arch/libc/locks.c ---- */

#if configUSE_RECURSIVE_MUTEXES == 1

static SemaphoreHandle_t libc_mutex;

void snug_libc_lock(void)
{
    if (xTaskGetSchedulerState() != taskSCHEDULER_RUNNING) {
        return;
    }
    if (!libc_mutex) {
#if configSUPPORT_STATIC_ALLOCATION == 1
        static StaticSemaphore_t storage;
#define NEW_MUTEX() xSemaphoreCreateRecursiveMutexStatic(&storage)
#else
#define NEW_MUTEX() xSemaphoreCreateRecursiveMutex()
#endif
        lock();
        libc_mutex = libc_mutex ? libc_mutex : NEW_MUTEX();
        unlock();
    }
    if (!libc_mutex) {
        snug_panic("no memory for the C library's mutex", NULL);
    }
    while (!xSemaphoreTakeRecursive(libc_mutex, portMAX_DELAY)) {
    }
}

void snug_libc_unlock(void)
{
    if (xTaskGetSchedulerState() == taskSCHEDULER_RUNNING) {
        (void)xSemaphoreGiveRecursive(libc_mutex);
    }
}

#else

void snug_libc_lock(void)
{
    lock();
}

void snug_libc_unlock(void)
{
    unlock();
}

#endif
