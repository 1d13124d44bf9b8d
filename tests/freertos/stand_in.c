/* See FreeRTOS.h. A task that starts another waits for it on the ready list. */
#include "semphr.h"
#include "task.h"

#include <stdbool.h>
#include <string.h>

enum {
    /* A context is r4 to r11, and then r0 to r3, r12, lr, pc and xPSR. */
    CONTEXT_R0 = 8,
    CONTEXT_PC = 14,
    CONTEXT_WORDS = 16,
};

typedef struct item {
    struct item *pxNext;
    void *pvOwner;
} ListItem_t;

typedef struct {
    ListItem_t xListEnd;
} List_t;

struct tskTaskControlBlock {
    StackType_t *pxTopOfStack;
    ListItem_t xStateListItem;
    StackType_t *pxStack;
    char pcTaskName[16];
    StackType_t *pxEndOfStack;
    bool owns_stack;
};
_Static_assert(offsetof(struct tskTaskControlBlock, pxEndOfStack) ==
                   offsetof(StaticTask_t, pxDummy8),
               "StaticTask_t mirrors a task");

struct mutex the_mutex;
TaskHandle_t volatile pxCurrentTCB;
static List_t pxReadyTasksLists[1] = {{{&pxReadyTasksLists[0].xListEnd, NULL}}};
static List_t xSuspendedTaskList = {{&xSuspendedTaskList.xListEnd, NULL}};
static volatile UBaseType_t uxCurrentNumberOfTasks, xSchedulerRunning;
static unsigned suspensions;

static void push(List_t *list, TaskHandle_t task)
{
    task->xStateListItem = (ListItem_t){list->xListEnd.pxNext, task};
    list->xListEnd.pxNext = &task->xStateListItem;
}

static void unlink_task(List_t *list, TaskHandle_t task)
{
    ListItem_t *before = &list->xListEnd;

    while (before->pxNext != &task->xStateListItem) {
        before = before->pxNext;
    }
    before->pxNext = task->xStateListItem.pxNext;
}

/* The registers that a call may change are saved as zeros, so that tests meet no stale word. */
__attribute__((naked, noinline)) static void swap(__attribute__((unused)) StackType_t **save,
                                                  __attribute__((unused)) StackType_t *load)
{
    __asm__ volatile("mov r2, lr\n movs r3, #0\n push {r2, r3}\n"
                     "movs r2, #0\n push {r2, r3}\n push {r2, r3}\n push {r2, r3}\n"
                     "push {r4-r11}\n str sp, [r0]\n"
                     "mov sp, r1\n pop {r4-r11}\n pop {r0-r3, r12, lr}\n ldr pc, [sp], #8\n");
}

StackType_t *pxPortInitialiseStack(StackType_t *top, TaskFunction_t entry, void *argument)
{
    StackType_t *const context = top - CONTEXT_WORDS;

    memset(context, 0, CONTEXT_WORDS * sizeof *context);
    context[CONTEXT_R0] = (uintptr_t)argument;
    context[CONTEXT_PC] = (uintptr_t)entry;
    return context;
}

static StackType_t *mains_context;

TaskHandle_t run_task(const char *name, TaskFunction_t entry, void *argument, StackType_t *stack,
                      size_t stack_bytes)
{
    struct tskTaskControlBlock *const starter = pxCurrentTCB;
    struct tskTaskControlBlock *const task = pvPortMalloc(sizeof *task);
    StackType_t *const base = stack ? stack : pvPortMalloc(stack_bytes);

    if (!task || !base) {
        return NULL;
    }
    memset(base, 0xA5, stack_bytes);
    *task = (struct tskTaskControlBlock){.pxStack = base, .owns_stack = !stack};
    strncpy(task->pcTaskName, name, sizeof task->pcTaskName - 1);
    task->pxEndOfStack = base + stack_bytes / sizeof *base - 2;
    task->pxTopOfStack = pxPortInitialiseStack(task->pxEndOfStack, entry, argument);
    push(pxReadyTasksLists, task);
    uxCurrentNumberOfTasks++;
    xSchedulerRunning = 1;
    pxCurrentTCB = task;
    swap(starter ? &starter->pxTopOfStack : &mains_context, task->pxTopOfStack);
    return task;
}

void park(void)
{
    struct tskTaskControlBlock *const task = pxCurrentTCB;

    unlink_task(pxReadyTasksLists, task);
    push(&xSuspendedTaskList, task);
    pxCurrentTCB = pxReadyTasksLists[0].xListEnd.pxNext->pvOwner;
    xSchedulerRunning = pxCurrentTCB != NULL;
    for (;;) {
        swap(&task->pxTopOfStack, pxCurrentTCB ? pxCurrentTCB->pxTopOfStack : mains_context);
    }
}

void vTaskDelete(TaskHandle_t task)
{
    unlink_task(&xSuspendedTaskList, task);
    uxCurrentNumberOfTasks--;
    vPortFree(task->owns_stack ? task->pxStack : NULL);
    vPortFree(task);
}

void vTaskSuspendAll(void)
{
    suspensions++;
}

long xTaskResumeAll(void)
{
    suspensions--;
    return 0;
}

long xTaskGetSchedulerState(void)
{
    if (!xSchedulerRunning) {
        return taskSCHEDULER_NOT_STARTED;
    }
    return suspensions ? taskSCHEDULER_SUSPENDED : taskSCHEDULER_RUNNING;
}

TaskHandle_t xTaskGetCurrentTaskHandle(void)
{
    return pxCurrentTCB;
}

const char *pcTaskGetName(TaskHandle_t task)
{
    return (task ? task : pxCurrentTCB)->pcTaskName;
}

UBaseType_t uxTaskGetNumberOfTasks(void)
{
    return uxCurrentNumberOfTasks;
}

static TaskStatus_t *describe(const List_t *list, eTaskState state, TaskStatus_t *status)
{
    for (ListItem_t *item = list->xListEnd.pxNext; item != &list->xListEnd; item = item->pxNext) {
        struct tskTaskControlBlock *const task = item->pvOwner;

        *status++ = (TaskStatus_t){task, task->pcTaskName, state, task->pxStack};
    }
    return status;
}

UBaseType_t uxTaskGetSystemState(TaskStatus_t *status, UBaseType_t capacity, const uint32_t *time)
{
    (void)time;
    if (capacity < uxCurrentNumberOfTasks) {
        return 0;
    }
    describe(&xSuspendedTaskList, eSuspended, describe(pxReadyTasksLists, eReady, status));
    return uxCurrentNumberOfTasks;
}
