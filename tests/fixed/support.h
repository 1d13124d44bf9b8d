/* What the tests of fixed blocks share: a fresh heap for each case, and a chain of live objects. */
#ifndef SNUG_TEST_FIXED_SUPPORT_H
#define SNUG_TEST_FIXED_SUPPORT_H

#include "check.h"
#include "snug_check.h"
#include "snug_fixed.h"

#ifndef HEAP_BYTES
#define HEAP_BYTES 32768
#endif

struct link {
    struct link *next;
    uint32_t value[7];
};
SNUG_EXACT_TYPE(link, struct link, next);
static struct link *chain;
SNUG_ROOT(chain);

static uint64_t region[HEAP_BYTES / sizeof(uint64_t)];

/* Overwrites the stack below the caller, where dead frames may hold heap addresses. */
static __attribute__((noinline, no_sanitize_address)) void scrub_stack(void)
{
    volatile uintptr_t words[HEAP_BYTES / 128];

    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        words[i] = 0;
    }
}

static inline void start_fresh(void)
{
    chain = NULL;
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
}

#define RUN_FRESH(function) (start_fresh(), scrub_stack(), RUN(function), CHECK(snug_verify(NULL)))

static inline void fill(void *block, uint8_t tag, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        ((volatile uint8_t *)block)[i] = tag;
    }
}

static inline bool is_filled(const void *block, uint8_t tag, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        if (((const volatile uint8_t *)block)[i] != tag) {
            return false;
        }
    }
    return true;
}

/* Adds links, each after `garbage` dead ones, until there are `count` more or the heap is full. */
static __attribute__((noinline, unused)) size_t grow_chain(size_t count, size_t garbage)
{
    for (size_t made = 0; made < count; made++) {
        for (size_t i = 0; i < garbage; i++) {
            (void)snug_new(link);
        }

        struct link *const link = snug_new(link);
        if (!link) {
            return made;
        }
        link->next = chain;
        chain = link;
    }
    return count;
}

static __attribute__((noinline, unused)) struct snug_stats stats_after_collection(void)
{
    scrub_stack();
    snug_collect();
    return snug_stats();
}

#endif
