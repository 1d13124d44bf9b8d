/* The sweep, which reads only the maps, so a dead object costs nothing.
 *
 * A *gap* runs from an unreached start to the next reached one, and becomes one filler. A visit to
 * a hole costs more than it gives if requests are unlikely to fit. So a gap is listed only if it is
 * at least half of the last sweep's mean; the others wait for a neighbour to die. */
#include "collect.h"

#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/search.h"

enum {
    ALWAYS_LISTED_GRANULES = 20
};

/* A step is a gap, or a few blocks with no edge of one. */
static SNUG_APART int32_t next_batch(void)
{
    const int32_t batch = snug_poll() * 11 / 16; /* these steps are longer than others */

    snug_heap.sweep_steps += (uint32_t)batch + 1;
    return batch;
}

SNUG_STEP void count_step(int32_t *credit)
{
    if (SNUG_UNLIKELY(--*credit < 0)) {
        *credit = next_batch();
    }
}

SNUG_STEP struct snug_block *next_with_dead(struct snug_block *block, uint32_t *dead,
                                            int32_t *credit)
{
    for (;; count_step(credit)) {
        SNUG_OPAQUE(block);
        SNUG_UNROLL(4)
        for (int step = 0; step < 4; step++) {
            block++;
            SNUG_OPAQUE(block);
            if (SNUG_UNLIKELY(*dead = block->unreached)) {
                return block;
            }
        }
    }
}

/* Leaves `*live` as the block's starts, and goes on to the next block that has a live one. */
SNUG_STEP struct snug_block *next_with_live(struct snug_block *block, uint32_t *live,
                                            uint32_t *dead, int32_t *credit)
{
    for (;; count_step(credit)) {
        SNUG_OPAQUE(block);
        SNUG_UNROLL(4)
        for (int step = 0; step < 4; step++) {
            block++->starts = *live;
            SNUG_OPAQUE(block);
            *dead = block->unreached;
            *live = block->starts & ~*dead;
            SNUG_OPAQUE(*live);
            if (SNUG_UNLIKELY(*live)) {
                return block;
            }
        }
    }
}

/* Returns its steps, which are about as many as the gaps. */
static SNUG_FAST uint32_t sweep_blocks(struct snug_space *space, const struct snug_block *last)
{
    enum {
        GRANULES_PER_MAP_BYTE = 32 / sizeof(struct snug_block)
    };
    struct snug_block *block = snug_block_of(space, space->base) - 1;
    /* With a block's own address, this gives its first granule. */
    uintptr_t bias = -(uintptr_t)space->blocks * GRANULES_PER_MAP_BYTE;
    const uint32_t least = SNUG_KIND_FREE + snug_heap.least_hole_granules;
    struct snug_hole *holes = NULL;
    int32_t credit = snug_heap.credit / 2;
    uint32_t free_granules = 0;
    uint32_t dead;

    SNUG_OPAQUE(bias);
    snug_heap.sweep_steps = (uint32_t)credit;
    while ((block = next_with_dead(block, &dead, &credit)) <= last) {
        uint32_t live = block->starts & ~dead;

        do {
            uint32_t at = snug_port_leading_zeros(dead);
            SNUG_OPAQUE(block);
            const uintptr_t gap = bias + (uintptr_t)block * GRANULES_PER_MAP_BYTE + at;
            const uint32_t later = live << at;
            uint32_t granules;

            live |= snug_port_top_bit_right(at);
            if (SNUG_UNLIKELY(later)) {
                granules = snug_port_leading_zeros(later);
                at += granules;
            } else {
                block = next_with_live(block, &live, &dead, &credit);
                at = snug_port_leading_zeros(live);
                granules = (uint32_t)(bias + (uintptr_t)block * GRANULES_PER_MAP_BYTE + at - gap);
            }

            struct snug_hole *hole = (struct snug_hole *)(gap * SNUG_GRANULE_BYTES);
            SNUG_OPAQUE(hole);
            free_granules += granules;
            granules += SNUG_KIND_FREE;
            SNUG_OPAQUE(granules);
            *(volatile snug_header *)snug_header_of((snug_address)hole) = granules;
            if (granules >= least) {
                snug_link_hole(hole, granules, holes);
                holes = hole;
            }
            count_step(&credit);
            dead = dead << at >> at;
        } while (SNUG_UNLIKELY(dead));
        block->starts = live;
    }
    space->holes = holes;
    space->rover = NULL;
    snug_heap.run.rover = SNUG_NO_ROVER;
    space->free_granules = free_granules;
    snug_heap.credit = credit;
    return snug_heap.sweep_steps - (uint32_t)credit;
}

void snug_sweep(struct snug_space *space)
{
    struct snug_block *const last = snug_block_of(space, snug_young_end(space));

    SNUG_ASSERT(snug_heap.phase == SNUG_RECLAIMING && !snug_heap.run_is_lent);
    snug_forget_searches(space);
    last[1].unreached = 1; /* stops the search; the map has a block to spare */

    const uint32_t gaps = sweep_blocks(space, last);
    const size_t half = space->free_granules / (2 * gaps + 1);

    last[1].unreached = 0;
    SNUG_ASSERT(snug_is_swept(space) && snug_is_tiled(space));
    if (space == &snug_heap.space) {
        snug_heap.least_hole_granules = half < SNUG_LEAST_HOLE_GRANULES ? SNUG_LEAST_HOLE_GRANULES
                                        : half < ALWAYS_LISTED_GRANULES ? (uint8_t)half
                                                                        : ALWAYS_LISTED_GRANULES;
    }
}
