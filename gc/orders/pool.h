/* A pool is a list of *slabs*. A slab is a movable object of the kind SNUG_KIND_CELLS with up to 32
 * cells, so pools do not fragment the heap, and an empty slab simply dies.
 *
 *   | header | struct snug_slab | cell 0 | cell 1 | ... |
 *
 *   used  marked     at rest   marking       Two-Finger
 *    0      0        free      free          free
 *    1      0        in use    not reached   in use
 *    0      1                  to trace      moved: its first word is its new address
 *    1      1                  traced */
#ifndef SNUG_ORDERS_POOL_H
#define SNUG_ORDERS_POOL_H

#include "../heap/features.h"
#include "../snug_pool.h"

enum {
    SNUG_MOST_SLAB_BYTES = 1016, /* so that a slab is not a large object */
    SNUG_PENDING_CELLS = 12,
};

/* Each map has a bit for each cell, highest first. */
struct __attribute__((may_alias)) snug_slab {
    struct snug_slab *next;
    struct snug_pool_state *pool;
    volatile uint32_t used, marked; /* an interrupt must always find one of the two set */
    volatile uint32_t pinned;       /* explicitly; the slab's header counts these bits */
};

/* The opaque part of a struct snug_pool. It is all zero until the pool is first used. */
struct __attribute__((may_alias)) snug_pool_state {
    /* Changed with interrupts masked, or under the lock. */
    uint32_t ready; /* the cells of `current` that are free and cleared */
    struct snug_slab *current;

    /* Under the lock. */
    struct snug_slab *first;
    struct snug_slab *unsearched; /* allocation has passed the slabs before this one */
    struct snug_pool_state *next;
    const struct snug_type *type;
    uint32_t header;  /* that a cell would have as an object */
    uint32_t all;     /* a bit for each cell of a slab */
    uint16_t stride;  /* from one cell to the next */
    uint8_t offset;   /* of the first cell */
    uint8_t capacity; /* of each slab */
    bool cannot_grow; /* no slab will fit before the next collection */
    struct snug_range self;
};

/* Under the lock, but for `nested`, which is masked. */
struct snug_pool_list {
    struct snug_feature feature;
    struct snug_pool_state *first;
    uint8_t last_event;    /* an enum snug_event */
    size_t idle_bytes;     /* in free cells that no allocation needed between two collections */
    size_t unpacked_bytes; /* in free cells that Two-Finger last had to leave */
    size_t old_bytes;      /* made ready in old slabs, since the last full collection */
    const struct snug_pool_state *traced; /* its `pending` cells count as traced already */
    size_t pending_count;
    snug_address pending[SNUG_PENDING_CELLS];
    uint32_t pin_changes; /* wraps */
    size_t nested_count;  /* the entries that have ever been used */
    struct snug_nested_pins {
        snug_address cell;
        uint8_t extra; /* 0 if the entry is unused */
    } nested[SNUG_NESTED_CELLS];
};
extern struct snug_pool_list snug_pools;

#define SNUG_EACH_POOL(each) \
    for (struct snug_pool_state * (each) = snug_pools.first; (each); (each) = (each)->next)
#define SNUG_EACH_SLAB(each, pool) \
    for (struct snug_slab * (each) = (pool)->first; (each); (each) = (each)->next)

SNUG_INLINE bool snug_is_marking_cells(void)
{
    return snug_pools.last_event == SNUG_ON_KEEP;
}

/* The lowest of the cells that `bits` stand for, which it takes out of them. */
SNUG_INLINE snug_address snug_take_cell(const struct snug_slab *slab, uint32_t *bits)
{
    const uint32_t index = snug_port_leading_zeros(*bits);

    *bits ^= 0x80000000U >> index;
    return (snug_address)slab + slab->pool->offset + (size_t)index * slab->pool->stride;
}

/* The bit of the cell that `address` lies in, or 0. */
SNUG_INLINE uint32_t snug_cell_bit(const struct snug_slab *slab, snug_address address)
{
    const size_t index = (address - (snug_address)slab - slab->pool->offset) / slab->pool->stride;

    return index < slab->pool->capacity ? 0x80000000U >> index : 0;
}

SNUG_INLINE uint32_t snug_free_cells(const struct snug_slab *slab)
{
    return slab->pool->all & ~slab->used;
}

/* The slab that `address` lies in, or NULL. */
SNUG_INLINE struct snug_slab *snug_slab_around(const struct snug_space *space, snug_address address)
{
    const snug_address item = snug_start_within(space, address, address - SNUG_MOST_SLAB_BYTES);

    return item && snug_kind(*snug_header_of(item)) == SNUG_KIND_CELLS ? (struct snug_slab *)item
                                                                       : NULL;
}

/* ---- cells.c ---- */

/* The slab at `owner`; or NULL if it names no pool, as after an overrun. Any context. */
struct snug_slab *snug_slab_at(snug_address owner);

/* Returns `slab`, which may be NULL. It panics unless that is a slab of `pool`. */
struct snug_slab *snug_expect_slab(const struct snug_pool_state *pool, struct snug_slab *slab);

size_t snug_count_cells(uint32_t bits);
void snug_clear_cells(const struct snug_slab *slab, uint32_t bits);

struct snug_cell snug_find_cell(snug_address owner, snug_address address);
int snug_count_cell_pin(snug_address owner, snug_address address, int change);
void snug_discard_cell(snug_address owner, snug_address address);

/* ---- trace.c and two_finger.c ---- */

extern const struct snug_hooks snug_pool_hooks;

/* Once a slide has found its pins: empties as many slabs as the others have room for. */
void snug_pack_pools(void);

#endif
