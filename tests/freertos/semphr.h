/* The stand-in's mutex, which only counts; see FreeRTOS.h. */
#ifndef SNUG_TESTS_FREERTOS_SEMPHR_H
#define SNUG_TESTS_FREERTOS_SEMPHR_H

#include "FreeRTOS.h"

typedef struct mutex {
    unsigned taken, given;
} * SemaphoreHandle_t;

extern struct mutex the_mutex;

#define xSemaphoreCreateRecursiveMutex() (&the_mutex)
#define xSemaphoreTakeRecursive(mutex, ticks) (++(mutex)->taken)
#define xSemaphoreGiveRecursive(mutex) (++(mutex)->given)

#endif
