/* Strings and vectors. */
#include "gc/support.h"

#include "snug_data.h"

struct entry {
    char *name;
    uint32_t number;
};
SNUG_EXACT_TYPE(entry, struct entry, name);

static SNUG_VECTOR(uint16_t) numbers;
static SNUG_VECTOR(const char *) strings;
static SNUG_VECTOR(struct entry) entries;
static snug_text text;
SNUG_ROOT(numbers.items);
SNUG_ROOT(strings.items);
SNUG_ROOT(entries.items);
SNUG_ROOT(text.items);

static void empty_each(void)
{
    memset(&numbers, 0, sizeof numbers);
    memset(&strings, 0, sizeof strings);
    memset(&entries, 0, sizeof entries);
    memset(&text, 0, sizeof text);
}

static void start(size_t region_bytes)
{
    start_heap_with_stack(region_bytes);
    empty_each();
}

static void strings_are_copied_and_formatted(void)
{
    start(4096);
    CHECK(strcmp(snug_strdup("pump"), "pump") == 0 && *snug_strdup("") == '\0');
    CHECK(strcmp(snug_string("pumps", 4), "pump") == 0);
    CHECK(!snug_strdup(NULL) && !snug_string(NULL, 0) && !snug_append(&text, NULL));
    for (int width = 1; width < 200; width++) {
        const char *const string = snug_format("%*d%s", width, 7, "!");

        CHECK_EQ(strlen(string), width + 1);
        CHECK(strcmp(string + width - 1, "7!") == 0);
    }
    CHECK(!snug_format("%5000d", 1));
}

static void text_may_be_appended_to_itself(void)
{
    start(8192);
    CHECK(snug_append(&text, "") && text.count == 0 && *text.items == '\0');
    CHECK(snug_append(&text, "ab"));
    for (int i = 0; i < 9; i++) {
        CHECK(snug_append(&text, text.items));
    }
    CHECK(text.count == 1024 && strlen(text.items) == 1024 && strspn(text.items, "ab") == 1024);
    snug_vector_remove(&text, 1, 1020);
    CHECK(strcmp(text.items, "abab") == 0);
}

static void growth_takes_few_copies(void)
{
    const size_t count = at_most(memory_bytes() / 16, 20000);
    size_t copied = 0;

    start(count * 16);
    for (size_t i = 0; i < count; i++) {
        copied += numbers.count == numbers.capacity ? numbers.count : 0;
        CHECK(snug_vector_push(&numbers, (uint16_t)i));
    }
    CHECK(copied <= 3 * count && numbers.items && numbers.items[count - 1] == count - 1);
}

static void a_failure_changes_nothing(void)
{
    static const uint16_t three[] = {1, 2, 3};

    start(4096);
    while (snug_vector_push(&numbers, (uint16_t)numbers.count)) {
    }

    const size_t count = numbers.count;
    CHECK(count * sizeof(uint16_t) > 4096 / 3 && numbers.capacity == count);
    CHECK(!snug_vector_append(&numbers, numbers.items, 4096 / sizeof(uint16_t) - count));
    for (size_t huge = SIZE_MAX; huge > 4096; huge /= 2) {
        CHECK(!snug_vector_append(&numbers, numbers.items, huge));
    }
    CHECK(snug_vector_append(&numbers, three, 0) && numbers.count == count);
    for (size_t i = 0; i < count; i++) {
        CHECK_EQ(numbers.items[i], i);
    }

    start(4096);
    while (snug_append(&text, "0123456789")) {
    }
    CHECK(text.count % 10 == 0 && strlen(text.items) == text.count);
}

static void items_move_and_removed_ones_die(void)
{
    start_heap(8192);
    empty_each();
    for (int i = 0; i < 30; i++) {
        leave_garbage(8);
        CHECK(snug_vector_push(&strings, snug_format("%d", i)));
        snug_vector_new(entry, &entries)->name = snug_format("%d", i);
    }
    CHECK_EQ(snug_stats().collections, 0);

    const size_t all = collect();
    CHECK_EQ(snug_stats().pinned_objects, 0);
    snug_vector_truncate(&strings, 20);
    snug_vector_remove(&entries, 5, 7);
    snug_vector_remove(&entries, 23, 1);
    CHECK_EQ(all - collect(), 17 * footprint(3));
    CHECK(entries.count == 23 && strcmp(entries.items[5].name, "12") == 0);
    CHECK(!snug_vector_new(entry, &entries)->name);
}

static uint16_t push_two(void)
{
    CHECK(snug_vector_push(&numbers, 1) && snug_vector_push(&numbers, 2));
    return 3;
}

static void a_value_is_worked_out_before_it_is_pushed(void)
{
    start(4096);
    for (size_t i = 0; i < 60; i += 3) {
        CHECK(snug_vector_push(&numbers, push_two()));
        CHECK(numbers.items[i] == 1 && numbers.items[i + 2] == 3);
    }
}

/* ---- A model: each vector follows one plain array, in a heap that keeps sliding ---- */

enum {
    MODEL_ITEMS = 60,
    MODEL_ROUNDS = ON_HOST ? 20000 : 3000,
};

static uint8_t expected[MODEL_ITEMS];

static void add_to_each(uint8_t letter)
{
    const char string[] = {(char)letter, '\0'};
    const uint16_t number = letter;
    struct entry *const entry = snug_vector_new(entry, &entries);

    CHECK(entry && !entry->name && !entry->number);
    entry->number = letter;
    entry->name = snug_format("%c", letter);
    CHECK(snug_vector_append(&numbers, &number, 1));
    CHECK(snug_vector_push(&strings, snug_strdup(string)));
    CHECK(snug_append(&text, string));
}

static void random_changes_match_a_model(void)
{
    size_t count = 0;

    start(SNUG_CHECKED || sizeof(void *) == 8 ? 8192 : 5120);
    for (int round = 0; round < MODEL_ROUNDS; round++) {
        if (round % 200 == 0) {
            count = 0;
            empty_each();
        } else if (count < MODEL_ITEMS && random_below(5)) {
            add_to_each(expected[count++] = (uint8_t)('a' + random_below(26)));
        } else {
            const size_t index = random_below(count + 1);
            const size_t asked = random_below(5);
            const size_t removed = at_most(asked, count - index);

            memmove(expected + index, expected + index + removed, count - index - removed);
            count -= removed;
            snug_vector_remove(&numbers, index, asked);
            snug_vector_remove(&strings, index, asked);
            snug_vector_remove(&entries, index, asked);
            snug_vector_remove(&text, index, asked);
        }
        leave_garbage(random_below(300));
        if (round % 7 == 0) {
            collect();
        }
        CHECK(numbers.count == count && strings.count == count && entries.count == count);
        CHECK(text.count == count && (!text.items || strlen(text.items) == count));
        for (size_t i = 0; i < count; i++) {
            CHECK(numbers.items && strings.items && entries.items && text.items);
            CHECK(numbers.items[i] == expected[i] && entries.items[i].number == expected[i]);
            CHECK(*strings.items[i] == (char)expected[i] && text.items[i] == (char)expected[i]);
            CHECK_EQ(*entries.items[i].name, expected[i]);
        }
    }
}

int main(void)
{
    RUN(strings_are_copied_and_formatted);
    RUN(text_may_be_appended_to_itself);
    RUN(growth_takes_few_copies);
    RUN(a_failure_changes_nothing);
    RUN(items_move_and_removed_ones_die);
    RUN(a_value_is_worked_out_before_it_is_pushed);
    RUN(random_changes_match_a_model);
    return check_summary();
}
