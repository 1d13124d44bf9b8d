/* One measurement of the three orders, on an emulated Cortex-M3. bench.py picks it and judges it.
 *
 * The parameters are the measurement, the heap's bytes, a seed and a count of nodes. */
#include "../bench/board.h"

#include "snug_final.h"
#include "snug_idle.h"
#include "snug_linear.h"
#include "snug_pool.h"
#include "snug_weak.h"

#define MARK(kind) __asm__ volatile("dbg #" #kind : : : "memory")
#define METER_CLEAR() MARK(0)
#define METER_BEGIN() MARK(1)
#define METER_END() MARK(2)
#define APART static __attribute__((noinline))

/* A measurement is one action, plus any of the options. */
enum {
    FILL,
    REPLACE,
    PIN,
    FINALISE,
    COLLECT,
    SLIDE_AND_WALK,
    LINEARISE_AND_WALK,
    ACTION = 7,
    POOLED = 8,
    LIST = 16,        /* else a search tree */
    SPACED = 32,      /* with POOLED: the type is not exact */
    WATCHED = 64,     /* each node has a weak reference and a finaliser */
    FED = 128,        /* the spans are those between feeds of the watchdog */
    BYSTANDERS = 256, /* a cell and a weak reference are live, and linearising has been used */
};

enum {
    MAX_NODES = 1 << 19,
    STEPS = 20000,
    CACHE_BYTES = 16384,
    CACHE_WAYS = 4,
};

struct node {
    struct node *left, *right;
    uint32_t key, value;
};
_Static_assert(sizeof(struct node) == 16, "the figures are for 16-byte nodes");
SNUG_EXACT_TYPE(node, struct node, left, right);
SNUG_EXACT_POOL_TYPE(cell, struct node, left, right);
SNUG_POOL_TYPE(spaced, struct node, left, right);

static struct node *root;
SNUG_ROOT(root);

/* Above the largest heap, where no collection reads. */
#define SCRATCH ((struct node **)((uintptr_t)board_region + (9 << 20)))

static uint32_t random_state;

static uint32_t random_word(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state;
}

static bool wants(uint32_t option)
{
    return board_params.workload & option;
}

static void require(bool condition)
{
    if (!condition) {
        board_exit(4);
    }
}

static struct node *new_node(void)
{
    return wants(SPACED) ? snug_new(spaced) : wants(POOLED) ? snug_new(cell) : snug_new(node);
}

APART void fill(void)
{
    uint32_t count = 0;

    for (struct node *node; (node = new_node()); count++) {
        node->left = root;
        root = node;
    }
    board_report("nodes", count);
    board_report("bytes", snug_stats().total_bytes);
}

static void finalise(void *object)
{
    (void)object;
}

static bool run_finalisers(size_t size_bytes)
{
    (void)size_bytes;
    return snug_run_finalisers() > 0;
}

#define TIMED(call)                                 \
    __extension__({                                 \
        METER_BEGIN();                              \
        const uintptr_t result = (uintptr_t)(call); \
        METER_END();                                \
        require(result);                            \
        result;                                     \
    })

/* Each step acts on one of the nodes in a table, at random. */
APART void step_through_table(uint32_t action)
{
    struct node **const table = snug_refs(board_params.scale);

    for (uint32_t i = 0; i < board_params.scale; i++) {
        require(table && (table[i] = new_node()));
    }
    if (wants(BYSTANDERS)) {
        require((root = snug_new(cell)) && (root->left = (struct node *)snug_weak(root)) &&
                snug_linearise(NULL).complete);
    }
    snug_on_out_of_memory(run_finalisers);
    for (uint32_t i = 0; i < STEPS; i++) {
        struct node **const slot = &table[random_word() % board_params.scale];

        if (action == PIN) {
            TIMED(snug_pin(*slot) && snug_unpin(*slot));
        } else if (action == FINALISE) {
            TIMED(snug_add_finaliser(new_node(), finalise) && (snug_run_finalisers(), true));
        } else {
            *slot = (struct node *)(wants(POOLED) ? TIMED(snug_new(cell)) : TIMED(snug_new(node)));
        }
    }
    board_report("steps", STEPS);
}

