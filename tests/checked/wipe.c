/* A key is planted, given up in each possible way, and looked for in the whole of the regions.
 * Built without SNUG_WIPE, the same search must find it, which shows that the search can. */
#include "check.h"
#include "hide.h"
#include "snug_banks.h"
#include "snug_check.h"
#include "snug_fixed.h"
#include "snug_pool.h"

#include <string.h>

/* Any four bytes of the key give it away. Neither a header nor an address has this pattern. */
enum {
    KEY_BYTE = 0xA7,
    CELLS = 200
};

struct cell {
    uint8_t key[16];
    struct cell *next;
};
SNUG_EXACT_POOL_TYPE(cell, struct cell, next);

static uint64_t regions[2][2048];
static void *root, *other_root;
SNUG_ROOT(root);
SNUG_ROOT(other_root);

/* The bytes that are in runs of four or more. */
UNSEEN size_t count_key_bytes(void)
{
    const volatile uint8_t *const bytes = (const uint8_t *)regions;
    size_t count = 0;

    for (size_t i = 0, run = 0; i < sizeof regions; i++) {
        run = bytes[i] == KEY_BYTE ? run + 1 : 0;
        count += run < 4 ? 0 : run == 4 ? 4 : 1;
    }
    return count;
}

static void expect_only(size_t live_bytes)
{
    CHECK(snug_verify(NULL));
    if (SNUG_WIPE) {
        CHECK_EQ(count_key_bytes(), live_bytes);
    } else {
        CHECK(count_key_bytes() > live_bytes);
    }
}

static void start(void)
{
    root = other_root = NULL;
    memset(regions, 0, sizeof regions);
    CHECK_EQ(snug_init(regions[0], sizeof regions[0]), SNUG_OK);
}

static void *plant(void *object, size_t bytes)
{
    CHECK(object);
    return memset(object, KEY_BYTE, bytes);
}

static void plant_below_garbage(void)
{
    CHECK(snug_bytes(500));
    root = plant(snug_bytes(64), 64);
}

static void a_slide_leaves_one_copy(void)
{
    start();
    apart(plant_below_garbage);
    apart(snug_collect);
    expect_only(64);
    root = NULL;
    apart(snug_collect);
    expect_only(0);
}

static void plant_between_survivors(void)
{
    for (size_t bytes = 4; bytes < 200; bytes += 4) {
        plant(snug_bytes(bytes), bytes);
        CHECK(snug_pin(snug_bytes(4)));
    }
    plant(snug_bytes(5000), 5000);
}

static void allocate_until_a_collection(void)
{
    while (snug_stats().collections == 0) {
        CHECK(snug_bytes(300));
    }
}

static void a_sweep_wipes_even_the_smallest_gap(void)
{
    start();
    apart(plant_between_survivors);
    apart(allocate_until_a_collection);
    CHECK_EQ(snug_stats().slides, 0);
    expect_only(0);
}

static void shrinking_wipes_at_once(void)
{
    for (size_t kept = 4; kept < 20; kept++) {
        start();
        root = snug_resize(plant(snug_bytes(100), 100), kept);
        expect_only(kept);
        other_root = plant(snug_bytes(100), 100);
        CHECK(snug_bytes(1));
        other_root = snug_resize(other_root, kept);
        expect_only(2 * kept);
    }
}

static void grow_by_a_copy(void)
{
    root = plant(snug_bytes(100), 100);
    CHECK(snug_pin(snug_bytes(1)));
    root = snug_resize(root, 200);
}

static void growing_leaves_one_copy(void)
{
    start();
    apart(grow_by_a_copy);
    apart(snug_collect);
    expect_only(100);
}

static void fixed_blocks_are_wiped_at_once(void)
{
    start();

    void *block = plant(snug_fixed_bytes(100), 100);
    block = snug_fixed_resize(block, 21);
    expect_only(21);
    block = snug_fixed_resize(block, 3000);
    expect_only(21);
    snug_free(block);
    expect_only(0);
}

static void plant_in_the_bank(void)
{
    root = plant(snug_bytes_in(SNUG_MEMORY_FAST, 64), 64);
    plant(snug_bytes_in(SNUG_MEMORY_FAST, 300), 300);
}

static void banks_are_wiped(void)
{
    static struct snug_bank bank;

    start();
    CHECK_EQ(snug_add_bank(&bank, regions[1], sizeof regions[1], SNUG_MEMORY_FAST), SNUG_OK);
    apart(plant_in_the_bank);
    apart(snug_collect);
    expect_only(64);
}

static void plant_in_cells(void)
{
    for (size_t i = 0; i < CELLS; i++) {
        struct cell *const cell = plant(snug_new(cell), sizeof cell->key);

        if (i % 4 == 0) {
            cell->next = root;
            root = cell;
        }
    }
}

static void dead_and_moved_cells_are_wiped(void)
{
    start();
    apart(plant_in_cells);
    apart(snug_collect);
    expect_only(CELLS / 4 * 16);
}

static void a_new_heap_wipes_the_old_one(void)
{
    start();
    plant_below_garbage();
    root = NULL;
    CHECK_EQ(snug_init(regions[0], sizeof regions[0]), SNUG_OK);
    expect_only(0);
}

int main(void)
{
    RUN(a_slide_leaves_one_copy);
    RUN(a_sweep_wipes_even_the_smallest_gap);
    RUN(shrinking_wipes_at_once);
    RUN(growing_leaves_one_copy);
    RUN(fixed_blocks_are_wiped_at_once);
    RUN(banks_are_wiped);
    RUN(dead_and_moved_cells_are_wiped);
    RUN(a_new_heap_wipes_the_old_one);
    return check_summary();
}
