/* Pauses with and without slices, for timeline.c: a bare loop that keeps half of its heap live.
 *
 *   64 of 1,024 words of static data --> tables --> records --> labels of 8 to 71 bytes
 *
 * It replaces random records at 200 KB/s of a 64 MHz processor, and swaps two every 20,000 cycles.
 */
#include "check.h"
#include "slices/slices.h"
#include "timeline.h"

#include <stdio.h>
#include <string.h>

enum {
    TABLES = 64,
    ROOT_BYTES = 4096,
    MEAN_RECORD_BYTES = 24 + 48 + 4, /* with its label and its slot */
    CYCLES_PER_BYTE = 64000000 / 200000,
    CYCLES_PER_SWAP = 20000,
    BUSY_TURNS = 1500,
};
#define RAM_END 0x22000000U

struct record {
    struct record *twin;
    uint8_t *label;
    uint32_t key, length;
};
SNUG_TYPE(record, struct record, twin, label);

static struct {
    struct record **tables[TABLES];
    uint32_t numbers[ROOT_BYTES / 4 - TABLES];
} statics;
static struct snug_range ranges[3];
static size_t heap_bytes, slots;
static uint32_t next_record, next_swap;

static uint32_t random_below(uint32_t bound)
{
    static uint32_t state = 1;

    state = state * 1664525U + 1013904223U;
    return (state >> 8) % bound;
}

static struct record **random_slot(void)
{
    return &statics.tables[random_below(TABLES)][random_below(slots)];
}

/* Returns the bytes that it took. */
static size_t make_record(struct record **slot)
{
    struct record *const record = snug_new(record);

    CHECK(record);
    record->length = 8 + random_below(64);
    CHECK((record->label = snug_bytes(record->length)));
    record->key = record->label[record->length - 1] = (uint8_t)random_below(256);
    *slot = record;
    return (snug_granules_for(sizeof *record) + snug_granules_for(record->length)) * 8;
}

static void check_records(void)
{
    for (size_t i = 0; i < TABLES * slots; i++) {
        const struct record *const record = statics.tables[i % TABLES][i / TABLES];

        CHECK(record->label[record->length - 1] == record->key);
    }
}

/* With so much garbage among the records that a collection is nearly due. */
static __attribute__((noinline)) void build_heap(bool is_sliced)
{
    struct snug_layout layout;

    memset(statics.tables, 0, sizeof statics.tables);
    snug_port_layout(&layout);
    layout.region = (struct snug_span){(void *)(RAM_END - heap_bytes), (void *)RAM_END};
    CHECK_EQ(snug_init_with(&layout), SNUG_OK);
    /* Of static data, the roots are only `statics`. */
    CHECK(snug_add_skip(&ranges[0], layout.bss.from,
                        (size_t)((char *)&statics - (char *)layout.bss.from)));
    CHECK(snug_add_skip(&ranges[1], &statics + 1,
                        (size_t)((char *)layout.region.from - (char *)(&statics + 1))));
    CHECK(snug_add_roots(&ranges[2], statics.tables, TABLES));
    CHECK(!is_sliced || !snug_use_slices(read_cycles, LONGEST_PAUSE, PERCENT));
    slots = heap_bytes / 2 / MEAN_RECORD_BYTES / TABLES;
    for (size_t i = 0; i < TABLES; i++) {
        CHECK((statics.tables[i] = snug_refs(slots)));
    }
    for (size_t i = 0; i < TABLES * slots; i++) {
        (void)make_record(&statics.tables[i % TABLES][i / TABLES]);
        if (i % 2) {
            (void)make_record(random_slot());
        }
    }
    next_record = next_swap = read_cycles();
}

static __attribute__((noinline)) void change_heap(void)
{
    const uint32_t now = read_cycles();

    if ((int32_t)(now - next_record) >= 0) {
        next_record += make_record(random_slot()) * CYCLES_PER_BYTE;
    } else if ((int32_t)(now - next_swap) >= 0) {
        struct record **const a = random_slot(), **const b = random_slot();
        struct record *const first = *a;

        *a = *b;
        *b = first;
        next_swap += CYCLES_PER_SWAP;
    }
}

static void take_turns(void)
{
    TIMELINE_MARK(MARK_TURN);
    change_heap();
    TIMELINE_MARK(MARK_TURN);
    (void)snug_slice();
}

/* What slices have taken of the region and of static data. */
static size_t ram_bytes(void)
{
    const struct snug_span own = snug_slices.barrier.own;

    return snug_slices.fixed_end - (snug_address)snug_slices.twins + sizeof snug_slices +
           (size_t)((const char *)own.to - (const char *)own.from);
}

static void report(const char *figure)
{
    TIMELINE_MARK(MARK_TURN);
    TIMELINE_MARK(MARK_REPORT);

    const struct snug_stats stats = snug_stats();
    const struct snug_slice_stats done = snug_slices_done();
    printf("figure=%s heap=%u live=%u free=%u largest=%u stalls=%u ram=%u\n", figure,
           (unsigned)heap_bytes, (unsigned)stats.live_bytes, (unsigned)stats.free_bytes,
           (unsigned)stats.largest_bytes, (unsigned)done.stalls, (unsigned)ram_bytes());
    check_records();
    next_record = next_swap = read_cycles();
}

static void measure_whole(uint32_t collections)
{
    build_heap(false);
    while (snug_heap.collections < collections) {
        TIMELINE_MARK(MARK_TURN);
        (void)make_record(random_slot());
    }
    report("whole");
}

static void measure_sliced(uint32_t collections)
{
    build_heap(true);
    while (snug_heap.collections < collections) {
        take_turns();
    }
    report("collect");

    /* The program goes on for the first part of the slide. After that there is only idle time. */
    snug_collect_in_slices();
    while (snug_slices.stage <= SNUG_SWEEPING) {
        take_turns();
    }
    for (size_t turns = 0; turns < BUSY_TURNS && snug_slices.stage > SNUG_SWEEPING;
         turns += snug_slices.stage == SNUG_SLIDING) {
        take_turns();
    }
    if (snug_slices.stage != SNUG_SLIDING) {
        snug_collect_in_slices(); /* it has given way to a collection */
    }
    CHECK(!snug_use_slices(read_cycles, LONGEST_PAUSE, 100));
    do {
        TIMELINE_MARK(MARK_TURN);
    } while (snug_slice());
    CHECK_EQ(snug_slices_done().slides, 1);
    report("slide");
}

int main(void)
{
    static const struct {
        size_t bytes;
        uint32_t collections;
    } heaps[] = {{96 << 10, 12}, {1 << 20, 2}, {8 << 20, 1}};

    for (size_t i = 0; i < sizeof statics.numbers / 4; i++) {
        statics.numbers[i] = random_below(1 << 24) * 255;
    }
    for (size_t i = 0; i < sizeof heaps / sizeof *heaps; i++) {
        heap_bytes = heaps[i].bytes;
        measure_whole(heaps[i].collections);
        measure_sliced(heaps[i].collections);
    }
    return 0;
}
