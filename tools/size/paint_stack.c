/* Measures the heap's use of the stack by painting, to check the bound that size.py works out.
 *
 * The work takes the collector's deep paths: an overflowing mark stack, interior pointers, large
 * objects, pins and slides from inside an allocation. */
#include "check.h"
#include "snug_banks.h"
#include "snug_idle.h"

#include <string.h>

enum {
    PAINT_WORDS = 512,
    FAN = 120,
    WIDE = 28, /* a short array, with more than the mark stack holds */
    ROUNDS = 2000,
};
#define PAINT 0x5AFE57ACU

struct node {
    struct node *next;
    char *text;
    void *undeclared;
};
SNUG_TYPE(node, struct node, next, text);

struct table {
    void *undeclared;
    struct node *items[];
};
SNUG_FLEX_TYPE(table, items, struct table);

static uint64_t region[4096], second_region[1024];
static struct node **fan;
SNUG_ROOT(fan);
static size_t deepest_bytes;

static __attribute__((noinline)) void *callers_stack_pointer(void)
{
    return __builtin_dwarf_cfa();
}

/* Calls the heap from this very frame, so that all that is touched below it is the heap's. */
static __attribute__((noinline)) void *allocate(size_t size_bytes, uint32_t kind)
{
    volatile uint32_t *const top = callers_stack_pointer();
    volatile uint32_t *word = top - PAINT_WORDS;

    for (size_t i = 0; i < PAINT_WORDS; i++) {
        word[i] = PAINT;
    }

    void *const object = snug_allocate(size_bytes, kind);
    while (*word == PAINT) {
        word++;
    }
    if ((size_t)(top - word) * sizeof *word > deepest_bytes) {
        deepest_bytes = (size_t)(top - word) * sizeof *word;
    }
    return object;
}

static void churn(uint32_t fan_kind)
{
    fan = allocate((FAN + 1) * sizeof *fan, fan_kind);
    for (size_t round = 0; round < ROUNDS; round++) {
        struct node *const node = allocate(sizeof *node, snug_kind_of(&snug_type_node));
        char *const text = allocate(round % 97 ? 40 : 5000, SNUG_KIND_BYTES);

        CHECK(node && text);
        node->text = round % 97 ? text + 20 : NULL;
        node->undeclared = round % 29 ? NULL : node->text;
        fan[1 + round * 7 % FAN] = node;
        if (round % 50 == 0) {
            struct node **const wide = allocate(WIDE * sizeof *wide, SNUG_KIND_REFS);

            CHECK(wide);
            memcpy(wide, fan + FAN - WIDE, WIDE * sizeof *wide);
            fan[0] = (struct node *)wide;
        }
        if (round % 100 == 49) {
            (void)allocate(sizeof region / 2 + 4 * round, SNUG_KIND_BYTES); /* needs a slide */
        }
        CHECK(round % 100 != 99 || !allocate(sizeof region - 1000, SNUG_KIND_BYTES));
    }

    const struct snug_stats stats = snug_stats();
    CHECK(stats.slides > 0 && stats.rescans > 0);
    fan = NULL;
}

static void feed(void)
{
}

int main(void)
{
    static struct snug_bank bank;

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    churn(SNUG_KIND_REFS);
    check_note("painted core", deepest_bytes);

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    CHECK_EQ(snug_add_bank(&bank, second_region, sizeof second_region, 0), SNUG_OK);
    snug_on_collecting(feed);
    CHECK(snug_pin(snug_bytes(8)));
    churn(snug_kind_of(&snug_type_table));
    check_note("painted extended", deepest_bytes);
    return 0;
}
