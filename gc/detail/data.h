/* The functions that snug_data.h and snug.hpp call. Unlike those, this needs no library. */
#ifndef SNUG_DETAIL_DATA_H
#define SNUG_DETAIL_DATA_H

#include "type.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Any SNUG_VECTOR. */
struct __attribute__((may_alias)) snug_vector {
    char *items;
    size_t count, capacity;
};

/* Adds `count` items, and returns the first. They are cleared unless `kind` is bytes. */
void *snug_vector_extend(struct snug_vector *vector, size_t count, size_t item_bytes, uint32_t kind)
    SNUG_AS_BUILT(snug_vector_extend);

/* The record that SNUG_MEMBERS has made for a class. */
const struct snug_type *snug_find_class(const char *name, size_t size_bytes, uint32_t slots);

#ifdef __cplusplus
}
#endif
#endif
