/* Allocation from pools: a ready cell, the next group with free cells, then a new slab. */
#include "pool.h"

/* Slabs come in units, which are one group unless cells are large. A pool's first has one unit, so
 * that a small pool stays small; five spread a slab's own 12 bytes thinly enough. */
enum {
    UNIT_BYTES = 512,
    MOST_UNITS = 5,
    MOST_CELLS = MOST_UNITS * SNUG_GROUP_CELLS,
    GROUPS_TO_TRY = 2 * MOST_UNITS, /* for snug_try_new */
    SHORT_RUN_BYTES = 64,
};

struct snug_pool *snug_pools;

static struct snug_slab *current_slab(const struct snug_pool *pool)
{
    return (struct snug_slab *)-pool->negated_current;
}

static size_t cell_bytes_of(const struct snug_pool *pool)
{
    return (snug_type_of(0, pool->kind)->size_bytes + sizeof(snug_word) - 1) & -sizeof(snug_word);
}

/* An overrun reaches a slab's header and link first, and trusting either would lead to writes
 * anywhere. Returns `slab`, which may be null. */
static struct snug_slab *checked(const struct snug_pool *pool, struct snug_slab *slab)
{
    const uintptr_t object = (uintptr_t)slab;

    if (slab &&
        (snug_look_up(object) != object || !snug_is_whole_slab(slab) || slab->kind != pool->kind)) {
        snug_damaged(object);
    }
    return slab;
}

/* ---- Collections ---- */

static void return_ready_cells(struct snug_pool *pool)
{
    if (pool->negated_ready) {
        const struct snug_slab *const slab = checked(pool, current_slab(pool));
        const size_t index = snug_cell_index(slab, -pool->negated_ready);

        if (index >= slab->capacity) {
            snug_damaged((uintptr_t)slab);
        }
        snug_group_of(slab, index)->used &= ~(pool->ready_bits & -snug_cell_bit(index));
    }
    pool->negated_ready = 0;
    pool->ready_bits = 0;
    pool->negated_current = 0;
    pool->most_cells = MOST_CELLS;
}

/* Also checks the list, for all that a collection then does with it. */
static void unmark_cells(const struct snug_pool *pool)
{
    struct snug_slab *slab = snug_first_slab(pool);
    size_t cells = 0;

    for (; cells < pool->cells && checked(pool, slab); slab = slab->next) {
        struct snug_group *const groups = snug_groups(slab);

        if (snug_heap.collecting && !snug_pace(200)) {
            return;
        }
        for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
            groups[i].used |= groups[i].marked;
            groups[i].marked = 0;
        }
        slab->queued = false;
        cells += slab->capacity;
    }
    if (slab || cells != pool->cells) {
        snug_damaged((uintptr_t)snug_first_slab(pool));
    }
}

static void rest(void)
{
    for (struct snug_pool *pool = snug_pools; pool; pool = pool->next) {
        return_ready_cells(pool);
        unmark_cells(pool);
    }
}

/* Nothing has moved yet, so each link is read before it is rewritten. Linearising may have written
 * over a slab that a damaged header hid. */
static void update_links(struct snug_pool *pool, const struct snug_visitor *updater)
{
    struct snug_slab *slab = snug_first_slab(pool);
    void *link = slab;

    updater->slots(&link, &link + 1);
    snug_set_first_slab(pool, link);
    for (size_t left = pool->cells; slab; left--) {
        if (!left || (uintptr_t)slab % SNUG_GRANULE_BYTES || !snug_space_of((uintptr_t)slab)) {
            snug_damaged((uintptr_t)slab);
        }

        struct snug_slab *const next = link = slab->next;
        updater->slots(&link, &link + 1);
        slab->next = link;
        slab = next;
    }
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    if (event == SNUG_EVENT_BEGIN) {
        rest();
    } else if (event == SNUG_EVENT_UPDATE) {
        for (struct snug_pool *pool = snug_pools; pool; pool = pool->next) {
            update_links(pool, visitor);
        }
    }
}

static void visit(uintptr_t slab, const struct snug_visitor *visitor, bool updating)
{
    (updating ? snug_pool_update : snug_pool_trace)((struct snug_slab *)slab, visitor);
}

/* Under the lock. */
static void enrol(struct snug_pool *pool, uint32_t kind)
{
    static const struct snug_cell_hooks hooks = {
        .reach = snug_pool_reach,
        .visit = visit,
        .settle = snug_pool_settle,
        .find = snug_pool_find,
        .hold = snug_pool_hold,
        .rest = rest,
    };
    static struct snug_extension extension = {.on = on_event};

    if (!snug_heap.cells) {
        while (snug_pools) {
            struct snug_pool *const old = snug_pools;

            snug_pools = old->next;
            snug_clear((uintptr_t)old, (uintptr_t)(old + 1));
        }
        snug_pool_forget_holds();
        snug_use_extended();
        snug_extend(&extension);
        snug_heap.cells = &hooks;
    }
    if (!pool->kind) {
        pool->kind = (uint16_t)kind;
        pool->most_cells = MOST_CELLS;
        pool->next = snug_pools;
        snug_pools = pool;
    }
}

/* ---- Taking a cell, under the lock ---- */

