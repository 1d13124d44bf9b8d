/** @file
 * Weak references, which follow an object's moves but do not keep it alive. */
#ifndef SNUG_WEAK_H
#define SNUG_WEAK_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @struct snug_weak
 * A weak reference, which is a heap object of two pointers. Hold it like any other object, and
 * drop it when you are done. */
struct snug_weak;

/** Makes a weak reference to `target`, which may point anywhere into an object.
 *
 * A target outside the heap, including NULL, is kept as it is for ever. If snug_resize() copies
 * the object, the reference stays with the old one.
 *
 * @return NULL if memory is out, if `target` is in a fixed block or in free memory, or if the
 *     heap collects in slices.
 * @cost An allocation, and then constant time in each collection. */
struct snug_weak *snug_weak(const void *target);

/** Returns the target as an ordinary pointer.
 *
 * @return NULL once a collection has found that only weak references and finalisers lead to the
 *     target. For a long-lived object that takes a full collection. Also NULL if `weak` is NULL.
 * @cost Constant, with no lock. */
void *snug_weak_get(const struct snug_weak *weak);

#ifdef __cplusplus
}
#endif
#endif
