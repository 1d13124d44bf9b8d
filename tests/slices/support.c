#include "support.h"

enum {
    PAUSE = 1000
};

SNUG_TYPE(node, struct node, next, other);

void *roots[16];
SNUG_ROOT(roots);

uint32_t steps_in_a_slice = 1;
static uint32_t random_state = 1;

void *spare_memory(void)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    return (void *)(uintptr_t)layout.region.from;
}

void start_plain_heap(size_t region_bytes, size_t short_bytes)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    layout.region.to = (const char *)layout.region.to - short_bytes;
    layout.region.from = (const char *)layout.region.to - region_bytes;
    CHECK_EQ(snug_init_with(&layout), SNUG_OK);
}

uint32_t count_steps(void)
{
    static uint32_t count;

    return count += PAUSE / steps_in_a_slice + 1;
}

void expect_no_refusal(const char *reason)
{
    if (reason) {
        check_fail(__FILE__, __LINE__, reason);
    }
}

void use_slices(void)
{
    expect_no_refusal(snug_use_slices(count_steps, PAUSE, 100));
}

void start_heap(size_t region_bytes)
{
    start_plain_heap(region_bytes, 0);
    steps_in_a_slice = 1;
    use_slices();
}

void run_to(enum snug_stage stage)
{
    for (int slices = 0; snug_slices.stage != stage; slices++) {
        if (snug_slices.stage == SNUG_RESTING) {
            snug_collect_in_slices();
        }
        CHECK(slices < 100000);
        (void)snug_slice();
    }
}

void run_to_rest(void)
{
    for (int slices = 0; snug_slice(); slices++) {
        CHECK(slices < 100000);
    }
}

struct node *new_node(uintptr_t value)
{
    struct node *const node = snug_new(node);

    CHECK(node);
    node->value = value;
    return node;
}

bool is_node(const struct node *node, uintptr_t value)
{
    return snug_object_at((snug_address)node) == (snug_address)node && node->value == value;
}

void check_heap(void)
{
    struct snug_damage damage;

    if (!snug_verify(&damage)) {
        check_note("at", (uintptr_t)damage.where);
        check_fail(__FILE__, __LINE__, damage.what);
    }
}

NOINLINE void clear_dead_frames(void)
{
    volatile uintptr_t words[96];

    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        words[i] = 0;
    }
}

void seed_random(uint32_t seed)
{
    random_state = seed;
}

uint32_t random_below(uint32_t bound)
{
    random_state = random_state * 1664525U + 1013904223U;
    return (random_state >> 8) % bound;
}
