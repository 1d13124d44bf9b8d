/* Finding mistakes: a check of the whole heap, the checked build's controls, and wiping. */
#ifndef SNUG_CHECK_HEAP_H
#define SNUG_CHECK_HEAP_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

struct snug_damage {
    const char *what;
    const void *where; /* the object, hole or slot */
};

/* Checks every header, table, hole and declared slot, in any build. It changes nothing, and
 * neither panics nor leaves the region however the region is damaged.
 *
 * Returns: true if the heap is sound. If not, `damage` gets the first fault, unless it is NULL.
 *          Before snug_init, in an interrupt and inside a collection it cannot tell: false.
 * Cost:    linear in the size of the heap; other tasks are held up meanwhile. */
bool snug_verify(struct snug_damage *damage);

#ifdef __cplusplus
}
#endif
#endif
