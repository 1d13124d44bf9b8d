/* A 1 kHz control loop and a serial line, beside a task that allocates as fast as it can.
 *
 *   timer --> control task (real-time)
 *   line  --> interrupt --reserve buffers--> parser task          churn task: garbage, and slides
 */
#ifndef CONTROL_H
#define CONTROL_H

#include "snug_kernel.h"

/* 0: a timer plays the part of the line, at 40,000 baud, and loses a byte that is read late.
 * 1: the board's UART is the line. It sends `.` for each frame, so that the far end can keep pace.
 */
#ifndef CONTROL_WIRED
#define CONTROL_WIRED 0
#endif

/* 1: the control task is an ordinary one, which allocates and follows declared pointers. The heap
 * is 1 MiB and half live, and collects in slices. */
#ifndef CONTROL_SLICED
#define CONTROL_SLICED 0
#endif

/* For that mode. Each returns false if memory ran out, or an older entry was damaged. */
bool history_add_sample(void);
bool history_add_logs(void);

/* Set once, when the run is over. */
extern volatile uint32_t stopping;

/* Calls `handler` from an interrupt `hz` times a second, with the count at which it was due. */
enum timer {
    CONTROL_TIMER,
    LINE_TIMER,
    TIMER_COUNT
};
void timer_start(enum timer timer, uint32_t hz, void (*handler)(uint32_t due));
void timer_stop(enum timer timer);

uint32_t in_microseconds(uint32_t counts);

/* Each half has a task, and a report that returns whether nothing was lost. */
void loop_task(void *unused);
bool loop_report(void);
void serial_task(void *unused);
bool serial_report(void);

/* Whether a collection is holding the heap, as far as the churn task knows. */
extern volatile uint32_t collecting;

#endif
