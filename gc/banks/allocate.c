/* Allocation and statistics for memory of some kinds. */
#include "../allocate/request.h"
#include "../heap/checks.h"
#include "../heap/holes.h"

#include "../snug_banks.h"

/* Under the lock: cuts a bytes object from the top of the first hole, if that leaves a hole. Only
 * the lock's owner uses the holes of a space that has not lent them, so nothing is masked. */
SNUG_STEP void *cut_first_hole(struct snug_space *space, size_t granules)
{
    struct snug_hole *const hole = space->holes;

    if (!hole) {
        return NULL;
    }

    const uint32_t header = *snug_header_of((snug_address)hole);
    const intptr_t left = (int32_t)(header - SNUG_KIND_FREE) - (intptr_t)granules;
    if (left < SNUG_LEAST_HOLE_GRANULES || !snug_hole_is_sound(hole, header)) {
        return NULL;
    }

    const snug_address object = (snug_address)hole + (size_t)left * SNUG_GRANULE_BYTES;
    snug_write_hole(hole, header - (uint32_t)granules, hole->next);
    *snug_header_of(object) = SNUG_KIND_BYTES;
    snug_block_of(space, object)->starts |= snug_bit_of(object);
    return (void *)object;
}

/* As the run does, a small request gives up the holes that are too small for it. */
static SNUG_APART void *take_from_bank(struct snug_space *space, size_t granules)
{
    while (granules < SNUG_MEDIUM_GRANULES && space->holes &&
           snug_hole_extent(space->holes).to - (snug_address)space->holes <
               granules * SNUG_GRANULE_BYTES) {
        space->holes = space->holes->next;
    }
    return (void *)snug_take(space, granules, true);
}

SNUG_FAST void *snug_allocate_in(size_t data_bytes, uint32_t kind, uint8_t kinds)
{
    const size_t granules = snug_granules_for(data_bytes);
    void *object = NULL;

    if (!SNUG_CHECKED && granules < SNUG_LARGE_GRANULES && !snug_port_in_interrupt()) {
        struct snug_space *space = &snug_heap.space;

        snug_lock();
        /* The run is not lent before the first allocation, nor to a hook in a collection. */
        for (space = snug_heap.run_is_lent ? space : NULL; space && !object; space = space->next) {
            if (kinds & ~space->kinds) {
                continue;
            }
            object = space == snug_heap.run_space && snug_heap.run_is_lent
                         ? snug_try_allocate(data_bytes, SNUG_KIND_BYTES)
                         : cut_first_hole(space, granules);
            if (!object) {
                snug_withdraw_run();
                object = take_from_bank(space, granules);
            }
        }
        SNUG_OPAQUE(object);
        snug_unlock();
    }
    if (!object) {
        return snug_port_enter(data_bytes, kind | kinds, snug_allocate_locked);
    }
    return kind == SNUG_KIND_BYTES ? object : snug_finish(object, data_bytes, kind);
}

struct snug_stats snug_stats_in(uint8_t kinds)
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
