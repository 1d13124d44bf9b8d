/* The heap's one instance, and its lock. */
#include "holes.h"

struct snug_state snug_heap;

void snug_lock(void)
{
    if (snug_heap.scheduler) {
        snug_heap.scheduler->lock();
    }
    snug_heap.lock_depth++;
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
