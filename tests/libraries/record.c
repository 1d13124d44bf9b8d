/* Prints a library's first calls to the heap as `@ OLD NEW SIZE`, for replay.py. */
#include "heap/state.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_CALLS = 200000
};

void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

static void record(const void *old_block, const void *block, size_t size)
{
    static unsigned calls;

    if (calls++ < MOST_CALLS) {
        (void)printf("\n@ %x %x %x\n", (unsigned)old_block, (unsigned)block, (unsigned)size);
    }
}

void *__wrap_realloc(void *old_block, size_t size)
{
    snug_lock();

    void *const block = __real_realloc(old_block, size);
    if (block) {
        record(old_block, block, size);
    }
    snug_unlock();
    return block;
}

void *__wrap_malloc(size_t size)
{
    return __wrap_realloc(NULL, size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    void *const block = __wrap_malloc(count * size);

    return block ? memset(block, 0, count * size) : NULL;
}

void __wrap_free(void *block)
{
    snug_lock();
    if (block) {
        record(block, NULL, 0);
    }
    __real_free(block);
    snug_unlock();
}
