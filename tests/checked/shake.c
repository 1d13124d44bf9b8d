/* A shake moves every movable object, however full the heap, and keeps the graph as it was. */
#include "check.h"
#include "hide.h"
#include "random.h"
#include "snug_banks.h"
#include "snug_check.h"
#include "snug_fixed.h"

#include <string.h>

enum {
    COUNT = 48
};

struct item {
    char *peer; /* into the middle of another */
    uint32_t number, bytes;
    uint8_t data[];
};
SNUG_EXACT_FLEX_TYPE(item, data, struct item, peer);

static uint64_t region[3072], second_region[512];
static struct item *items[COUNT];
SNUG_ROOT(items);

static uintptr_t hidden[COUNT];
static uint8_t peers[COUNT];
static bool pinned[COUNT];
static unsigned stayed;

static void start(void)
{
    memset(items, 0, sizeof items);
    memset(pinned, 0, sizeof pinned);
    snug_checked_stress(0);
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
}

static bool put(uint32_t number, size_t bytes)
{
    struct item *const item = items[number] = snug_new_array(item, bytes);

    if (item) {
        item->number = number;
        item->bytes = (uint32_t)bytes;
        memset(item->data, (int)number, bytes);
    }
    return item;
}

static void link_and_note_addresses(void)
{
    for (size_t i = 0; i < COUNT; i++) {
        peers[i] = (uint8_t)random_below(COUNT);
        if (items[i]) {
            items[i]->peer = items[peers[i]] ? (char *)&items[peers[i]]->bytes : NULL;
        }
        hidden[i] = hide(items[i]);
    }
}

static void compare(void)
{
    stayed = 0;
    for (size_t i = 0; i < COUNT; i++) {
        const struct item *const item = items[i];

        if (item) {
            CHECK_EQ(item->number, i);
            CHECK_EQ(item->peer, items[peers[i]] ? &items[peers[i]]->bytes : NULL);
            for (size_t byte = 0; byte < item->bytes; byte++) {
                CHECK_EQ(item->data[byte], i);
            }
            CHECK(!pinned[i] || hidden[i] == hide(item));
            stayed += !pinned[i] && hidden[i] == hide(item);
        }
    }
    CHECK(snug_verify(NULL));
}

static unsigned shake_and_count_stayers(void)
{
    apart(link_and_note_addresses);
    apart(snug_checked_shake);
    apart(compare);
    return stayed;
}

static void fill_a_little(void)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        CHECK(put(i, i == 7 ? 5000 : 20));
    }
}

static void a_packed_heap_moves_every_time(void)
{
    start();
    apart(fill_a_little);
    apart(snug_collect);
    for (unsigned round = 0; round < 10; round++) {
        CHECK_EQ(shake_and_count_stayers(), 0);
    }
}

static void fill_to_the_last_byte(void)
{
    for (uint32_t i = 0; i < COUNT - 1; i++) {
        CHECK(put(i, i % 20 ? 40 : 4500));
    }
    snug_collect();
    CHECK(put(COUNT - 1, snug_stats().largest_bytes - sizeof(struct item)));
    CHECK_EQ(snug_stats().free_bytes, 0);
}

static void a_full_heap_moves_every_time(void)
{
    start();
    apart(fill_to_the_last_byte);
    for (unsigned round = 0; round < 10; round++) {
        CHECK_EQ(shake_and_count_stayers(), 0);
    }
}

static void pin_every_other(void)
{
    for (size_t i = 0; i < COUNT; i += 2) {
        pinned[i] = snug_pin(items[i]);
    }
}

static void objects_between_pins_move(void)
{
    start();
    apart(fill_a_little);
    apart(pin_every_other);
    CHECK_EQ(shake_and_count_stayers(), 0);
    CHECK_EQ(snug_stats().pinned_objects, COUNT / 2);
}

static void mutate(void)
{
    static void *block;
    const uint32_t number = random_below(COUNT);

    if (pinned[number]) {
        CHECK(snug_unpin(items[number]));
    }
    pinned[number] = put(number, random_below(random_below(10) ? 500 : 7000)) &&
                     random_below(8) == 0 && snug_pin(items[number]);
    if (number % 8 == 0) {
        snug_free(block);
        block = snug_fixed_with(random_below(200), 8U << random_below(4), number % 16, 0);
    }
}

static void random_heaps_with_banks_pins_and_fixed_blocks(void)
{
    static struct snug_bank bank;

    start();
    CHECK_EQ(snug_add_bank(&bank, second_region, sizeof second_region, 0), SNUG_OK);
    for (unsigned round = 0; round < 150; round++) {
        snug_checked_stress(round % 3);
        apart(mutate);
        (void)shake_and_count_stayers();
    }
}

static void allocate_one(void)
{
    CHECK(snug_bytes(1));
}

static void stress_shakes_at_every_allocation(void)
{
    start();
    apart(fill_a_little);
    snug_checked_stress(1);
    for (uint32_t round = 1; round <= 5; round++) {
        apart(link_and_note_addresses);
        apart(allocate_one);
        apart(compare);
        CHECK_EQ(stayed, 0);
        CHECK_EQ(snug_stats().collections, round);
    }
    CHECK(snug_try_bytes(1));
    CHECK_EQ(snug_stats().collections, 5);
}

int main(void)
{
    RUN(a_packed_heap_moves_every_time);
    RUN(a_full_heap_moves_every_time);
    RUN(objects_between_pins_move);
    RUN(stress_shakes_at_every_allocation);
    RUN(random_heaps_with_banks_pins_and_fixed_blocks);
    return check_summary();
}
