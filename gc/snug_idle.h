/* Collecting at a good time, and living with the pauses that remain. */
#ifndef SNUG_IDLE_H
#define SNUG_IDLE_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One step of collection, for an idle task or a bare loop's idle moments. It collects once the
 * program has allocated more than is left, and slides when the free memory is in pieces.
 *
 * Marking gives way, and later starts again, as soon as the scheduler reports a waiting task or the
 * function given to snug_set_idle returns true. What follows marking runs to its end.
 *
 * Returns: false if there was nothing to gain, so the chip may sleep; else call it again.
 * Cost:    at most one collection, which moves at most the budget plus one object. */
bool snug_idle(void);

/* Sets the bytes that one step may move, 4,096 until then, and a function that tells a bare loop
 * that work has arrived, or NULL. */
void snug_set_idle(size_t move_budget_bytes, bool (*work_waiting)(void));

/* Has `feed` called throughout every collection, at intervals of at most 2,000 modelled cycles. It
 * runs under the heap's lock and must not touch movable objects. NULL removes it. */
void snug_on_collecting(void (*feed)(void));

/* Has the statistics report the longest pause, in counts of `now`, which wraps at 2^32, and the
 * share of time that the last eight or so collections took. NULL stops the timing. */
void snug_time_pauses(uint32_t (*now)(void));

/* Called when a full collection has left less than a sixteenth of the heap free, so that
 * collections are about to take most of the time. It should drop caches, and return whether it did.
 * It runs with no lock held, in a task whose allocation has collected and succeeded. It may
 * allocate, and is not called again meanwhile. NULL removes the hook. */
typedef bool snug_thrashing_hook(size_t free_bytes);
void snug_on_thrashing(snug_thrashing_hook *hook);

#ifdef __cplusplus
}
#endif
#endif
