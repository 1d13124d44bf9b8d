/* What the kernel's tests share: a few tasks, a log of events, and a fresh heap for each case. */
#ifndef SNUG_TEST_TASKS_H
#define SNUG_TEST_TASKS_H

#include "board.h"
#include "check.h"
#include "snug_kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TASK_COUNT = 4,
    LOW = 1,
    MIDDLE = 2,
    HIGH = 3,
    HIGHEST = 4,
};

extern struct snug_task tasks[TASK_COUNT];

/* The configuration that `spawn` would give tasks[index]. */
struct snug_task_config config_of(int index, void (*entry)(void *), uint8_t priority);

/* Start the first task that is unused. They are called "first", "second" and so on. */
struct snug_task *spawn(void (*entry)(void *), uint8_t priority, void *argument);
struct snug_task *spawn_real_time(void (*entry)(void *), uint8_t priority, void *argument);

/* Runs the tasks to their end, and joins them. */
void run_tasks(bool (*idle)(void));

/* Appends to the log, from any context; and compares it, showing it if it differs. */
void note(char event);
bool noted(const char *events);

/* Computes until the tick count has gone up by `ticks`. */
void spin(uint32_t ticks);

/* Board counts in `microseconds`. */
uint32_t counts_in(uint32_t microseconds);

/* Overwrites the stack below the caller, where dead frames may hold heap addresses. */
void scrub_stack(void);

/* An address in a form that pins nothing. */
static inline uintptr_t hide(const void *pointer)
{
    uintptr_t hidden = ~(uintptr_t)pointer;

    __asm__ volatile("" : "+r"(hidden));
    return hidden;
}

/* A parcel is a bytes object full of `tag`, with garbage below it so that a slide would move it. */
enum {
    PARCEL_BYTES = 400
};
uint8_t *new_parcel(uint8_t tag);
bool parcel_is(const uint8_t *parcel, uint8_t tag);

/* Collects, and counts the parcels that survive in a heap that holds little else. */
size_t parcels_alive(void);

/* Runs a case on an empty heap, with an empty log. */
#define RUN_FRESH(function) (start_fresh(), scrub_stack(), RUN(function))
void start_fresh(void);

#ifdef __cplusplus
}
#endif

#endif
