/* Allocation from a pool: a ready cell, the next slab with free cells, a new slab, and if there is
 * no room for that, an ordinary object. */
#include "pool.h"

#include "../allocate/request.h"
#include "../heap/checks.h"
#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/roots.h"

enum {
    MOST_SLAB_CELL_BYTES = SNUG_MOST_SLAB_BYTES - sizeof(struct snug_slab) - 2 * SNUG_GRANULE_BYTES,
    SLABS_TO_TRY = 8, /* for snug_try_new */
};

_Static_assert(sizeof(struct snug_pool_state) <= sizeof((struct snug_pool *)0)->opaque,
               "struct snug_pool must hold a pool's state");

SNUG_INLINE struct snug_pool_state *pool_of_type(const struct snug_type *type)
{
    return (struct snug_pool_state *)type->pool->opaque;
}

SNUG_STEP void *take_ready_cell(struct snug_pool_state *pool)
{
    const uint32_t interrupts = snug_port_mask();
    const uint32_t ready = pool->ready;
    void *cell = NULL;

    if (SNUG_LIKELY(ready)) {
        const uint32_t index = snug_port_leading_zeros(ready);

        pool->ready = ready ^ 0x80000000U >> index;
        pool->current->used |= 0x80000000U >> index;
        cell = (char *)pool->current + pool->offset + (size_t)index * pool->stride;
        /* The compiler must hold this very value, and not work it out again later. */
        __asm__ volatile("" : "+r"(cell));
    }
    snug_port_restore(interrupts);
    return cell;
}

static size_t slab_granules(const struct snug_pool_state *pool)
{
    return snug_granules_for(pool->offset + (size_t)pool->capacity * pool->stride);
}

/* Under the lock. A gap keeps the end of a cell out of the next. */
static void open_pool(const struct snug_type *type)
{
    struct snug_pool_state *const pool = pool_of_type(type);
    const size_t mask = (type->pool->alignment - 1U) | (sizeof(snug_word) - 1);
    const size_t stride = (type->size_bytes + type->pool->has_gaps + mask) & ~mask;

    (void)snug_attach(&snug_pools.feature, sizeof snug_pools, &snug_pool_hooks);
    snug_insert_range(&pool->self, (snug_address)pool, (snug_address)(pool + 1), SNUG_USE_SKIP);
    pool->header = snug_kind_of(type);
    pool->stride = (uint16_t)(stride ? stride : sizeof(snug_word));
    pool->offset = (uint8_t)((sizeof(struct snug_slab) + mask) & ~mask);
    pool->capacity =
        (uint8_t)(stride * 32 > MOST_SLAB_CELL_BYTES ? MOST_SLAB_CELL_BYTES / stride : 32);
    pool->all = ~0U << (32 - pool->capacity);
    pool->type = type;
    pool->next = snug_pools.first;
    snug_pools.first = pool;
}

static void make_cells_ready(struct snug_pool_state *pool, struct snug_slab *slab)
{
    snug_clear_cells(slab, snug_free_cells(slab));
    pool->current = slab;
    pool->ready = snug_free_cells(slab);
    /* A minor collection frees no cell of an old slab, so it gains little once most are there. */
    if ((snug_address)slab >= snug_heap.old.from &&
        (snug_pools.old_bytes += snug_count_cells(pool->ready) * pool->stride) >
            snug_heap.space.free_granules * SNUG_GRANULE_BYTES) {
        snug_touch((snug_address)slab);
    }
}

/* More than there are, unless a damaged link has made the list a loop. */
static size_t most_slabs(void)
{
    return (snug_heap.space.end - snug_heap.space.base) / sizeof(struct snug_slab);
}

/* Under the lock: a cell from one of the next `tries` slabs, or NULL. */
static void *take_from_slabs(struct snug_pool_state *pool, size_t tries)
{
    SNUG_ASSERT_LOCKED();
    for (; !pool->ready && pool->unsearched && tries; tries--) {
        struct snug_slab *const slab = snug_expect_slab(pool, pool->unsearched);

        pool->unsearched = slab->next;
        make_cells_ready(pool, slab);
        (void)snug_pace(4);
    }
    return take_ready_cell(pool);
}

