/* Marking takes bounded memory and linear work. Work is counted in rescans and, on an emulator, in
 * instructions, which is what a board's clock counts there. */
#include "support.h"

#include "board.h"

enum {
    DEPTH = SNUG_MARK_STACK_DEPTH
};

enum order {
    ASCENDING,
    DESCENDING,
    SHUFFLED
};

struct work {
    uint32_t rescans, counts;
};

/* Leaves `count` nodes in the table in roots[0], in the given order of address. */
static struct node **make_nodes(size_t count, enum order order)
{
    struct node **const nodes = roots[0] = snug_refs(count);

    for (size_t i = 0; i < count; i++) {
        const size_t place = order == DESCENDING ? count - 1 - i : i;
        const size_t other = order == SHUFFLED ? random_below(i + 1) : place;

        nodes[place] = nodes[other];
        nodes[other] = new_node(0);
    }
    return nodes;
}

static void list(struct node **nodes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        nodes[i - 1]->next = nodes[i];
    }
}

/* Whichever field a marker follows first, one of the two combs stacks up every tooth. */
static void left_comb(struct node **nodes, size_t count)
{
    for (size_t i = 0; i + 1 < count; i += 2) {
        nodes[i]->next = nodes[i + 1];
        nodes[i]->other = i + 2 < count ? nodes[i + 2] : NULL;
    }
}

static void right_comb(struct node **nodes, size_t count)
{
    for (size_t i = 0; i + 1 < count; i += 2) {
        nodes[i]->other = nodes[i + 1];
        nodes[i]->next = i + 2 < count ? nodes[i + 2] : NULL;
    }
}

static void tree(struct node **nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        nodes[i]->next = 2 * i + 1 < count ? nodes[2 * i + 1] : NULL;
        nodes[i]->other = 2 * i + 2 < count ? nodes[2 * i + 2] : NULL;
    }
}

static void wide_array(struct node **nodes, size_t count)
{
    (void)count;
    nodes[0]->other = nodes;
}

static struct work timed_collection(void)
{
    const uint32_t rescans = snug_stats().rescans;
    const uint32_t start = snug_board_count();

    snug_collect();

    const uint32_t counts = snug_board_count() - start;
    return (struct work){snug_stats().rescans - rescans, counts};
}

static size_t region_bytes(void)
{
    return at_most(memory_bytes(), 256 << 10);
}

static size_t most_nodes(void)
{
    return region_bytes() / (footprint(sizeof(struct node)) + sizeof(void *) + 2) / 20 * 20;
}

static struct work collect_shape(void (*shape)(struct node **, size_t), size_t count,
                                 enum order order)
{
    start_heap(region_bytes());

    struct node **const nodes = make_nodes(count, order);
    shape(nodes, count);
    roots[0] = nodes[0];

    const struct work work = timed_collection();
    CHECK_EQ(collect(), count * footprint(sizeof(struct node)) +
                            (shape == wide_array ? footprint(count * sizeof *nodes) : 0));
    return work;
}

static void check_linear(const char *name, void (*shape)(struct node **, size_t))
{
    check_begin(name);
    for (int each = ASCENDING; each <= SHUFFLED; each++) {
        const enum order order = (enum order)each;
        const struct work small = collect_shape(shape, most_nodes() / 10, order);
        const struct work large = collect_shape(shape, most_nodes(), order);

        /* A rescan reads one block, and finds at least one object. */
        CHECK(large.rescans <= most_nodes());
        CHECK(shape != list || large.rescans == 0);
        CHECK(shape != wide_array || large.rescans == 0 || DEPTH < 8);
        CHECK(ON_HOST || large.counts <= 15 * small.counts);
    }
    check_end();
}

static void graphs_that_need_about_the_whole_mark_stack_lose_nothing(void)
{
    for (size_t count = 1; count <= DEPTH + 12; count++) {
        start_heap(8192);

        struct node **const nodes = roots[0] = snug_alloc(count * sizeof *nodes);
        for (size_t i = 0; i < count; i++) {
            nodes[i] = new_node(0);
            leave_garbage(8);
            nodes[i]->other = snug_bytes(4);
        }
        CHECK_EQ(collect(), footprint(count * sizeof *nodes) + count * (NODE_BYTES + footprint(4)));
        CHECK(count > DEPTH || snug_stats().rescans == 0);
        CHECK(count != DEPTH + 1 || snug_stats().rescans > 0);
    }
}

static void stale_words_that_overflow_the_mark_stack_keep_no_free_memory(void)
{
    enum {
        COUNT = 28
    };
    uintptr_t holes[COUNT];

    start_heap(8192);
    roots[0] = snug_alloc(sizeof holes);

    void **const kept = roots[1] = snug_alloc(sizeof holes);
    for (size_t i = 0; i < COUNT; i++) {
        holes[i] = (uintptr_t)snug_bytes(24);
        kept[i] = snug_bytes(4);
    }

    const size_t live_bytes = collect();
    for (size_t i = 0; i < COUNT; i++) {
        ((uintptr_t *)roots[0])[i] = holes[i];
    }
    CHECK_EQ(collect(), live_bytes);
}

static uint32_t counts_beside_a_buffer(size_t bytes)
{
    start_heap(region_bytes());
    roots[1] = snug_bytes(bytes);
    collect();
    leave_garbage(8);
    list(make_nodes(20, ASCENDING), 20);
    roots[2] = snug_bytes(snug_stats().largest_bytes - 64);
    collect();
    roots[2] = NULL;
    collect();
    return timed_collection().counts;
}

static void a_packed_pointer_free_buffer_costs_the_same_at_any_size(void)
{
    const uint32_t small = counts_beside_a_buffer(4096);

    CHECK(counts_beside_a_buffer(region_bytes() / 8 * 7) <= small + small / 10);
}

static NOINLINE size_t stack_bytes_of_a_collection(void)
{
    enum {
        PAINTED_WORDS = 256,
        PAINT = 0x0C0FFEE0
    };
    volatile uint32_t *const top = (uint32_t *)__builtin_frame_address(0) - 16;
    size_t words = PAINTED_WORDS;

    for (size_t i = 1; i <= PAINTED_WORDS; i++) {
        *(top - i) = PAINT;
    }
    snug_collect();
    while (*(top - words) == PAINT) {
        words--;
    }
    CHECK(words < PAINTED_WORDS);
    return words * sizeof *top;
}

static void stack_use_does_not_grow_with_the_graph(void)
{
    size_t bytes[2];

    for (size_t large = 0; large < 2; large++) {
        const size_t count = large ? most_nodes() : 4 * DEPTH;

        start_heap(region_bytes());

        struct node **const nodes = make_nodes(count, DESCENDING);
        left_comb(nodes, count);
        roots[0] = nodes[0];
        bytes[large] = stack_bytes_of_a_collection();
    }
    /* The two may reach different helpers, which differ by a frame. */
    CHECK(bytes[1] <= bytes[0] + 64);
}

int main(void)
{
    check_linear("a_list_takes_linear_work", list);
    check_linear("a_left_comb_takes_linear_work", left_comb);
    check_linear("a_right_comb_takes_linear_work", right_comb);
    check_linear("a_tree_takes_linear_work", tree);
    check_linear("a_wide_array_takes_linear_work", wide_array);
    RUN(graphs_that_need_about_the_whole_mark_stack_lose_nothing);
    RUN(stale_words_that_overflow_the_mark_stack_keep_no_free_memory);
    if (!ON_HOST) {
        RUN(a_packed_pointer_free_buffer_costs_the_same_at_any_size);
        RUN(stack_use_does_not_grow_with_the_graph);
    }
    return check_summary();
}
