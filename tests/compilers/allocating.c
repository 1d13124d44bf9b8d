/* A bare loop in which every allocation collects, for link-time optimisation, which sees into the
 * allocator. */
#include <string.h>

#include "check.h"
#include "snug.h"
#include "snug_check.h"

enum {
    HEAP_BYTES = 6144,
    POISON = 0xDB,
    SCRUBBED_WORDS = 64,
};

struct tree {
    struct tree *left, *right;
    uint32_t value;
};
SNUG_TYPE(tree, struct tree, left, right);

static char region[HEAP_BYTES];

static void add_garbage(void)
{
    CHECK(snug_bytes(24));
}

static __attribute__((noinline)) void scrub_stack(void)
{
    volatile uintptr_t words[SCRUBBED_WORDS];

    for (size_t i = 0; i < SCRUBBED_WORDS; i++) {
        words[i] = 0;
    }
    (void)words[0];
}

/* Leaves the heap full of garbage, so that the next allocation collects. */
static __attribute__((noinline)) void fill_with_poison(void)
{
    for (size_t bytes; (bytes = snug_stats().largest_bytes) > 0;) {
        bytes = bytes < 500 ? bytes : 500;
        memset(snug_bytes(bytes), POISON, bytes);
    }
}

static void slide_and_poison(void)
{
    snug_collect();
    fill_with_poison();
    scrub_stack();
}

static inline struct tree *new_tree(struct tree *left, struct tree *right, uint32_t value)
{
    fill_with_poison();
    scrub_stack();

    struct tree *const made = snug_new(tree);
    CHECK(made && made != left && made != right);
    *made = (struct tree){left, right, value};
    return made;
}

/* NOLINTNEXTLINE(misc-no-recursion): one half is in a register or a spill slot meanwhile */
static struct tree *grow(uint32_t depth, uint32_t value)
{
    return depth == 0 ? NULL
                      : new_tree(grow(depth - 1, 2 * value), grow(depth - 1, 2 * value + 1), value);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool is_grown(const struct tree *tree, uint32_t depth, uint32_t value)
{
    return depth == 0 ? !tree
                      : snug_size(tree) >= sizeof *tree && tree->value == value &&
                            is_grown(tree->left, depth - 1, 2 * value) &&
                            is_grown(tree->right, depth - 1, 2 * value + 1);
}

static void arguments_survive_each_others_allocation(void)
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);

    const struct tree *const tree = grow(5, 1);
    CHECK(snug_stats().collections >= 31 && is_grown(tree, 5, 1) && snug_verify(NULL));
}

/* More locals than any of the processors has registers that a call preserves. */
#define EACH_LOCAL(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define MAKE_LOCAL(n) const struct tree *const local_##n = new_tree(NULL, NULL, (n));
#define CHECK_LOCAL(n) CHECK(is_grown(local_##n, 1, (n)));

static void locals_survive_in_any_register(void)
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    EACH_LOCAL(MAKE_LOCAL)
    slide_and_poison();
    EACH_LOCAL(CHECK_LOCAL)
}

/* A compiler that sees no other use of a static may keep it in a register across a call, and one
 * that sees no store to a root may assume that it has not changed. */
static struct tree *undeclared, *declared;
SNUG_ROOT(declared);

static __attribute__((noinline)) void plant(void)
{
    add_garbage();
    declared = snug_new(tree);
    add_garbage();
    undeclared = snug_new(tree);
    CHECK(declared && undeclared);
    declared->value = 1;
    undeclared->value = 2;
}

static void statics_are_seen_and_read_again(void)
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    plant();
    scrub_stack();
    slide_and_poison();
    CHECK(is_grown(declared, 1, 1) && is_grown(undeclared, 1, 2));
}

/* With the heap's code inlined, the caller's locals and the heap's own share one frame. */
static __attribute__((flatten)) void a_local_is_never_registered(void)
{
    static struct snug_range range;
    void *slots[2] = {NULL, NULL};

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    CHECK(snug_add_roots(&range, slots, 2));
    CHECK_EQ(range.from, 0);
}

int main(void)
{
    RUN(arguments_survive_each_others_allocation);
    RUN(locals_survive_in_any_register);
    RUN(statics_are_seen_and_read_again);
    RUN(a_local_is_never_registered);
    return check_summary();
}
