/* An interrupt, or another task, gets in at each point where a call unmasks interrupts.
 *
 * The host's port runs pending work exactly there, so each of these races happens in every run. */
#ifndef SNUG_TESTS_GC_RACE_H
#define SNUG_TESTS_GC_RACE_H

#include "support.h"

/* For each such point: `prepare` in a new heap, `call` with the rival getting in, then `check`. */
void race_an_interrupt(void (*prepare)(void), void (*call)(void), void (*handler)(void),
                       void (*check)(void));
void race_a_task(void (*prepare)(void), void (*call)(void), void (*task)(void),
                 void (*check)(void));

#endif
