/* Snug on the yardstick: the public API, with default options. */
#include "snug.h"

#define HEAP_NEEDS_FREE 0
#define HEAP_LAYOUT(name, ...) SNUG_TYPE(name, struct name, __VA_ARGS__);
#define HEAP_NEW(name) snug_new(name)
#define heap_bytes(count) snug_bytes(count)
#define heap_refs(count) snug_refs(count)
#define heap_free(object) ((void)(object))
#ifdef REPORT_RESCANS /* for a run that is not timed */
#define heap_collect() (snug_collect(), board_report("rescans", snug_stats().rescans))
#else
#define heap_collect() snug_collect()
#endif

static void heap_setup(char *region, size_t bytes, void **roots, size_t root_count)
{
    static struct snug_range range;

    if (snug_init(region, bytes) != SNUG_OK || !snug_add_roots(&range, roots, root_count)) {
        board_exit(4);
    }
}
