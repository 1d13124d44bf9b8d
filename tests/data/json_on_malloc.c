/* The shadow's document on the C library's malloc. Its arrays grow as a vector does. */
#include "../../examples/shadow/json.h"

#include <malloc.h>
#include <stdlib.h>

struct json *json_start(void)
{
    struct json *const document = calloc(1, sizeof *document);

    if (document) {
        document->kind = JSON_OBJECT;
    }
    return document;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the document */
void json_reset(struct json *value, enum json_kind kind)
{
    if (value->kind == JSON_TEXT) {
        free(value->as.text);
    } else if (value->kind >= JSON_ARRAY) {
        for (size_t i = 0; i < value->as.children.count; i++) {
            free(value->as.children.items[i].key);
            json_reset(&value->as.children.items[i], JSON_NULL);
        }
        free(value->as.children.items);
    }
    value->kind = (uint8_t)kind;
    memset(&value->as, 0, sizeof value->as);
}

static char *copy_of(const char *text)
{
    char *const copy = text ? malloc(strlen(text) + 1) : NULL;

    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

bool json_set_text(struct json *value, const char *text)
{
    char *const copy = copy_of(text);

    if (copy) {
        json_reset(value, JSON_TEXT);
        value->as.text = copy;
    }
    return copy != NULL;
}

struct json *json_add(struct json *parent, const char *key)
{
    const size_t count = parent->as.children.count;
    char *const copy = copy_of(key);

    if (count == parent->as.children.capacity) {
        const size_t capacity = count + 1 + count / 2;
        struct json *const items = realloc(parent->as.children.items, capacity * sizeof *items);

        if (!items) {
            free(copy);
            return NULL;
        }
        parent->as.children.items = items;
        parent->as.children.capacity = capacity;
    }
    if (key && !copy) {
        return NULL;
    }
    parent->as.children.count++;
    parent->as.children.items[count] = (struct json){.key = copy};
    return &parent->as.children.items[count];
}

void json_remove(struct json *parent, size_t index)
{
    if (index < parent->as.children.count) {
        free(parent->as.children.items[index].key);
        json_reset(&parent->as.children.items[index], JSON_NULL);
        snug_vector_remove(&parent->as.children, index, 1);
    }
}

bool json_with_buffer(size_t size_bytes, void (*use)(char *buffer, size_t size_bytes))
{
    char *const buffer = malloc(size_bytes);

    if (!buffer) {
        return false;
    }
    use(buffer, size_bytes);
    free(buffer);
    return true;
}

/* malloc grows its heap only when it would otherwise fail, so this is the least that would do. */
size_t json_heap_bytes(void)
{
    return mallinfo().arena;
}
