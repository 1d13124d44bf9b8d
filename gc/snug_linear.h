/* The linearising order, for parts with a data cache or external RAM. */
#ifndef SNUG_LINEAR_H
#define SNUG_LINEAR_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The most rounds that one call takes for each bank. */
#define SNUG_LINEAR_ROUNDS 16

struct snug_linear_result {
    size_t placed_bytes; /* now in traversal order, with their headers */
    unsigned rounds;     /* each ends with a slide */
    bool complete;       /* false if some objects kept their old order for lack of free memory */
};

/* Collects, and places each object after the one that refers to it, depth first. The traversal
 * starts from `first`, which may be NULL, and goes on from the roots. It follows an object's
 * declared slots in order, those that lead to its own type last, so a list's payloads lie between
 * its nodes. Later slides keep the order.
 *
 * Objects stay in their bank. Pinned objects, pools and objects of 4 KiB or more are
 * not placed, but what they refer to is.
 *
 * A round places as much as the free memory can hold, so the result is complete if about a
 * sixteenth as much is free as is live. Otherwise the start of the traversal is in order.
 *
 * Returns: all zero, having done nothing, in an interrupt or inside a collection.
 * Cost:    about six collections, and two more for each further round, in one pause. Constant
 * stack. */
struct snug_linear_result snug_linearise(const void *first);

#ifdef __cplusplus
}
#endif
#endif
