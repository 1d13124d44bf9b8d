/* The finished program of docs/tutorial.md. */
#include <stdio.h>

#include "snug.h"

static void make_garbage(void)
{
    for (int i = 0; i < 10000; i++) {
        char *line = snug_bytes(64);

        if (line) {
            snprintf(line, 64, "line %d", i);
        }
    }
    printf("%u collections\n", (unsigned)snug_stats().collections);
}

struct reading {
    struct reading *next;
    int value;
};
SNUG_TYPE(reading, struct reading, next);

static struct reading *history;
SNUG_ROOT(history);

static void record(int value)
{
    struct reading *reading = snug_new(reading);

    if (reading) {
        reading->value = value;
        reading->next = history;
        history = reading;
    }
}

static void fragment(void)
{
    snug_collect();
    for (int i = 0; i < 120; i++) {
        record(i);
        (void)snug_bytes(100); /* garbage between the readings */
    }
    printf("8 KiB %s\n", snug_bytes(8192) ? "fits" : "does not fit");
}

#include "board.h"
#include "snug_idle.h"
#include "snug_kernel.h"
#include "snug_reserve.h"

SNUG_RESERVE(buffers, 4, sizeof(int));
static struct snug_queue samples;

static void on_timer(void)
{
    static int level;
    int *sample = snug_reserve_take(&buffers);

    if (sample) {
        *sample = ++level;
        (void)snug_queue_send(&samples, sample, 0);
        (void)snug_unpin(sample);
    }
    snug_board_set_alarm(snug_board_count_hz() / 1000, on_timer);
}

static void log_samples(void *unused)
{
    (void)unused;
    snug_board_set_alarm(1, on_timer);
    for (int i = 0; i < 200 && snug_reserve_fill(&buffers); i++) {
        const int *sample = snug_queue_receive(&samples, SNUG_FOREVER);

        record(*sample);
    }
    snug_board_set_alarm(0, NULL);
    printf("last sample: %d\n", history->value);
}

static void stay_busy(void *unused)
{
    (void)unused;
    make_garbage();
}

static void run_tasks(void)
{
    SNUG_STACK(logger_stack, 1024 + SNUG_HEAP_STACK_BYTES);
    SNUG_STACK(busy_stack, 1024 + SNUG_HEAP_STACK_BYTES);
    static const struct snug_task_config configs[] = {
        {"logger", log_samples, NULL, logger_stack, sizeof logger_stack, 2, false},
        {"busy", stay_busy, NULL, busy_stack, sizeof busy_stack, 1, false},
    };
    static struct snug_task logger, busy;
    static void *slots[8];

    if (snug_queue_init(&samples, slots, 8) && snug_task_start(&logger, &configs[0]) &&
        snug_task_start(&busy, &configs[1])) {
        snug_kernel_run(snug_idle);
    }
}

int main(void)
{
    static char region[16384];

    puts(snug_status_text(snug_init(region, sizeof region)));
    make_garbage();
    fragment();
    run_tasks();

    int count = 0, sum = 0;
    for (const struct reading *reading = history; reading; reading = reading->next) {
        count++;
        sum += reading->value;
    }
    printf("%d readings add up to %d\n", count, sum);
    return 0;
}
