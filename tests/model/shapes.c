/* Each kind of object, declared to the heap and, separately, spelled out word by word. */
#include "model.h"

#include "snug_data.h"
#include "snug_pool.h"
#include "snug_variant.h"

struct link {
    struct link *next;
};
SNUG_TYPE(link, struct link, next);

struct node {
    struct node *left;
    void *context;
    struct node *right;
};
SNUG_TYPE(node, struct node, left, right);
SNUG_EXACT_TYPE(exact_node, struct node, right, left);

/* The longest simple type. */
struct wide {
    uintptr_t first;
    struct {
        void *name;
        uintptr_t number;
    } ports[2];
    uintptr_t middle[23];
    void *last[3];
};
SNUG_TYPE(wide, struct wide, ports[0].name, ports[1].name, last);

struct lengthy {
    void *first;
    uintptr_t gap[2];
    void *many[30];
    uintptr_t number;
    struct link link;
};
SNUG_TYPE(lengthy, struct lengthy, link.next, many, first, many[3]);
SNUG_EXACT_TYPE(exact_lengthy, struct lengthy, many, link.next);

struct odd {
    char letters[13];
};
SNUG_TYPE(odd, struct odd);

struct vector {
    uintptr_t count;
    struct vector *parent;
    void *items[];
};
SNUG_FLEX_TYPE(vector, items, struct vector, parent);
SNUG_EXACT_FLEX_TYPE(exact_vector, items, struct vector);

struct text {
    struct text *next;
    char letters[];
};
SNUG_FLEX_TYPE(text, letters, struct text, next);
SNUG_EXACT_FLEX_TYPE(exact_text, letters, struct text, next);

struct value {
    uint8_t kind;
    struct value *next;
    union {
        void *pointer;
        uintptr_t number;
    } as;
};
SNUG_VARIANT_TYPE(value, struct value, kind, (next), SNUG_WHEN(1, as.pointer),
                  SNUG_WHEN(3, as.pointer), SNUG_WHEN(5, as.pointer), SNUG_WHEN(7, as.pointer));

struct pair {
    void *first, *second;
};
struct quad {
    struct pair pair;
    uintptr_t number;
    void *last;
};
struct blob {
    struct blob *next;
    uintptr_t numbers[20];
    void *last;
};
SNUG_POOL_TYPE(link_cell, struct link, next);
SNUG_POOL_TYPE(node_cell, struct node, left, right);
SNUG_EXACT_POOL_TYPE(exact_node_cell, struct node, left, right);
SNUG_POOL_TYPE(pair_cell, struct pair, first, second);
SNUG_EXACT_POOL_TYPE(exact_quad_cell, struct quad, pair.second, last);
SNUG_POOL_TYPE(blob_cell, struct blob, next, last);

#define ALLOCATOR(name, single)                                                  \
    static void *allocate_##name(size_t count, enum way way, uint8_t kinds)      \
    {                                                                            \
        if (way == WAY_IN_BANK) {                                                \
            return count == (single) ? snug_new_in(kinds, name)                  \
                                     : snug_new_array_in(kinds, name, count);    \
        }                                                                        \
        if (way == WAY_TRY) {                                                    \
            return snug_try_new(name);                                           \
        }                                                                        \
        return count == (single) ? snug_new(name) : snug_new_array(name, count); \
    }

ALLOCATOR(link, 1)
ALLOCATOR(node, 1)
ALLOCATOR(exact_node, 1)
ALLOCATOR(wide, 1)
ALLOCATOR(lengthy, 1)
ALLOCATOR(exact_lengthy, 1)
ALLOCATOR(odd, 1)
ALLOCATOR(vector, 0)
ALLOCATOR(exact_vector, 0)
ALLOCATOR(text, 0)
ALLOCATOR(exact_text, 0)
ALLOCATOR(value, 1)
ALLOCATOR(link_cell, 1)
ALLOCATOR(node_cell, 1)
ALLOCATOR(exact_node_cell, 1)
ALLOCATOR(pair_cell, 1)
ALLOCATOR(exact_quad_cell, 1)
ALLOCATOR(blob_cell, 1)

