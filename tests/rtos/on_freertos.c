/* rtos.h on FreeRTOS. */
#include "rtos.h"

#include "check.h"
#include "snug_freertos.h"
#include "snug_port.h"

#include "queue.h"
#include "semphr.h"

enum {
    STACK_WORDS = RTOS_STACK_BYTES / sizeof(StackType_t)
};

static TaskHandle_t tasks[RTOS_TASKS];
static QueueHandle_t queues[RTOS_QUEUES];
static SemaphoreHandle_t mutex;

static void call(void *entry)
{
    ((void (*)(void))(uintptr_t)entry)();
}

void rtos_start(unsigned task, const char *name, void (*entry)(void), enum rtos_priority priority)
{
    static StackType_t stacks[RTOS_TASKS / 2][STACK_WORDS];
    static StaticTask_t records[RTOS_TASKS / 2];
    void *const argument = (void *)(uintptr_t)entry;

    vTaskSuspendAll();
    if (task % 2) {
        tasks[task] = xTaskCreateStatic(call, name, STACK_WORDS, argument, priority,
                                        stacks[task / 2], &records[task / 2]);
    } else {
        CHECK(xTaskCreate(call, name, STACK_WORDS, argument, priority, &tasks[task]) == pdPASS);
    }
    if (priority == RTOS_REAL_TIME) {
        snug_freertos_real_time(tasks[task]);
    }
    (void)xTaskResumeAll();
}

void rtos_stop(unsigned task)
{
    vTaskDelete(tasks[task]);
}

void rtos_sleep(uint32_t ticks)
{
    vTaskDelay(ticks);
}

bool rtos_send(unsigned queue, void *item)
{
    if (snug_port_in_interrupt()) {
        BaseType_t has_woken = pdFALSE;
        const BaseType_t is_sent = xQueueSendFromISR(queues[queue], &item, &has_woken);

        portYIELD_FROM_ISR(has_woken);
        return is_sent;
    }
    return xQueueSend(queues[queue], &item, 0);
}

void *rtos_receive(unsigned queue, bool waits)
{
    void *item = NULL;

    return xQueueReceive(queues[queue], &item, waits ? portMAX_DELAY : 0) ? item : NULL;
}

void rtos_lock(void)
{
    CHECK(xSemaphoreTake(mutex, portMAX_DELAY));
}

void rtos_unlock(void)
{
    CHECK(xSemaphoreGive(mutex));
}

int main(void)
{
    for (unsigned i = 0; i < RTOS_QUEUES; i++) {
        queues[i] = xQueueCreate(RTOS_QUEUE_ITEMS, sizeof(void *));
    }
    mutex = xSemaphoreCreateMutex();
    CHECK(xTaskCreate(call, "cases", 2 * STACK_WORDS, (void *)(uintptr_t)run_cases, RTOS_MIDDLE,
                      NULL) == pdPASS);
    vTaskStartScheduler();
    return 1;
}
