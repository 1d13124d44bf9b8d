/** @file
 * Placing objects in the order of a traversal, for chips with a data cache or external RAM. */
#ifndef SNUG_LINEAR_H
#define SNUG_LINEAR_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The most rounds that one call takes for each bank. */
#define SNUG_LINEAR_ROUNDS 16

/** What snug_linearise() achieved. */
struct snug_linear_result {
    size_t placed_bytes; /**< The bytes that are now in order, with their headers. */
    unsigned rounds;     /**< The rounds that it took. Each ends with a compaction. */
    bool complete;       /**< False if some objects kept their old order for lack of free memory. */
};

/** Collects, and places each object after the one that points to it, depth first.
 *
 * The traversal starts from `first`, which may be NULL, and continues from the roots. It follows
 * an object's declared slots in order, but those that lead to the object's own type come last. So
 * a tree lies in preorder, and a list has each payload after its node. Later compactions keep the
 * order.
 *
 * Objects stay in their bank. Pinned objects, cells of pools and objects of 4 KiB or more are not
 * placed, but what they point to is.
 *
 * Each round places as much as the free memory can hold, so the result is complete if about a
 * fifteenth as much is free as is live. Otherwise only the start of the traversal is in order.
 *
 * @return All zeros, having done nothing, in an interrupt handler or inside a collection.
 * @cost About six collections, and two more for each further round, in one pause. The stack that
 *     it needs is constant. */
struct snug_linear_result snug_linearise(const void *first);

#ifdef __cplusplus
}
#endif
#endif