static void *allocate_bytes(size_t count, enum way way, uint8_t kinds)
{
    static const char letters[] = "\1\2\3\4\5\6\7\1\2\3\4\5\6\7"; /* they spell no address */

    if (way == WAY_IN_BANK) {
        return snug_bytes_in(kinds, count);
    }
    if (way == WAY_ORDINARY && count - 1 < sizeof letters && count % 2) {
        char *const string = snug_string(letters, count - 1);

        CHECK(!string || (strlen(string) == count - 1 && !strncmp(string, letters, count - 1)));
        return string;
    }
    return way == WAY_TRY ? snug_try_bytes(count) : snug_bytes(count);
}

static void *allocate_untyped(size_t count, enum way way, uint8_t kinds)
{
    if (way == WAY_IN_BANK) {
        return snug_alloc_in(kinds, count);
    }
    if (count % 4 == 3) {
        return snug_resize(NULL, count);
    }
    return snug_alloc(count);
}

static void *allocate_refs(size_t count, enum way way, uint8_t kinds)
{
    if (way == WAY_IN_BANK) {
        return snug_refs_in(kinds, count);
    }
    return snug_refs(count);
}

#define TEN_SLOTS "SSSSSSSSSS"
#define THIRTY_SLOTS TEN_SLOTS TEN_SLOTS TEN_SLOTS

const struct shape shapes[] = {
    [SHAPE_WEAK] = {"bytes", "", "-", 0, WORD_BYTES, 2, NULL},
    [SHAPE_FINALISER] = {"bytes", "", "-", 0, WORD_BYTES, 3, NULL},
    [SHAPE_BYTES] = {"bytes", "", "-", 0, 1, 8, allocate_bytes},
    [SHAPE_UNTYPED] = {"untyped", "", "?", 0, 1, 36, allocate_untyped},
    [SHAPE_REFS] = {"refs", "", "S", 0, WORD_BYTES, 2, allocate_refs},
    {"link", "", "S", 0, sizeof(struct link), 1, allocate_link},
    {"node", "", "S?S", 0, sizeof(struct node), 1, allocate_node},
    {"exact_node", "", "S-S", 0, sizeof(struct node), 1, allocate_exact_node},
    {"wide", "", "?S?S????????????????????????SSS", 0, sizeof(struct wide), 1, allocate_wide},
    {"lengthy", "", "S??" THIRTY_SLOTS "?S", 0, sizeof(struct lengthy), 1, allocate_lengthy},
    {"exact_lengthy", "", "---" THIRTY_SLOTS "-S", 0, sizeof(struct lengthy), 1,
     allocate_exact_lengthy},
    {"odd", "", "?", 0, sizeof(struct odd), 1, allocate_odd},
    {"vector", "?S", "S", sizeof(struct vector), WORD_BYTES, 0, allocate_vector},
    {"exact_vector", "--", "S", sizeof(struct vector), WORD_BYTES, 0, allocate_exact_vector},
    {"text", "S", "?", sizeof(struct text), 1, 0, allocate_text},
    {"exact_text", "S", "-", sizeof(struct text), 1, 0, allocate_exact_text},
    {"value", "", "tSm", 0, sizeof(struct value), 1, allocate_value},
    {"link_cell", "", "S", 0, sizeof(struct link), 1, allocate_link_cell},
    {"node_cell", "", "S?S", 0, sizeof(struct node), 1, allocate_node_cell},
    {"exact_node_cell", "", "S-S", 0, sizeof(struct node), 1, allocate_exact_node_cell},
    {"pair_cell", "", "S", 0, sizeof(struct pair), 1, allocate_pair_cell},
    {"exact_quad_cell", "", "-S", 0, sizeof(struct quad), 1, allocate_exact_quad_cell},
    {"blob_cell", "", "S????????????????????S", 0, sizeof(struct blob), 1, allocate_blob_cell},
};
const size_t shape_count = COUNT_OF(shapes);
