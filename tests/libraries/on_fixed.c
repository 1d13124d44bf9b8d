/* A library on Snug's malloc. */
#include "heap.h"
#include "heap/state.h"
#include "snug_check.h"

const bool heap_is_snug = true;

void heap_start(size_t usual_bytes)
{
    CHECK_EQ(snug_init(HEAP_REGION, heap_bytes(usual_bytes)), SNUG_OK);
}

void heap_finish(void)
{
    check_note("collections", snug_stats().collections);
    CHECK(snug_heap.permanent && snug_verify(NULL));
}
