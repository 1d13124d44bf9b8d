/* SNUG_HEAP_STACK_BYTES is enough for a task that uses every feature. */
#include "snug_banks.h"
#include "snug_final.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_variant.h"
#include "snug_weak.h"
#include "tasks.h"

enum {
    ROUNDS = SNUG_CHECKED ? 400 : 2500,
    TABLE = 24,
    FIRST_BYTES = 5000,
};

struct node {
    struct node *left, *right;
    void *undeclared;
};
SNUG_TYPE(node, struct node, left, right);
SNUG_POOL_TYPE(cell, struct node, left, right);

struct wide {
    struct node *first;
    int between[40];
    struct node *last;
};
SNUG_POOL_TYPE(wide, struct wide, first, last);

struct value {
    bool is_node;
    union {
        struct node *node;
        int number;
    } as;
};
SNUG_VARIANT_TYPE(value, struct value, is_node, (), SNUG_WHEN(true, as.node));

static struct node *table[TABLE];
SNUG_ROOT(table);
static void *others[4];
SNUG_ROOT(others);

static void *block;
static volatile bool is_done;

static uint32_t below(uint32_t bound)
{
    static uint32_t state = 1;

    state = state * 1664525U + 1013904223U;
    return (state >> 8) % bound;
}

static void do_nothing(void)
{
}

static void finalise(void *object)
{
    (void)object;
}

static bool refuse(size_t size_bytes)
{
    (void)size_bytes;
    return false;
}

static inline __attribute__((always_inline)) void use_a_feature(struct node *node)
{
    void *made;

    switch (below(60)) {
    case 0:
        others[below(4)] = snug_weak(node);
        break;
    case 1:
        (void)snug_add_finaliser(node, finalise);
        break;
    case 2:
        others[below(4)] = made = snug_new(wide);
        if (made) {
            ((struct wide *)made)->last = node;
        }
        break;
    case 3:
        made = snug_fixed_resize(block, below(2000));
        block = made ? made : block;
        break;
    case 4:
        others[0] = snug_resize(snug_refs(2), below(3000));
        break;
    case 5:
        (void)snug_linearise(0);
        break;
    case 6:
        (void)snug_bytes_waiting(FIRST_BYTES - 1000, 2, SNUG_NO_LOCALS);
        break;
    case 7:
        CHECK(snug_pin(node));
        (void)snug_bytes_in(SNUG_MEMORY_DMA, 1500);
        CHECK(snug_unpin(node));
        break;
    case 8:
        (void)snug_idle();
        (void)snug_run_finalisers();
        break;
    default:
        break;
    }
}

static void use_everything(void *unused)
{
    struct value *volatile const held = snug_new(value);

    (void)unused;
    held->is_node = true;
    for (int round = 0; round < ROUNDS; round++) {
        struct node *const node = below(2)   ? snug_new(cell)
                                  : below(2) ? snug_new(node)
                                             : snug_new_waiting(node, 2, SNUG_NO_LOCALS);

        if (node) {
            node->left = below(2) ? table[below(TABLE)] : NULL;
            node->undeclared = below(8) ? NULL : table[below(TABLE)];
            table[below(TABLE)] = node;
            held->as.node = node->left;
            use_a_feature(node);
        }
    }
    is_done = true;
}

static void be_preempted(void *unused)
{
    (void)unused;
    while (!is_done) {
        SNUG_KEEP(table[0]);
        SNUG_KEEP(&table[1]);
    }
}

static void every_feature_keeps_to_the_heaps_share_of_a_stack(void)
{
    static char first[FIRST_BYTES], second[2000];
    static struct snug_bank bank;
    SNUG_STACK(stack, 512 + SNUG_HEAP_STACK_BYTES);
    SNUG_STACK(small_stack, 128);
    static struct snug_task user, other;

    CHECK_EQ(snug_init(first, sizeof first), SNUG_OK);
    CHECK_EQ(snug_add_bank(&bank, second, sizeof second, SNUG_MEMORY_DMA), SNUG_OK);
    snug_on_collecting(do_nothing);
    snug_on_out_of_memory(refuse);
    CHECK(snug_task_start(&user, &(struct snug_task_config){"user", use_everything, NULL, stack,
                                                            sizeof stack, HIGH, false}));
    CHECK(
        snug_task_start(&other, &(struct snug_task_config){"other", be_preempted, NULL, small_stack,
                                                           sizeof small_stack, LOW, false}));
    snug_kernel_run(NULL);

    /* This counts the task's own frame, and any context that was saved at the deepest point. */
    const size_t used =
        (size_t)((char *)user.stack_top - (char *)user.stack_limit) - snug_task_stack_unused(&user);

    check_note("stack bytes used", used);
    CHECK(snug_stats().slides > 0 &&
          used <= SNUG_STACK_BYTES(SNUG_HEAP_STACK_BYTES) - SNUG_STACK_GUARD_BYTES);
}

int main(void)
{
    RUN(every_feature_keeps_to_the_heaps_share_of_a_stack);
    return check_summary();
}
