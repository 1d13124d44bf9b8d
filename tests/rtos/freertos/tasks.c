/* The stand-in's lists and scheduler; see FreeRTOS.h. */
#include "task.h"

#include "snug_port.h"

#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : __builtin_trap())
#define END_OF(list) ((ListItem_t *)(void *)&(list)->xListEnd)

struct tskTaskControlBlock {
    StackType_t *pxTopOfStack;
    ListItem_t xStateListItem, xEventListItem;
    UBaseType_t uxPriority;
    StackType_t *pxStack;
    char pcTaskName[16];
    StackType_t *pxEndOfStack;
    UBaseType_t number, is_dynamic;
};
_Static_assert(sizeof(struct tskTaskControlBlock) == sizeof(StaticTask_t),
               "they mirror each other");

TaskHandle_t volatile pxCurrentTCB;
/* The second list of delayed tasks is for waits that end after the tick count wraps. */
static List_t pxReadyTasksLists[configMAX_PRIORITIES];
static List_t xDelayedTaskList1, xDelayedTaskList2, xSuspendedTaskList;
static volatile UBaseType_t uxCurrentNumberOfTasks, xSchedulerRunning, suspensions, nesting;
static volatile TickType_t now;
static volatile bool wants_switch;

void vListInitialise(List_t *list)
{
    *list = (List_t){0, END_OF(list), {portMAX_DELAY, END_OF(list), END_OF(list)}};
}

void vListInitialiseItem(ListItem_t *item)
{
    item->pxContainer = NULL;
}

void vListInsertEnd(List_t *list, ListItem_t *item)
{
    item->pxNext = list->pxIndex;
    item->pxPrevious = list->pxIndex->pxPrevious;
    item->pxNext->pxPrevious = item->pxPrevious->pxNext = item;
    item->pxContainer = list;
    list->uxNumberOfItems++;
}

UBaseType_t uxListRemove(ListItem_t *item)
{
    List_t *const list = item->pxContainer;

    item->pxNext->pxPrevious = item->pxPrevious;
    item->pxPrevious->pxNext = item->pxNext;
    list->pxIndex = list->pxIndex == item ? item->pxPrevious : list->pxIndex;
    item->pxContainer = NULL;
    return --list->uxNumberOfItems;
}

void taskENTER_CRITICAL(void)
{
    CHECK(!snug_port_in_interrupt());
    (void)snug_port_mask();
    nesting++;
}

void taskEXIT_CRITICAL(void)
{
    if (--nesting == 0) {
        snug_port_restore(0);
    }
}

static void move(TaskHandle_t task, List_t *list)
{
    if (task->xStateListItem.pxContainer) {
        (void)uxListRemove(&task->xStateListItem);
    }
    vListInsertEnd(list, &task->xStateListItem);
}

static bool make_ready(TaskHandle_t task)
{
    move(task, &pxReadyTasksLists[task->uxPriority]);
    return xSchedulerRunning && task->uxPriority > pxCurrentTCB->uxPriority;
}

uint32_t *switcher_choose(uint32_t *context)
{
    List_t *list = &pxReadyTasksLists[configMAX_PRIORITIES - 1];

    wants_switch = suspensions;
    if (context) {
        pxCurrentTCB->pxTopOfStack = context;
    }
    if (!suspensions) {
        while (!list->uxNumberOfItems) {
            list--;
        }
        do {
            list->pxIndex = list->pxIndex->pxNext;
        } while (list->pxIndex == END_OF(list));
        pxCurrentTCB = list->pxIndex->pvOwner;
#ifdef traceTASK_SWITCHED_IN
        traceTASK_SWITCHED_IN();
#endif
    }
    return pxCurrentTCB->pxTopOfStack;
}

static void tick(void)
{
    bool switches = pxReadyTasksLists[pxCurrentTCB->uxPriority].uxNumberOfItems > 1;

    now++;
    for (ListItem_t *item = xDelayedTaskList1.xListEnd.pxNext, *next;
         !suspensions && item != END_OF(&xDelayedTaskList1); item = next) {
        next = item->pxNext;
        switches |= item->xItemValue <= now && make_ready(item->pvOwner);
    }
    vApplicationTickHook();
    portYIELD_FROM_ISR(switches);
}

__attribute__((weak)) void vApplicationTickHook(void)
{
}

