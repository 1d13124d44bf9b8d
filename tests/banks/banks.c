/* Further RAM banks: where objects go, statistics by kind, and suspending. */
#include "../timing/support.h"

#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_pool.h"
#include "snug_weak.h"

#include <string.h>

enum {
    BANK_BYTES = 8192,
    DMA = SNUG_MEMORY_DMA,
    FAST = SNUG_MEMORY_FAST,
    EXTERNAL = SNUG_MEMORY_EXTERNAL,
};

SNUG_POOL_TYPE(cell, struct link, next, other);

static char *start_of_bank(size_t bank)
{
    return memory + (bank + 1) * BANK_BYTES;
}

/* The first region is DMA memory; bank 0 is fast, and bank 1 external and also for DMA. */
static void new_heap_with_banks(void)
{
    new_heap(BANK_BYTES);
    snug_set_first_kinds(DMA);
    CHECK_EQ(snug_add_bank(&test_banks[0], start_of_bank(0), BANK_BYTES, FAST), SNUG_OK);
    CHECK_EQ(snug_add_bank(&test_banks[1], start_of_bank(1), BANK_BYTES, DMA | EXTERNAL), SNUG_OK);
}

/* 0 for the first region, then 1 and 2. */
static size_t place_of(const void *object)
{
    CHECK(object);
    return (size_t)((const char *)object - memory) / BANK_BYTES;
}

static void banks_fill_in_order_before_any_collection(void)
{
    for (size_t bytes = 20; bytes < 4000; bytes *= 4) {
        size_t place = 0;

        new_heap_with_banks();
        for (size_t used = 0; used < BANK_BYTES * 9 / 4; used += bytes + 4 + 8 * SNUG_CHECKED) {
            const size_t next = place_of(bytes % 3 == 2 ? snug_bytes(bytes) : snug_alloc(bytes));

            CHECK(next == place || next == place + 1);
            place = next;
        }
        CHECK(place == 2 && snug_stats().collections == 0);
    }
}

static void a_bank_that_overlaps_or_is_in_use_is_refused(void)
{
    static struct snug_bank another;

    new_heap_with_banks();
    CHECK_EQ(snug_add_bank(&test_banks[0], start_of_bank(2), 999, 0), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_add_bank(&another, memory + 8, 999, 0), SNUG_REGION_IN_USE);
    CHECK(snug_suspend_bank(&test_banks[1]));
    CHECK_EQ(snug_add_bank(&another, start_of_bank(2) - 1, 999, 0), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_add_bank(&another, start_of_bank(2), 9, 0), SNUG_REGION_TOO_SMALL);
    CHECK(!snug_suspend_bank(&another) && !snug_resume_bank(&another));
}

static void an_object_gets_and_keeps_the_kind_of_memory_that_it_asks_for(void)
{
    new_heap_with_banks();
    CHECK(!snug_bytes_in(DMA | FAST, 8) && !snug_bytes_in(DMA, BANK_BYTES));
    CHECK(!snug_bytes_in(DMA, SIZE_MAX) && snug_stats().collections == 0);
    for (size_t i = 0; i < 3000; i++) {
        const size_t bytes = i * i % 1500;
        const char *const cleared = snug_alloc_in(FAST, bytes);

        CHECK_EQ(place_of(cleared), 1);
        CHECK(!bytes || (cleared[0] == 0 && memcmp(cleared, cleared + 1, bytes - 1) == 0));
        CHECK_EQ(place_of(held[i % 3] = memset(snug_bytes_in(FAST, bytes), 0xEE, bytes)), 1);
        CHECK_EQ(place_of(snug_refs_in(EXTERNAL, i % 50)), 2);
        CHECK(place_of(snug_bytes_in(DMA, i % 300)) != 1);
    }
    held[0] = held[1] = held[2] = NULL;
    CHECK_EQ(live_bytes(), 0);
    held[0] = snug_alloc_in(DMA, 8);
    held[1] = snug_bytes_in(DMA, 7000);
    CHECK_EQ(place_of(snug_resize(held[0], 7000)), 2);
}

static void a_list_across_banks_slides_within_each(void)
{
    static const uint8_t kinds[] = {DMA, FAST, EXTERNAL};

    new_heap_with_banks();
    for (size_t i = 0; i < 90; i++) {
        CHECK(snug_bytes_in(kinds[i % 3], 20) && push_link(0, kinds[i % 3]));
    }
    CHECK(live_bytes() && list_length(0) == 90);
    CHECK_EQ(snug_stats_in(FAST).largest_bytes + 4 + 8 * SNUG_CHECKED,
             snug_stats_in(FAST).free_bytes);
    for (const struct link *link = held[0]; link; link = link->next) {
        CHECK_EQ(place_of(link), (link->number - 1) % 3);
    }
}

