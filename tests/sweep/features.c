/* Fixed blocks, pools, weak references, finalisers, banks and linearising, preempted at each
 * instruction. Where the intruder uses the same feature, the two meet in its bookkeeping. */
#include <string.h>

#include "nodes.h"
#include "snug_banks.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_weak.h"

enum {
    FILL = 0x33,
    OTHER_FILL = 0x44,
    BLOCK_BYTES = 28,
    HEAP_BYTES = 1536,
};

static struct node *list;
SNUG_ROOT(list);

static void prepare_list(void)
{
    list = new_list(1, 2);
}

static void check_list(void)
{
    EXPECT(is_list(list, 1, 2));
}

/* ---- Fixed blocks ---- */

static void *block, *intruders_block, *spare_block;

static void *new_block(uint8_t fill)
{
    void *const made = snug_fixed_bytes(BLOCK_BYTES);

    EXPECT(made);
    return memset(made, fill, BLOCK_BYTES);
}

static void prepare_no_blocks(void)
{
    prepare_list();
    block = intruders_block = spare_block = NULL;
}

/* One freed block lies between two that are in use. */
static void prepare_blocks(void)
{
    prepare_no_blocks();
    spare_block = new_block(0);

    void *const freed = new_block(0);
    block = new_block(FILL);
    snug_free(freed);
}

static void take_a_block(void)
{
    intruders_block = new_block(OTHER_FILL);
}

static void free_the_spare(void)
{
    snug_free(spare_block);
}

static void first_block(void)
{
    block = new_block(FILL);
}

static void free_and_reuse(void)
{
    snug_free(block);
    block = new_block(FILL);
}

static void resize_block(void)
{
    block = snug_fixed_resize(snug_fixed_resize(block, 3 * BLOCK_BYTES), BLOCK_BYTES);
}

static void check_blocks(void)
{
    check_list();
    EXPECT(is_filled(block, FILL, BLOCK_BYTES));
    EXPECT(!intruders_block || is_filled(intruders_block, OTHER_FILL, BLOCK_BYTES));
}

static void hold_in_a_block(void)
{
    struct node **const holder = snug_fixed_with(2 * sizeof(void *), 64, true, 0);

    EXPECT(holder && (uintptr_t)holder % 64 == 0);
    holder[1] = list;
    list = NULL;
    block = snug_fixed_resize(holder, 20 * sizeof(void *));
}

static void check_held(void)
{
    EXPECT(block && is_list(((struct node **)block)[1], 1, 2));
}

static void slide_blocks(void)
{
    snug_collect();
}

/* ---- Pools ---- */

struct cell {
    struct cell *next;
    struct node *node;
    uint32_t id;
};
SNUG_EXACT_POOL_TYPE(cell, struct cell, next, node);

static struct cell *cells[2]; /* the victim's list and the intruder's */
SNUG_ROOT(cells);
static uint32_t cell_counts[2];
static struct cell *pinned_cell;

static void push_cell(size_t owner)
{
    struct cell *const made = snug_new(cell);

    EXPECT(made && !made->next && !made->node && !made->id);
    *made = (struct cell){cells[owner], list, ++cell_counts[owner]};
    cells[owner] = made;
}

static void prepare_no_cells(void)
{
    prepare_list();
    pinned_cell = NULL;
    cell_counts[0] = cell_counts[1] = 0;
}

/* Dead cells below live ones, so that Two-Finger has work to do. */
static void prepare_cells(void)
{
    prepare_no_cells();
    for (int i = 0; i < 2; i++) {
        EXPECT(snug_new(cell) && snug_new(cell));
        push_cell(0);
    }
}

static void prepare_pinned_cell(void)
{
    prepare_cells();
    pinned_cell = snug_new(cell);
    EXPECT(snug_pin(pinned_cell) && snug_pin(pinned_cell));
    pinned_cell->id = 77;
}

