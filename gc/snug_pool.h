/* Pools: objects of one type in cells that have no header, compacted by Two-Finger.
 *
 * A cell is an object like any other, with these differences:
 *   - A declared slot must not point just past its end, since that is the next cell.
 *   - A pin, explicit or by a scanned word, holds the cell's whole slab in place.
 *   - At most SNUG_NESTED_CELLS cells may have more than one explicit pin at a time.
 *   - snug_resize to a larger size copies it into an ordinary array of its type.
 *
 * snug_new and snug_try_new use the pool. The type's other allocations, and all of them in the
 * checked build, are ordinary objects. */
#ifndef SNUG_POOL_H
#define SNUG_POOL_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SNUG_MAX_CELL_BYTES 256
#define SNUG_NESTED_CELLS 8

/* In place of SNUG_TYPE and SNUG_EXACT_TYPE. Each source file that expands one has its own pool,
 * which takes 28 bytes of RAM, and heap as it needs it.
 *
 * Cost: snug_new is constant, and takes the heap's lock once for up to 32 cells. */
#define SNUG_POOL_TYPE(name, ...) \
    SNUG_DEFINE_POOL(name, false, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)
#define SNUG_EXACT_POOL_TYPE(name, ...) \
    SNUG_DEFINE_POOL(name, true, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/* ---- What those expand to ---- */

/* Static data is scanned, and this outlives snug_init, so all addresses are kept negated. */
struct snug_pool {
    /* Changed with interrupts masked, or under the lock. */
    snug_word negated_ready; /* cleared cells of one group, lowest first, linked likewise */

    /* Under the lock. */
    uintptr_t negated_first, negated_current; /* `current` has the ready cells, or is null */
    struct snug_pool *next;
    uint32_t ready_bits; /* the cells of that group that were made ready */
    uint32_t cells;      /* in all slabs */
    uint8_t group;
    uint8_t most_cells; /* no larger slab will fit before the next collection */
    uint16_t kind; /* 0 until the pool is first used; last, so that this word is no RAM address */
};

/* A cleared cell of `kind`, which is always the same for one pool. */
void *snug_pool_allocate(struct snug_pool *pool, uint32_t kind, bool may_collect);

/* Takes a ready cell, or returns NULL. `snug_heap.cells` is null if snug_init has run since. */
SNUG_INLINE void *snug_pool_pop(struct snug_pool *pool)
{
    if (__builtin_expect(snug_port_in_interrupt() || !snug_heap.cells, 0)) {
        return NULL;
    }

    const uint32_t interrupts = snug_port_mask();
    snug_word *cell = (snug_word *)-pool->negated_ready;
    if (__builtin_expect(!cell, 0)) {
        snug_port_restore(interrupts);
        return NULL;
    }
    pool->negated_ready = *cell;
    *cell = 0;
    /* The compiler must hold this very value, and not the negated one. */
    __asm__ volatile("" : "+r"(cell));
    snug_port_restore(interrupts);
    if (!cell) {
        __builtin_unreachable(); /* spares the caller its test */
    }
    return cell;
}

SNUG_INLINE void *snug_pool_new(struct snug_pool *pool, const struct snug_type *type,
                                bool may_collect)
{
    if (SNUG_CHECKED) {
        return (may_collect ? snug_allocate : snug_try_allocate)(type->size_bytes,
                                                                 snug_kind_of(type));
    }
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
    void *const cell = snug_pool_pop(pool);

    if (__builtin_expect(cell != NULL, 1)) {
        return cell;
    }
#endif
    return snug_pool_allocate(pool, snug_kind_of(type), may_collect);
}

#define SNUG_DEFINE_POOL(name, exact, ctype, ...)                                          \
    SNUG_DEFINE(name, exact, false, 0, sizeof(ctype), SNUG_NO_OFFSET, ctype, __VA_ARGS__); \
    SNUG_INLINE void *snug_new_object_##name(bool may_collect)                             \
    {                                                                                      \
        static struct snug_pool pool;                                                      \
                                                                                           \
        return snug_pool_new(&pool, &snug_type_##name, may_collect);                       \
    }                                                                                      \
    SNUG_STATIC_ASSERT(sizeof(ctype) <= SNUG_MAX_CELL_BYTES,                               \
                       "a type of more than 256 bytes gains nothing from a pool: " #name)

#ifdef __cplusplus
}
#endif
#endif
