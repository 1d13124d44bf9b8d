/* The lock for arch/libc/locks.c. */
#include "libc/snug_libc.h"
#include "semphr.h"

#if configUSE_RECURSIVE_MUTEXES == 1

static SemaphoreHandle_t libc_mutex;

static bool may_block(void)
{
    return may_switch() && gate.owner != pxCurrentTCB;
}

void snug_libc_lock(void)
{
    if (!may_block()) {
        return;
    }
    if (!libc_mutex) {
#if configSUPPORT_STATIC_ALLOCATION == 1
        static StaticSemaphore_t storage;
#define NEW_MUTEX() xSemaphoreCreateRecursiveMutexStatic(&storage)
#else
#define NEW_MUTEX() xSemaphoreCreateRecursiveMutex()
#endif
        lock();
        libc_mutex = libc_mutex ? libc_mutex : NEW_MUTEX();
        unlock();
    }
    if (!libc_mutex) {
        snug_panic("no memory for the C library's mutex", NULL);
    }
    while (!xSemaphoreTakeRecursive(libc_mutex, portMAX_DELAY)) {
    }
}

void snug_libc_unlock(void)
{
    if (may_block()) {
        (void)xSemaphoreGiveRecursive(libc_mutex);
    }
}

#else

void snug_libc_lock(void)
{
    lock();
}

void snug_libc_unlock(void)
{
    unlock();
}

#endif
