/* Tagged unions. The heap sees no stack here, so each test says who holds an object. */
#include "treatment.h"

#include "snug_check.h"
#include "snug_variant.h"

enum kind {
    NUMBER,
    SINGLE,
    PAIR,
    KINDS,
    NEGATIVE = -3
};

struct value {
    struct value *next;
    uint8_t flags;
    int8_t kind;
    union {
        uintptr_t numbers[2];
        struct node *single;
        struct {
            struct node *left, *right;
        } pair;
        struct node *both[2];
    } as;
};
#define ARMS                                                                    \
    SNUG_WHEN(SINGLE, as.single), SNUG_WHEN(PAIR, as.pair.left, as.pair.right), \
        SNUG_WHEN(NEGATIVE, as.both), SNUG_WHEN(NEGATIVE, as.single)
SNUG_VARIANT_TYPE(value, struct value, kind, (next), ARMS);
SNUG_EXACT_VARIANT_TYPE(exact_value, struct value, kind, (next), ARMS);

struct event {
    union {
        void *pointer;
        uintptr_t number;
    } as;
    uintptr_t words[40];
    uint32_t tag;
};
SNUG_VARIANT_TYPE(event, struct event, tag, (), SNUG_WHEN(0x10000, as.pointer));

static struct value *new_values(bool exact, size_t count)
{
    return exact ? snug_new_array(exact_value, count) : snug_new_array(value, count);
}

static void the_tag_selects_the_slots_of_each_element(void)
{
    for (int exact = 0; exact < 2; exact++) {
        const char other = exact ? '-' : '?';

        start_heap(4096);

        struct value *const values = (struct value *)packed(new_values(exact, 3));
        for (struct value *value = values; value < values + 3; value++) {
            static const int8_t kinds[] = {NUMBER, SINGLE, PAIR, NEGATIVE, 100};

            for (size_t i = 0; i < COUNT_OF(kinds); i++) {
                value->kind = kinds[i];
                value->flags = 0xFF;
                DECLARED(value->next);
                CHECK_EQ(treatment_of(&value->as.numbers[0]), i >= 1 && i <= 3 ? 'S' : other);
                CHECK_EQ(treatment_of(&value->as.numbers[1]), i == 2 || i == 3 ? 'S' : other);
            }
        }
    }
}

static void a_long_variant_with_a_wide_tag_and_no_fields(void)
{
    start_heap(4096);

    struct event *const event = (struct event *)packed(snug_new(event));
    SCANNED(event->as.pointer);
    event->tag = 0x10000;
    DECLARED(event->as.pointer);
    SCANNED(event->words[30]);
    SCANNED(event->words[31]);
    SCANNED(event->words[39]);
}

enum holder {
    NOBODY,
    STACK,
    REGISTER,
    PIN,
    HOLDERS
};

static void hold(enum holder holder, struct value *value)
{
    if (holder == STACK) {
        pretence.stack[0] = (uintptr_t)value;
    } else if (holder == REGISTER) {
        pretence.registers[0] = (uintptr_t)&value->kind;
    } else if (holder == PIN) {
        CHECK(snug_pin(value));
    }
}

static void let_go(enum holder holder, struct value *value)
{
    pretence.stack[0] = pretence.registers[0] = 0;
    CHECK(holder != PIN || snug_unpin(value));
}

static void the_members_of_a_held_object_are_scanned(void)
{
    for (int each = STACK; each < HOLDERS; each++) {
        const enum holder holder = (enum holder)each;

        for (int kind = NUMBER; kind < KINDS; kind++) {
            start_heap(4096);

            struct value *const values = (struct value *)packed(new_values(true, 9));
            values[8].kind = (int8_t)kind;
            hold(holder, values);
            SCANNED(values[8].as.numbers[0]);
            SCANNED(values[8].as.numbers[1]);
            DECLARED(values[8].next);
            let_go(holder, values);
            CHECK_EQ(treatment_of(&values[8].as.numbers[0]), kind == NUMBER ? '-' : 'S');
        }
    }
}

static void even_in_the_first_collection(void)
{
    start_heap(4096);
    leave_garbage(64);

    struct value *const value = snug_new(exact_value);
    hold(STACK, value);
    value->as.single = new_node(7);

    const struct node *const node = value->as.single;
    CHECK_EQ(collect(), footprint(sizeof *value) + footprint(sizeof *node));
    CHECK(value->as.single == node && node->value == 7);
}

/* ---- A model: random changes, in either order, with collections between the stores ---- */

enum {
    MODEL_VALUES = 12,
    MODEL_HEAP_BYTES = 8192,
    MODEL_ROUNDS = ON_HOST && !SNUG_CHECKED ? 1500 : 300,
};

