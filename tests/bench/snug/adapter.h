/* Snug on the yardstick: the public API, with default options. */
#include "snug.h"

#ifndef FEATURES
#define FEATURES 0
#endif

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

#if FEATURES
/* Level 1 has a watchdog hook and a fixed block. Level 2 adds a bank, which takes a sixteenth of
 * the same memory; and a pool's cell, a weak reference and one linearising. */
#include "snug_banks.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_weak.h"

struct cell {
    struct snug_weak *weak;
    void *block;
};
SNUG_POOL_TYPE(cell, struct cell, weak, block);
static struct cell *cell;
SNUG_ROOT(cell);
static volatile uint32_t watchdog;

static void feed_watchdog(void)
{
    watchdog = 1;
}

static bool add_features(char *bank_region, size_t bank_bytes)
{
    static struct snug_bank bank;
    void *const block = snug_fixed(64);

    snug_on_collecting(feed_watchdog);
    if (FEATURES < 2) {
        return block;
    }
    if (snug_add_bank(&bank, bank_region, bank_bytes, SNUG_MEMORY_FAST) != SNUG_OK ||
        !(cell = snug_new(cell))) {
        return false;
    }
    cell->block = block;
    cell->weak = snug_weak(cell);
    return block && cell->weak && snug_linearise(cell).complete;
}
#else
#define add_features(bank_region, bank_bytes) true
#endif

static void heap_setup(char *region, size_t bytes, void **roots, size_t root_count)
{
    static struct snug_range range;
    const size_t first_bytes = FEATURES < 2 ? bytes : bytes - bytes / 16;

    if (snug_init(region, first_bytes) != SNUG_OK || !snug_add_roots(&range, roots, root_count) ||
        !add_features(region + first_bytes, bytes - first_bytes)) {
        board_exit(4);
    }
}
