/* The stand-in's tasks; see FreeRTOS.h. */
#ifndef SNUG_TESTS_FREERTOS_TASK_H
#define SNUG_TESTS_FREERTOS_TASK_H

#include "../switcher.h"
#include "FreeRTOS.h"

enum {
    taskSCHEDULER_SUSPENDED,
    taskSCHEDULER_NOT_STARTED,
    taskSCHEDULER_RUNNING
};

typedef struct tskTaskControlBlock *TaskHandle_t;
typedef void (*TaskFunction_t)(void *);

/* As on Cortex-M0, the outermost exit unmasks interrupts, whoever masked them. */
void taskENTER_CRITICAL(void);
void taskEXIT_CRITICAL(void);

#define taskYIELD() switcher_request()
#define portYIELD_FROM_ISR(has_woken) ((has_woken) ? switcher_request() : (void)0)

BaseType_t xTaskCreate(TaskFunction_t entry, const char *name, size_t stack_words, void *argument,
                       UBaseType_t priority, TaskHandle_t *result);
TaskHandle_t xTaskCreateStatic(TaskFunction_t entry, const char *name, size_t stack_words,
                               void *argument, UBaseType_t priority, StackType_t *stack,
                               StaticTask_t *record);
/* Only of another task. */
void vTaskDelete(TaskHandle_t task);
void vTaskDelay(TickType_t ticks);
void vTaskStartScheduler(void);
void vTaskSuspendAll(void);
BaseType_t xTaskResumeAll(void);
BaseType_t xTaskGetSchedulerState(void);
void vApplicationTickHook(void);

/* For queues, in a critical section. */
void vTaskPlaceOnEventList(List_t *event, TickType_t ticks);
BaseType_t xTaskRemoveFromEventList(List_t *event);
TaskHandle_t xTaskGetCurrentTaskHandle(void);
/* Returns the priority that `task` had. With NULL, the running task's is only read. */
UBaseType_t change_priority(TaskHandle_t task, UBaseType_t priority);

#endif
