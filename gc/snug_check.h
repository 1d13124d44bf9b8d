/* Finding mistakes: a check of the whole heap, and the controls of the checked build. */
#ifndef SNUG_CHECK_H
#define SNUG_CHECK_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

struct snug_damage {
    const char *what;
    const void *where; /* the object, hole or slot */
};

/* Checks every header, table, hole and declared slot, and the checked build's guards and poison.
 * It changes nothing, and neither panics nor leaves the region however that is damaged.
 *
 * Returns: true if the heap is sound. If not, `damage` gets the first fault, unless it is NULL.
 *          Before snug_init, in an interrupt and inside a collection it cannot tell: false.
 * Cost:    linear in the size of the heap; other tasks are held up meanwhile. */
bool snug_verify(struct snug_damage *damage);

/* ---- The checked build ----
 *
 * With SNUG_CHECKED, a mistake stops the program in snug_panic. Without it, these do nothing. */

/* The period that stress mode starts with. */
#ifndef SNUG_STRESS
#define SNUG_STRESS 0
#endif
#if SNUG_STRESS && !SNUG_CHECKED
#error "SNUG_STRESS needs SNUG_CHECKED=1"
#endif

/* Called for what looks like a mistake but could be chance. It may run under the heap's lock, so
 * it must not wait or use the heap. The default prints on the host, and does nothing elsewhere;
 * define this function to replace it. */
void snug_warn(const char *what, const void *where);

#if SNUG_CHECKED
/* Collects, moves every object that may move and has anywhere to go, and poisons what it leaves.
 *
 * Cost: linear in the size of the heap and of the static data. */
void snug_checked_shake(void);

/* Stress mode: a shake at every `period`th allocation; 0 for none. It survives snug_init. */
void snug_checked_stress(unsigned period);
#else
SNUG_INLINE void snug_checked_shake(void)
{
}

SNUG_INLINE void snug_checked_stress(unsigned period)
{
    (void)period;
}
#endif

#ifdef __cplusplus
}
#endif
#endif
