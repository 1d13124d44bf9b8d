/* The document on Snug. Nothing is freed: a value that is replaced or removed just disappears. */
#include "json.h"

#include "snug_variant.h"

SNUG_EXACT_VARIANT_TYPE(json, struct json, kind, (key), SNUG_WHEN(JSON_TEXT, as.text),
                        SNUG_WHEN(JSON_ARRAY, as.children.items),
                        SNUG_WHEN(JSON_OBJECT, as.children.items));

#ifndef HEAP_BYTES
#define HEAP_BYTES 54528
#endif

struct json *json_start(void)
{
    static char region[HEAP_BYTES];
    struct json *const document = snug_init(region, sizeof region) ? NULL : snug_new(json);

    if (document) {
        document->kind = JSON_OBJECT;
    }
    return document;
}

void json_reset(struct json *value, enum json_kind kind)
{
    value->kind = (uint8_t)kind;
    memset(&value->as, 0, sizeof value->as);
}

bool json_set_text(struct json *value, const char *text)
{
    char *const copy = snug_strdup(text);

    if (copy) {
        value->kind = JSON_TEXT;
        value->as.text = copy;
    }
    return copy != NULL;
}

struct json *json_add(struct json *parent, const char *key)
{
    char *const copy = snug_strdup(key);
    struct json *const child = key && !copy ? NULL : snug_vector_new(json, &parent->as.children);

    if (child) {
        child->key = copy;
    }
    return child;
}

void json_remove(struct json *parent, size_t index)
{
    snug_vector_remove(&parent->as.children, index, 1);
}

bool json_with_buffer(size_t size_bytes, void (*use)(char *buffer, size_t size_bytes))
{
    char *const buffer = snug_bytes(size_bytes);

    if (buffer) {
        use(buffer, size_bytes);
    }
    return buffer != NULL;
}

size_t json_heap_bytes(void)
{
    return HEAP_BYTES;
}
