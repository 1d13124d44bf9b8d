/* Preemption at each instruction of stores that fault, and of slices; see tests/sweep/sweep.h. */
#include "slices/slices.h"
#include "sweep/nodes.h"

enum {
    HEAP_BYTES = 8192,
    NODES = 3,
    CARDS = 5, /* more than there are windows */
};

static uint32_t *volatile pinned;
static struct node *holders[2];
SNUG_ROOT(holders);
static uint32_t step;

static uint32_t count_steps(void)
{
    static uint32_t count;

    return count += step;
}

static void slice_until(enum snug_stage stage)
{
    while (snug_slices.stage != stage) {
        (void)snug_slice();
    }
}

/* Each holder leads to a list, in a card of its own. The marker has seen only the roots. */
static void begin_tracing(void)
{
    EXPECT(!snug_use_slices(count_steps, 1000, 100));
    EXPECT((pinned = snug_alloc(CARDS * SNUG_CARD_BYTES)) && snug_pin(pinned));
    for (uint32_t i = 0; i < 2; i++) {
        holders[i] = new_node(i);
        holders[i]->next = new_list(10 * (i + 1), NODES);
        EXPECT(snug_bytes(SNUG_CARD_BYTES));
    }
    scrub_stack();
    step = 1;
    snug_collect_in_slices();
    slice_until(SNUG_SNAPSHOT);
    step = 1000;
    slice_until(SNUG_TRACING);
    step = 1;
}

static void take_list(size_t i)
{
    struct node *volatile const holder = holders[i];

    results[i] = holder->next;
    holder->next = NULL;
}

static void store_and_allocate(void)
{
    take_list(0);
    EXPECT((results[2] = snug_bytes(8)));
}

static void write_every_card(void)
{
    for (size_t i = 0; i < CARDS; i++) {
        pinned[i * SNUG_CARD_BYTES / sizeof *pinned]++;
    }
}

static void store_and_finish(void)
{
    take_list(1);
    slice_until(SNUG_RESTING);
}

static void check_lists(void)
{
    EXPECT(is_list(results[0], 10, NODES));
    EXPECT(is_list(results[1] ? results[1] : holders[1]->next, 20, NODES));
    for (size_t i = 0; i < CARDS; i++) {
        EXPECT(pinned[i * SNUG_CARD_BYTES / sizeof *pinned] == 2);
    }
}

static void confirm_faults(void)
{
    EXPECT(snug_slices_done().faults > 0);
}

static void begin_with_a_store(void)
{
    begin_tracing();
    take_list(0);
}

static void begin_sliding(void)
{
    begin_with_a_store();
    slice_until(SNUG_SLIDING);
}

static void slide(void)
{
    slice_until(SNUG_RESTING);
}

static void trace_and_sweep(void)
{
    (void)snug_slice();
}

#define SLICED                                                                        \
    .heap_bytes = HEAP_BYTES, .check = check_lists, .in_interrupt = write_every_card, \
    .in_real_time = write_every_card, .in_intruder = store_and_finish, .slide_only = true

/* A fault masks interrupts, so some instructions cannot be landed on. */
int main(void)
{
    SWEEP(store_and_allocate, SLICED, .prepare = begin_tracing, .confirm = confirm_faults,
          .sampling = 1);
    SWEEP(trace_and_sweep, SLICED, .prepare = begin_with_a_store, .sampling = SAMPLING);
    SWEEP(slide, SLICED, .prepare = begin_sliding, .sampling = SAMPLING);
    return check_summary();
}
