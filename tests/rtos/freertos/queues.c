/* The stand-in's queues, mutexes and stream buffers; see FreeRTOS.h. None clears what it has
 * delivered. */
#include "semphr.h"
#include "snug_port.h"
#include "stream_buffer.h"

#include <stdbool.h>
#include <string.h>

struct queue {
    uint8_t *storage, *write_to, *end, *last_read;
    List_t senders, receivers;
    UBaseType_t count, capacity, item_bytes;
};

struct mutex {
    TaskHandle_t owner;
    UBaseType_t depth, own_priority;
    List_t waiters;
};

struct stream {
    size_t tail, head, capacity, trigger;
    TaskHandle_t waiters[2];
    uint8_t *storage;
    uint8_t flags;
};

unsigned mutex_takes, mutex_gives;

/* In a critical section. */
static void wait_on(List_t *event)
{
    vTaskPlaceOnEventList(event, portMAX_DELAY);
    taskYIELD();
    taskEXIT_CRITICAL();
    taskENTER_CRITICAL();
}

QueueHandle_t xQueueCreateStatic(UBaseType_t capacity, UBaseType_t item_bytes, uint8_t *storage,
                                 StaticQueue_t *record)
{
    struct queue *const queue = (QueueHandle_t)record;

    *queue = (struct queue){.capacity = capacity, .item_bytes = item_bytes};
    queue->storage = queue->write_to = storage;
    queue->end = storage + capacity * item_bytes;
    queue->last_read = queue->end - item_bytes;
    vListInitialise(&queue->senders);
    vListInitialise(&queue->receivers);
    return queue;
}

QueueHandle_t xQueueCreate(UBaseType_t capacity, UBaseType_t item_bytes)
{
    StaticQueue_t *const record = pvPortMalloc(sizeof *record + capacity * item_bytes);

    return xQueueCreateStatic(capacity, item_bytes, (uint8_t *)(record + 1), record);
}

static uint8_t *after(const struct queue *queue, uint8_t *slot)
{
    return slot + queue->item_bytes == queue->end ? queue->storage : slot + queue->item_bytes;
}

BaseType_t xQueueSendFromISR(QueueHandle_t queue, const void *item, BaseType_t *has_woken)
{
    const uint32_t state = snug_port_mask();
    const bool has_room = queue->count < queue->capacity;

    if (has_room) {
        memcpy(queue->write_to, item, queue->item_bytes);
        queue->write_to = after(queue, queue->write_to);
        queue->count++;
        *has_woken =
            queue->receivers.uxNumberOfItems && xTaskRemoveFromEventList(&queue->receivers);
    }
    snug_port_restore(state);
    return has_room;
}

BaseType_t xQueueSend(QueueHandle_t queue, const void *item, TickType_t ticks)
{
    BaseType_t has_woken = pdFALSE;
    const BaseType_t is_sent = xQueueSendFromISR(queue, item, &has_woken);

    (void)ticks;
    portYIELD_FROM_ISR(has_woken);
    return is_sent;
}

BaseType_t xQueueReceive(QueueHandle_t queue, void *item, TickType_t ticks)
{
    taskENTER_CRITICAL();
    while (ticks && !queue->count) {
        wait_on(&queue->receivers);
    }

    const bool has_item = queue->count > 0;

    if (has_item) {
        queue->last_read = after(queue, queue->last_read);
        memcpy(item, queue->last_read, queue->item_bytes);
        queue->count--;
    }
    taskEXIT_CRITICAL();
    return has_item;
}

SemaphoreHandle_t xSemaphoreCreateRecursiveMutexStatic(StaticSemaphore_t *record)
{
    struct mutex *const mutex = (SemaphoreHandle_t)record;

    *mutex = (struct mutex){.owner = NULL};
    vListInitialise(&mutex->waiters);
    return mutex;
}

BaseType_t xSemaphoreTake(SemaphoreHandle_t mutex, TickType_t ticks)
{
    (void)ticks;
    taskENTER_CRITICAL();
    while (mutex->owner && mutex->owner != xTaskGetCurrentTaskHandle()) {
        if (change_priority(NULL, 0) > mutex->own_priority) {
            (void)change_priority(mutex->owner, change_priority(NULL, 0));
        }
        wait_on(&mutex->waiters);
    }
    mutex_takes++;
    if (mutex->depth++ == 0) {
        mutex->owner = xTaskGetCurrentTaskHandle();
        mutex->own_priority = change_priority(NULL, 0);
    }
    taskEXIT_CRITICAL();
    return pdTRUE;
}

BaseType_t xSemaphoreGive(SemaphoreHandle_t mutex)
{
    taskENTER_CRITICAL();
    mutex_gives++;
    if (--mutex->depth == 0) {
        (void)change_priority(mutex->owner, mutex->own_priority);
        mutex->owner = NULL;
        portYIELD_FROM_ISR(mutex->waiters.uxNumberOfItems &&
                           xTaskRemoveFromEventList(&mutex->waiters));
    }
    taskEXIT_CRITICAL();
    return pdTRUE;
}

StreamBufferHandle_t xStreamBufferCreateStatic(size_t bytes, size_t trigger, uint8_t *storage,
                                               StaticStreamBuffer_t *record)
{
    struct stream *const stream = (StreamBufferHandle_t)record;

    *stream = (struct stream){.capacity = bytes, .trigger = trigger, .flags = 2};
    stream->storage = storage;
    return stream;
}

StreamBufferHandle_t xStreamBufferCreate(size_t bytes, size_t trigger)
{
    StaticStreamBuffer_t *const record = pvPortMalloc(sizeof *record + bytes + 1);
    struct stream *const stream =
        xStreamBufferCreateStatic(bytes + 1, trigger, (uint8_t *)(record + 1), record);

    stream->flags = 0;
    return stream;
}

size_t xStreamBufferSend(StreamBufferHandle_t stream, const void *data, size_t bytes,
                         TickType_t ticks)
{
    size_t done = 0;

    for ((void)ticks; done < bytes && (stream->head + 1) % stream->capacity != stream->tail;) {
        stream->storage[stream->head] = ((const uint8_t *)data)[done++];
        stream->head = (stream->head + 1) % stream->capacity;
    }
    return done;
}

size_t xStreamBufferReceive(StreamBufferHandle_t stream, void *data, size_t bytes, TickType_t ticks)
{
    size_t done = 0;

    for ((void)ticks; done < bytes && stream->tail != stream->head;) {
        ((uint8_t *)data)[done++] = stream->storage[stream->tail];
        stream->tail = (stream->tail + 1) % stream->capacity;
    }
    return done;
}
