/* Random fixed blocks among collected objects, against a table of what each should hold. */
#include "snug_banks.h"
#include "snug_idle.h"
#include "support.h"

enum {
    SLOTS = 40
};

/* Addresses are inverted, so that only being fixed can keep a block. */
static struct {
    uintptr_t hidden;
    uint16_t bytes;
    uint8_t tag;
} blocks[SLOTS];
static uint8_t *objects[SLOTS];
SNUG_ROOT(objects);
static uint32_t state;
/* What a block may need beyond the promised bytes: rounding, a bank's table, or a headroom that a
 * collection makes up first. */
static size_t leeway;

static uint32_t below(uint32_t bound)
{
    state = state * 1664525 + 1013904223;
    return (state >> 8) % bound;
}

static size_t any_size(void)
{
    return below(below(24) ? 8U << below(5) : HEAP_BYTES / 4);
}

static bool work_arrives(void)
{
    return below(16) == 0;
}

static void record(size_t slot, void *block, size_t bytes)
{
    CHECK(snug_size(block) >= bytes);
    blocks[slot].hidden = ~(uintptr_t)block;
    blocks[slot].bytes = (uint16_t)bytes;
    blocks[slot].tag = (uint8_t)below(256);
    fill(block, blocks[slot].tag, bytes);
}

static void *take_block(size_t slot)
{
    void *const block = blocks[slot].hidden ? (void *)~blocks[slot].hidden : NULL;

    CHECK(!block || is_filled(block, blocks[slot].tag, blocks[slot].bytes));
    blocks[slot].hidden = 0;
    return block;
}

static void change_block(size_t slot)
{
    void *const old = take_block(slot);
    const size_t old_bytes = old ? blocks[slot].bytes : 0;
    const size_t bytes = any_size();

    if (old && below(3)) {
        snug_free(old);
    } else if (old) {
        void *const block = snug_fixed_resize(old, bytes);

        CHECK(block || bytes > old_bytes);
        CHECK(is_filled(block ? block : old, blocks[slot].tag,
                        bytes < old_bytes ? bytes : old_bytes));
        record(slot, block ? block : old, block ? bytes : old_bytes);
    } else {
        const size_t alignment = below(4) ? 8 : 1U << below(10);
        const size_t promised = snug_stats().largest_bytes;
        void *const block = snug_fixed_with(bytes, alignment, below(2), 0);

        CHECK(block || alignment > 8 || bytes + leeway > promised);
        CHECK_EQ((uintptr_t)block % alignment, 0);
        if (block) {
            record(slot, block, bytes);
        }
    }
}

static void change_object(size_t slot)
{
    const size_t bytes = any_size() + 2;

    CHECK(!objects[slot] || is_filled(objects[slot] + 1, (uint8_t)slot, objects[slot][0]));
    objects[slot] = NULL;
    objects[slot] = snug_bytes(bytes);
    if (objects[slot]) {
        objects[slot][0] = (uint8_t)(bytes - 1);
        fill(objects[slot] + 1, (uint8_t)slot, bytes - 1);
    }
}

static void churn(uint32_t seed)
{
    static struct snug_bank bank;
    static uint64_t more[HEAP_BYTES / 32];

    check_note("seed", seed);
    state = seed;
    start_fresh();
    leeway = 48 + (seed & 1 ? 400U : 0) + (seed & 2 ? HEAP_BYTES / 8U : 0);
    if (seed & 1) {
        CHECK_EQ(snug_add_bank(&bank, more, sizeof more, SNUG_MEMORY_DMA), SNUG_OK);
    }
    if (seed & 2) {
        CHECK(snug_set_headroom(HEAP_BYTES / 8));
    }
    for (int step = 0; step < STEPS; step++) {
        /* Blocks alone at first, which has paths of its own. */
        if (step < STEPS / 8 || below(2)) {
            change_block(below(SLOTS));
        } else {
            change_object(below(SLOTS));
        }
        if ((seed & 4) && below(16) == 0) {
            snug_set_idle(below(2000), work_arrives);
            snug_idle();
        }
        CHECK(below(16) || snug_verify(NULL));
    }
    for (size_t slot = 0; slot < SLOTS; slot++) {
        snug_free(take_block(slot));
        objects[slot] = NULL;
    }
}

static void blocks_and_objects_keep_their_contents(void)
{
    for (uint32_t seed = 0; seed < 8; seed++) {
        churn(seed);
    }
}

int main(void)
{
    RUN(blocks_and_objects_keep_their_contents);
    return check_summary();
}
