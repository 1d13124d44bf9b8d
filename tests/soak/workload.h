/* Work that keeps a heap 90% live for as long as it is asked to, and checks all that it drops. */
#ifndef SNUG_SOAK_WORKLOAD_H
#define SNUG_SOAK_WORKLOAD_H

#include <stddef.h>
#include <stdint.h>

enum {
    MOST_WORKERS = 4,
    REPORTS = 20,
};

/* Starts a heap whose counters are about to wrap, and fills it. */
void start_workload(size_t worker_count);

/* Makes a few allocations for `worker`, and returns how many. One task serves each worker. */
uint32_t work(size_t worker);

/* Collects, checks that what is live is what the workers hold, and shows a line of progress. */
void report(uint32_t allocations);

/* Checks every object, and that the heap's counters did wrap. */
void finish_workload(void);

#endif
