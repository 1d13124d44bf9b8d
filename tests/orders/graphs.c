/* Seeded random graphs of ordinary objects and cells against a model, under all three orders, with
 * interior and undeclared pointers, pins, banks, weak references, finalisers and idle steps. */
#include "snug_idle.h"
#include "support.h"

#ifndef FIRST_SEED
#define FIRST_SEED 1
#endif

enum {
    SMALL = ARENA_BYTES < 16384,
    NODES = SMALL ? 220 : 2500,
    ROOTS = SMALL ? 12 : 64,
    WATCHED = SMALL ? 8 : 40,
    PINS = 6,
    EDGES = 3, /* the last is undeclared, and only some nodes have it */
};

struct node {
    char *edges[2];
    uint32_t id;
};
struct loose {
    struct node node;
    char *undeclared;
    uint32_t tail;
};
struct wide {
    struct node node;
    char padding[170];
};
SNUG_EXACT_TYPE(plain, struct node, edges);
SNUG_EXACT_POOL_TYPE(cell, struct node, edges);
SNUG_POOL_TYPE(spaced_cell, struct node, edges);
SNUG_TYPE(loose, struct loose, node.edges);
SNUG_POOL_TYPE(loose_cell, struct loose, node.edges);
SNUG_POOL_TYPE(wide_cell, struct wide, node.edges);

static struct node *roots[ROOTS];
static struct snug_weak *weaks[WATCHED];
SNUG_ROOT(roots);
SNUG_ROOT(weaks);

/* Node 0 stands for null. */
static struct {
    struct {
        uint16_t edges[EDGES];
        uint8_t offsets[EDGES];
        bool loose : 1, touches : 1, watched : 1, finalised : 1, reached : 1, seen : 1;
    } nodes[NODES];
    uint16_t roots[ROOTS], weaks[WATCHED], pins[PINS], queue[NODES];
    uintptr_t hidden_pins[PINS];
    uint16_t count;
    unsigned patience, finalisers, cleared, gave_way, partial;
} model;

static char **edge_of(struct node *node, size_t i)
{
    return i < 2 ? &node->edges[i] : &((struct loose *)node)->undeclared;
}

static size_t edge_count(const struct node *node)
{
    return model.nodes[node->id].loose ? EDGES : EDGES - 1;
}

static struct node *follow(struct node *node, size_t i)
{
    char *const pointer = *edge_of(node, i);
    struct node *const target =
        pointer ? (struct node *)(void *)(pointer - model.nodes[node->id].offsets[i]) : NULL;

    CHECK_EQ(target ? target->id : 0, model.nodes[node->id].edges[i]);
    return target;
}

static struct node *pinned(size_t i)
{
    return model.pins[i] ? (struct node *)~model.hidden_pins[i] : NULL;
}

/* Compares all that `start` leads to with the model. To save RAM, the queue holds offsets. */
static void compare_from(struct node *start, uint16_t id)
{
    size_t count = 0;

    CHECK_EQ(start ? start->id : 0, id);
    for (struct node *node = start; node;) {
        const bool fresh = !model.nodes[node->id].seen;

        model.nodes[node->id].seen = true;
        for (size_t i = 0; fresh && i < edge_count(node); i++) {
            const struct node *const target = follow(node, i);

            if (target && !model.nodes[target->id].seen) {
                CHECK(count < NODES);
                model.queue[count++] = (uint16_t)(((const char *)target - (char *)start) / 4);
            }
        }
        node = count ? (struct node *)(void *)((char *)start + 4 * (int16_t)model.queue[--count])
                     : NULL;
    }
}

static void forget_seen(void)
{
    for (size_t id = 0; id < model.count; id++) {
        model.nodes[id].seen = false;
    }
}

APART void compare(void)
{
    CHECK(snug_verify(NULL));
    forget_seen();
    for (size_t i = 0; i < ROOTS; i++) {
        compare_from(roots[i], model.roots[i]);
    }
    for (size_t i = 0; i < PINS; i++) {
        compare_from(pinned(i), model.pins[i]);
    }
    for (size_t id = 0; id < model.count; id++) {
        model.nodes[id].reached = model.nodes[id].seen;
    }
    for (size_t i = 0; i < WATCHED; i++) {
        struct node *const target = snug_weak_get(weaks[i]);

        if (target) {
            compare_from(target, model.weaks[i]);
        } else if (model.weaks[i]) {
            CHECK(!model.nodes[model.weaks[i]].reached);
            model.weaks[i] = 0;
            model.cleared++;
        }
    }
}

static void finalise(void *object)
{
    struct node *const node = object;

    CHECK(model.nodes[node->id].watched && !model.nodes[node->id].finalised);
    CHECK(!model.nodes[node->id].reached);
    model.nodes[node->id].finalised = true;
    model.finalisers--;
    forget_seen();
    compare_from(node, (uint16_t)node->id);
    (void)snug_new(cell);
}

static struct node *pick(void)
{
    struct node *node = roots[random_below(ROOTS)];

    for (uint32_t steps = random_below(12); node && steps; steps--) {
        struct node *const next = follow(node, random_below((uint32_t)edge_count(node)));

        node = next ? next : node;
    }
    return node;
}

static void set_edge(struct node *node, size_t i, struct node *target)
{
    /* A pointer may also lie just past the end, unless that is the next cell. */
    const uint32_t offset = !target || random_below(3)
                                ? 0
                                : random_below(sizeof *target + !model.nodes[target->id].touches);

    *edge_of(node, i) = target ? (char *)target + offset : NULL;
    model.nodes[node->id].edges[i] = target ? (uint16_t)target->id : 0;
    model.nodes[node->id].offsets[i] = (uint8_t)offset;
}

