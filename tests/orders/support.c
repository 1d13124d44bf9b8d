#include "support.h"

#include <string.h>

/* RISC-V code keeps the rounded addresses of its neighbours in registers, where they would pin. */
enum {
    MARGIN_BYTES = ARENA_BYTES > 16384 ? 4096 : 8
};
static uint64_t arena[(ARENA_BYTES + 2 * MARGIN_BYTES) / sizeof(uint64_t)];
static struct snug_bank banks[2];
static size_t used_bytes, bank_count;
static uint32_t random_state;
volatile size_t stack_gap_bytes = 96;

static void *take_memory(size_t bytes)
{
    uint8_t *const memory = (uint8_t *)arena + MARGIN_BYTES + used_bytes;

    used_bytes += bytes;
    CHECK(used_bytes <= ARENA_BYTES);
    return memory;
}

void start_heap(size_t bytes)
{
    static struct snug_range whole;

    used_bytes = bank_count = 0;
    /* The checked build poisons memory, which then only the heap may write. */
    for (size_t i = 0; !SNUG_CHECKED && i < bytes / sizeof *arena; i++) {
        arena[MARGIN_BYTES / sizeof *arena + i] = 0xA5A5A5A5A5A5A5A5U;
    }
    CHECK_EQ(snug_init(take_memory(bytes), bytes), SNUG_OK);
    memset(banks, 0, sizeof banks); /* their old addresses would pin objects */
    CHECK(SNUG_CHECKED || snug_add_skip(&whole, arena, sizeof arena));
}

struct snug_bank *add_bank(size_t bytes, uint8_t kinds)
{
    CHECK(bank_count < 2);
    CHECK_EQ(snug_add_bank(&banks[bank_count++], take_memory(bytes), bytes, kinds), SNUG_OK);
    return &banks[bank_count - 1];
}

__attribute__((noinline, no_sanitize_address)) void scrub_stack(void)
{
    volatile uintptr_t words[sizeof arena > 16384 ? 512 : 128];

    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        words[i] = 0;
    }
}

__attribute__((noinline)) void churn(void)
{
    for (const uint32_t before = snug_stats().collections; snug_stats().collections == before;) {
        CHECK(snug_bytes(200));
    }
}

void seed_random(uint32_t seed)
{
    random_state = seed * 2654435761U | 1;
}

uint32_t random_below(uint32_t bound)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return (random_state >> 4) % bound;
}

__attribute__((noinline)) uintptr_t hidden(void *const *slot)
{
    return ~(uintptr_t)*slot;
}
