/* Collecting at a good time, and living with the pauses that remain. */
#ifndef SNUG_IDLE_H
#define SNUG_IDLE_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One step of collection, for an idle task or a bare loop's idle moments. It collects once half of
 * the memory that the last collection left free is used, and slides when that memory is in pieces.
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

/* Has the statistics report the longest pause, in counts of `now`, which wraps at 2^32. */
void snug_time_pauses(uint32_t (*now)(void));

#ifdef __cplusplus
}
#endif
#endif