/* Links the nodes in an order that has nothing to do with their addresses. If `half_dead`, as many
 * dead nodes lie among them at random. */
APART void build(bool half_dead)
{
    const uint32_t count = board_params.scale;

    require(count <= MAX_NODES);
    for (uint32_t live = 0, dead = half_dead ? 0 : count; live < count || dead < count;) {
        struct node *const node = new_node();

        require(node &&
                (!wants(WATCHED) || (snug_weak(node) && snug_add_finaliser(node, finalise))));
        if (random_word() % (2 * count - live - dead) < count - dead) {
            dead++;
            continue;
        }

        const uint32_t other = random_word() % (live + 1);
        SCRATCH[live++] = SCRATCH[other];
        SCRATCH[other] = node;
    }
    require(snug_stats().collections == 0);
    for (uint32_t i = 0; i < count; i++) {
        struct node *const node = SCRATCH[i];
        struct node **link = &root;

        node->key = random_word();
        while (!wants(LIST) && *link) {
            link = node->key < (*link)->key ? &(*link)->left : &(*link)->right;
        }
        node->left = *link;
        *link = node;
    }
}

/* A set-associative cache that evicts the least recently used line. Each set has its newest first.
 */
struct cache {
    uint32_t line_bytes, misses;
    uint32_t lines[CACHE_BYTES / 32];
};

static void touch(struct cache *cache, uintptr_t address)
{
    const uint32_t line = address / cache->line_bytes;
    uint32_t *const set =
        &cache->lines[line % (CACHE_BYTES / cache->line_bytes / CACHE_WAYS) * CACHE_WAYS];
    uint32_t way = 0;

    while (way < CACHE_WAYS - 1 && set[way] != line) {
        way++;
    }
    cache->misses += set[way] != line;
    for (; way; way--) {
        set[way] = set[way - 1];
    }
    set[0] = line;
}

/* Reads each node once, in preorder. The sum depends on that order and on every key. */
APART void walk(void)
{
    static struct cache wide = {.line_bytes = 64}, narrow = {.line_bytes = 32};
    uint32_t sum = 0;
    size_t waiting = 0;

    for (SCRATCH[waiting++] = root; waiting;) {
        const struct node *const node = SCRATCH[--waiting];

        for (size_t offset = 0; offset < sizeof *node; offset += 4) {
            touch(&wide, (uintptr_t)node + offset);
            touch(&narrow, (uintptr_t)node + offset);
        }
        sum = sum * 31 + node->key;
        if (node->right) {
            SCRATCH[waiting++] = node->right;
        }
        if (node->left) {
            SCRATCH[waiting++] = node->left;
        }
    }
    board_report("checksum", sum);
    board_report("misses_64", wide.misses);
    board_report("misses_32", narrow.misses);
}

APART void scrub_stack(void)
{
    volatile uint32_t words[256];

    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        words[i] = 0;
    }
}

static void feed(void)
{
    METER_END();
    METER_BEGIN();
}

APART void collect(uint32_t action)
{
    struct snug_linear_result result = {0, 0, false};

    if (wants(FED)) {
        snug_on_collecting(feed);
    }
    METER_BEGIN();
    if (action == LINEARISE_AND_WALK) {
        result = snug_linearise(NULL);
    } else {
        snug_collect();
    }
    METER_END();
    board_report("rounds", result.rounds);
    board_report("complete", result.complete);
    board_report("bytes", snug_stats().live_bytes);
}

APART void start(void)
{
    random_state = board_params.seed * 2654435761U | 1;
    require(snug_init(board_region, board_params.heap_bytes) == SNUG_OK);
}

int main(void)
{
    const uint32_t action = board_params.workload & ACTION;

    start();
    METER_CLEAR();
    if (action == FILL) {
        fill();
    } else if (action < COLLECT) {
        step_through_table(action);
    } else {
        build(action == COLLECT);
        scrub_stack();
        collect(action);
        walk();
    }
    return 0;
}
