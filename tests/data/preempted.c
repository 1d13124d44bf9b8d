/* Tagged unions, vectors and strings, preempted at each instruction; see tests/sweep/sweep.h. */
#include "sweep/nodes.h"

#include "snug_data.h"
#include "snug_variant.h"

enum kind {
    NUMBER,
    NODE
};

struct value {
    uint8_t kind;
    union {
        uintptr_t number;
        struct node *node;
    } as;
};
SNUG_EXACT_VARIANT_TYPE(value, struct value, kind, (), SNUG_WHEN(NODE, as.node));

static SNUG_VECTOR(struct value) values;
static SNUG_VECTOR(struct node *) nodes;
static snug_text text;
SNUG_ROOT(values.items);
SNUG_ROOT(nodes.items);
SNUG_ROOT(text.items);

/* The address that a node had before it could move. No collection scans this. */
static uintptr_t lookalike;

/* A letter is a node with that id, `#` the lookalike number, and `.` zero. */
static const char *expected;

static void prepare(void)
{
    values.count = values.capacity = nodes.count = nodes.capacity = text.count = text.capacity = 0;
    values.items = NULL, nodes.items = NULL, text.items = NULL;
    add_spacer();
    results[0] = new_node('x');
    lookalike = (uintptr_t)results[0];
    for (uint32_t i = 0; i == 0 || values.count < values.capacity; i++) {
        struct value *const value = snug_vector_new(value, &values);

        value->kind = i % 2 ? NUMBER : NODE;
        value->as.number = i % 2 ? lookalike : (uintptr_t)new_node('a' + i);
    }
    while (!nodes.count || nodes.count < nodes.capacity) {
        EXPECT(snug_vector_push(&nodes, new_node((uint32_t)nodes.count)));
    }
    EXPECT(snug_append(&text, "pump"));
}

static void check_values(void)
{
    EXPECT(values.count == strlen(expected));
    for (size_t i = 0; i < values.count; i++) {
        const struct value *const value = &values.items[i];

        EXPECT(value->kind == (expected[i] >= 'a' ? NODE : NUMBER));
        EXPECT(value->kind == NODE ? is_node(value->as.node, (uint32_t)expected[i])
                                   : value->as.number == (expected[i] == '#' ? lookalike : 0));
    }
}

/* Overwrites the registers that a store has used. A preempted task's registers protect the words
 * that they point to in any case, so only then does a variant depend on its holder. */
static __attribute__((noinline)) void overwrite(int a, int b, int c, int d)
{
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d) : : "memory");
}

static void (*const volatile overwrite_registers)(int, int, int, int) = overwrite;

#define IN_ORDER(first, second) ((first), overwrite_registers(0, 0, 0, 0), (second))

/* The value becomes the only way to the node. */
static __attribute__((noinline)) void give_node(struct value *value)
{
    value->as.node = results[0];
    results[0] = NULL;
}

static void pointer_then_tag(void)
{
    struct value *volatile const value = &values.items[1];

    IN_ORDER(give_node(value), value->kind = NODE);
}

static void tag_then_pointer(void)
{
    IN_ORDER(values.items[1].kind = NODE, give_node(&values.items[1]));
}

static void number_then_tag(void)
{
    struct value *volatile const value = &values.items[2];

    IN_ORDER(value->as.number = lookalike, value->kind = NUMBER);
}

static void tag_then_number(void)
{
    IN_ORDER(values.items[2].kind = NUMBER, values.items[2].as.number = lookalike);
}

static void swap_whole_values(void)
{
    const struct value first = values.items[0];

    IN_ORDER(values.items[0] = values.items[1], values.items[1] = first);
}

static void remove_a_value(void)
{
    snug_vector_remove(&values, 0, 1);
}

static void grow_the_values(void)
{
    EXPECT(snug_vector_new(value, &values));
}

static void push_and_remove_nodes(void)
{
    EXPECT(snug_vector_push(&nodes, (struct node *)results[0]));
    snug_vector_remove(&nodes, 0, 1);
}

static void check_nodes(void)
{
    EXPECT(nodes.count == 5 && is_node(nodes.items[4], 'x') && !nodes.items[5]);
    for (uint32_t i = 0; i < 4; i++) {
        EXPECT(is_node(nodes.items[i], i + 1));
    }
}

static void copy_and_append_strings(void)
{
    results[1] = snug_strdup(text.items);
    EXPECT(snug_append(&text, " and valve and tank and ") && snug_append(&text, results[1]));
}

static void check_strings(void)
{
    EXPECT(strcmp(text.items, "pump and valve and tank and pump") == 0);
    EXPECT(strcmp(results[1], "pump") == 0);
}

#define SWEEP_VALUES(act, result) \
    expected = (result);          \
    SWEEP(act, .prepare = prepare, .check = check_values, .slide_only = true)

int main(void)
{
    SWEEP_VALUES(pointer_then_tag, "axc");
    SWEEP_VALUES(tag_then_pointer, "axc");
    SWEEP_VALUES(number_then_tag, "a##");
    SWEEP_VALUES(tag_then_number, "a##");
    SWEEP_VALUES(swap_whole_values, "#ac");
    SWEEP_VALUES(remove_a_value, "#c");
    SWEEP_VALUES(grow_the_values, "a#c.");
    SWEEP(push_and_remove_nodes, .prepare = prepare, .check = check_nodes);
    SWEEP(copy_and_append_strings, .prepare = prepare, .check = check_strings);
    return check_summary();
}
