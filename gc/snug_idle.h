/** @file
 * Collecting in idle time, and watching the collector. Call these after snug_init(), which resets
 * them. */
#ifndef SNUG_IDLE_H
#define SNUG_IDLE_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Collects if that is worthwhile. Call it from an idle task, or in a bare loop's idle moments.
 *
 * It collects once a little over half of the free memory has been used, so at most twice as often
 * as a full heap would. It also compacts if no free piece is a quarter of the free memory.
 *
 * Marking gives way as soon as the scheduler reports a waiting task, or the function given to
 * snug_set_idle() returns true. A later call starts marking again from the beginning. So if idle
 * gaps are always shorter than marking, the chip stays awake until a task finds the heap full. The
 * work after marking always runs to its end, and grows with the whole heap.
 *
 * @return False if there was nothing to gain, so that the chip may sleep. Otherwise call it again.
 * @cost At most one collection, which moves at most the budget plus one object. */
bool snug_idle(void);

/** Sets the bytes that one snug_idle() may move, which are 4,096 by default. `work_waiting` tells a
 * bare loop's marking to give way, and may be NULL. */
void snug_set_idle(size_t move_budget_bytes, bool (*work_waiting)(void));

/** Has `feed` called throughout every collection, to feed a watchdog. The interval is at most 2,000
 * modelled cycles. It runs under the heap's lock, and must not touch movable objects. NULL removes
 * it. */
void snug_on_collecting(void (*feed)(void));

/** Makes snug_stats() report the longest pause, and the share of time that the last eight or so
 * collections took. `now` reads a clock that wraps at 2^32. NULL stops the timing. */
void snug_time_pauses(uint32_t (*now)(void));

/** Is called when a full collection has left less than a sixteenth of the heap free, so that
 * collections are about to take most of the time.
 *
 * It should drop caches, and return whether it did. It runs with no lock held, in a task whose
 * allocation has collected and succeeded. It may allocate, and is not called again meanwhile. */
typedef bool snug_thrashing_hook(size_t free_bytes);

/** Installs the thrashing hook. NULL removes it. */
void snug_on_thrashing(snug_thrashing_hook *hook);

#ifdef __cplusplus
}
#endif
#endif
