/* The stand-in's mutexes, which are all recursive; see FreeRTOS.h. */
#ifndef SNUG_TESTS_FREERTOS_SEMPHR_H
#define SNUG_TESTS_FREERTOS_SEMPHR_H

#include "queue.h"

typedef struct mutex *SemaphoreHandle_t;

/* For tests to read. */
extern unsigned mutex_takes, mutex_gives;

SemaphoreHandle_t xSemaphoreCreateRecursiveMutexStatic(StaticSemaphore_t *record);
BaseType_t xSemaphoreTake(SemaphoreHandle_t mutex, TickType_t ticks);
BaseType_t xSemaphoreGive(SemaphoreHandle_t mutex);

#define xSemaphoreCreateMutex() \
    xSemaphoreCreateRecursiveMutexStatic(pvPortMalloc(sizeof(StaticSemaphore_t)))
#define xSemaphoreTakeRecursive xSemaphoreTake
#define xSemaphoreGiveRecursive xSemaphoreGive

#endif
