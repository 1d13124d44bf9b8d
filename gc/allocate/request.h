/* Allocation under the lock: what a request goes through before it is refused. */
#ifndef SNUG_ALLOCATE_REQUEST_H
#define SNUG_ALLOCATE_REQUEST_H

#include "../heap/features.h"
#include "../heap/holes.h"
#include "../heap/request.h"

/* Calls the request's `take`, with ever harder collections in between and then the out-of-memory
 * hook, until it succeeds. Call it with no lock held, below snug_port_enter. */
void *snug_obtain(struct snug_request *request);

/* The same, by way of slices if the program collects in those. */
SNUG_INLINE void *snug_meet(struct snug_request *request)
{
    return (snug_heap.obtain ? snug_heap.obtain : snug_obtain)(request);
}

/* The usual `take`: an object from the first space that has the request's kinds and a hole for it.
 * It is bytes until snug_finish. */
void *snug_take_object(struct snug_request *request);

/* Clears a new bytes object, unless `kind` is that too, and gives it that kind. Passes NULL on. */
void *snug_finish(void *object, size_t data_bytes, uint32_t kind);

/* All three, for snug_port_enter. `request` is a kind, with kinds of memory in its lowest byte. */
void *snug_allocate_locked(uintptr_t data_bytes, uintptr_t request, const void *stack_pointer);

/* Under the lock: there are, or are about to be, collected objects. */
SNUG_INLINE void snug_expect_objects(void)
{
    SNUG_ASSERT_LOCKED();
    if (!snug_heap.obtain) {
        snug_heap.obtain = snug_obtain;
        snug_heap.allocate = snug_allocate_locked;
        snug_expect_sharing();
        snug_notify(SNUG_ON_OBJECTS);
    }
}

#endif
