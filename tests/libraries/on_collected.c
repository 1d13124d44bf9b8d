/* A library on untyped collected objects, with a free that does nothing. */
#include "heap.h"
#include "snug_check.h"

const bool heap_is_snug = true;

void *__wrap_malloc(size_t size)
{
    return snug_alloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return snug_alloc(size ? snug_array_bytes(0, count, size) : 0);
}

void *__wrap_realloc(void *object, size_t size)
{
    return snug_resize(object, size);
}

void __wrap_free(void *object)
{
    (void)object;
}

void heap_start(size_t usual_bytes)
{
    CHECK_EQ(snug_init(HEAP_REGION, heap_bytes(usual_bytes)), SNUG_OK);
}

void heap_finish(void)
{
    check_note("collections", snug_stats().collections);
    CHECK(snug_stats().collections > 0 && snug_verify(NULL));
}
