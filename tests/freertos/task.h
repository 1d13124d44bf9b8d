/* The stand-in's tasks; see FreeRTOS.h. */
#ifndef SNUG_TESTS_FREERTOS_TASK_H
#define SNUG_TESTS_FREERTOS_TASK_H

#include "FreeRTOS.h"

enum {
    taskSCHEDULER_SUSPENDED,
    taskSCHEDULER_NOT_STARTED,
    taskSCHEDULER_RUNNING
};

typedef enum {
    eReady,
    eBlocked,
    eSuspended,
    eDeleted
} eTaskState;

typedef struct tskTaskControlBlock *TaskHandle_t;

typedef struct {
    TaskHandle_t xHandle;
    const char *pcTaskName;
    eTaskState eCurrentState;
    StackType_t *pxStackBase;
} TaskStatus_t;

/* Not FreeRTOS's calls. The new task runs until it parks itself, which it does for good. With no
 * `stack`, it gets one from pvPortMalloc. */
TaskHandle_t run_task(const char *name, TaskFunction_t entry, void *argument, StackType_t *stack,
                      size_t stack_bytes);
__attribute__((noreturn)) void park(void);

/* For a task that has parked. */
void vTaskDelete(TaskHandle_t task);

void vTaskSuspendAll(void);
long xTaskResumeAll(void);
long xTaskGetSchedulerState(void);
TaskHandle_t xTaskGetCurrentTaskHandle(void);
const char *pcTaskGetName(TaskHandle_t task);
UBaseType_t uxTaskGetNumberOfTasks(void);
UBaseType_t uxTaskGetSystemState(TaskStatus_t *status, UBaseType_t capacity, const uint32_t *time);

#endif
