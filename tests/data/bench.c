/* Times the calls of snug_data.h, and collections of tagged unions; bench.py runs each row. */
#include "bench/marks.h"

#include "snug_data.h"
#include "snug_variant.h"

/* QEMU writes these, in RAM that the linker does not use. */
static const volatile struct {
    uint32_t row, size;
} *const setting = (const volatile void *)0x21000000;

struct value {
    struct value *next;
    uint8_t kind;
    union {
        char *text;
        uint32_t number;
    } as;
};
SNUG_VARIANT_TYPE(value, struct value, kind, (next), SNUG_WHEN(1, as.text));
SNUG_EXACT_VARIANT_TYPE(exact_value, struct value, kind, (next), SNUG_WHEN(1, as.text));

struct plain {
    struct plain *next;
    uint8_t kind;
    char *text;
};
SNUG_EXACT_TYPE(plain, struct plain, next, text);

static SNUG_VECTOR(uint32_t) numbers;
static SNUG_VECTOR(const char *) strings;
static SNUG_VECTOR(struct plain) items;
static snug_text text;
static struct value *values;
SNUG_ROOT(numbers.items);
SNUG_ROOT(strings.items);
SNUG_ROOT(items.items);
SNUG_ROOT(text.items);
SNUG_ROOT(values);

static char source[1001];

#define TIMED(call)                                             \
    do {                                                        \
        MARK(1);                                                \
        const uintptr_t result = (uintptr_t)(call);             \
        __asm__ volatile(MARK_TEXT(2)::"r"(result) : "memory"); \
        if (!result) {                                          \
            snug_panic("out of memory", NULL);                  \
        }                                                       \
    } while (0)

enum row {
    STRDUP,
    FORMAT,
    APPEND,
    PUSH_NUMBER,
    PUSH_POINTER,
    NEW_ITEM,
    APPEND_NUMBERS,
    TRUNCATE,
    NEW_VARIANT,
    COLLECT_PLAIN,
    COLLECT_VARIANTS,
    COLLECT_EXACT_VARIANTS,
    COLLECT_ARRAY,
};

/* Strings have `size` characters. Vectors start again after `size` calls. */
static void call(enum row row, uint32_t size, uint32_t round)
{
    static const uint32_t ten[10];

    if (round % size == 0) {
        memset(&numbers, 0, sizeof numbers), memset(&strings, 0, sizeof strings);
        memset(&items, 0, sizeof items), memset(&text, 0, sizeof text);
    }
    if (row == STRDUP) {
        TIMED(snug_strdup(source));
    } else if (row == FORMAT) {
        TIMED(snug_format("%s", source));
    } else if (row == APPEND) {
        TIMED(snug_append(&text, "0123456789"));
    } else if (row == PUSH_NUMBER) {
        TIMED(snug_vector_push(&numbers, round));
    } else if (row == PUSH_POINTER) {
        TIMED(snug_vector_push(&strings, source));
    } else if (row == NEW_ITEM) {
        TIMED(snug_vector_new(plain, &items));
    } else if (row == APPEND_NUMBERS) {
        TIMED(snug_vector_append(&numbers, ten, 10));
    } else if (row == NEW_VARIANT) {
        TIMED(snug_new(value));
    } else if (snug_vector_push(&strings, source) && snug_vector_push(&strings, source)) {
        TIMED((snug_vector_truncate(&strings, strings.count - 1), 1));
    }
}

/* A list or an array of `size` values. Every other one has a string, and garbage lies between. */
static __attribute__((noinline)) void build(enum row row, uint32_t size)
{
    if (row == COLLECT_ARRAY) {
        values = snug_new_array(exact_value, size);
    }
    for (uint32_t i = 0; i < size && snug_bytes(4); i++) {
        struct value *const value = row == COLLECT_ARRAY      ? &values[i]
                                    : row == COLLECT_PLAIN    ? (struct value *)snug_new(plain)
                                    : row == COLLECT_VARIANTS ? snug_new(value)
                                                              : snug_new(exact_value);

        value->kind = i % 2;
        value->as.text = i % 2 ? snug_bytes(4) : NULL;
        if (row != COLLECT_ARRAY) {
            value->next = values;
            values = value;
        }
    }
}

int main(void)
{
    const enum row row = (enum row)setting->row;
    const uint32_t size = setting->size;

    if (snug_init((void *)0x21001000, 128 << 10) != SNUG_OK) {
        return 1;
    }
    memset(source, 'a', size < sizeof source ? size : sizeof source - 1);
    if (row >= COLLECT_PLAIN) {
        values = snug_new(value); /* so that this is not the first collection to meet one */
        snug_collect();
        values = NULL;
        build(row, size);
        CLEAR();
        TIMED((snug_collect(), 1));
    }
    for (uint32_t round = 0; row < COLLECT_PLAIN && round < 20000; round++) {
        call(row, size, round);
    }
    return 0;
}
