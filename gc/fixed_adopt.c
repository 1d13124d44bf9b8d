/* Starting the heap for a library whose first allocation comes before the program's snug_init. */
#include "fixed_bins.h"

__attribute__((weak)) enum snug_status snug_malloc_start(void)
{
    return snug_init(NULL, 0);
}

void snug_fixed_adopt(void)
{
    if (snug_port_in_interrupt()) {
        return;
    }
    snug_lock();

    const enum snug_status status = snug_heap.collector ? SNUG_OK : snug_malloc_start();
    if (status != SNUG_OK) {
        snug_panic("malloc could not start the heap: call snug_init first, or define "
                   "snug_malloc_start",
                   (const void *)(uintptr_t)status);
    }
    snug_heap.permanent = true;
    snug_unlock();
}
