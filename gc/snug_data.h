/** @file
 * Strings and vectors. This header needs the C library.
 *
 * When memory runs out, a call returns NULL or false and changes nothing. Each string is a bytes
 * object. A NULL string counts as a failure, so `snug_append(&text, snug_format("%d", n))` needs
 * only one test. A vector has no lock, so tasks that share one need a mutex. */
#ifndef SNUG_DATA_H
#define SNUG_DATA_H

#include "snug.h"

#include "detail/data.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Vectors ---- */

/** The type of a growable array, with the members `items`, `count` and `capacity`.
 *
 * It is empty when it is all zeros. Declare `items` as a field or a root, so that the array can
 * move. Adding may copy the items to a new array, so keep an index and not a pointer to an item. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type */
#define SNUG_VECTOR(type)       \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/** Adds `value` to a vector of numbers or of pointers, and returns whether it fitted.
 *
 * @cost Constant on average. */
#define snug_vector_push(vector, value) SNUG_PUSH(vector, value, SNUG_JOIN(snug_item_, __COUNTER__))

/** Like snug_vector_push(), for `count` items from the array `values`. */
#define snug_vector_append(vector, values, count)                                            \
    ((void)sizeof((vector)->items == (values)),                                              \
     snug_vector_copy_in(SNUG_AS_VECTOR(vector), (values), (count), sizeof *(vector)->items, \
                         SNUG_ITEM_KIND(vector)))

/** Adds a zeroed item to a vector of the declared type `name`, and returns its address or NULL. */
#define snug_vector_new(name, vector)                                                              \
    ((void)sizeof((vector)->items == (snug_ctype_##name *)0),                                      \
     SNUG_REQUIRE(snug_fixed_##name == 0, "a flexible type cannot be a vector's item"),            \
     (snug_ctype_##name *)snug_vector_extend(SNUG_AS_VECTOR(vector), 1, sizeof(snug_ctype_##name), \
                                             snug_kind_of(&snug_type_##name) |                     \
                                                 SNUG_KIND_COMPOUND))

/** Removes up to `count` items from `index` on, and moves later items down. The room that they
 * leave is zeroed, so it keeps nothing alive. The capacity stays the same.
 *
 * @cost Linear in the items from `index` on. */
#define snug_vector_remove(vector, index, count) \
    snug_vector_cut(SNUG_AS_VECTOR(vector), (index), (count), sizeof *(vector)->items)

/** Removes all items from `index` on. */
#define snug_vector_truncate(vector, index) snug_vector_remove(vector, index, SIZE_MAX)

/** @cond INTERNAL */

#define SNUG_AS_VECTOR(vector) ((struct snug_vector *)(void *)&(vector)->items)
#define SNUG_REQUIRE(fact, text)        \
    (void)__extension__({               \
        SNUG_STATIC_ASSERT(fact, text); \
        0;                              \
    })
#define SNUG_ITEM_KIND(vector)                                                 \
    (SNUG_REQUIRE(__builtin_classify_type(*(vector)->items) < 10,              \
                  "declare the type of these items, and use snug_vector_new"), \
     SNUG_HOLDS_POINTERS(*(vector)->items) ? SNUG_KIND_REFS : SNUG_KIND_BYTES)

/* NOLINTBEGIN(bugprone-macro-parentheses): a name */
/* The value comes first, since working it out may push too. No stale copy stays in the frame. */
#define SNUG_PUSH(vector, value, item)                                               \
    __extension__({                                                                  \
        struct {                                                                     \
            __typeof__(*(vector)->items) content, *place;                            \
            bool fits;                                                               \
        } item;                                                                      \
        item.content = (value);                                                      \
        item.place = (__typeof__(item.place))snug_vector_extend(                     \
            SNUG_AS_VECTOR(vector), 1, sizeof item.content, SNUG_ITEM_KIND(vector)); \
        if ((item.fits = item.place != NULL)) {                                      \
            *item.place = item.content;                                              \
        }                                                                            \
        item.place = NULL, item.content = (__typeof__(item.content))0;               \
        item.fits;                                                                   \
    })
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool snug_vector_copy_in(struct snug_vector *vector, const void *values, size_t count,
                                       size_t item_bytes, uint32_t kind)
{
    void *const place = count ? snug_vector_extend(vector, count, item_bytes, kind) : NULL;

    if (place) {
        memcpy(place, values, count * item_bytes);
    }
    return place || !count;
}

static inline void snug_vector_cut(struct snug_vector *vector, size_t index, size_t count,
                                   size_t item_bytes)
{
    if (index < vector->count) {
        char *const place = vector->items + index * item_bytes;
        const size_t from_index = vector->count - index;
        const size_t later = count < from_index ? from_index - count : 0;
        const size_t removed_bytes = (from_index - later) * item_bytes;

        memmove(place, place + removed_bytes, later * item_bytes);
        memset(place + later * item_bytes, 0, removed_bytes);
        vector->count = index + later;
    }
}

/** @endcond */

/* ---- Strings ---- */

/** Returns a string of the `length` characters at `chars`. */
static inline char *snug_string(const char *chars, size_t length)
{
    char *const copy = chars && length < SIZE_MAX ? (char *)snug_bytes(length + 1) : NULL;

    if (copy) {
        memcpy(copy, chars, length);
        copy[length] = '\0';
    }
    return copy;
}

/** Returns a copy of `string`. */
static inline char *snug_strdup(const char *string)
{
    return string ? snug_string(string, strlen(string)) : NULL;
}

/** Like snug_format(), with the arguments in a `va_list`. */
static inline __attribute__((format(printf, 1, 0))) char *snug_vformat(const char *format,
                                                                       va_list arguments)
{
    char brief[64];
    char *string = NULL;
    va_list again;

    va_copy(again, arguments);

    const int length = vsnprintf(brief, sizeof brief, format, arguments);
    if ((size_t)length < sizeof brief) {
        string = snug_string(brief, (size_t)length);
    } else if (length > 0 && (string = (char *)snug_bytes((size_t)length + 1)) != NULL) {
        (void)vsnprintf(string, (size_t)length + 1, format, again);
    }
    va_end(again);
    return string;
}

/** Returns what printf would print. A result of 64 characters or more is formatted twice. */
/* NOLINTNEXTLINE(cert-dcl50-cpp): as printf */
static inline __attribute__((format(printf, 1, 2))) char *snug_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);

    char *const string = snug_vformat(format, arguments);
    va_end(arguments);
    return string;
}

/** A vector of characters, which is empty when it is all zeros. After the first snug_append(),
 * `items` is a string of `count` characters, even after snug_vector_remove(). */
typedef SNUG_VECTOR(char) snug_text;

/** Adds `string` to the end of `text`, and returns whether it fitted.
 *
 * @cost Constant on average for each character. */
static inline bool snug_append(snug_text *text, const char *string)
{
    const size_t length = string ? strlen(string) : 0;
    char *const place =
        string ? (char *)snug_vector_extend(SNUG_AS_VECTOR(text), length + 1, 1, SNUG_KIND_BYTES)
               : NULL;

    if (place) {
        memcpy(place, string, length);
        place[length] = '\0';
        text->count--;
    }
    return place != NULL;
}

#ifdef __cplusplus
}
#endif
#endif
