/* snug_verify accepts sound heaps, and names each kind of damage. */
#include "check.h"
#include "heap/holes.h"
#include "random.h"
#include "snug_check.h"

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
    hole = (uintptr_t)snug_heap.run.holes;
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

static void each_bit_of_a_hole_is_checked(void)
{
    build();
    for (uint32_t bit = 1; bit; bit <<= 1) {
        expect(snug_header_of(hole), bit, "");
        expect((void *)hole, bit, "link");
        expect(&((struct snug_hole *)hole)->check, bit, "link");
    }
}

/* Gives `object` this header for a moment. */
static void expect_header(void *object, uint32_t header, const char *text)
{
    snug_header *const place = snug_header_of((uintptr_t)object);

    expect(place, *place ^ header, text);
}

static void flags_types_and_pins_are_checked(void)
{
    build();

    const uint32_t flagged = snug_kind_of(&snug_type_node) | SNUG_FLAGGED;
    expect_header(node, flagged, "flag");
    expect_header(node, flagged | SNUG_GREY, "flag");
    expect_header(node, flagged | SNUG_PINNED_NOW, "flag");
    expect_header(node, 0x100U << SNUG_KIND_SHIFT, "no type");
    expect_header(node, SNUG_KIND_CELLS, "no type");
    expect_header(snug_bytes(1), snug_kind_of(&snug_type_node), "type disagrees");
    expect_header(large, SNUG_KIND_FREE | SNUG_FLAGGED | SNUG_PINNED | 1, "free memory");
    expect_header(large, SNUG_KIND_FIXED_BYTES + 7, "fixed block's size");

    start();
    expect_header(snug_bytes(1), SNUG_FLAGGED | SNUG_PINNED | 1, "pin");
}

static void expect_start(uintptr_t address, const char *text)
{
    expect(&snug_block_of(&snug_heap.space, address)->starts, snug_bit_of(address), text);
}

static void tables_are_checked(void)
{
    const struct snug_space *const space = &snug_heap.space;

    build();
    expect_start(space->base, "base");
    expect_start(space->end, "end");
    expect_start((uintptr_t)node + 8, "");
    expect_start(hole, "no hole");
    expect(&space->pages[space->base / SNUG_PAGE_BYTES], 1, "rescan");
}

/* A link with the right check, as the heap's own code would write it. */
static void expect_link(uintptr_t next)
{
    struct snug_hole *const record = (struct snug_hole *)hole;
    struct snug_hole *const old = record->next;
    struct snug_damage damage;

    snug_write_hole(record, *snug_header_of(hole), (struct snug_hole *)next);
    CHECK(!snug_verify(&damage) && strstr(damage.what, "hole"));
    snug_write_hole(record, *snug_header_of(hole), old);
    CHECK(snug_verify(NULL));
}

static void links_are_checked(void)
{
    build();
    expect_link(8);
    expect_link(hole);
    expect_link(hole - 1);
    expect_link(hole + 8);
    expect_link((uintptr_t)node);
}

static void chain_of_old_objects_is_checked(void)
{
    start();
    for (size_t i = 0; i < 16; i++) {
        kept[i] = snug_refs(8);
    }
    while (snug_heap.old.from == snug_heap.space.end || !snug_heap.old.rounds) {
        CHECK(snug_bytes(100) && snug_stats().collections < 5);
    }
    CHECK((uintptr_t)kept[3] >= snug_heap.old.from && snug_verify(NULL));
    for (uint32_t bit = 1; bit < 1U << 16; bit <<= 1) {
        expect(snug_header_of((uintptr_t)kept[3]), bit, "chain");
    }
    expect(snug_header_of((uintptr_t)kept[3]), SNUG_KIND_REFS, "chain");
}

static void declared_slots_are_checked(void)
{
    build();

    void **const refs = snug_refs(3);
    const uintptr_t dead = (uintptr_t)snug_bytes(8);

    CHECK(snug_discard((void *)dead));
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
    RUN(each_bit_of_a_hole_is_checked);
    RUN(flags_types_and_pins_are_checked);
    RUN(tables_are_checked);
    RUN(links_are_checked);
    RUN(chain_of_old_objects_is_checked);
    RUN(declared_slots_are_checked);
    RUN(garbage_anywhere_is_survived);
    return check_summary();
}
