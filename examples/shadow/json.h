/* A JSON document that is changed in place. A call that fails leaves it as it was. */
#ifndef SHADOW_JSON_H
#define SHADOW_JSON_H

#include "snug_data.h"

enum json_kind {
    JSON_NULL,
    JSON_NUMBER,
    JSON_TEXT,
    JSON_ARRAY,
    JSON_OBJECT
};

struct json {
    char *key; /* in an object */
    uint8_t kind;
    union {
        uint32_t number;
        char *text;
        SNUG_VECTOR(struct json) children;
    } as;
};

/* Starts the heap, and returns an empty object. */
struct json *json_start(void);

/* Makes `value` null, zero or empty. Any kind but JSON_TEXT will do. */
void json_reset(struct json *value, enum json_kind kind);
bool json_set_text(struct json *value, const char *text);

/* A null at the end of an object, or of an array if `key` is NULL. Its siblings may move. */
struct json *json_add(struct json *parent, const char *key);
void json_remove(struct json *parent, size_t index);

/* Calls `use` with a buffer of `size_bytes`, unless the heap refuses it. */
bool json_with_buffer(size_t size_bytes, void (*use)(char *buffer, size_t size_bytes));

/* All the memory that the heap has taken. */
size_t json_heap_bytes(void);

#endif
