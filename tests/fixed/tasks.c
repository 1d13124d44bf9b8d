/* A real-time task takes and frees blocks while others use blocks and collect. */
#include "heap/state.h"
#include "snug_kernel.h"
#include "support.h"

enum {
    ROUNDS = 400,
    PERIOD = 3, /* in ticks */
    HELD = 4,
    BYTES = 60,
};

static volatile bool is_over;
static unsigned served_in_collections;

static void urgent(void *unused)
{
    void *blocks[HELD] = {NULL};

    (void)unused;
    for (unsigned round = 0; round < ROUNDS; round++) {
        void **const block = &blocks[round % HELD];
        const uint32_t collections = snug_heap.collections;

        CHECK(!*block || is_filled(*block, round % HELD, BYTES));
        snug_free(*block);
        *block = snug_try_fixed(BYTES);
        CHECK(*block);
        CHECK_EQ(snug_heap.collections, collections); /* so it waited for none */
        served_in_collections += snug_is_collecting();
        fill(*block, round % HELD, BYTES);
        snug_task_sleep(PERIOD);
    }
    is_over = true;
}

static void ordinary(void *tag_pointer)
{
    const uint8_t tag = (uint8_t)(uintptr_t)tag_pointer;
    void *blocks[8] = {NULL};

    for (size_t step = 0; !is_over; step++) {
        void **const block = &blocks[step * 3 % 8];

        CHECK(!*block || is_filled(*block, tag, 8));
        if (step % 3) {
            snug_free(*block);
            *block = NULL;
        }
        *block = snug_fixed_resize(*block, 8 + step * 37 % 400);
        CHECK(*block && snug_bytes(step % 300));
        fill(*block, tag, 8);
        if (step % 16 == 0) {
            snug_collect();
        }
    }
}

static void a_real_time_task_is_always_served(void)
{
    SNUG_STACK(first, 2048);
    SNUG_STACK(second, 2048);
    SNUG_STACK(third, 2048);
    static struct snug_task tasks[3];
    static const struct snug_task_config configs[] = {
        {"urgent", urgent, NULL, first, sizeof first, 3, true},
        {"one", ordinary, (void *)101, second, sizeof second, 1, false},
        {"two", ordinary, (void *)102, third, sizeof third, 1, false}};

    CHECK(snug_set_headroom(3072)); /* for every round of the longest collection */
    CHECK_EQ(grow_chain(100, 1), 100);
    for (size_t i = 0; i < 3; i++) {
        CHECK(snug_task_start(&tasks[i], &configs[i]));
    }
    snug_kernel_run(NULL);
    check_note("served in collections", served_in_collections);
    CHECK(served_in_collections > ROUNDS / 10);
}

int main(void)
{
    RUN_FRESH(a_real_time_task_is_always_served);
    return check_summary();
}
