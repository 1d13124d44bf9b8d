/* The three tasks that carry readings. Each waits at the top of its loop with no heap pointer in
 * hand, and says so; then it pins nothing. */
#include "gateway.h"

#include <string.h>

/* The share of each poll that the radio spends computing, as if it filtered its signal. */
#ifndef GATEWAY_BUSY_PERCENT
#define GATEWAY_BUSY_PERCENT 0U
#endif

enum {
    STACK_BYTES = 128 + SNUG_HEAP_STACK_BYTES,
    KEEP_ONE_IN = 3,
    ALERT_ONE_IN = 8,
};

volatile struct counters counters;

static struct snug_queue readings, alerts;
static char end_of_traffic; /* a queue carries any pointer */
static volatile uint32_t stopping;

static struct reading *history[SENSORS];
SNUG_ROOT(history);

/* Tasks that wake together leave one long idle gap, and marking needs a gap to itself. */
void sleep_to_next_poll(void)
{
    snug_task_sleep_holding(POLL_TICKS - snug_kernel_ticks() % POLL_TICKS, SNUG_NO_LOCALS);
}

static void radio(void *unused)
{
    const uint32_t burst = 2 + (uint32_t)(heap_bytes / 8192);
    uint32_t serial = 0;

    (void)unused;
    while (!stopping) {
        sleep_to_next_poll();
        for (uint32_t start = snug_kernel_ticks();
             (snug_kernel_ticks() - start + 1) * 100 <= POLL_TICKS * GATEWAY_BUSY_PERCENT;) {
        }
        for (uint32_t i = 0; i < burst; i++) {
            struct reading *reading = reading_make(serial++);

            if (reading && snug_queue_send(&readings, reading, POLL_TICKS)) {
                counters.readings++;
                counters.reading_bytes += (uint32_t)reading_bytes(reading);
            } else {
                counters.readings_dropped++;
            }
        }
    }
    (void)snug_queue_send(&readings, &end_of_traffic, SNUG_FOREVER);
}

/* Keeps as much of each sensor's past as fits in its share of the heap. */
static void remember(struct reading *reading)
{
    const size_t share_bytes = heap_bytes / 4 / SENSORS;
    size_t kept_bytes = 0;

    reading->older = history[reading->sensor];
    history[reading->sensor] = reading;
    for (; reading->older; reading = reading->older) {
        kept_bytes += reading_bytes(reading);
        if (kept_bytes + reading_bytes(reading->older) > share_bytes) {
            reading_check(reading->older);
            reading->older = NULL;
            break;
        }
    }
}

static void store(void *unused)
{
    (void)unused;
    for (;;) {
        void *const item = snug_queue_receive_holding(&readings, SNUG_FOREVER, SNUG_NO_LOCALS);
        struct reading *const reading = item;

        if (item == &end_of_traffic) {
            break;
        }
        reading_check(reading);
        if (reading->serial % KEEP_ONE_IN == 0) {
            remember(reading);
        } else if (reading->serial % ALERT_ONE_IN == 0) {
            (void)snug_queue_send(&alerts, reading, SNUG_FOREVER);
        }
    }
    for (size_t sensor = 0; sensor < SENSORS; sensor++) {
        for (const struct reading *reading = history[sensor]; reading; reading = reading->older) {
            reading_check(reading);
        }
    }
    (void)snug_queue_send(&alerts, &end_of_traffic, SNUG_FOREVER);
}

/* `text` with `more` on its end, or NULL if either is missing or there is no room. */
static char *append(char *text, const char *more)
{
    const size_t length = text ? strlen(text) : 0;
    const size_t extra = strlen(more) + 1;

    text = text ? snug_resize(text, length + extra) : NULL;
    if (text) {
        memcpy(text + length, more, extra);
    }
    return text;
}

static void send_report(const struct reading *reading)
{
    static const char opening[] = "{\"alert\":\"", closing[] = "\"}";
    const size_t label_length = strlen(reading->label);
    char *report = snug_bytes(1);

    if (report) {
        report[0] = '\0';
    }
    report = append(append(append(report, opening), reading->label), closing);
    if (!report) {
        counters.reports_dropped++;
        return;
    }
    if (memcmp(report + strlen(opening), reading->label, label_length) != 0 ||
        strcmp(report + strlen(opening) + label_length, closing) != 0) {
        fail("a report is garbled");
    }
    counters.reports++;
    counters.report_bytes += (uint32_t)strlen(report) + 1;
}

static void uplink(void *unused)
{
    (void)unused;
    for (;;) {
        const void *const item = snug_queue_receive_holding(&alerts, SNUG_FOREVER, SNUG_NO_LOCALS);

        if (item == &end_of_traffic) {
            return;
        }
        reading_check(item);
        send_report(item);
    }
}

bool traffic_start(void)
{
    SNUG_STACK(radio_stack, STACK_BYTES);
    SNUG_STACK(store_stack, STACK_BYTES);
    SNUG_STACK(uplink_stack, STACK_BYTES);
    static const struct snug_task_config configs[] = {
        {"radio", radio, NULL, radio_stack, sizeof radio_stack, .priority = 3},
        {"store", store, NULL, store_stack, sizeof store_stack, .priority = 2},
        {"uplink", uplink, NULL, uplink_stack, sizeof uplink_stack, .priority = 2},
    };
    static struct snug_task tasks[3];
    static void *reading_slots[8], *alert_slots[2];

    return snug_queue_init(&readings, reading_slots, 8) &&
           snug_queue_init(&alerts, alert_slots, 2) && snug_task_start(&tasks[0], &configs[0]) &&
           snug_task_start(&tasks[1], &configs[1]) && snug_task_start(&tasks[2], &configs[2]);
}

void traffic_stop(void)
{
    stopping = 1;
}
