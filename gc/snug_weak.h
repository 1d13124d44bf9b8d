/* Weak references: they follow an object's moves and do not keep it alive. */
#ifndef SNUG_WEAK_H
#define SNUG_WEAK_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A heap object of two pointers. Hold it like any other, and drop it when you are done. */
struct snug_weak;

/* A weak reference to `target`, which may point anywhere into an object. A target outside the
 * heap, NULL included, is kept as it is for ever.
 *
 * Returns: NULL if memory is out, or if `target` is in a fixed block or in free memory.
 * Cost:    an allocation. Each collection then spends constant time on it. */
struct snug_weak *snug_weak(const void *target);

/* The target, as an ordinary pointer; or NULL once a collection has found nothing but weak
 * references and finalisers leading to it. An old object waits for a full one. NULL for `weak`
 * gives NULL.
 *
 * Cost: constant, with no lock. */
void *snug_weak_get(const struct snug_weak *weak);

#ifdef __cplusplus
}
#endif
#endif