static void make_ready(struct snug_pool *pool, const struct snug_slab *slab, uint32_t bits)
{
    const size_t cell_bytes = snug_cell_bytes(slab);
    snug_word *link = &pool->negated_ready;

    snug_groups(slab)[pool->group].used |= bits;
    pool->ready_bits = bits;
    while (bits) {
        const struct snug_cell_run run = snug_take_cell_run(slab, pool->group, &bits);
        const uintptr_t end = run.first + run.count * cell_bytes;

        snug_clear(run.first, end);
        for (uintptr_t cell = run.first; cell != end; cell += cell_bytes) {
            *link = -cell;
            link = (snug_word *)cell;
        }
    }
}

enum search {
    FOUND,
    ALL_FULL, /* and the current slab is the last */
    GAVE_UP
};

/* Goes on through the pool for a group with free cells. */
static enum search refill(struct snug_pool *pool, size_t tries)
{
    const struct snug_slab *slab = current_slab(pool);

    for (; tries; tries--) {
        if (slab && pool->group + 1U < snug_group_count(slab->capacity)) {
            pool->group++;
        } else if ((slab = checked(pool, slab ? slab->next : snug_first_slab(pool)))) {
            pool->negated_current = -(uintptr_t)slab;
            pool->group = 0;
        } else {
            return ALL_FULL;
        }

        const uint32_t bits = snug_free_cells(slab, pool->group);
        if (bits) {
            make_ready(pool, slab, bits);
            return FOUND;
        }
    }
    return GAVE_UP;
}

/* The run is the first choice, since slabs that lie low need not slide. */
static uintptr_t take_memory(size_t data_bytes, bool may_search)
{
    const size_t size = snug_size_for(data_bytes);
    const size_t run = snug_run_end() - snug_run_start();
    uintptr_t object = 0;

    if (run >= size || run < SHORT_RUN_BYTES || !may_search) {
        object = (uintptr_t)snug_try_unchecked(data_bytes, SNUG_KIND_BYTES);
    }
    return !object && may_search ? snug_heap.take(size, SNUG_KIND_BYTES) : object;
}

static void add_slab(struct snug_pool *pool, uintptr_t object, size_t capacity, bool runt)
{
    struct snug_slab *const slab = (struct snug_slab *)object;
    struct snug_slab *const last = current_slab(pool);

    slab->next = NULL;
    slab->cell_words = (uint8_t)(cell_bytes_of(pool) / sizeof(snug_word));
    slab->capacity = (uint8_t)capacity;
    slab->kind = pool->kind & SNUG_TYPE_MASK;
    slab->queued = false;
    slab->runt = runt;
    snug_clear((uintptr_t)snug_groups(slab),
               (uintptr_t)(snug_groups(slab) + snug_group_count(capacity)));
    *snug_header_of(object) = (*snug_header_of(object) & SNUG_SIZE_MASK) | SNUG_KIND_CELLS;
    if (last) {
        last->next = slab;
    } else {
        snug_set_first_slab(pool, slab);
    }
    pool->cells += (uint32_t)capacity;
}

/* Adds as large a slab as the pool has earned and the holes allow. Less than a unit wastes too
 * much, unless a slide has just shown that there is nothing better. */
static bool grow(struct snug_pool *pool, bool may_search)
{
    const size_t cell_bytes = cell_bytes_of(pool);
    const size_t unit =
        cell_bytes * SNUG_GROUP_CELLS < UNIT_BYTES ? SNUG_GROUP_CELLS : UNIT_BYTES / cell_bytes;
    const size_t earned = 1 + 2 * (pool->cells / unit);
    const size_t wanted = unit * (earned < MOST_UNITS ? earned : MOST_UNITS);
    const size_t least = snug_heap.retrying && snug_heap.sliding ? 1 : unit;

    for (size_t capacity = wanted < pool->most_cells ? wanted : pool->most_cells;
         capacity >= least;) {
        const uintptr_t object =
            take_memory(snug_slab_data_bytes(cell_bytes, capacity), may_search);

        if (object) {
            add_slab(pool, object, capacity, capacity < wanted);
            return true;
        }
        capacity = capacity > unit ? capacity - unit : capacity / 2;
        if (may_search) {
            pool->most_cells = (uint8_t)capacity;
        }
    }
    return false;
}

static void *take_cell(struct snug_pool *pool, bool may_search)
{
    /* Only a list that loops has more groups than cells, and a collection will report that. */
    const size_t tries = may_search ? pool->cells + 1 : GROUPS_TO_TRY;

    if (!pool->negated_ready && refill(pool, tries) == ALL_FULL && grow(pool, may_search)) {
        refill(pool, 1);
    }
    return snug_pool_pop(pool);
}

static uintptr_t take(size_t size, uintptr_t pool)
{
    (void)size;
    return (uintptr_t)take_cell((struct snug_pool *)pool, true);
}

static void *obtain(uintptr_t pool, uintptr_t size, const void *stack_pointer)
{
    return (void *)snug_obtain(size, take, pool, stack_pointer);
}

void *snug_pool_allocate(struct snug_pool *pool, uint32_t kind, bool may_collect)
{
    void *cell = snug_pool_pop(pool);

    /* Only a hook, or a real-time task, can find a collection under way. */
    if (cell || !snug_may_call() || snug_heap.collecting) {
        return cell;
    }
    snug_lock();
    enrol(pool, kind);
    cell = take_cell(pool, may_collect);
    snug_unlock();
    if (cell || !may_collect) {
        return cell;
    }
    return snug_port_enter((uintptr_t)pool, cell_bytes_of(pool) + SNUG_HEADER_BYTES, obtain);
}
