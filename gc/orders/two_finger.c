/* Two-Finger: one finger finds free cells in the slabs that stay, and the other finds survivors in
 * those that are to be emptied. A moved cell leaves its new address behind, and a second pass
 * rewrites the slots. The slide that follows takes the emptied slabs as dead. */
#include "pool.h"

#include "../collect/collect.h"
#include "../heap/pace.h"

/* Takes the slabs to empty off the pool's list, and returns them. A full one stays where it is. */
static struct snug_slab *choose_slabs_to_empty(struct snug_pool_state *pool)
{
    struct snug_slab *leaving = NULL;
    size_t free_cells = 0;

    SNUG_EACH_SLAB(slab, pool) {
        free_cells += snug_count_cells(snug_free_cells(slab));
        (void)snug_pace(2);
    }
    for (struct snug_slab **link = &pool->first, *slab;
         free_cells >= pool->capacity && (slab = *link);) {
        if (snug_free_cells(slab) && !snug_stays(*snug_header_of((snug_address)slab))) {
            free_cells -= pool->capacity;
            *link = slab->next;
            slab->next = leaving;
            leaving = slab;
        } else {
            link = &slab->next;
        }
        (void)snug_pace(2);
    }
    snug_pools.unpacked_bytes += free_cells * pool->stride;
    return leaving;
}

static void move_cells(const struct snug_pool_state *pool, struct snug_slab *from)
{
    struct snug_slab *to = pool->first;

    for (; from; from = from->next) {
        for (uint32_t survivors = from->used; survivors;) {
            while (!snug_free_cells(to) && snug_pace(1)) {
                to = to->next;
            }

            uint32_t holes = snug_free_cells(to);
            volatile snug_word *const copy = (snug_word *)snug_take_cell(to, &holes);
            snug_word *const cell = (snug_word *)snug_take_cell(from, &survivors);

            to->used = pool->all ^ holes;
            for (size_t i = pool->stride / sizeof *cell; i--;) {
                copy[i] = cell[i];
            }
            *cell = (snug_address)copy;
            (void)snug_pace(3 + pool->stride / 16);
        }
        from->marked = from->used;
        from->used = 0;
        snug_drop(snug_space_of((snug_address)from), (snug_address)from);
    }
}

static SNUG_FAST void follow_moved_cells(snug_word *slot, snug_word *end)
{
    for (; slot < end; slot++) {
        const snug_address address = *slot;
        const struct snug_space *const space =
            snug_in_space(&snug_heap.space, address) ? &snug_heap.space : snug_space_of(address);
        const struct snug_slab *const slab =
            snug_spend(&snug_heap.credit, 5) && space ? snug_slab_around(space, address) : NULL;
        uint32_t moved = slab && !snug_is_reached(space, (snug_address)slab) && slab->marked
                             ? snug_cell_bit(slab, address) & slab->marked
                             : 0;

        if (moved) {
            const snug_address cell = snug_take_cell(slab, &moved);

            *slot = *(const snug_word *)cell + (address - cell);
        }
    }
}

void snug_pack_pools(void)
{
    static const struct snug_visitor rewriter = {.slots = follow_moved_cells};
    bool has_moved = false;

    snug_pools.unpacked_bytes = 0;
    SNUG_EACH_POOL(pool) {
        struct snug_slab *const leaving = choose_slabs_to_empty(pool);

        has_moved |= leaving != NULL;
        move_cells(pool, leaving);
    }
    if (has_moved) {
        snug_visit_live(&rewriter);
    }
}
