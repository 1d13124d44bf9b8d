/* Fixed blocks and pools, where they meet the core's calls. */
#include "support.h"

#include "snug_fixed.h"
#include "snug_pool.h"

enum {
    REGION_BYTES = 4096
};

SNUG_POOL_TYPE(cell, struct node, next, other);

static void a_fixed_block_needs_no_pin(void)
{
    start_heap(REGION_BYTES);

    void *const block = snug_fixed(8);
    CHECK(snug_unpin(block) && snug_unpin(block) && snug_pin(block));
    CHECK(collect() > 0);
    snug_free(block);
    CHECK_EQ(collect(), 0);
}

static void fixed_blocks_that_fill_half_a_region_leave_the_rest_whole(void)
{
    const size_t region_bytes = at_most(memory_bytes(), 1 << 20);

    start_heap(region_bytes);
    for (size_t i = 0; i < region_bytes / 2 / 104; i++) {
        CHECK(snug_fixed_bytes(100));
    }
    CHECK(snug_bytes(region_bytes / 3));
}

static void a_freed_block_counts_as_the_largest_in_a_heap_of_fixed_blocks(void)
{
    start_heap(REGION_BYTES);

    void *const block = snug_fixed_bytes(500);
    while (snug_fixed_bytes(0)) {
    }
    snug_free(block);
    CHECK(snug_stats().largest_bytes >= 500);
    CHECK(snug_fixed_bytes(snug_stats().largest_bytes));
}

/* Each leads to the one before it, so marking a slab finds ever more work behind itself. */
static void a_chain_of_cells_through_undeclared_fields_lives(void)
{
    const size_t count = 200;

    start_heap(8192);
    for (size_t i = 0; i < count; i++) {
        struct node *const cell = snug_new(cell);

        cell->value = (uintptr_t)roots[0];
        roots[0] = cell;
    }
    collect();

    const struct node *cell = roots[0];
    for (size_t i = 0; i < count; i++, cell = (const struct node *)cell->value) {
        CHECK_EQ(snug_size(cell), sizeof *cell);
    }
    CHECK(!cell);
}

static void a_stack_word_just_below_a_cell_keeps_it(void)
{
    for (size_t below = 1; below <= SNUG_WINDOW_BYTES; below++) {
        start_heap(REGION_BYTES);
        CHECK(snug_new(cell));

        const struct node *const cell = snug_new(cell);
        pretence.stack[0] = (uintptr_t)cell - below;
        collect();
        CHECK_EQ(snug_size(cell), sizeof *cell);
    }
}

int main(void)
{
    RUN(a_fixed_block_needs_no_pin);
    RUN(fixed_blocks_that_fill_half_a_region_leave_the_rest_whole);
    RUN(a_freed_block_counts_as_the_largest_in_a_heap_of_fixed_blocks);
    RUN(a_chain_of_cells_through_undeclared_fields_lives);
    RUN(a_stack_word_just_below_a_cell_keeps_it);
    return check_summary();
}
