/* A sensor gateway. Nothing in it is ever freed.
 *
 *   radio --readings--> store --alerts--> uplink          monitor: reports, and firmware updates
 *
 * Any allocation may fail. A reading or a report is then dropped and counted, as on a real link. */
#ifndef GATEWAY_H
#define GATEWAY_H

#include "snug_kernel.h"

struct reading {
    struct reading *older; /* from the same sensor */
    char *label;
    uint8_t *samples;
    uint32_t serial;
    uint16_t sensor, sample_count;
};

enum {
    SENSORS = 8,
    POLL_TICKS = 50
};

/* Each counter is written by one task. */
struct counters {
    uint32_t readings, reading_bytes, readings_dropped;
    uint32_t reports, report_bytes, reports_dropped;
};

extern volatile struct counters counters;
extern size_t heap_bytes;

/* A new reading whose contents follow from `serial`, or NULL. */
struct reading *reading_make(uint32_t serial);

/* Stops the program unless every byte of `reading` is as it was made. */
void reading_check(const struct reading *reading);

/* What a reading takes of the heap, roughly. */
size_t reading_bytes(const struct reading *reading);

/* Starts the radio, the store and the uplink; and asks them to finish. */
bool traffic_start(void);
void traffic_stop(void);

void sleep_to_next_poll(void);

/* Reports a failed check and stops. */
__attribute__((noreturn)) void fail(const char *what);

#endif
