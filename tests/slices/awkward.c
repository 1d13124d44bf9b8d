/* Heaps and calls that slices must go out of their way for. */
#include "support.h"

#include "snug_variant.h"

enum {
    HEAP_BYTES = 128 << 10,
    TABLES = 6, /* more than a slide keeps a note of */
    TABLE_SLOTS = 1300,
    STRIDE = 50,
};

struct value {
    uint32_t tag;
    struct node *node;
};
SNUG_EXACT_VARIANT_TYPE(value, struct value, tag, (), (1, node));

static struct node *node_after_garbage(uintptr_t value)
{
    CHECK(snug_bytes(40));
    return new_node(value);
}

static void slide(void)
{
    const uint32_t slides = snug_slices_done().slides;

    clear_dead_frames();
    steps_in_a_slice = 30;
    snug_collect_in_slices();
    run_to_rest();
    CHECK_EQ(snug_slices_done().slides, slides + 1);
    check_heap();
}

static NOINLINE void make_tables(void)
{
    for (size_t table = 0; table < TABLES; table++) {
        CHECK((roots[table] = snug_refs(TABLE_SLOTS + table)));
    }
    for (size_t i = 0; i < TABLE_SLOTS; i += STRIDE) {
        for (size_t table = 0; table < TABLES; table++) {
            ((void **)roots[table])[i] = node_after_garbage(i + table);
        }
    }
}

static void check_tables(size_t slots)
{
    for (size_t i = 0; i < slots; i += STRIDE) {
        for (size_t table = 0; table < TABLES; table++) {
            CHECK(is_node(((void **)roots[table])[i], i + table));
        }
    }
}

static NOINLINE uintptr_t hide_last_entry(void)
{
    return ~((uintptr_t *)roots[TABLES - 1])[TABLE_SLOTS - STRIDE];
}

static void slots_far_into_large_arrays_are_rewritten(void)
{
    start_heap(HEAP_BYTES);
    make_tables();

    const uintptr_t before = hide_last_entry();
    slide();
    check_tables(TABLE_SLOTS);
    CHECK(hide_last_entry() != before);
}

static void a_large_array_may_shrink_during_a_slide(void)
{
    start_heap(HEAP_BYTES);
    make_tables();
    clear_dead_frames();
    run_to(SNUG_SLIDING);
    for (size_t table = 0; table < TABLES; table++) {
        CHECK((roots[table] = snug_resize(roots[table], TABLE_SLOTS / 2 * sizeof(void *))));
        CHECK(snug_bytes(1000));
    }
    run_to_rest();
    check_heap();
    check_tables(TABLE_SLOTS / 2);
}

/* roots[0] is a list, of which each node has a card to itself and points to roots[1]. */
static NOINLINE uintptr_t make_a_popular_node(void)
{
    roots[1] = node_after_garbage(7);
    for (uintptr_t i = 0; i < 12; i++) {
        struct node *const node = new_node(i);

        node->next = roots[0];
        node->other = roots[1];
        roots[0] = node;
        CHECK((roots[2 + i] = snug_bytes(SNUG_CARD_BYTES)));
    }
    return ~(uintptr_t)roots[1];
}

static void an_object_that_many_cards_point_to_stays(void)
{
    start_heap(HEAP_BYTES);

    const uintptr_t hidden = make_a_popular_node();
    slide();
    CHECK(~(uintptr_t)roots[1] == hidden && is_node(roots[1], 7));
    for (const struct node *node = roots[0]; node; node = node->next) {
        CHECK_EQ(node->other, roots[1]);
    }
}

static NOINLINE uintptr_t make_a_variant(void)
{
    struct value *const value = roots[0] = snug_new(value);

    value->tag = 1;
    value->node = node_after_garbage(7);
    return ~(uintptr_t)value->node;
}

static void what_a_variant_points_to_stays(void)
{
    start_heap(HEAP_BYTES);

    const uintptr_t hidden = make_a_variant();
    slide();

    const struct node *const node = ((struct value *)roots[0])->node;
    CHECK(~(uintptr_t)node == hidden && is_node(node, 7));
}

