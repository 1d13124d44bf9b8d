/* The C library's malloc and free on Snug's fixed blocks. */
#include "snug_scheduler.h"

#include <stdlib.h>

#define HEAP_NEEDS_FREE 1
#define HEAP_LAYOUT(name, ...)
#define HEAP_NEW(name) malloc(sizeof(struct name))
#define heap_bytes(count) malloc(count)
#define heap_refs(count) malloc((count) * sizeof(void *))
#define heap_free(object) free(object)
#define heap_collect() ((void)0)

#ifdef UNDER_A_SCHEDULER
/* A kernel's own cost is the same for any heap. */
static void lock_nothing(void)
{
}
#endif

static void heap_setup(char *region, size_t bytes, void **roots, size_t root_count)
{
    (void)roots, (void)root_count;
    if (snug_init(region, bytes) != SNUG_OK) {
        board_exit(4);
    }
#ifdef UNDER_A_SCHEDULER
    static const struct snug_scheduler scheduler = {.lock = lock_nothing, .unlock = lock_nothing};

    snug_set_scheduler(&scheduler);
#endif
#ifdef BESIDE_COLLECTED_OBJECTS
    /* From the first collected object on, malloc clears what it returns. */
    if (!snug_alloc(0)) {
        board_exit(4);
    }
#endif
}
