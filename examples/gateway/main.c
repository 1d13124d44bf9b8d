/* Starts the gateway, and watches it from the least urgent task. */
#include "board.h"
#include "gateway.h"
#include "snug_idle.h"
#include "snug_inspect.h"

#include <stdio.h>
#include <string.h>

/* How many times over the heap is allocated before each firmware update. */
#ifndef GATEWAY_TURNOVER
#define GATEWAY_TURNOVER 20U
#endif

#ifdef SNUG_BOARD_REAL
#define RUNS_FOR_EVER true
#else
#define RUNS_FOR_EVER false
#endif

enum {
    LARGEST_HEAP_BYTES = 48 * 1024,
    LARGEST_UPDATE_BYTES = 16 * 1024,
    FRAGMENTING_POLLS = 5000,
    UPDATE_ATTEMPTS = 10,
    MAP_COLUMNS = 64,
    MAP_ROWS = 4,
};

size_t heap_bytes;

static volatile bool collect_when_idle, a_task_collected;

static bool idle(void)
{
    return collect_when_idle && snug_idle();
}

/* Runs all through each collection. Real firmware feeds its watchdog here. */
static void on_collecting(void)
{
    if (snug_task_current()->priority > 0) {
        a_task_collected = true;
    }
}

void fail(const char *what)
{
    printf("FAILED: %s\n", what);
    (void)fflush(stdout);
    snug_board_exit(1);
}

static uint32_t allocated_bytes(void)
{
    return counters.reading_bytes + counters.report_bytes;
}

static void report(void)
{
    const struct snug_stats stats = snug_stats();

    printf("%5lu s %7lu readings %7lu KiB allocated %3lu%% live %5lu collections %4lu slides\n",
           (unsigned long)(snug_kernel_ticks() / SNUG_TICK_HZ), (unsigned long)counters.readings,
           (unsigned long)(allocated_bytes() / 1024),
           (unsigned long)(stats.live_bytes * 100 / stats.total_bytes),
           (unsigned long)stats.collections, (unsigned long)stats.slides);
}

static void watch_traffic(void)
{
    const uint32_t start_bytes = allocated_bytes();

    collect_when_idle = true;
    a_task_collected = false;
    for (uint32_t turn = 1; turn <= GATEWAY_TURNOVER; turn++) {
        while (allocated_bytes() - start_bytes < turn * heap_bytes) {
            sleep_to_next_poll();
        }
        if (turn % 5 == 0 || turn == 1) {
            report();
        }
    }
    printf("%s\n",
           a_task_collected ? "A task had to collect." : "All collections ran in idle time.");
}

/* Waits for a collection that leaves enough memory for `size_bytes`, but in no one piece. */
static bool await_fragments(size_t size_bytes)
{
    uint32_t collections = snug_stats().collections;

    for (uint32_t attempt = 0; attempt < FRAGMENTING_POLLS; attempt++) {
        const struct snug_stats stats = snug_stats();

        if (stats.collections != collections && stats.largest_bytes < size_bytes &&
            stats.free_bytes > size_bytes) {
            return true;
        }
        collections = stats.collections;
        sleep_to_next_poll();
    }
    return false;
}

static void put(char byte)
{
    (void)putchar(byte);
}

/* The request that malloc would refuse. False if it is worth another try. */
static bool receive_update(size_t size_bytes)
{
    if (!await_fragments(size_bytes)) {
        fail("the heap never fragmented, so there is nothing to show");
    }
    const struct snug_stats before = snug_stats();

    printf("A firmware update needs %lu bytes in one piece.\n", (unsigned long)size_bytes);
    printf("%lu bytes are free, but the largest hole has %lu:\n", (unsigned long)before.free_bytes,
           (unsigned long)before.largest_bytes);
    snug_print_map(put, MAP_COLUMNS, MAP_ROWS);

    uint8_t *image = snug_bytes_waiting(size_bytes, POLL_TICKS, SNUG_NO_LOCALS);

    if (!image || snug_stats().slides == before.slides) {
        return false;
    }
    memset(image, 0x5A, size_bytes);
    printf("After a slide, the update has its buffer:\n");
    snug_print_map(put, MAP_COLUMNS, MAP_ROWS);

    snug_task_sleep_holding(4 * POLL_TICKS, SNUG_LOCALS(image));
    for (size_t i = 0; i < size_bytes; i++) {
        if (image[i] != 0x5A) {
            fail("the update has changed");
        }
    }
    return true;
}

static void monitor(void *unused)
{
    const size_t update_bytes =
        heap_bytes / 5 * 2 < LARGEST_UPDATE_BYTES ? heap_bytes / 5 * 2 : LARGEST_UPDATE_BYTES;

    (void)unused;
    do {
        watch_traffic();
        printf("\nIdle collection is now off, to let the heap fragment.\n");
        collect_when_idle = false;
        for (int attempt = 0; !receive_update(update_bytes); attempt++) {
            if (attempt == UPDATE_ATTEMPTS) {
                fail("no room for the update");
            }
        }
    } while (RUNS_FOR_EVER);
    traffic_stop();
}

/* Takes no more RAM than a small chip has, so that every board tells the same story. */
static enum snug_status start_heap(void)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
#ifdef SNUG_PORT_HOST
    static char region[LARGEST_HEAP_BYTES];
    layout.region = (struct snug_span){region, region + sizeof region};
#endif
    if ((uintptr_t)layout.region.to - (uintptr_t)layout.region.from > LARGEST_HEAP_BYTES) {
        layout.region.to = (const char *)layout.region.from + LARGEST_HEAP_BYTES;
    }
    return snug_init_with(&layout);
}

int main(void)
{
    SNUG_STACK(stack, 768 + SNUG_HEAP_STACK_BYTES);
    static struct snug_task task;
    static const struct snug_task_config config = {
        .name = "monitor",
        .entry = monitor,
        .stack = stack,
        .stack_bytes = sizeof stack,
        .priority = 1,
    };
    const enum snug_status status = start_heap();

    if (status != SNUG_OK) {
        fail(snug_status_text(status));
    }
    heap_bytes = snug_stats().total_bytes;
    printf("Snug sensor gateway on %s: 4 tasks, a heap of %lu bytes, and no free()\n",
           snug_board_name, (unsigned long)heap_bytes);
    if (!traffic_start() || !snug_task_start(&task, &config)) {
        fail("a task did not start");
    }
    snug_on_collecting(on_collecting);
    snug_kernel_run_holding(idle, SNUG_NO_LOCALS);

    printf("\nDone: %lu times the heap allocated, all data intact, %lu messages dropped.\n",
           (unsigned long)(allocated_bytes() / heap_bytes),
           (unsigned long)counters.readings_dropped + counters.reports_dropped);
    return 0;
}
