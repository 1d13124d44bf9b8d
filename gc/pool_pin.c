/* Finding and pinning one cell, from any context.
 *
 * A cell's first pin is a bit, and one hold on its slab. There is no room for a count in each
 * cell, so further pins go in a small table. */
#include "pool.h"

enum {
    MAX_EXTRA_PINS = 254
};

struct nest {
    uintptr_t negated_cell; /* static data is scanned */
    uint32_t extra_pins;    /* 0 if the entry is free */
};

/* Changed with interrupts masked. They are read unmasked, and `changes` tells if that was safe. */
static volatile struct nest nests[SNUG_NESTED_CELLS];
static volatile uint32_t changes;

void snug_pool_forget_holds(void)
{
    for (size_t i = 0; i < SNUG_NESTED_CELLS; i++) {
        nests[i].extra_pins = 0;
    }
}

struct snug_cell snug_pool_find(uintptr_t object, uintptr_t address)
{
    const struct snug_slab *const slab = (const struct snug_slab *)object;
    const volatile uint8_t *const capacity = &slab->capacity;
    uint32_t in_use, marked, held;
    size_t seen = *capacity;

    /* Another task's collection may trim the slab, which changes its size and moves its groups. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (SNUG_UNLIKELY(!snug_is_whole_slab(slab))) {
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (seen == *capacity) {
            snug_damaged(object);
        }
    }

    const size_t index = snug_cell_index(slab, address);
    const uint32_t bit = snug_cell_bit(index);
    do {
        seen = *capacity;
        if (index >= seen) {
            return (struct snug_cell){0, 0, 0};
        }

        const volatile struct snug_group *const group =
            (const struct snug_group *)snug_cell_at(slab, seen) + index / SNUG_GROUP_CELLS;
        const uint32_t interrupts = snug_port_mask();
        in_use = group->used;
        marked = group->marked;
        held = group->held;
        snug_port_restore(interrupts);
    } while (seen != *capacity);

    if (!((in_use | marked | held) & bit)) {
        return (struct snug_cell){0, 0, 0};
    }
    return (struct snug_cell){snug_cell_at(slab, index), (uint32_t)snug_cell_bytes(slab),
                              (uint32_t)slab->kind | (marked & bit ? SNUG_MARKED : 0U) |
                                  (held & bit ? 1U << SNUG_HOLDS_SHIFT : 0U)};
}

/* The entry of `cell`, else a free one, else NULL. */
static volatile struct nest *nest_for(uintptr_t cell)
{
    volatile struct nest *unused = NULL;

    for (volatile struct nest *nest = nests; nest < nests + SNUG_NESTED_CELLS; nest++) {
        if (!nest->extra_pins) {
            unused = nest;
        } else if (nest->negated_cell == -cell) {
            return nest;
        }
    }
    return unused;
}

/* With interrupts masked. */
SNUG_INLINE void flip_hold(uintptr_t object, struct snug_group *group, uint32_t bit, int change)
{
    group->held ^= bit;
    *snug_holds_of(object) = (uint8_t)(*snug_holds_of(object) + change);
}

enum outcome {
    DONE,
    REFUSED,
    NOT_HELD
};

/* Adds or removes a pin of a cell that has one. A slab with pins is not trimmed or moved. */
static enum outcome count(uintptr_t object, uintptr_t address, int change)
{
    const struct snug_slab *const slab = (const struct snug_slab *)object;

    for (;;) {
        const uint32_t seen = changes;
        const struct snug_cell found = snug_pool_find(object, address);
        const uintptr_t cell = found.start;

        if (!(found.header >> SNUG_HOLDS_SHIFT)) {
            return cell ? NOT_HELD : REFUSED;
        }

        const size_t index = snug_cell_index(slab, address);
        struct snug_group *const group = snug_group_of(slab, index);
        volatile struct nest *const nest = nest_for(cell);
        const uint32_t extra = nest ? nest->extra_pins : 0;
        const bool last = change < 0 && !extra;
        if (change > 0 && (!nest || extra == MAX_EXTRA_PINS) && changes == seen) {
            return REFUSED;
        }

        const uint32_t interrupts = snug_port_mask();
        const bool fresh = changes == seen;
        if (fresh) {
            changes = seen + 1;
            if (last) {
                flip_hold(object, group, snug_cell_bit(index), -1);
            } else if (nest) {
                nest->negated_cell = -cell;
                nest->extra_pins = extra + (uint32_t)change;
            }
        }
        snug_port_restore(interrupts);
        if (fresh) {
            return DONE;
        }
    }
}

static bool add_first_pin(uintptr_t object, uintptr_t address)
{
    const struct snug_slab *const slab = (const struct snug_slab *)object;
    const size_t index = snug_cell_index(slab, address);
    const uint32_t bit = snug_cell_bit(index);
    enum outcome outcome = NOT_HELD;

    snug_lock();

    struct snug_group *const group = snug_group_of(slab, index);
    if (snug_heap.collecting || index >= slab->capacity) {
        outcome = REFUSED;
    } else if (group->held & bit) {
        outcome = count(object, address, 1); /* another task got there first */
    }
    if (outcome == NOT_HELD) {
        const uint32_t interrupts = snug_port_mask();

        flip_hold(object, group, bit, 1);
        snug_port_restore(interrupts);
        snug_note_held(snug_space_of(object), object);
        outcome = DONE;
    }
    snug_unlock();
    return outcome == DONE;
}

bool snug_pool_hold(uintptr_t object, uintptr_t address, int change)
{
    const enum outcome outcome = count(object, address, change);

    if (outcome == NOT_HELD && change > 0) {
        return snug_may_call() && add_first_pin(object, address);
    }
    return outcome == DONE;
}
