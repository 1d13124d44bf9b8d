/* Pools in a collection: marking cells, and freeing the others. */
#include "pool.h"
#include "visit.h"

#include "../collect/collect.h"
#include "../heap/pace.h"
#include "../heap/roots.h"

/* Where cells touch, a scanned word on a boundary may be a pointer just past the cell before. */
static bool reach_cell(snug_address owner, snug_address address, bool declared)
{
    struct snug_slab *const slab = snug_slab_at(owner);

    if (!slab) {
        snug_damaged(owner);
    }

    const uint32_t used = slab->used;
    const uint32_t marked = slab->marked;
    uint32_t bits = snug_cell_bit(slab, address);

    if (SNUG_UNLIKELY(!declared) && slab->pool->stride == slab->pool->type->size_bytes) {
        bits |= snug_cell_bit(slab, address - 1);
    }
    bits &= used & ~marked;
    slab->marked = marked | bits;
    slab->used = used ^ bits;
    return bits && !(marked & ~used); /* else it is waiting to be traced already */
}

/* Cells mostly lead to others of their pool, and those need not go by way of the mark stack. */
static SNUG_FAST void mark_slots_of_cell(snug_word *slot, snug_word *end)
{
    const struct snug_space *const space = &snug_heap.space;
    struct snug_slab *const slab = end == slot + 1 && snug_in_window(space, *slot) &&
                                           snug_pools.pending_count < SNUG_PENDING_CELLS
                                       ? snug_slab_around(space, *slot)
                                       : NULL;

    if (!slab || slab->pool != snug_pools.traced) {
        snug_marker.slots(slot, end);
        return;
    }

    uint32_t bit = snug_cell_bit(slab, *slot) & slab->used & ~slab->marked;
    if (bit) {
        slab->marked |= bit;
        snug_keep(space, (snug_address)slab);
        snug_pools.pending[snug_pools.pending_count++] = snug_take_cell(slab, &bit);
    }
}

/* A cell stays "to trace" while it is traced, so its slab is not put on the mark stack again. */
static void visit_slab(snug_address owner, const struct snug_visitor *visitor)
{
    struct snug_slab *const slab = snug_slab_at(owner);

    if (!slab) {
        return; /* the next collection reports it */
    }

    const struct snug_type *const type = slab->pool->type;
    const int32_t steps = (int32_t)type->last_word / 2 + 5;
    if (visitor->slots != snug_marker.slots) {
        for (uint32_t bits = slab->pool->all & (slab->marked | slab->used);
             bits && snug_spend(&snug_heap.credit, steps);) {
            snug_visit_one(visitor, type, snug_take_cell(slab, &bits));
        }
        return;
    }

    const struct snug_visitor marker = {.words = visitor->words, .slots = mark_slots_of_cell};
    snug_pools.traced = slab->pool;
    for (uint32_t waiting; (waiting = slab->marked & ~slab->used);) {
        uint32_t others = waiting;

        snug_pools.pending[0] = snug_take_cell(slab, &others);
        for (snug_pools.pending_count = 1; snug_pools.pending_count;) {
            if (!snug_spend(&snug_heap.credit, steps)) {
                return;
            }
            snug_visit_one(&marker, type, snug_pools.pending[--snug_pools.pending_count]);
        }
        slab->used |= waiting ^ others;
    }
}

static void show_pinned_cells(const struct snug_visitor *visitor)
{
    SNUG_EACH_POOL(pool) {
        SNUG_EACH_SLAB(slab, pool) {
            for (uint32_t bits = slab->pinned; bits;) {
                snug_visit_object(visitor, snug_take_cell(slab, &bits) + 1);
            }
            if (!snug_pace(1)) {
                return;
            }
        }
    }
}

/* A pass that ignores words is rewriting slots, and sees the links between slabs. */
static void show_pools(const struct snug_visitor *visitor)
{
    if (visitor->holder) {
        visitor->holder(SNUG_HELD_BY_PIN, NULL);
        show_pinned_cells(visitor);
    }
    for (struct snug_pool_state *pool = snug_pools.first; pool && !visitor->words;
         pool = pool->next) {
        struct snug_slab *slab = pool->first;

        for (snug_word *link = (snug_word *)&pool->first; slab && snug_pace(4);) {
            visitor->slots(link, link + 1);
            link = (snug_word *)&slab->next;
            slab = slab->next;
        }
    }
}

