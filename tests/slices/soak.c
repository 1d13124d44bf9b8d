#include "soak.h"

#include "board.h"
#include "graph.h"
#include "snug_reserve.h"

#include <string.h>

#ifndef SOAK_COLLECTIONS
#define SOAK_COLLECTIONS 6
#endif

enum {
    LIST_NODES = 1200,
    BUFFER_BYTES = 300,
    SLIDING_ROUNDS = 50,
    LARGE_BYTES = 20 << 10, /* the graph pins dozens of objects, so no slide can give much more */
};

static struct node *lists[2];
SNUG_ROOT(lists);
SNUG_RESERVE(reserve, 4, BUFFER_BYTES);
static uint8_t *volatile filled;
static uint32_t *counters; /* pinned, and many cards long */
static volatile uint32_t handler_rounds, real_time_rounds, real_time_in_slices, real_time_in_slides;
static uint32_t buffers_seen, large_ones;

uint32_t soak_pause(void)
{
    return snug_board_count_hz() / 1000;
}

static bool goes_on(void)
{
    return snug_slices_done().collections < SOAK_COLLECTIONS ||
           real_time_in_slides < SLIDING_ROUNDS || !large_ones;
}

/* A slide gives way to a collection, so it gets nowhere while memory is used up at full speed. */
static bool is_calm(void)
{
    return snug_slices_done().collections >= 2 && real_time_in_slides < SLIDING_ROUNDS;
}

static void on_alarm(void)
{
    uint8_t *const buffer = filled ? NULL : snug_reserve_take(&reserve);

    counters[handler_rounds++ % 8 * 128]++;
    if (buffer) {
        memset(buffer, 0x5A, BUFFER_BYTES);
        filled = buffer;
        CHECK(snug_unpin(buffer));
    }
    snug_board_set_alarm(soak_pause() * 3 + handler_rounds * 37 % 1000, on_alarm);
}

bool soak_real_time(void)
{
    counters[real_time_rounds++ % 8 * 128 + 64]++;
    real_time_in_slices += snug_heap.lock_depth && snug_is_between_slices();
    real_time_in_slides += snug_slices.stage == SNUG_SLIDING;
    return goes_on();
}

static void no_pause(void)
{
}

bool soak_graph(void)
{
    static uint32_t last_round;

    if (!is_calm() || last_round != real_time_rounds) {
        last_round = real_time_rounds;
        change_graph();
    }
    return goes_on();
}

/* Moves nodes from one list to the other, and replaces some. */
bool soak_lists(void)
{
    static uint32_t rounds;
    const size_t from = rounds++ / 64 % 2;

    for (int i = 0; i < 8 && lists[from]; i++) {
        struct node *node = lists[from];

        lists[from] = node->next;
        node = i % 2 ? node : new_node(node->value);
        node->next = lists[!from];
        lists[!from] = node;
        CHECK(is_calm() || snug_bytes(100));
    }
    if (filled) {
        CHECK(filled[0] == 0x5A && !memcmp(filled, filled + 1, BUFFER_BYTES - 1));
        filled = NULL;
        buffers_seen++;
    }
    CHECK(snug_reserve_fill(&reserve));
    if (rounds % 100 == 0 && !is_calm()) {
        CHECK(snug_bytes(LARGE_BYTES));
        large_ones++;
    }
    if (is_calm() && snug_slices.stage == SNUG_RESTING) {
        snug_collect_in_slices();
    }
    return goes_on();
}

void begin_soak(void)
{
    begin_graph(SOAK_HEAP_BYTES / 16, no_pause);
    CHECK((counters = snug_alloc(8 * 128 * sizeof *counters)) && snug_pin(counters));
    for (uintptr_t i = 1; i <= LIST_NODES; i++) {
        struct node *const node = new_node(i);

        node->next = lists[0];
        lists[0] = node;
    }
    snug_board_set_alarm(1, on_alarm);
}

void end_soak(void)
{
    const struct snug_slice_stats done = snug_slices_done();
    uint32_t sums[3] = {0};

    snug_board_set_alarm(0, NULL);
    (void)check_graph();
    check_heap();
    for (size_t i = 0; i < 16; i++) {
        sums[i % 2] += counters[i * 64];
    }
    for (size_t i = 0; i < 2; i++) {
        for (const struct node *node = lists[i]; node; node = node->next) {
            CHECK(is_node(node, node->value));
            sums[2] += (uint32_t)node->value;
        }
    }
    CHECK(sums[0] == handler_rounds && sums[1] == real_time_rounds);
    CHECK_EQ(sums[2], LIST_NODES * (LIST_NODES + 1) / 2);
    check_note("collections", done.collections);
    check_note("slides", done.slides);
    check_note("faults", done.faults);
    check_note("waits", done.waits);
    check_note("stalls", done.stalls);
    CHECK(buffers_seen > 0 && real_time_in_slices > 0);
}