static void block(TickType_t ticks)
{
    pxCurrentTCB->xStateListItem.xItemValue = now + ticks;
    move(pxCurrentTCB, ticks == portMAX_DELAY ? &xSuspendedTaskList
                       : now + ticks < now    ? &xDelayedTaskList2
                                              : &xDelayedTaskList1);
}

void vTaskDelay(TickType_t ticks)
{
    CHECK(!suspensions);
    taskENTER_CRITICAL();
    block(ticks);
    taskYIELD();
    taskEXIT_CRITICAL();
}

void vTaskPlaceOnEventList(List_t *event, TickType_t ticks)
{
    vListInsertEnd(event, &pxCurrentTCB->xEventListItem);
    block(ticks);
}

BaseType_t xTaskRemoveFromEventList(List_t *event)
{
    struct tskTaskControlBlock *const task = event->xListEnd.pxNext->pvOwner;

    (void)uxListRemove(&task->xEventListItem);
    return make_ready(task);
}

UBaseType_t change_priority(TaskHandle_t task, UBaseType_t priority)
{
    const UBaseType_t before = (task ? task : pxCurrentTCB)->uxPriority;

    if (task) {
        task->uxPriority = priority;
        if (task->xStateListItem.pxContainer == &pxReadyTasksLists[before]) {
            (void)make_ready(task);
        }
    }
    return before;
}

TaskHandle_t xTaskCreateStatic(TaskFunction_t entry, const char *name, size_t stack_words,
                               void *argument, UBaseType_t priority, StackType_t *stack,
                               StaticTask_t *record)
{
    static UBaseType_t numbers;
    struct tskTaskControlBlock *const task = (TaskHandle_t)record;

    memset(stack, 0xA5, stack_words * sizeof *stack);
    *task = (struct tskTaskControlBlock){.uxPriority = priority, .pxStack = stack};
    strncpy(task->pcTaskName, name, sizeof task->pcTaskName - 1);
    task->xStateListItem.pvOwner = task->xEventListItem.pvOwner = task;
    task->pxEndOfStack = stack + stack_words - 1;
    task->pxTopOfStack =
        switcher_first_context(task->pxEndOfStack, (uintptr_t)entry, (uintptr_t)argument);
    taskENTER_CRITICAL();
    if (!numbers) {
        for (size_t i = 0; i < configMAX_PRIORITIES; i++) {
            vListInitialise(&pxReadyTasksLists[i]);
        }
        vListInitialise(&xDelayedTaskList1);
        vListInitialise(&xDelayedTaskList2);
        vListInitialise(&xSuspendedTaskList);
        pxCurrentTCB = task;
    }
    task->number = ++numbers;
    uxCurrentNumberOfTasks++;
    portYIELD_FROM_ISR(make_ready(task));
    taskEXIT_CRITICAL();
    return task;
}

BaseType_t xTaskCreate(TaskFunction_t entry, const char *name, size_t stack_words, void *argument,
                       UBaseType_t priority, TaskHandle_t *result)
{
    StackType_t *const stack = pvPortMalloc(stack_words * sizeof *stack);
    StaticTask_t *const record = pvPortMalloc(sizeof *record);

    CHECK(stack && record);
    if (result) {
        *result = (TaskHandle_t)record;
    }
    xTaskCreateStatic(entry, name, stack_words, argument, priority, stack, record)->is_dynamic = 1;
    return pdPASS;
}

void vTaskDelete(TaskHandle_t task)
{
    taskENTER_CRITICAL();
    (void)uxListRemove(&task->xStateListItem);
    if (task->xEventListItem.pxContainer) {
        (void)uxListRemove(&task->xEventListItem);
    }
    uxCurrentNumberOfTasks--;
    taskEXIT_CRITICAL();
    if (task->is_dynamic) {
        vPortFree(task->pxStack);
        vPortFree(task);
    }
}

static void idle(void *unused)
{
    for ((void)unused;;) {
    }
}

void vTaskStartScheduler(void)
{
    (void)xTaskCreate(idle, "IDLE", 64, NULL, 0, NULL);
    (void)snug_port_mask();
    xSchedulerRunning = 1;
    switcher_start(tick);
}

void vTaskSuspendAll(void)
{
    suspensions++;
}

BaseType_t xTaskResumeAll(void)
{
    taskENTER_CRITICAL();
    portYIELD_FROM_ISR(--suspensions == 0 && wants_switch);
    taskEXIT_CRITICAL();
    return pdFALSE;
}

BaseType_t xTaskGetSchedulerState(void)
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