static void push_intruders_cell(void)
{
    push_cell(1);
}

static void first_cell(void)
{
    push_cell(0);
}

static void more_cells(void)
{
    for (int i = 0; i < 3; i++) {
        push_cell(0);
    }
}

static void pin_a_cell(void)
{
    struct cell *const chosen = cells[0];

    EXPECT(snug_pin(chosen) && snug_pin(&chosen->id) && snug_size(chosen) == sizeof *chosen);
    EXPECT(snug_unpin(chosen) && snug_unpin(chosen));
}

static void resize_a_cell(void)
{
    cells[0] = snug_resize(cells[0], 2 * sizeof(struct cell));
}

static void pack_cells(void)
{
    snug_collect();
}

static void count_pins_of_the_cell(void)
{
    EXPECT(pinned_cell->id == 77 && snug_size(pinned_cell) == sizeof *pinned_cell);
    EXPECT(snug_pin(pinned_cell) && snug_unpin(pinned_cell) && snug_unpin(pinned_cell));
    EXPECT(!snug_new(cell));
}

static void check_cells(void)
{
    check_list();
    for (size_t owner = 0; owner < 2; owner++) {
        const struct cell *each = cells[owner];

        for (uint32_t id = cell_counts[owner]; id > 0; id--, each = each->next) {
            EXPECT(snug_size(each) >= sizeof *each && each->id == id && each->node == list);
        }
        EXPECT(!each);
    }
    if (pinned_cell) {
        EXPECT(pinned_cell->id == 77 && snug_unpin(pinned_cell) && !snug_unpin(pinned_cell));
        EXPECT(snug_pin(pinned_cell));
    }
}

/* ---- Weak references and finalisers ---- */

static uint32_t finalised;

static void prepare_mortal(void)
{
    prepare_list();
    finalised = 0;
    results[0] = new_node(5);
}

static void watch_weakly(void)
{
    void *const mortal = results[0];

    results[0] = NULL;
    results[1] = snug_weak(&list->id);
    results[2] = snug_weak(mortal);
    results[0] = snug_weak_get(results[2]);
}

static void intruder_watches_too(void)
{
    results[3] = snug_weak(list);
}

static void check_weak(void)
{
    check_list();
    EXPECT(results[1] && snug_weak_get(results[1]) == &list->id);
    EXPECT(results[2] && snug_weak_get(results[2]) == results[0]);
    EXPECT(!results[0] || is_node(results[0], 5));
    EXPECT(!results[3] || snug_weak_get(results[3]) == list);
}

static void finalise(void *object)
{
    const uint32_t state = snug_port_mask();

    finalised++;
    snug_port_restore(state);
    EXPECT(is_node(object, 5));
}

static void never_finalise(void *object)
{
    EXPECT(!object);
}

static void add_finalisers(void)
{
    results[1] = snug_add_finaliser(results[0], never_finalise);
    EXPECT(snug_add_finaliser(results[0], finalise) && snug_cancel_finaliser(results[1]));
    results[0] = results[1] = NULL;
}

static __attribute__((noinline)) void add_and_drop(void)
{
    prepare_mortal();
    add_finalisers();
}

static void prepare_due(void)
{
    add_and_drop();
    scrub_stack();
    snug_collect();
}

static void run_finalisers(void)
{
    (void)snug_run_finalisers();
}

static void confirm_finalised(void)
{
    EXPECT(finalised == 1);
}

static void check_finalised_once(void)
{
    scrub_stack();
    snug_collect();
    run_finalisers();
    confirm_finalised();
    check_list();
}

/* ---- Banks ---- */

static void prepare_bank(void)
{
    static struct snug_bank bank;
    static uint64_t memory[40];

    prepare_list();
    EXPECT(snug_add_bank(&bank, memory, sizeof memory, SNUG_MEMORY_FAST) == SNUG_OK);
    EXPECT(snug_bytes_in(SNUG_MEMORY_FAST, 20));
}