/* Checks every slab, for all that follows. A minor collection traces every cell of an old one. */
static void begin_marking_cells(struct snug_pool_state *pool)
{
    size_t most = 0;
    bool is_idle = false;

    SNUG_EACH_SPACE(space) {
        most += (space->end - space->base) / sizeof(struct snug_slab);
    }
    for (struct snug_slab *slab = pool->first; snug_expect_slab(pool, slab) && snug_pace(6);
         slab = slab->next) {
        if (!most--) {
            snug_damaged((snug_address)slab); /* the list has a loop */
        }
        if ((is_idle |= slab == pool->unsearched)) {
            snug_pools.idle_bytes += snug_count_cells(snug_free_cells(slab)) * pool->stride;
        }
        if (!snug_in_window(snug_space_of((snug_address)slab), (snug_address)slab)) {
            slab->marked = slab->used;
            slab->used = 0;
        }
    }
}

static void free_dead_cells(struct snug_pool_state *pool)
{
    for (struct snug_slab **link = &pool->first, *slab; (slab = *link);) {
        const struct snug_space *const space = snug_space_of((snug_address)slab);

        SNUG_ASSERT(!(slab->marked & ~slab->used));
        if (SNUG_WIPE) {
            snug_clear_cells(slab, slab->used & ~slab->marked);
        }
        slab->used = slab->marked;
        slab->marked = 0;
        if (slab->used || !snug_in_window(space, (snug_address)slab)) {
            link = &slab->next;
        } else {
            *link = slab->next;
            snug_drop(space, (snug_address)slab);
        }
        (void)snug_pace(SNUG_WIPE ? 40 : 3);
    }
}

/* If marking gave way, its marks are undone. */
static void end_collection_of(struct snug_pool_state *pool)
{
    for (struct snug_slab *slab = pool->first; slab && snug_is_marking_cells(); slab = slab->next) {
        slab->used |= slab->marked;
        slab->marked = 0;
    }
    pool->unsearched = pool->first;
    pool->cannot_grow = false;
}

/* After a burst, a few survivors may keep many slabs while other allocations go short. */
static bool packing_is_due(void)
{
    size_t free_bytes = snug_pools.unpacked_bytes;

    SNUG_EACH_SPACE(space) {
        free_bytes += space->free_granules * SNUG_GRANULE_BYTES;
    }
    return snug_pools.idle_bytes > free_bytes && snug_heap.effort != SNUG_THOROUGH;
}

static void tell_pool(struct snug_pool_state *pool, enum snug_event event)
{
    if (event == SNUG_ON_BEGIN) {
        pool->ready = 0;
        pool->current = NULL;
    } else if (event == SNUG_ON_KEEP) {
        begin_marking_cells(pool);
    } else if (event == SNUG_ON_SETTLE) {
        free_dead_cells(pool);
    } else if (event == SNUG_ON_END) {
        end_collection_of(pool);
    } else if (event == SNUG_ON_RESET) {
        snug_clear((snug_address)pool, (snug_address)(pool + 1));
    }
}

static void tell_pools(enum snug_event event)
{
    if (event == SNUG_ON_RESUME) {
        if (packing_is_due()) {
            snug_collect();
        }
        return;
    }
    for (struct snug_pool_state *pool = snug_pools.first, *next; pool; pool = next) {
        next = pool->next;
        tell_pool(pool, event);
    }
    /* Only in a collection's first slide, which finds the pins of the whole heap. */
    if (event == SNUG_ON_PINNED && snug_pools.last_event == SNUG_ON_SETTLE &&
        snug_heap.effort == SNUG_THOROUGH) {
        snug_pack_pools();
    }
    snug_pools.last_event = (uint8_t)event;
    if (event == SNUG_ON_BEGIN) {
        snug_pools.idle_bytes = 0;
    } else if (event == SNUG_ON_KEEP) {
        snug_pools.old_bytes = snug_heap.effort == SNUG_MINOR ? snug_pools.old_bytes : 0;
        /* Now, since an interrupt may unpin a cell and store its address at any later moment. */
        show_pinned_cells(&snug_marker);
    }
}

static const struct snug_cell_hooks pool_cell_hooks = {reach_cell, visit_slab, snug_find_cell,
                                                       snug_count_cell_pin, snug_discard_cell};

const struct snug_hooks snug_pool_hooks = {
    .on = tell_pools,
    .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(KEEP) | SNUG_EVENT(SETTLE) | SNUG_EVENT(PINNED) |
              SNUG_EVENT(END) | SNUG_EVENT(RESET) | SNUG_EVENT(RESUME),
    .roots = show_pools,
    .cells = &pool_cell_hooks};
