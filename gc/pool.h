/* The layout of a slab, and what the pool's files share. Not for programs.
 *
 * A slab is a movable object of the kind SNUG_KIND_CELLS, so pools do not fragment the heap and an
 * empty slab simply dies.
 *
 *   | header | struct snug_slab | cell 0 | cell 1 | ... | a struct snug_group for each 32 cells |
 *
 *   used  marked     at rest   marking       packing
 *    0      0        free      free          free
 *    1      0        in use    not reached   in use
 *    0      1                  to trace      moved: each of its words holds its own new address
 *    1      1                  traced
 *
 * Marking that gives way leaves its states behind, so a cell is in use if it has either bit. */
#ifndef SNUG_POOL_INTERNAL_H
#define SNUG_POOL_INTERNAL_H

#include "lookup.h"
#include "snug_pool.h"

enum snug_slab_geometry {
    SNUG_GROUP_CELLS = 32
};

struct __attribute__((may_alias, aligned(SNUG_GRANULE_BYTES))) snug_slab {
    struct snug_slab *next;
    uint8_t cell_words;
    uint8_t capacity;
    unsigned kind : 14; /* of its cells, as in a header */
    bool queued : 1;    /* marking will come back to it */
    bool runt : 1;      /* smaller than it was meant to be, so the first to be emptied */
};

/* A bit for each cell, lowest first. */
struct __attribute__((may_alias)) snug_group {
    uint32_t used, marked;
    volatile uint32_t held; /* explicitly pinned; the slab's header counts these bits */
};

static inline size_t snug_cell_bytes(const struct snug_slab *slab)
{
    return slab->cell_words * sizeof(snug_word);
}

static inline uintptr_t snug_cell_at(const struct snug_slab *slab, size_t index)
{
    return (uintptr_t)(slab + 1) + index * snug_cell_bytes(slab);
}

/* The cell that `address` lies in; not below the capacity if it is in none. */
static inline size_t snug_cell_index(const struct snug_slab *slab, uintptr_t address)
{
    return (address - snug_cell_at(slab, 0)) / snug_cell_bytes(slab);
}

static inline size_t snug_group_count(size_t cells)
{
    return (cells + SNUG_GROUP_CELLS - 1) / SNUG_GROUP_CELLS;
}

static inline struct snug_group *snug_groups(const struct snug_slab *slab)
{
    return (struct snug_group *)snug_cell_at(slab, slab->capacity);
}

static inline struct snug_group *snug_group_of(const struct snug_slab *slab, size_t index)
{
    return &snug_groups(slab)[index / SNUG_GROUP_CELLS];
}

static inline uint32_t snug_cell_bit(size_t index)
{
    return 1U << index % SNUG_GROUP_CELLS;
}

/* The bits, in group number `group`, of the cells below `index`. */
static inline uint32_t snug_cells_below(size_t group, size_t index)
{
    if (group == index / SNUG_GROUP_CELLS) {
        return snug_cell_bit(index) - 1;
    }
    return group < index / SNUG_GROUP_CELLS ? ~0U : 0;
}

/* Neighbouring cells. */
struct snug_cell_run {
    uintptr_t first;
    size_t count;
};

/* Removes the lowest run from `bits`, which stand for the cells of group number `group`. */
static inline struct snug_cell_run snug_take_cell_run(const struct snug_slab *slab, size_t group,
                                                      uint32_t *bits)
{
    const uint32_t after = *bits + (*bits & -*bits); /* carries through the run */
    const size_t first = (size_t)__builtin_ctz(*bits);
    const size_t end = after ? (size_t)__builtin_ctz(after) : SNUG_GROUP_CELLS;

    *bits &= after;
    return (struct snug_cell_run){snug_cell_at(slab, group * SNUG_GROUP_CELLS + first),
                                  end - first};
}

static inline uint32_t snug_free_cells(const struct snug_slab *slab, size_t group)
{
    const struct snug_group *const bits = &snug_groups(slab)[group];

    return ~(bits->used | bits->marked) & snug_cells_below(group, slab->capacity);
}

static inline size_t snug_slab_data_bytes(size_t cell_bytes, size_t capacity)
{
    return sizeof(struct snug_slab) + capacity * cell_bytes +
           snug_group_count(capacity) * sizeof(struct snug_group);
}

/* Whether the header of `slab` and its own fields agree. */
static inline bool snug_is_whole_slab(const struct snug_slab *slab)
{
    const uint32_t header = *snug_header_of((uintptr_t)slab);

    return snug_is_slab(header) && slab->cell_words && slab->capacity &&
           snug_small_size(header) ==
               snug_size_for(snug_slab_data_bytes(snug_cell_bytes(slab), slab->capacity));
}

static inline struct snug_slab *snug_first_slab(const struct snug_pool *pool)
{
    return (struct snug_slab *)-pool->negated_first;
}

static inline void snug_set_first_slab(struct snug_pool *pool, const struct snug_slab *slab)
{
    pool->negated_first = -(uintptr_t)slab;
}

/* Every pool that has been used since snug_init, under the lock. */
extern struct snug_pool *snug_pools;

/* ---- The hooks that internal/extensions.h describes ---- */

bool snug_pool_reach(uintptr_t object, uintptr_t address, bool pin);
void snug_pool_trace(struct snug_slab *slab, const struct snug_visitor *marker);
void snug_pool_settle(const void *stack_pointer);
struct snug_cell snug_pool_find(uintptr_t object, uintptr_t address);
bool snug_pool_hold(uintptr_t object, uintptr_t address, int change);
void snug_pool_forget_holds(void);

/* ---- Rewriting slots (pool_slots.c) ---- */

/* Most slots need no search for the slab that they point into. */
struct snug_rewrite {
    uintptr_t from; /* only pointers into [from, from + bytes) can change */
    size_t bytes;
    uintptr_t vacated; /* and those into this part of it lead to moved cells */
    size_t vacated_bytes;
    const struct snug_visitor *visitor; /* for the rest; NULL if movers' headers tell */
};

static inline uintptr_t snug_forwarded(uintptr_t pointer)
{
    const uintptr_t offset = pointer % sizeof(snug_word);

    return *(const snug_word *)(pointer - offset) + offset;
}

/* Rewrites the declared slots of any object of `size` bytes, or of a slab's cells. */
void snug_pool_rewrite(uintptr_t object, size_t size, const struct snug_rewrite *rewrite);

/* What the slide's second pass does with a slab. */
void snug_pool_update(struct snug_slab *slab, const struct snug_visitor *updater);

/* The bytes of cells that this collection has moved. */
extern size_t snug_pool_moved_bytes;

#endif