static void more_pins_than_can_be_listed_lose_nothing(void)
{
    enum {
        PINS = HEAP_BYTES / SNUG_CARD_BYTES + 50
    };
    static uintptr_t hidden[PINS];

    start_heap(HEAP_BYTES);
    steps_in_a_slice = 30;
    for (uintptr_t i = 0; i < PINS; i++) {
        struct node *const node = new_node(0);

        CHECK(snug_pin(node));
        node->next = new_node(i);
        hidden[i] = ~(uintptr_t)node;
    }
    for (size_t made = 0; made < 3 * HEAP_BYTES; made += 200) {
        CHECK(snug_bytes(200));
        (void)snug_slice();
    }
    for (uintptr_t i = 0; i < PINS; i++) {
        CHECK(is_node(((struct node *)~hidden[i])->next, i));
    }
    CHECK(snug_slices_done().stalls > 0);
}

/* Makes a list in roots[0], with a hole above each node. */
static NOINLINE void make_holes(uintptr_t count)
{
    for (uintptr_t i = 0; i < count; i++) {
        struct node *const node = node_after_garbage(i);

        node->next = roots[0];
        roots[0] = node;
    }
}

static void check_list(uintptr_t count)
{
    for (const struct node *node = roots[0]; node; node = node->next) {
        CHECK(is_node(node, --count));
    }
    CHECK_EQ(count, 0);
    check_heap();
}

/* Has the node below `hole`, if there is one, grow over all of it. */
static bool swallow(const struct snug_hole *hole)
{
    const snug_address node = snug_is_hole(hole) ? snug_object_at((snug_address)hole - 1) : 0;

    return node && snug_pin((void *)node) &&
           snug_resize((void *)node, snug_hole_extent(hole).to - node - SNUG_HEADER_BYTES) &&
           snug_unpin((void *)node);
}

static void the_sweep_finds_its_place_after_its_last_hole_has_gone(void)
{
    enum {
        NODES = 600
    };
    size_t swallowed = 0;

    start_heap(HEAP_BYTES);
    make_holes(NODES);
    clear_dead_frames();
    run_to(SNUG_SWEEPING);
    while (snug_slice() && snug_slices.stage == SNUG_SWEEPING) {
        swallowed += random_below(4) == 0 && swallow(snug_slices.sweep.previous);
        swallowed += random_below(4) == 0 && swallow((void *)snug_slices.sweep.above);
    }
    CHECK(swallowed > 5);
    check_list(NODES);
}

/* A PMP stops a store that straddles two open windows. */
static void a_second_fault_on_an_open_card_gives_the_collection_up(void)
{
    start_heap(HEAP_BYTES);
    make_holes(300);
    run_to(SNUG_TRACING);
    ((volatile struct node *)roots[0])->other = NULL;
    snug_on_store((uintptr_t)roots[0]);
    CHECK(snug_slices.stage == SNUG_RESTING && !snug_slices.barrier.raised_bytes);
    slide();
    check_list(300);
}

static void do_nothing(void)
{
}

static void list_no_tasks(snug_task_visitor *visit, void *context)
{
    (void)visit, (void)context;
}

static void under_a_kernel_a_request_runs_the_slices_that_it_needs(void)
{
    static const struct snug_scheduler kernel = {do_nothing, do_nothing,
                                                 .list_tasks = list_no_tasks};

    start_heap(HEAP_BYTES);
    snug_set_scheduler(&kernel);
    steps_in_a_slice = 30;
    make_holes(1800);
    CHECK(snug_bytes(HEAP_BYTES / 2));
    CHECK(snug_slices_done().waits == 1 && snug_slices_done().stalls == 0);
    for (int i = 0; i < 2000; i++) {
        CHECK(snug_bytes(100));
    }
    CHECK(snug_slices_done().waits > 1 && snug_slices_done().stalls == 0);
    CHECK(!snug_bytes(2 * HEAP_BYTES));
    check_list(1800);
    snug_set_scheduler(NULL);
}

int main(void)
{
    RUN(slots_far_into_large_arrays_are_rewritten);
    RUN(a_large_array_may_shrink_during_a_slide);
    RUN(an_object_that_many_cards_point_to_stays);
    RUN(what_a_variant_points_to_stays);
    RUN(more_pins_than_can_be_listed_lose_nothing);
    RUN(the_sweep_finds_its_place_after_its_last_hole_has_gone);
    RUN(a_second_fault_on_an_open_card_gives_the_collection_up);
    RUN(under_a_kernel_a_request_runs_the_slices_that_it_needs);
    return check_summary();
}