static void statistics_explain_the_refusal_of_one_kind(void)
{
    new_heap_with_banks();
    held[0] = snug_bytes_in(DMA, 7000);
    held[1] = snug_bytes_in(DMA, 7000);
    CHECK(!snug_bytes_in(DMA, 2000));

    const struct snug_stats all = snug_stats();
    const struct snug_stats dma = snug_stats_in(all.failed_kinds);
    CHECK(all.failed_kinds == DMA && all.largest_bytes > 7000 && dma.largest_bytes < 2000);
    CHECK_EQ(dma.total_bytes + snug_stats_in(FAST).total_bytes, all.total_bytes);
    CHECK_EQ(snug_stats_in(0).free_bytes, all.free_bytes);
    CHECK_EQ(snug_stats_in(DMA | FAST).total_bytes, 0);
    CHECK(snug_bytes_in(DMA, dma.largest_bytes));
}

/* ---- Suspending ---- */

#if defined(__linux__)
#include <sys/mman.h>

static void power_bank(size_t bank, bool on)
{
    CHECK(!mprotect(start_of_bank(bank), BANK_BYTES, on ? PROT_READ | PROT_WRITE : PROT_NONE));
}
#else
/* Region `bank` of the Armv7-M MPU forbids all access. */
static void power_bank(size_t bank, bool on)
{
    volatile uint32_t *const mpu = (volatile uint32_t *)0xE000ED94;

    mpu[1] = bank;
    mpu[2] = (uintptr_t)start_of_bank(bank);
    mpu[3] = 1U << 28 | (__builtin_ctz(BANK_BYTES) - 1) << 1 | !on;
    mpu[0] = 5;
    __asm__ volatile("dsb\n isb" ::: "memory");
}
#endif

static void put_to_sleep(size_t bank)
{
    CHECK(snug_suspend_bank(&test_banks[bank]));
    power_bank(bank, false);
}

static void wake_up(size_t bank)
{
    power_bank(bank, true);
    CHECK(snug_resume_bank(&test_banks[bank]));
}

static void churn(void)
{
    for (size_t i = 0; i < 1000; i++) {
        memset(snug_bytes(i % 200), 0xEE, i % 200);
        (void)(i > 800 && snug_idle());
    }
    (void)live_bytes();
}

static void a_suspended_bank_is_not_touched_and_loses_nothing(void)
{
    static const uint8_t kinds[] = {DMA, FAST, EXTERNAL, FAST, DMA, EXTERNAL, EXTERNAL};

    /* In every order, with pointers from each memory to each other. */
    for (size_t order = 0; order < 4; order++) {
        new_heap_with_banks();
        for (size_t i = 0; i < 70; i++) {
            CHECK(snug_bytes_in(kinds[i % 7], 20) && push_link(0, kinds[i % 7]));
        }

        const size_t before = live_bytes();
        put_to_sleep(order % 2);
        churn();
        put_to_sleep(1 - order % 2);
        churn();
        CHECK(!snug_bytes_in(FAST, 4) && !snug_bytes_in(EXTERNAL, 4));
        wake_up(order / 2);
        churn();
        wake_up(1 - order / 2);
        churn();
        CHECK(list_length(0) == 70 && live_bytes() == before);
        held[0] = NULL;
        CHECK_EQ(live_bytes(), 0);
        CHECK_EQ(place_of(snug_bytes(7000)), 0);
        CHECK_EQ(place_of(snug_bytes(7000)), 1);
    }
}

static unsigned finalised;

static void finalise(void *object)
{
    CHECK_EQ(place_of(object), 2);
    finalised++;
}

static void weak_references_and_finalisers_wait_for_a_suspended_bank(void)
{
    new_heap_with_banks();
    held[0] = snug_bytes_in(EXTERNAL, 8);
    held[1] = snug_weak(held[0]);
    CHECK(snug_add_finaliser(held[0], finalise));
    put_to_sleep(1);
    held[0] = NULL;
    churn();
    CHECK(snug_weak_get(held[1]) && snug_finalise_now() == 0);
    wake_up(1);
    CHECK(!snug_suspend_bank(&test_banks[1])); /* the finaliser is due */
    CHECK(snug_run_finalisers() == 1 && finalised == 1 && !snug_weak_get(held[1]));
    CHECK(snug_suspend_bank(&test_banks[1]));
}

