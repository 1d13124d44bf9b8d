/* A walk over everything in the heap. */
#ifndef SNUG_WALK_H
#define SNUG_WALK_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An object, or a stretch of free memory. */
struct snug_item {
    const void *address;
    size_t size_bytes;     /* with its header */
    const char *type_name; /* declared, or "free", "bytes", "refs", "untyped" or "pool" */
    unsigned pins;         /* explicit ones */
    bool free, fixed;
};

/* Calls `visit` for each item, in address order within each bank, until it returns false. Objects
 * that died since the last collection are included. Other tasks are held up meanwhile, and
 * `visit` must not allocate or collect.
 *
 * Cost: linear in the number of items. It allocates nothing. */
void snug_walk(bool (*visit)(const struct snug_item *item, void *context), void *context);

#ifdef __cplusplus
}
#endif
#endif
