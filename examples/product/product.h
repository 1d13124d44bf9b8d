/* A sensor product of ten tasks. An interrupt hands over frames, which become a history of 200
 * readings. Reports of those go as JSON over TCP, settings arrive as JSON over UDP, and a control
 * loop runs at 1 kHz. Both ends of each connection are here, on lwIP's loopback interface.
 *
 * PRODUCT_STEP says how far it has adopted Snug:
 *
 *   0  not at all
 *   1  malloc is Snug's
 *   3  frames, readings and log lines are collected objects too, with their pointers declared
 *   4  so is all that cJSON allocates */
#ifndef PRODUCT_H
#define PRODUCT_H

#include "os.h"

#include <stdlib.h>

#ifndef PRODUCT_STEP
#define PRODUCT_STEP 3
#endif

#if PRODUCT_STEP >= 3
#include "snug.h"
#define NEW(type) ((struct type *)product_need(snug_new(type)))
#define NEW_TEXT(size_bytes) ((char *)product_need(snug_bytes(size_bytes)))
#define DROP(object) ((void)(object))
#else
#define NEW(type) ((struct type *)product_need(calloc(1, sizeof(struct type))))
#define NEW_TEXT(size_bytes) ((char *)product_need(malloc(size_bytes)))
#define DROP(object) free(object)
#endif

enum {
    HISTORY_READINGS = 200
};

struct reading {
    struct reading *next;
    char *label;
    uint32_t number;
    int32_t value;
};

/* Set near the end of the run, so that the tasks come to rest. */
extern volatile bool stopping;

/* Held while using the history, cJSON or formatted output of numbers. */
extern struct os_mutex *shared;

/* ---- readings.c ---- */

void readings_start(void);
const struct reading *oldest_reading(void);
/* Whether these are what the sensor gave for reading `number`. */
bool is_true_reading(uint32_t number, int32_t value, const char *label);
bool readings_report(void);

/* ---- network.c ---- */

void network_start(void);
bool network_report(void);

/* ---- control.c ---- */

extern volatile int32_t set_point;
void control_start(void);
bool control_report(void);

/* ---- main.c ---- */

/* Adds a line to the log. */
void product_log(const char *what, uint32_t number);
/* The most bytes, up to `limit_bytes`, that `take` gives in one piece. */
size_t product_largest_block(void *(*take)(size_t), void (*give)(void *), size_t limit_bytes);

#endif
