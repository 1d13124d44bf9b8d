/* The stand-in's stream buffers, which never wait; see FreeRTOS.h. */
#ifndef SNUG_TESTS_FREERTOS_STREAM_BUFFER_H
#define SNUG_TESTS_FREERTOS_STREAM_BUFFER_H

#include "FreeRTOS.h"

typedef struct stream *StreamBufferHandle_t;

StreamBufferHandle_t xStreamBufferCreate(size_t bytes, size_t trigger);
StreamBufferHandle_t xStreamBufferCreateStatic(size_t bytes, size_t trigger, uint8_t *storage,
                                               StaticStreamBuffer_t *record);
size_t xStreamBufferSend(StreamBufferHandle_t stream, const void *data, size_t bytes,
                         TickType_t ticks);
size_t xStreamBufferReceive(StreamBufferHandle_t stream, void *data, size_t bytes,
                            TickType_t ticks);

#endif
