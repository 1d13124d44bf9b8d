/** @file
 * A walk over everything in the heap. */
#ifndef SNUG_WALK_H
#define SNUG_WALK_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** An object, a fixed block or a stretch of free memory. */
struct snug_item {
    const void *address;   /**< Its first byte of data. */
    size_t size_bytes;     /**< Its size, with its header. */
    const char *type_name; /**< A declared name, "free", "bytes", "refs", "untyped" or "pool". */
    unsigned pins;         /**< Its explicit pins. */
    bool free;             /**< Whether it is free memory. */
    bool fixed;            /**< Whether it is a fixed block. */
};

/** Calls `visit` for each item, in address order within each bank, until it returns false.
 *
 * Objects that have died since the last collection are included. Other tasks wait meanwhile, and
 * `visit` must not allocate or collect.
 *
 * @cost Linear in the number of items. It allocates nothing. */
void snug_walk(bool (*visit)(const struct snug_item *item, void *context), void *context);

#ifdef __cplusplus
}
#endif
#endif
