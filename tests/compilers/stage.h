/* What the two programs that run the cases share: slide_in_calls.c and slide_anywhere.c. */
#ifndef SNUG_COMPILERS_STAGE_H
#define SNUG_COMPILERS_STAGE_H

#include <stdbool.h>

#include "cases.h"

/* Makes and fills the objects. `make_gap` allocates what will be garbage, below each. */
void set_stage(const struct test_case *test, void (*make_gap)(void));

uint32_t perform(const struct test_case *test);

/* Mixes what `perform` returned with all that is now in the objects. */
uint32_t outcome(const struct test_case *test, uint32_t result);

/* What `step` does. It must end with count_step, which is all that it does at first. */
extern uint32_t (*take_step)(void);
uint32_t count_step(void);

/* Puts each case to `survives`, prints which failed, and returns the exit status. */
int judge_cases(bool (*survives)(const struct test_case *test));

#endif