static void set_root(size_t i, struct node *node)
{
    roots[i] = node;
    model.roots[i] = node ? (uint16_t)node->id : 0;
}

static struct node *allocate(uint32_t choice, bool loose)
{
    if (loose) {
        return (struct node *)(choice % 2 ? snug_new(loose) : snug_new(loose_cell));
    }
    switch (choice) {
    case 0:
        return (struct node *)snug_new(wide_cell);
    case 1:
        return snug_new_array(plain, random_below(30) ? 1 + random_below(20) : 400);
    case 2:
        return snug_try_new(cell);
    default:
        return choice < 12 ? snug_new(plain) : choice < 18 ? snug_new(spaced_cell) : snug_new(cell);
    }
}

APART void add_node(uint32_t loose_percent)
{
    const bool loose = random_below(100) < loose_percent;
    const uint32_t choice = random_below(30);
    struct node *const node = allocate(choice, loose);
    struct node *const parent = random_below(8) ? pick() : NULL;

    if (!node) {
        set_root(random_below(ROOTS), NULL);
        return;
    }
    CHECK(!node->edges[0] && !node->edges[1] && !node->id && snug_size(node) >= sizeof *node);
    node->id = model.count++;
    model.nodes[node->id].loose = loose;
    model.nodes[node->id].touches = !loose && (choice == 2 || choice >= 18);
    if (parent) {
        const size_t i = random_below((uint32_t)edge_count(parent));

        set_edge(node, random_below(2), follow(parent, i));
        set_edge(parent, i, node);
    } else {
        const size_t i = random_below(ROOTS);

        set_edge(node, 0, random_below(4) ? roots[i] : NULL);
        set_root(i, node);
    }
}

static void set_pin(size_t i, struct node *node)
{
    CHECK(!model.pins[i] || snug_unpin(pinned(i)));
    CHECK(!node || snug_pin(&node->id));
    model.pins[i] = node ? (uint16_t)node->id : 0;
    model.hidden_pins[i] = ~(uintptr_t)node;
}

APART void change_something(void)
{
    const uint32_t choice = random_below(20);
    struct node *const node = pick();

    if (!node) {
        return;
    }
    if (choice < 4) {
        set_edge(node, random_below((uint32_t)edge_count(node)), choice ? pick() : NULL);
    } else if (choice < 6) {
        const size_t i = random_below(PINS);

        set_pin(i, random_below(2) ? NULL : i && model.pins[0] ? pinned(0) : node);
    } else if (choice < 8) {
        const size_t i = random_below(WATCHED);

        weaks[i] = snug_weak(node);
        model.weaks[i] = weaks[i] ? (uint16_t)node->id : 0;
    } else if (choice < 10 && !model.nodes[node->id].watched) {
        model.nodes[node->id].watched = snug_add_finaliser(node, finalise);
        model.finalisers += model.nodes[node->id].watched;
    } else {
        (void)snug_new(cell);
        (void)snug_bytes(random_below(200));
    }
}

static bool out_of_patience(void)
{
    model.gave_way += model.patience == 1;
    return model.patience && !--model.patience;
}

APART void collect_somehow(void)
{
    const uint32_t choice = random_below(5);

    if (choice == 0) {
        snug_collect();
    } else if (choice == 1) {
        model.partial += !snug_linearise(random_below(2) ? pick() : NULL).complete;
    } else if (choice < 4) {
        model.patience = choice == 2 ? 1 + random_below(NODES / 16) : 0;
        snug_set_idle(1 + random_below(2000), out_of_patience);
        snug_idle();
    }
}

APART void drop_everything(void)
{
    for (size_t i = 0; i < ROOTS; i++) {
        set_root(i, NULL);
    }
    for (size_t i = 0; i < PINS; i++) {
        set_pin(i, NULL);
    }
}

APART void mutate(uint32_t seed)
{
    static struct snug_range skip;

    seed_random(seed);
    start_heap(SMALL ? ARENA_BYTES - 2048 : 8192 + 8 * random_below(6000));
    for (uint32_t banks = random_below(2) * (1 + random_below(2)); banks; banks--) {
        add_bank(SMALL ? 1024 : 8 * (100 + random_below(2000)), 0);
    }
    CHECK(snug_add_skip(&skip, &model, sizeof model));
    for (size_t i = 0; i < sizeof model.nodes; i++) {
        ((uint8_t *)model.nodes)[i] = 0;
    }
    model.count = 1;

    const uint32_t loose_percent = random_below(2) * random_below(20);
    const uint32_t interval = 20 + random_below(400);
    for (uint32_t step = 0; model.count < NODES && step < 4 * NODES; step++) {
        add_node(loose_percent);
        change_something();
        if (random_below(interval) == 0) {
            scrub_stack();
            collect_somehow();
            compare();
            snug_run_finalisers();
        }
    }
    compare();
}

APART void expect_all_to_die(void)
{
    DO(drop_everything());
    COLLECT();
    DO(compare());
    DO(snug_run_finalisers());
    CHECK_EQ(model.finalisers, 0);
    for (size_t i = 0; i < WATCHED; i++) {
        CHECK_EQ(model.weaks[i], 0);
        weaks[i] = NULL;
    }
    COLLECT();
    CHECK_EQ(snug_stats().live_bytes, 0);
}

static void graphs_match_the_model(void)
{
    for (uint32_t seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        check_note("seed", seed);
        DO(mutate(seed));
        expect_all_to_die();
    }
    CHECK(model.cleared && model.gave_way);
    CHECK(model.partial || SMALL || SEEDS < 6);
}

int main(void)
{
    RUN(graphs_match_the_model);
    return check_summary();
}
