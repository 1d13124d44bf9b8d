/* snug_verify accepts sound heaps, and names each kind of damage. */
#include "check.h"
#include "random.h"
#include "snug_check.h"
#include "snug_internal.h"

#include <string.h>

struct node {
    struct node *next;
    uint32_t value;
    char *label;
};
SNUG_TYPE(node, struct node, next, label);

struct table {
    size_t count;
    void *items[];
};
SNUG_FLEX_TYPE(table, items, struct table);

static uint64_t region[40960 / sizeof(uint64_t)];
static void *kept[16];
SNUG_ROOT(kept);

/* Not declared, so that they stay put. */
static struct node *node;
static struct table *table;
static char *large;
static uintptr_t hole;

static void start(void)
{
    memset(kept, 0, sizeof kept);
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
}

static __attribute__((noinline)) void fill(void)
{
    node = snug_new(node);
    table = snug_new_array(table, 40);
    for (int i = 0; i < 8; i++) {
        CHECK(snug_bytes(200) && snug_pin(snug_new(node)));
    }
    large = snug_bytes(9000);
    CHECK(large);
}

static void build(void)
{
    start();
    fill();
    snug_collect();
    hole = snug_heap.space.holes;
    CHECK(hole && snug_verify(NULL));
}

/* Flips `bits` of a word, expects a report that contains `text`, and flips them back. */
static void expect(void *address, uint32_t bits, const char *text)
{
    struct snug_damage damage;

    *(snug_header *)address ^= bits;
    CHECK(!snug_verify(&damage));
    CHECK(strstr(damage.what, text));
    *(snug_header *)address ^= bits;
    CHECK(snug_verify(&damage) && !damage.what);
}

static void expect_word(void *address, uintptr_t value, const char *text)
{
    const uintptr_t old = *(snug_word *)address;
    struct snug_damage damage;

    *(snug_word *)address = value;
    CHECK(!snug_verify(&damage));
    CHECK(strstr(damage.what, text));
    CHECK_EQ(damage.where, address);
    *(snug_word *)address = old;
}

static void cannot_tell_before_init(void)
{
    CHECK(!snug_verify(NULL));
}

static void churned_heap_is_sound(void)
{
    start();
    for (unsigned step = 0; step < 1500; step++) {
        void **const slot = &kept[random_below(16)];
        const uint32_t choice = random_below(40);

        if (choice == 0) {
            snug_collect();
        } else if (choice < 3) {
            *slot = snug_bytes(random_below(9000));
        } else if (choice < 8) {
            void *const resized = snug_resize(*slot, random_below(300));

            *slot = resized ? resized : *slot;
        } else {
            struct node *const fresh = snug_new_array(node, 1 + random_below(4));

            if (fresh) {
                fresh->next = kept[random_below(16)];
            }
            *slot = fresh;
        }
        CHECK(snug_verify(NULL));
    }
    CHECK(snug_stats().collections > snug_stats().slides);
}

static void each_bit_of_a_size_is_checked(void)
{
    build();
    for (uint32_t bit = 1U << SNUG_SIZE_SHIFT; bit & SNUG_SIZE_MASK; bit <<= 1) {
        expect(snug_header_of((uintptr_t)node), bit, "size");
        expect(snug_header_of((uintptr_t)large), bit, "size");
        expect(snug_header_of(hole), bit, "size");
    }
}

static void flags_types_and_pins_are_checked(void)
{
    build();

    snug_header *const header = snug_header_of((uintptr_t)node);
    expect(header, SNUG_MARKED, "flag");
    expect(header, SNUG_GREY, "flag");
    expect(header, SNUG_PINNED, "flag");
    expect(header, 0x100 << SNUG_TYPE_SHIFT, "no type");
    expect(header, (*header & SNUG_TYPE_MASK) ^ SNUG_KIND_CELLS, "no type");
    expect(snug_header_of(hole), 1U << SNUG_HOLDS_SHIFT, "free memory");
    expect(snug_header_of(hole), SNUG_KIND_FREE, "no hole");
    expect(snug_header_of((uintptr_t)large), SNUG_FIXED, "fixed");
    expect(snug_header_of((uintptr_t)large), 1U << SNUG_HOLDS_SHIFT, "pin");
}

static void expect_start(uintptr_t address, const char *text)
{
    expect(snug_start_word(snug_heap.space.starts, address), snug_start_bit(address), text);
}

static void tables_are_checked(void)
{
    const struct snug_space *const space = &snug_heap.space;

    build();
    expect_start(space->base, "base");
    expect_start(snug_space_end(space), "end");
    expect_start((uintptr_t)table, "map of starts");
    expect_start((uintptr_t)large + 5000, "wrong size");
    expect(snug_page_entry(space, (uintptr_t)large) + 1, 8, "wrong size");
    expect(snug_page_entry(space, (uintptr_t)large) + 2, 8, "wrong owner");
    expect(snug_page_entry(space, space->base), 1, "rescan");

    CHECK(snug_bytes(8) && snug_run_start() + 16 < snug_run_end());
    expect_start(snug_run_start(), "run");
    expect_start(snug_run_start() + 8, "run");
}

static void links_are_checked(void)
{
    build();
    expect_word((void *)hole, 8, "no hole");
    expect_word((void *)hole, hole + 1, "no hole");
    expect_word((void *)hole, hole + 8, "no hole");
    expect_word((void *)hole, (uintptr_t)node, "no hole");
    expect_word((void *)hole, hole, "loops");

    snug_heap.space.rover = (snug_word *)*(snug_word *)hole;
    CHECK(snug_heap.space.rover && snug_verify(NULL));
    expect_word((void *)hole, 0, "cut short");
}

static void declared_slots_are_checked(void)
{
    build();

    void **const refs = snug_refs(3);
    const uintptr_t dead = snug_run_start() + 8;
    expect_word(&node->label, dead, "dead space");
    expect_word(&table->items[39], dead, "dead space");
    expect_word(&refs[2], dead, "dead space");
    expect_word(&kept[15], dead, "dead space");

    table->count = dead;
    node->label = large + 9000;
    CHECK(snug_verify(NULL));
}

/* Whatever it answers, it must come back, and a word that was put right must pass. */
static void garbage_anywhere_is_survived(void)
{
    unsigned found = 0;

    build();
    for (unsigned round = 0; round < 2000; round++) {
        snug_header *const word = (snug_header *)region + random_below(400);
        const uint32_t old = *word;

        *word = random_word() >> random_below(32);
        found += !snug_verify(NULL);
        *word = old;
    }
    CHECK(found > 0 && snug_verify(NULL));
}

int main(void)
{
    RUN(cannot_tell_before_init);
    RUN(churned_heap_is_sound);
    RUN(each_bit_of_a_size_is_checked);
    RUN(flags_types_and_pins_are_checked);
    RUN(tables_are_checked);
    RUN(links_are_checked);
    RUN(declared_slots_are_checked);
    RUN(garbage_anywhere_is_survived);
    return check_summary();
}