static void allocate_in_bank(void)
{
    struct node **const slots = snug_refs_in(SNUG_MEMORY_FAST, 3);

    EXPECT(slots && !slots[2]);
    slots[2] = list;
    results[0] = slots;
}

static void check_bank(void)
{
    check_list();
    EXPECT(snug_size(results[0]) == 3 * sizeof(void *) && ((void **)results[0])[2] == list);
}

/* ---- Linearising, around an object that a handler uses ---- */

static uint32_t *counter;

static void prepare_backwards(void)
{
    prepare_list();
    counter = snug_bytes(sizeof *counter);
    *counter = 0;
    EXPECT(snug_pin(counter));
    results[0] = new_node(5);
}

static void linearise(void)
{
    EXPECT(snug_linearise(NULL).complete);
}

static void count_in_handler(void)
{
    EXPECT(snug_size(counter) == sizeof *counter && snug_pin(counter) && !snug_bytes(4));
    ++*counter;
}

static void check_linearised(void)
{
    check_list();
    EXPECT(is_node(results[0], 5) && *counter == 1);
    EXPECT(snug_unpin(counter) && snug_unpin(counter) && !snug_unpin(counter));
    EXPECT(snug_pin(counter) && snug_pin(counter));
}

#define SWEEP_FEATURE(function, setup, test, ...) \
    SWEEP(function, .prepare = (setup), .check = (test), .heap_bytes = HEAP_BYTES, __VA_ARGS__)

static void sweep_calls(void)
{
    SWEEP_FEATURE(first_block, prepare_no_blocks, check_blocks, .in_intruder = take_a_block);
    SWEEP_FEATURE(free_and_reuse, prepare_blocks, check_blocks, .in_intruder = take_a_block,
                  .in_interrupt = free_the_spare);
    SWEEP_FEATURE(resize_block, prepare_blocks, check_blocks, .in_intruder = take_a_block,
                  .in_interrupt = free_the_spare);
    SWEEP_FEATURE(hold_in_a_block, prepare_blocks, check_held, .slide_only = true);

    SWEEP_FEATURE(first_cell, prepare_no_cells, check_cells, .in_intruder = push_intruders_cell);
    SWEEP_FEATURE(more_cells, prepare_cells, check_cells, .in_intruder = push_intruders_cell);
    SWEEP_FEATURE(pin_a_cell, prepare_cells, check_cells, .slide_only = true);
    SWEEP_FEATURE(resize_a_cell, prepare_cells, check_cells, .slide_only = true);

    SWEEP_FEATURE(watch_weakly, prepare_mortal, check_weak, .in_intruder = intruder_watches_too,
                  .slide_only = true);
    SWEEP_FEATURE(add_finalisers, prepare_mortal, check_finalised_once, .slide_only = true);
    SWEEP_FEATURE(run_finalisers, prepare_due, check_finalised_once, .confirm = confirm_finalised,
                  .in_intruder = run_finalisers);

    SWEEP_FEATURE(allocate_in_bank, prepare_bank, check_bank, .slide_only = true);
}

/* These are long, and a sweep's time grows with the square of the length. */
static void sweep_collections(void)
{
    SWEEP_FEATURE(slide_blocks, prepare_blocks, check_blocks, .in_intruder = take_a_block,
                  .in_interrupt = free_the_spare, .slide_only = true, .sampling = SAMPLING);
    SWEEP_FEATURE(pack_cells, prepare_pinned_cell, check_cells,
                  .in_interrupt = count_pins_of_the_cell, .slide_only = true, .sampling = SAMPLING);
    SWEEP_FEATURE(linearise, prepare_backwards, check_linearised, .in_interrupt = count_in_handler,
                  .slide_only = true, .sampling = SAMPLING);
}

int main(void)
{
    COLLECTIONS ? sweep_collections() : sweep_calls();
    return check_summary();
}
