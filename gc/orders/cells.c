/* Checking a slab, and what the core's calls do with one cell. */
#include "pool.h"

#include "../heap/pace.h"

struct snug_pool_list snug_pools;

struct snug_slab *snug_slab_at(snug_address owner)
{
    struct snug_slab *const slab = (struct snug_slab *)owner;

    SNUG_EACH_POOL(pool) {
        if (pool == slab->pool) {
            return slab;
        }
    }
    return NULL;
}

struct snug_slab *snug_expect_slab(const struct snug_pool_state *pool, struct snug_slab *slab)
{
    const snug_address owner = (snug_address)slab;
    const struct snug_space *const space = snug_space_of(owner);

    if (slab && (!space || owner % SNUG_GRANULE_BYTES || !snug_is_start(space, owner) ||
                 snug_kind(*snug_header_of(owner)) != SNUG_KIND_CELLS || slab->pool != pool ||
                 (slab->used | slab->marked | slab->pinned) & ~pool->all)) {
        snug_damaged(owner);
    }
    return slab;
}

size_t snug_count_cells(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return ((bits + (bits >> 4)) & 0x0F0F0F0FU) * 0x01010101U >> 24;
}

/* Neighbours are cleared together. */
void snug_clear_cells(const struct snug_slab *slab, uint32_t bits)
{
    while (bits) {
        const uint32_t first = snug_port_leading_zeros(bits);
        const uint32_t others = ~bits & ~0U >> first;
        const uint32_t end = others ? snug_port_leading_zeros(others) : 32;
        const snug_address cells = (snug_address)slab + slab->pool->offset;

        snug_clear(cells + (size_t)first * slab->pool->stride,
                   cells + (size_t)end * slab->pool->stride);
        bits = others ? bits & ~0U >> end : 0;
    }
}

/* The entry of `cell`, else an unused one, else NULL. */
static struct snug_nested_pins *nested_pins_for(snug_address cell)
{
    const size_t count = snug_pools.nested_count;
    struct snug_nested_pins *unused = count < SNUG_NESTED_CELLS ? &snug_pools.nested[count] : NULL;

    for (size_t i = 0; i < count; i++) {
        if (!snug_pools.nested[i].extra) {
            unused = &snug_pools.nested[i];
        } else if (snug_pools.nested[i].cell == cell) {
            return &snug_pools.nested[i];
        }
    }
    return unused;
}

struct snug_cell snug_find_cell(snug_address owner, snug_address address)
{
    const struct snug_slab *const slab = snug_slab_at(owner);
    const uint32_t bit = slab ? snug_cell_bit(slab, address) & (slab->used | slab->marked) : 0;
    struct snug_cell found = {{0, 0}, SNUG_KIND_FREE, false};

    if (bit) {
        uint32_t bits = bit;

        found.extent.from = snug_take_cell(slab, &bits);
        found.extent.to = found.extent.from + slab->pool->type->size_bytes;
        found.header = slab->pool->header;
        found.reached = !snug_is_marking_cells() || slab->marked & bit;
        if (slab->pinned & bit) {
            const struct snug_nested_pins *const pins = nested_pins_for(found.extent.from);

            found.header |= SNUG_FLAGGED | SNUG_PINNED | (1U + (pins ? pins->extra : 0));
        }
    }
    return found;
}

/* What a pin or an unpin comes to. It is worked out with interrupts enabled. */
struct pin_change {
    uint32_t flipped_bit;
    struct snug_nested_pins *pins; /* or else this counts it */
    int owners_change;
};

/* A first pin needs the lock, so that no collection has judged the cell already. */
static struct pin_change plan_pin_change(const struct snug_slab *slab, uint32_t bit,
                                         snug_address cell, int change)
{
    const struct pin_change refusal = {0, NULL, -change};
    const struct pin_change flip = {bit, NULL, change};

    if (!(slab->pinned & bit)) {
        return !(slab->used & bit) || change < 0 || !snug_heap.lock_depth || snug_is_collecting() ||
                       snug_port_in_interrupt()
                   ? refusal
                   : flip;
    }

    struct snug_nested_pins *const pins = nested_pins_for(cell);
    if (change < 0 && !(pins && pins->extra)) {
        return flip;
    }
    return !pins || pins->extra + change == SNUG_PIN_COUNT ? refusal
                                                           : (struct pin_change){0, pins, 0};
}

int snug_count_cell_pin(snug_address owner, snug_address address, int change)
{
    struct snug_slab *const slab = snug_slab_at(owner);

    if (!slab) {
        snug_damaged(owner);
    }

    const uint32_t bit = snug_cell_bit(slab, address);
    uint32_t bits = bit;
    const snug_address cell = bit ? snug_take_cell(slab, &bits) : 0;

    /* Again, if another pin or unpin came in between. */
    for (;;) {
        const uint32_t changes = *(volatile uint32_t *)&snug_pools.pin_changes;

        __atomic_signal_fence(__ATOMIC_SEQ_CST);

        const struct pin_change planned = plan_pin_change(slab, bit, cell, change);
        const bool is_new = planned.pins == &snug_pools.nested[snug_pools.nested_count];
        const uint32_t interrupts = snug_port_mask();

        if (changes == snug_pools.pin_changes) {
            snug_pools.pin_changes++;
            slab->pinned ^= planned.flipped_bit;
            if (planned.pins) {
                snug_pools.nested_count += is_new;
                planned.pins->cell = cell;
                planned.pins->extra = (uint8_t)(planned.pins->extra + change);
            }
            snug_port_restore(interrupts);
            return planned.owners_change;
        }
        snug_port_restore(interrupts);
    }
}

void snug_discard_cell(snug_address owner, snug_address address)
{
    struct snug_slab *const slab = (struct snug_slab *)owner;
    const uint32_t bit = snug_cell_bit(slab, address);

    SNUG_ASSERT_LOCKED();
    snug_clear_cells(slab, bit);
    slab->used &= ~bit;
    if (slab == slab->pool->current) {
        slab->pool->ready |= bit;
    } else {
        slab->pool->unsearched = slab->pool->first;
    }
}
