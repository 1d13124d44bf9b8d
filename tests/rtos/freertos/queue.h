/* The stand-in's queues; see FreeRTOS.h. A send never waits, and a receive for ever or not at all.
 */
#ifndef SNUG_TESTS_FREERTOS_QUEUE_H
#define SNUG_TESTS_FREERTOS_QUEUE_H

#include "task.h"

typedef struct queue *QueueHandle_t;

QueueHandle_t xQueueCreate(UBaseType_t capacity, UBaseType_t item_bytes);
QueueHandle_t xQueueCreateStatic(UBaseType_t capacity, UBaseType_t item_bytes, uint8_t *storage,
                                 StaticQueue_t *record);
BaseType_t xQueueSend(QueueHandle_t queue, const void *item, TickType_t ticks);
BaseType_t xQueueSendFromISR(QueueHandle_t queue, const void *item, BaseType_t *has_woken);
BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t ticks);

#endif
