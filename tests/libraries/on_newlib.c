/* A library on newlib's own malloc, to compare. */
#include "heap.h"
#include "heap/state.h"

#include <malloc.h>

const bool heap_is_snug = false;

static size_t used_bytes, limit_bytes;

void *_sbrk(ptrdiff_t change)
{
    if (used_bytes + (size_t)change > limit_bytes) {
        return (void *)-1;
    }
    used_bytes += (size_t)change;
    return HEAP_REGION + used_bytes - change;
}

void __malloc_lock(struct _reent *state)
{
    (void)state;
    snug_lock();
}

void __malloc_unlock(struct _reent *state)
{
    (void)state;
    snug_unlock();
}

void heap_start(size_t usual_bytes)
{
    /* The kernel wants a heap of its own, which stays empty. */
    CHECK_EQ(snug_init(NULL, 0), SNUG_OK);
    limit_bytes = heap_bytes(usual_bytes);
}

void heap_finish(void)
{
    CHECK(used_bytes > 0);
}
