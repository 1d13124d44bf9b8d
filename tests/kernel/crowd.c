/* Many tasks, whose memory comes from the heap and goes back to it. */
#include "snug_fixed.h"
#include "tasks.h"

enum {
    CROWD = 40,
    STACK_BYTES = SNUG_STACK_BYTES(SNUG_HEAP_STACK_BYTES + 256),
};

static struct snug_mutex mutexes[CROWD];
static volatile uint32_t holding, finished;

/* Task n holds mutex n and waits for mutex n - 1, so the last waits for all the others. */
static void hold_and_want(void *own)
{
    struct snug_mutex *const mutex = own;
    const uint8_t number = (uint8_t)(mutex - mutexes);
    const uint8_t *const parcel = new_parcel(number);

    CHECK(snug_mutex_lock(mutex, 0));
    holding++;
    if (number > 0) {
        CHECK(snug_mutex_lock(mutex - 1, SNUG_FOREVER));
        snug_mutex_unlock(mutex - 1);
    }
    while (holding < CROWD) {
    }
    snug_collect();
    CHECK(parcel_is(parcel, number));
    CHECK_EQ(finished++, number);
    snug_mutex_unlock(mutex);
}

/* Outranks all but the last of the crowd, and never rests. */
static void hog(void *unused)
{
    (void)unused;
    while (finished < CROWD) {
    }
}

static void raise_crowd(void *unused)
{
    static struct snug_task *crowd[CROWD];
    static void *stacks[CROWD];

    (void)unused;
    for (size_t i = 0; i < CROWD; i++) {
        crowd[i] = snug_fixed(sizeof *crowd[i]);
        stacks[i] = snug_fixed_bytes(STACK_BYTES);

        const struct snug_task_config config = {
            .entry = hold_and_want,
            .argument = &mutexes[i],
            .stack = stacks[i],
            .stack_bytes = STACK_BYTES,
            .priority = (uint8_t)(i + 1 < CROWD ? i + 1 : 200),
        };

        CHECK(crowd[i] && stacks[i]);
        CHECK(snug_task_start(crowd[i], &config));
        while (holding <= i) {
            snug_task_sleep(1);
        }
    }
    spawn(hog, 100, NULL);
    for (size_t i = 0; i < CROWD; i++) {
        CHECK(snug_task_join(crowd[i], SNUG_FOREVER));
        snug_free(crowd[i]);
        snug_free(stacks[i]);
        crowd[i] = stacks[i] = NULL;
    }
}

static void priority_passes_down_a_long_chain_and_all_memory_returns(void)
{
    static char region[CROWD * (STACK_BYTES + 2048) / 8 * 9];

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    spawn(raise_crowd, 255, NULL);
    run_tasks(NULL);
    scrub_stack();
    CHECK_EQ(finished, CROWD);
    CHECK(parcels_alive() <= 1);
}

int main(void)
{
    RUN(priority_passes_down_a_long_chain_and_all_memory_returns);
    return check_summary();
}