static void a_bank_stays_in_use_if_it_cannot_be_suspended(void)
{
    new_heap_with_banks();
    held[0] = snug_refs_in(EXTERNAL, 50);
    for (size_t i = 0; i < 50; i++) {
        void *const target = snug_bytes(4);

        ((void **)held[0])[i] = target;
    }
    held[1] = snug_bytes_in(FAST, snug_stats_in(FAST).largest_bytes - 100);
    held[2] = snug_bytes(snug_stats().largest_bytes);
    held[3] = snug_bytes(snug_stats().largest_bytes);

    const size_t before = live_bytes();
    CHECK(!snug_suspend_bank(&test_banks[1]) && live_bytes() == before);
    held[0] = NULL;
    held[4] = snug_weak(held[1]); /* the heap follows this record in every collection */
    CHECK(place_of(held[4]) == 1 && !snug_suspend_bank(&test_banks[0]));
    held[4] = NULL;
    CHECK(snug_suspend_bank(&test_banks[0]));
}

static void a_fixed_block_sleeps_unless_collections_read_it(void)
{
    static struct snug_range range;

    new_heap_with_banks();

    char *const picture = memset(snug_fixed_with(3000, 8, false, EXTERNAL), 7, 3000);
    void *const scanned = snug_fixed_with(100, 8, true, EXTERNAL);
    CHECK(!snug_suspend_bank(&test_banks[1]));
    snug_free(scanned);
    CHECK(snug_add_roots(&range, memset(picture, 0, 16), 2) && !snug_suspend_bank(&test_banks[1]));
    snug_remove_range(&range);
    put_to_sleep(1);
    churn();
    CHECK(!snug_fixed_with(8, 8, false, EXTERNAL) && live_bytes() < 100);
    snug_free(snug_fixed(7000));
    wake_up(1);
    CHECK(live_bytes() > 3000 && picture[16] == 7 && picture[2999] == 7);
    snug_free(picture);
    (void)live_bytes();
    CHECK_EQ(live_bytes(), 0);
}

static void a_pool_keeps_its_bank_awake_and_a_sleeping_bank_keeps_cells(void)
{
    new_heap_with_banks();
    push_link(0, EXTERNAL);
    ((struct link *)held[0])->other = held[1] = snug_new(cell);
    ((struct link *)held[1])->number = 42;
    held[1] = NULL;
    put_to_sleep(1);
    for (size_t i = 0; i < 1000; i++) {
        CHECK(snug_new(cell));
    }
    churn();
    wake_up(1);
    CHECK_EQ(((struct link *)((struct link *)held[0])->other)->number, 42);
    do {
        struct link *const cell = snug_new(cell);

        cell->next = held[1];
        held[1] = cell;
    } while (place_of(held[1]) == 0);
    /* The checked build makes ordinary objects in place of cells. */
    CHECK(snug_pin(held[1]) && snug_suspend_bank(&test_banks[0]) == SNUG_CHECKED);
}

static void a_new_heap_clears_the_roots_that_lead_into_a_suspended_bank(void)
{
    new_heap_with_banks();
    held[0] = snug_bytes_in(EXTERNAL, 8);
    put_to_sleep(1);
    new_heap(BANK_BYTES);
    power_bank(1, true);
    CHECK(!held[0] && !snug_bytes_in(EXTERNAL, 8));
}

int main(void)
{
    RUN(banks_fill_in_order_before_any_collection);
    RUN(a_bank_that_overlaps_or_is_in_use_is_refused);
    RUN(an_object_gets_and_keeps_the_kind_of_memory_that_it_asks_for);
    RUN(a_list_across_banks_slides_within_each);
    RUN(statistics_explain_the_refusal_of_one_kind);
    RUN(a_suspended_bank_is_not_touched_and_loses_nothing);
    RUN(weak_references_and_finalisers_wait_for_a_suspended_bank);
    RUN(a_bank_stays_in_use_if_it_cannot_be_suspended);
    RUN(a_fixed_block_sleeps_unless_collections_read_it);
    RUN(a_pool_keeps_its_bank_awake_and_a_sleeping_bank_keeps_cells);
    RUN(a_new_heap_clears_the_roots_that_lead_into_a_suspended_bank);
    return check_summary();
}
