/* Starts the product, keeps its log, and after a while says how it went. */
#include "board.h"
#include "product.h"

#include <stdio.h>
#include <string.h>

#ifndef PRODUCT_SECONDS
#define PRODUCT_SECONDS 8
#endif

enum {
    USUAL_HEAP_BYTES = 64 * 1024,
    SETTLING_TICKS = 600,
    LOG_LINES = 16,
};

/* The benchmark has the emulator put another heap size here. */
#define HEAP_BYTES_ASKED (*(const volatile uint32_t *)0x21000000U)

volatile bool stopping;
struct os_mutex *shared;

static struct os_queue *log_queue;
static char *log_lines[LOG_LINES];
#if PRODUCT_STEP >= 3
SNUG_ROOT(log_lines);
#endif

void product_fail(const char *why)
{
    printf("Failed: %s\n", why);
    snug_board_exit(1);
}

void *product_need(void *memory)
{
    if (!memory) {
        product_fail("out of memory");
    }
    return memory;
}

void product_log(const char *what, uint32_t number)
{
    char text[40];
    const size_t size = (size_t)sprintf(text, "%s %lu", what, (unsigned long)number) + 1;

    (void)os_send(log_queue, memcpy(NEW_TEXT(size), text, size), OS_FOREVER);
}

static void logger_task(void *unused)
{
    (void)unused;
    for (size_t next = 0;; next = (next + 1) % LOG_LINES) {
        char *const line = os_receive(log_queue, OS_FOREVER);

        DROP(log_lines[next]);
        log_lines[next] = line;
    }
}

size_t product_largest_block(void *(*take)(size_t), void (*give)(void *), size_t limit_bytes)
{
    for (size_t bytes = limit_bytes; bytes > 64; bytes -= 64) {
        void *const block = take(bytes);

        if (block) {
            give(block);
            return bytes;
        }
    }
    return 0;
}

static void supervisor_task(void *unused)
{
    (void)unused;
    readings_start();
    network_start();
    os_spawn("logger", logger_task, 512, 1);
    control_start();
    os_sleep(PRODUCT_SECONDS * 1000);
    stopping = true;
    os_sleep(SETTLING_TICKS);
#if PRODUCT_STEP >= 3
    printf("collections: %lu\n", (unsigned long)snug_stats().collections);
    snug_collect();
#endif
    os_report_heap();
    if (!control_report() || !readings_report() || !network_report()) {
        product_fail("data was lost");
    }
    puts("Done: every reading, report and setting arrived intact");
    snug_board_exit(0);
}

static void start(void)
{
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    shared = os_mutex_new();
    log_queue = os_queue_new(8);
    os_spawn("supervisor", supervisor_task, 1280, 3);
}

int main(void)
{
    os_run(HEAP_BYTES_ASKED ? HEAP_BYTES_ASKED : USUAL_HEAP_BYTES, start);
    return 1;
}
