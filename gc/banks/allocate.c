/* Allocation and statistics for memory of some kinds. */
#include "../allocate/request.h"
#include "../heap/checks.h"
#include "../heap/holes.h"
#include "../heap/pace.h"

#include "../snug_banks.h"

/* Cuts a bytes object from the top of the first hole, if that leaves a hole. While nobody has the
 * lock, nobody is at work on the holes; and a space that lent them or is suspended lists none. */
SNUG_STEP void *cut_first_hole(struct snug_space *space, uint32_t granules)
{
    struct snug_block *const blocks = space->blocks;
    const uint32_t interrupts = snug_port_mask();
    struct snug_hole *const hole = space->holes;
    snug_address object = 0;

    if (SNUG_LIKELY(hole && !snug_heap.lock_depth)) {
        struct snug_hole *const next = hole->next;
        const uint32_t header = *snug_header_of((snug_address)hole);
        const intptr_t left = (int32_t)(header - SNUG_KIND_FREE - granules);

        if (SNUG_LIKELY(left >= SNUG_LEAST_HOLE_GRANULES && snug_hole_is_sound(hole, header))) {
            object = (snug_address)hole + (size_t)left * SNUG_GRANULE_BYTES;
            snug_write_hole(hole, header - granules, next);
            *snug_header_of(object) = SNUG_KIND_BYTES;
            blocks[object / SNUG_BLOCK_BYTES].starts |= snug_bit_of(object);
        }
    }
    /* The compiler must hold this very value, and not work it out again later. */
    __asm__ volatile("" : "+r"(object));
    snug_port_restore(interrupts);
    return (void *)object;
}

/* As the run does, a small request gives up the holes that are too small for it. */
static void *take_in(size_t granules, uint8_t kinds)
{
    snug_withdraw_run();
    SNUG_EACH_SPACE(space) {
        if (kinds & ~space->kinds) {
            continue;
        }
        while (granules < SNUG_MEDIUM_GRANULES && space->holes && snug_pace(2) &&
               snug_hole_extent(space->holes).to - (snug_address)space->holes <
                   granules * SNUG_GRANULE_BYTES) {
            space->holes = space->holes->next;
        }

        const snug_address object = snug_take(space, granules, true);
        if (object) {
            return (void *)object;
        }
    }
    return NULL;
}

static SNUG_APART void *allocate_in_slowly(size_t data_bytes, uint32_t kind, uint8_t kinds)
{
    const size_t granules = snug_granules_for(data_bytes);
    void *object = NULL;

    if (!SNUG_CHECKED && snug_port_in_interrupt()) {
        return NULL;
    }
    /* Before the first allocation, the heap may have still to start. */
    if (!SNUG_CHECKED && granules < SNUG_LARGE_GRANULES && snug_heap.obtain) {
        snug_lock();
        object = snug_is_collecting() ? NULL : take_in(granules, kinds);
        SNUG_OPAQUE(object);
        snug_unlock();
    }
    return object ? snug_finish(object, data_bytes, kind)
                  : snug_port_enter(data_bytes, kind | kinds, snug_allocate_locked);
}

SNUG_FAST void *snug_allocate_in(size_t data_bytes, uint32_t kind, uint8_t kinds)
{
    struct snug_space *space = &snug_heap.space;
    void *object = NULL;

    while (space && kinds & ~space->kinds) {
        space = space->next;
    }
    if (SNUG_CHECKED ||
        SNUG_UNLIKELY(!space || data_bytes >= SNUG_LARGE_GRANULES * SNUG_GRANULE_BYTES ||
                      !snug_heap.obtain || snug_port_in_interrupt())) {
        /* There is no quick way. */
    } else if (space != snug_heap.run_space) {
        object = cut_first_hole(space, (uint32_t)snug_granules_for(data_bytes));
    } else if (snug_granules_for(data_bytes) < SNUG_MEDIUM_GRANULES) {
        object = snug_try_allocate(data_bytes, SNUG_KIND_BYTES);
        /* Another task may just have moved the run to another space. */
        object = snug_in_space(space, (snug_address)object) ? object : NULL;
    }
    if (SNUG_UNLIKELY(!object)) {
        return allocate_in_slowly(data_bytes, kind, kinds);
    }
    return kind == SNUG_KIND_BYTES ? object : snug_finish(object, data_bytes, kind);
}

SNUG_APART struct snug_stats snug_stats_in(uint8_t kinds)
{
    const size_t overhead = SNUG_HEADER_BYTES + SNUG_GUARD_BYTES;
    struct snug_stats stats = snug_stats();

    if (snug_port_in_interrupt()) {
        return stats;
    }
    stats.total_bytes = stats.free_bytes = stats.largest_bytes = 0;
    snug_lock();
    snug_withdraw_run();
    SNUG_EACH_SPACE(space) {
        if (!(kinds & ~space->kinds)) {
            snug_count_space(space, &stats);
        }
    }
    snug_unlock();
    stats.largest_bytes = stats.largest_bytes > overhead ? stats.largest_bytes - overhead : 0;
    return stats;
}
