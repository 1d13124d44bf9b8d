/* What calls.c and crowds.c share: spans, objects to work on, and tasks. */
#ifndef SNUG_BENCH_TIMING_H
#define SNUG_BENCH_TIMING_H

#include "board.h"
#include "marks.h"
#include "snug.h"
#include "snug_kernel.h"
#include "snug_pool.h"

/* One span. The first form ends the run if its result is null or false. */
#define TIMED(call)                                             \
    ({                                                          \
        MARK(1);                                                \
        const uintptr_t result = (uintptr_t)(call);             \
        __asm__ volatile(MARK_TEXT(2)::"r"(result) : "memory"); \
        needed(result);                                         \
    })
#define TIMED_VOID(call) \
    ({                   \
        MARK(1);         \
        (void)(call);    \
        MARK(2);         \
    })

enum {
    NO_ROOM = 2,
    /* RAM above the largest heap, which no collection scans unless it is told to. */
    SPARE_OFFSET = 9 << 20,
    STACK_BYTES = 4096
};

static inline void *needed(uintptr_t result)
{
    if (!result) {
        board_exit(NO_ROOM);
    }
    return (void *)result;
}

struct item {
    struct item *next;
    void *data;
    uint32_t key, value;
};

/* The stack comes first, to be aligned. */
struct worker {
    char stack[STACK_BYTES];
    struct snug_task task;
    uint32_t number, random;
} __attribute__((aligned(SNUG_STACK_ALIGNMENT)));

static inline struct worker *workers(void)
{
    return (struct worker *)((uintptr_t)board_region + SPARE_OFFSET);
}

static inline bool start_worker(struct worker *worker, void (*entry)(void *worker))
{
    return snug_task_start(&worker->task, &(struct snug_task_config){
                                              .entry = entry,
                                              .argument = worker,
                                              .stack = worker->stack,
                                              .stack_bytes = sizeof worker->stack,
                                              .priority = 1,
                                          });
}

/* The switch hook. The plugin knows it by this name, and numbers `main` 0. */
static __attribute__((unused)) void announce_task(struct snug_task *from, struct snug_task *to)
{
    (void)from;
    MARK(5);
    for (const struct worker *worker = workers(); to->priority && &worker->task <= to; worker++) {
        MARK(6);
    }
}

#endif