/* What each value must hold: numbers, or the values of its nodes. */
static struct expectation {
    int8_t kind;
    uintptr_t words[2];
} expected[MODEL_VALUES];

static void check_model(void)
{
    for (size_t i = 0; i < MODEL_VALUES; i++) {
        const struct value *const value = (struct value *)roots[0] + i;

        CHECK_EQ(value->kind, expected[i].kind);
        for (int word = 0; word < 2; word++) {
            CHECK_EQ(word < value->kind ? value->as.both[word]->value : value->as.numbers[word],
                     expected[i].words[word]);
        }
    }
}

static void disturb(void)
{
    leave_garbage(random_below(100));
    if (random_below(2)) {
        collect();
    } else if (random_below(2)) {
        turn_over();
    }
    memset(snug_bytes(200), 0x55, 200);
}

static void store_word(size_t index, int word)
{
    struct expectation *const wanted = &expected[index];
    uintptr_t stored = (uintptr_t)memory() + MODEL_HEAP_BYTES - random_below(2000);

    wanted->words[word] = stored;
    if (word < wanted->kind) {
        stored = (uintptr_t)new_node(wanted->words[word] = random_below(1000));
    }
    ((struct value *)roots[0])[index].as.numbers[word] = stored;
}

static void random_changes_match_a_model(void)
{
    for (int exact = 0; exact < 2; exact++) {
        start_heap(MODEL_HEAP_BYTES);
        memset(expected, 0, sizeof expected);
        roots[0] = new_values(exact, MODEL_VALUES);
        for (int round = 0; round < MODEL_ROUNDS; round++) {
            const size_t index = random_below(MODEL_VALUES);
            const enum holder holder = (enum holder)random_below(HOLDERS);
            const size_t tag_step = holder == NOBODY ? 0 : random_below(3);

            expected[index].kind = (int8_t)random_below(KINDS);
            hold(holder, (struct value *)roots[0]);
            for (size_t step = 0; step < 3; step++) {
                if (step == tag_step) {
                    ((struct value *)roots[0])[index].kind = expected[index].kind;
                } else {
                    store_word(index, (int)step - (step > tag_step));
                }
                disturb();
            }
            let_go(holder, (struct value *)roots[0]);
            disturb();
            check_model();
        }
        CHECK(snug_stats().slides > MODEL_ROUNDS);
    }
}

/* ---- A tree ---- */

struct json {
    struct json *sibling;
    uint8_t kind;
    union {
        uintptr_t number;
        char *text;
        struct json *first;
    } as;
};
SNUG_EXACT_VARIANT_TYPE(json, struct json, kind, (sibling), SNUG_WHEN(1, as.text),
                        SNUG_WHEN(2, as.first));

static void a_tree_of_2000_values_ends_in_one_piece(void)
{
    const size_t count = at_most(2000, memory_bytes() / 100);

    start_heap(count * 100);
    for (size_t i = 0; i < count; i++) {
        struct json *const value = snug_new(json);

        leave_garbage(8);
        value->kind = i % 10 == 9 ? 2 : i % 2;
        if (value->kind == 2) {
            value->as.first = (struct json *)roots[0];
            value->sibling = (struct json *)roots[1];
            roots[0] = NULL;
            roots[1] = value;
            continue;
        }
        value->as.number = value->kind ? (uintptr_t)snug_bytes(4) : (uintptr_t)value;
        value->sibling = (struct json *)roots[0];
        roots[0] = value;
    }
    CHECK_EQ(snug_stats().collections, 0);
    CHECK_EQ(collect(), count * footprint(sizeof(struct json)) + (count / 2 - count / 10) * 8);

    const struct snug_stats stats = snug_stats();
    CHECK_EQ(stats.pinned_objects, 0);
    CHECK_EQ(stats.largest_bytes + SNUG_HEADER_BYTES, stats.free_bytes);
}

/* The checked build doubts each address in a word that an exact type does not read. */
void snug_warn(const char *what, const void *where)
{
    (void)where;
    CHECK(strstr(what, "may have lost its object"));
}

int main(void)
{
    RUN(the_tag_selects_the_slots_of_each_element);
    RUN(a_long_variant_with_a_wide_tag_and_no_fields);
    RUN(the_members_of_a_held_object_are_scanned);
    RUN(random_changes_match_a_model);
    if (!SNUG_CHECKED) { /* its guards change the sizes */
        RUN(even_in_the_first_collection);
        RUN(a_tree_of_2000_values_ends_in_one_piece);
    }
    return check_summary();
}
