/* See workload.h. Each worker owns a table of long-lived entries, and replaces them at random
 * among short-lived notes. It picks sizes that hold its share of the heap steady. */
#include "workload.h"

#include <stdio.h>
#include <string.h>

#include "check.h"
#include "heap/state.h"
#include "snug_check.h"

/* The same live data, in a heap that has room for quick collections. */
#ifndef ROOMY
#define ROOMY 0
#endif

enum {
    HEAP_BYTES = (ROOMY ? 96 : 64) * 1024,
    LIVE_PERCENT = ROOMY ? 60 : 90,
    ENTRIES = 432,
    LONGEST_PAYLOAD = 224,
    /* What tasks that are stopped half way, and stale words, may add to the live bytes. */
    SLACK_BYTES = 1536,
    UNTIL_WRAP = 100,
};

struct note {
    struct note *next;
    uint32_t serial;
};
SNUG_EXACT_TYPE(note, struct note, next);

struct entry {
    uint8_t *payload;
    uint32_t serial, length;
};
SNUG_EXACT_TYPE(entry, struct entry, payload);

static struct entry *entries[ENTRIES];
SNUG_ROOT(entries);

static struct worker {
    uint32_t random, serial;
    size_t held_bytes;
} workers[MOST_WORKERS];

static size_t entries_each, share_bytes;

static uint32_t below(struct worker *worker, uint32_t bound)
{
    worker->random = worker->random * 1664525U + 1013904223U;
    return (worker->random >> 16) * bound >> 16;
}

static size_t cost_of(size_t length)
{
    return (snug_granules_for(sizeof(struct entry)) + snug_granules_for(length)) *
           SNUG_GRANULE_BYTES;
}

static uint8_t tag_of(const struct entry *entry)
{
    return (uint8_t)(entry->serial * 31 + entry->length);
}

static void check_entry(const struct entry *entry)
{
    const uint8_t *const payload = entry->payload;

    CHECK(entry->length > 0 && entry->length <= LONGEST_PAYLOAD);
    CHECK(payload[0] == tag_of(entry) && payload[entry->length / 2] == tag_of(entry) &&
          payload[entry->length - 1] == tag_of(entry));
}

/* Two allocations, of which one in four is a resize. */
static __attribute__((noinline)) void replace(struct worker *worker, struct entry **slot)
{
    const uint32_t half = LONGEST_PAYLOAD / 2;
    uint8_t *payload = NULL;

    if (*slot) {
        check_entry(*slot);
        worker->held_bytes -= cost_of((*slot)->length);
        payload = below(worker, 4) == 0 ? (*slot)->payload : NULL;
        *slot = NULL;
    }

    const bool is_short = worker->held_bytes + cost_of(half) > share_bytes;
    const uint32_t length = 1 + below(worker, half) + (is_short ? 0 : half);
    struct entry *const made = snug_new(entry);

    CHECK(made);
    made->payload = payload ? snug_resize(payload, length) : snug_bytes(length);
    CHECK(made->payload);
    made->serial = worker->serial++;
    made->length = length;
    memset(made->payload, tag_of(made), length);
    *slot = made;
    worker->held_bytes += cost_of(length);
}

static __attribute__((noinline)) void take_notes(uint32_t first_serial, uint32_t count)
{
    struct note *newest = NULL;

    for (uint32_t i = 0; i < count; i++) {
        struct note *const made = snug_new(note);

        CHECK(made && !made->next && !made->serial);
        *made = (struct note){newest, first_serial + i};
        newest = made;
    }
    for (; newest; newest = newest->next) {
        CHECK_EQ(newest->serial, first_serial + --count);
    }
    CHECK_EQ(count, 0);
}

uint32_t work(size_t index)
{
    struct worker *const worker = &workers[index];
    const uint32_t notes = below(worker, 8);

    take_notes(worker->serial, notes);
    replace(worker, &entries[index * entries_each + below(worker, (uint32_t)entries_each)]);
    take_notes(worker->serial, notes);
    return 2 + 2 * notes;
}

void start_workload(size_t worker_count)
{
    static char region[HEAP_BYTES];

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    snug_heap.collections = snug_heap.slides = UINT32_MAX - UNTIL_WRAP;
    entries_each = ENTRIES / worker_count;
    share_bytes = snug_stats().total_bytes * LIVE_PERCENT / 100 / worker_count;
    for (size_t index = 0; index < worker_count; index++) {
        workers[index].random = (uint32_t)index + 1;
        workers[index].serial = UINT32_MAX - ENTRIES;
        /* As if the rest were there already, so that the sizes come out mixed. */
        workers[index].held_bytes = share_bytes;
        for (size_t i = 0; i < entries_each; i++) {
            workers[index].held_bytes -=
                (i + 1) * share_bytes / entries_each - i * share_bytes / entries_each;
            replace(&workers[index], &entries[index * entries_each + i]);
        }
    }
}

static unsigned long since_start(uint32_t counter)
{
    const uint32_t wrapped = counter + UNTIL_WRAP + 1;

    return wrapped;
}

void report(uint32_t allocations)
{
    size_t held_bytes = 0;

    snug_lock();
    snug_collect();
    for (size_t i = 0; i < ENTRIES; i++) {
        held_bytes += entries[i] ? cost_of(entries[i]->length) : 0;
    }

    const struct snug_stats stats = snug_stats();
    CHECK(snug_verify(NULL));
    snug_unlock();
    printf("%10lu allocations %10lu collections %10lu slides %4lu/1000 live, %4ld bytes unowned\n",
           (unsigned long)allocations, since_start(stats.collections), since_start(stats.slides),
           (unsigned long)(stats.live_bytes * 1000 / stats.total_bytes),
           (long)(stats.live_bytes - held_bytes));
    (void)fflush(stdout);
    CHECK(stats.live_bytes >= held_bytes && stats.live_bytes <= held_bytes + SLACK_BYTES);
    CHECK(stats.live_bytes * 100 >= stats.total_bytes * (LIVE_PERCENT - 2));
    CHECK_EQ(stats.failed_bytes, 0);
}

void finish_workload(void)
{
    const struct snug_stats stats = snug_stats();

    for (size_t i = 0; i < ENTRIES; i++) {
        check_entry(entries[i]);
    }
    CHECK(stats.collections < UINT32_MAX - UNTIL_WRAP);
    CHECK(ROOMY || stats.slides < UINT32_MAX - UNTIL_WRAP);
}
