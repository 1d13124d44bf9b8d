/* Pacing: how long work under the lock lets features run, such as one that feeds a watchdog.
 *
 * Work is counted in *steps* of up to about 32 cycles, such as marking one word. A loop spends
 * `credit`, and polls when that runs out. With no feature to poll, a batch is all but endless. */
#ifndef SNUG_HEAP_PACE_H
#define SNUG_HEAP_PACE_H

#include "state.h"

/* Polls come within 2,000 cycles of each other. `make latency` checks that. */
#define SNUG_SHORT_BATCH 52
#define SNUG_ENDLESS_BATCH 1024

/* Tells the features, and returns a new batch of credit; or 0 if marking is giving way. */
int32_t snug_poll(void);

/* Counts `steps`. Returns false if marking is giving way, which a loop in it must heed. */
bool snug_pace(int32_t steps);

/* The same for an inner loop, which keeps a copy of the credit in a register. */
SNUG_INLINE bool snug_spend(int32_t *credit, int32_t steps)
{
    if (SNUG_LIKELY((*credit -= steps) >= 0)) {
        return true;
    }
    *credit = snug_poll();
    if (!*credit) {
        return false;
    }
    *credit -= steps;
    return true;
}

#endif
