/* The C library under this kernel: an errno for each task, and the lock for arch/libc/locks.c.
 * Linking this file is enough. It takes the kernel's switch hook, and each task's `local`. */
#include "libc/snug_libc.h"
#include "snug_kernel.h"

#include <errno.h>

static struct snug_mutex mutex;

__attribute__((used)) void snug_libc_lock(void)
{
    (void)snug_mutex_lock(&mutex, SNUG_FOREVER);
}

__attribute__((used)) void snug_libc_unlock(void)
{
    snug_mutex_unlock(&mutex);
}

static void swap_errno(struct snug_task *from, struct snug_task *to)
{
    from->local = (void *)(intptr_t)errno;
    errno = (int)(intptr_t)to->local;
}

__attribute__((constructor)) static void install(void)
{
    snug_kernel_on_switch(swap_errno);
}