/* Under the lock: makes a new bytes object a slab, and takes a cell from it. Passes NULL on. */
static void *take_from_new_slab(struct snug_pool_state *pool, struct snug_slab *slab)
{
    SNUG_ASSERT_LOCKED();
    if (!slab) {
        return NULL;
    }
    slab->next = pool->first;
    slab->pool = pool;
    slab->used = slab->marked = slab->pinned = 0;
    *snug_header_of((snug_address)slab) = SNUG_KIND_CELLS;
    pool->first = slab;
    make_cells_ready(pool, slab);
    return take_ready_cell(pool);
}

struct cell_request {
    struct snug_request request;
    const struct snug_type *type;
    uint32_t collections; /* before it */
    bool is_cell;
};

static void *take_cell_or_object(struct snug_request *request)
{
    struct cell_request *const cell_request = (struct cell_request *)request;
    struct snug_pool_state *const pool = pool_of_type(cell_request->type);

    if (!pool->type) {
        if (snug_slices_refuse("pools: their objects are made as ordinary ones")) {
            return snug_take_object(request);
        }
        open_pool(cell_request->type);
    }

    void *cell = take_from_slabs(pool, most_slabs());
    if (!cell && !pool->cannot_grow) {
        request->granules = slab_granules(pool);
        cell = take_from_new_slab(pool, snug_take_object(request));
        /* A full collection has slid, if that would have made room. */
        pool->cannot_grow = !cell && (!snug_could_fit(request) ||
                                      (snug_heap.collections != cell_request->collections &&
                                       snug_heap.effort != SNUG_MINOR));
    }
    cell_request->is_cell = cell != NULL;
    if (cell || !pool->cannot_grow) {
        return cell;
    }
    request->granules = snug_granules_for(request->data_bytes);
    return snug_take_object(request);
}

static void *obtain_cell(uintptr_t type_address, uintptr_t unused, const void *stack_pointer)
{
    const struct snug_type *const type = (const struct snug_type *)type_address;
    struct cell_request cell = {{.data_bytes = type->size_bytes,
                                 .granules = snug_granules_for(type->size_bytes),
                                 .kind = snug_kind_of(type),
                                 .take = take_cell_or_object,
                                 .stack_pointer = stack_pointer},
                                type,
                                snug_heap.collections,
                                false};
    void *const result = snug_may_call() ? snug_meet(&cell.request) : NULL;

    (void)unused;
    return cell.is_cell ? result : snug_finish(result, type->size_bytes, cell.request.kind);
}

SNUG_FAST void *snug_new_cell(const struct snug_type *type)
{
    if (SNUG_CHECKED || SNUG_UNLIKELY(snug_port_in_interrupt())) {
        return snug_new_any(type);
    }

    void *const cell = take_ready_cell(pool_of_type(type));
    return SNUG_LIKELY(cell) ? cell : snug_port_enter((uintptr_t)type, 0, obtain_cell);
}

/* In constant time: it looks at a few slabs, and at the first hole. */
static SNUG_APART void *try_slabs(const struct snug_type *type)
{
    struct snug_pool_state *const pool = pool_of_type(type);

    snug_lock();
    snug_expect_objects();
    if (!pool->type) {
        open_pool(type);
    }

    void *cell = take_from_slabs(pool, SLABS_TO_TRY);
    if (!cell && !pool->unsearched) {
        struct snug_space *const space = snug_heap.run_space;

        snug_withdraw_run();
        if (space->holes && (*snug_header_of((snug_address)space->holes) & SNUG_FIELD_MASK) >=
                                slab_granules(pool)) {
            cell = take_from_new_slab(
                pool, (struct snug_slab *)snug_take(space, slab_granules(pool), true));
        }
    }
    snug_unlock();
    return cell;
}

void *snug_try_new_cell(const struct snug_type *type)
{
    void *cell = NULL;

    if (!SNUG_CHECKED && !snug_port_in_interrupt() &&
        !(cell = take_ready_cell(pool_of_type(type))) && !snug_heap.lock_depth && snug_may_call()) {
        cell = try_slabs(type);
    }
    return cell ? cell : snug_try_new_any(type);
}
