/* The heap's one instance, and its lock. */
#include "holes.h"

struct snug_state snug_heap;

SNUG_STEP void count_waiter(int change)
{
    const uint32_t interrupts = snug_port_mask();

    snug_heap.lock_waiters = (uint8_t)(snug_heap.lock_waiters + change);
    snug_port_restore(interrupts);
}

void snug_lock(void)
{
    const struct snug_scheduler *const scheduler = snug_heap.scheduler;

    if (scheduler) {
        count_waiter(1);
        scheduler->lock();
    }
    snug_heap.lock_depth++;
    snug_heap.open_bins = NULL;
    if (scheduler) {
        count_waiter(-1);
    }
}

void snug_unlock(void)
{
    SNUG_ASSERT_LOCKED();
    if (snug_heap.lock_depth == 1 && snug_heap.obtain && !snug_heap.run_is_lent) {
        snug_lend_run();
    }
    snug_heap.lock_depth--;
    if (snug_heap.scheduler) {
        snug_heap.scheduler->unlock();
    }
}
