/* The soak across tasks: ALLOCATIONS of them. Three share the processor by ticks, and a more
 * urgent one breaks in at odd times. The kernel's counters wrap too. */
#include "board.h"
#include "check.h"
#include "kernel.h"
#include "workload.h"

enum {
    STACK_BYTES = 2048,
    URGENT = MOST_WORKERS - 1,
    UNTIL_WRAP = 1000,
};

static volatile uint32_t allocations[MOST_WORKERS], finished;
static struct snug_queue bell;

static uint32_t total(void)
{
    uint32_t sum = 0;

    for (size_t i = 0; i < MOST_WORKERS; i++) {
        sum += allocations[i];
    }
    return sum;
}

static void toil(void *index)
{
    while (!finished) {
        allocations[(uintptr_t)index] += work((uintptr_t)index);
    }
}

static void ring(void)
{
    (void)snug_queue_send(&bell, &bell, 0);
}

static void break_in(void *unused)
{
    const uint32_t longest_counts = snug_board_count_hz() / 200;

    (void)unused;
    for (uint32_t part = 1, turn = 0; part <= REPORTS; turn++) {
        snug_board_set_alarm(1 + turn * 7919U % longest_counts, ring);
        CHECK(snug_queue_receive(&bell, SNUG_TICK_HZ));
        allocations[URGENT] += work(URGENT);
        if (total() >= ALLOCATIONS / REPORTS * part) {
            report(total());
            part++;
        }
    }
    finished = true;
}

static void nothing_fails_or_drifts(void)
{
    SNUG_STACK(stacks, MOST_WORKERS * SNUG_STACK_BYTES(STACK_BYTES));
    static struct snug_task tasks[MOST_WORKERS];
    static void *bell_slot;
    const size_t stack_words = sizeof stacks / sizeof stacks[0] / MOST_WORKERS;

    start_workload(MOST_WORKERS);
    snug_kernel.ticks = snug_kernel.turns = UINT32_MAX - UNTIL_WRAP;
    CHECK(snug_queue_init(&bell, &bell_slot, 1));
    for (uintptr_t i = 0; i < MOST_WORKERS; i++) {
        const struct snug_task_config config = {
            .name = "soak",
            .entry = i == URGENT ? break_in : toil,
            .argument = (void *)i,
            .stack = stacks + i * stack_words,
            .stack_bytes = stack_words * sizeof stacks[0],
            .priority = i == URGENT ? 2 : 1,
        };

        CHECK(snug_task_start(&tasks[i], &config));
    }
    snug_kernel_run(NULL);
    finish_workload();
    CHECK(snug_kernel.ticks < UINT32_MAX - UNTIL_WRAP &&
          snug_kernel.turns < UINT32_MAX - UNTIL_WRAP);
    /* The wrap starved none of the equals. */
    for (size_t i = 0; i < URGENT; i++) {
        CHECK(allocations[i] > total() / 8);
    }
    check_note("ticks", snug_kernel.ticks + UNTIL_WRAP + 1);
}

int main(void)
{
    RUN(nothing_fails_or_drifts);
    return check_summary();
}
