/* What a program can do between two slices to hide a live object from the marker. Each case does it
 * after every slice in turn. CASE picks one, for a control. */
#include "support.h"

#include "board.h"
#include "snug_fixed.h"
#include "snug_variant.h"

enum {
    HEAP_BYTES = 16 << 10,
    CHAIN = 60,
    HIDDEN = 0x5A5A,
};

struct value {
    uint32_t tag;
    union {
        struct node *node;
        uint32_t number;
    } as;
};
SNUG_EXACT_VARIANT_TYPE(value, struct value, tag, (), (1, as.node));

/* roots[0] leads along a chain to a holder, so the marker comes to that late. */
static NOINLINE void build(void *(*make_holder)(struct node *hidden))
{
    struct node *node = new_node(0);

    node->other = make_holder(new_node(HIDDEN));
    for (int i = 0; i < CHAIN; i++) {
        struct node *const earlier = new_node(1);

        earlier->next = node;
        node = earlier;
    }
    roots[0] = node;
}

static void *holder(void)
{
    const struct node *node = roots[0];

    while (node->next) {
        node = node->next;
    }
    return node->other;
}

/* `hide` leaves the object in roots[1], which the snapshot has already read. */
static void after_each_slice(void *(*make_holder)(struct node *), void (*hide)(void))
{
    int slices = 0;

    for (bool is_tracing = true; is_tracing; slices++) {
        start_heap(HEAP_BYTES);
        build(make_holder);
        clear_dead_frames();
        run_to(SNUG_TRACING);
        for (int i = 0; i < slices && snug_slices.stage == SNUG_TRACING; i++) {
            (void)snug_slice();
        }
        is_tracing = snug_slices.stage == SNUG_TRACING;
        hide();
        run_to(SNUG_UNKEYING);
        CHECK(is_node(roots[1], HIDDEN));
        run_to_rest();
        CHECK(is_node(roots[1], HIDDEN));
        CHECK_EQ(snug_slices_done().collections, 1);
        check_heap();
    }
    CHECK(slices > 3);
}

static void *in_a_node(struct node *hidden)
{
    struct node *const node = new_node(2);

    node->next = hidden;
    return node;
}

static void take_from_node(void)
{
    struct node *volatile const node = holder();

    roots[1] = node->next;
    node->next = NULL;
}

static void a_pointer_that_moves_to_a_root_keeps_its_object(void)
{
    after_each_slice(in_a_node, take_from_node);
}

/* The window stays open for as long as it can, and then its card is as it was. */
static void go_x_y_x(void)
{
    struct node *volatile const node = holder();
    struct node *const hidden = node->next;

    node->next = roots[0];
    while (snug_slices.stage == SNUG_TRACING &&
           !snug_is_reached(&snug_heap.space, (snug_address)node)) {
        (void)snug_slice();
    }
    if (snug_slices.stage == SNUG_TRACING) {
        (void)snug_slice();
    }
    roots[1] = node->next = hidden;
}

static void a_slot_that_goes_x_y_x_keeps_x(void)
{
    after_each_slice(in_a_node, go_x_y_x);
}

static void take_while_masked(void)
{
    const uint32_t interrupts = snug_port_mask();

    take_from_node();
    CHECK(snug_port_mask() != SNUG_PORT_UNMASKED);
    snug_port_restore(interrupts);
}

static void a_store_with_interrupts_masked_is_seen(void)
{
    after_each_slice(in_a_node, take_while_masked);
}

static void *deep_in_an_array(struct node *hidden)
{
    void **const array = snug_refs(1000);

    array[999] = (char *)hidden + 5;
    return array + 990;
}

static void take_from_array(void)
{
    char *volatile *const slot = (char **)holder() + 9;

    roots[1] = *slot - 5;
    *slot = NULL;
}

static void a_pointer_into_the_middle_is_followed(void)
{
    after_each_slice(deep_in_an_array, take_from_array);
}

static void shrink_array(void)
{
    char **const array = (char **)holder() - 990;

    roots[1] = array[999] - 5;
    CHECK(snug_resize(array, 991 * sizeof *array) == array);
}

static void shrinking_loses_no_pointer(void)
{
    after_each_slice(deep_in_an_array, shrink_array);
}

static void discard_node(void)
{
    struct node *last = roots[0];

    while (last->next) {
        last = last->next;
    }
    roots[1] = ((struct node *)last->other)->next;
    CHECK(snug_discard(last->other));
    last->other = NULL;
}

static void discarding_loses_no_pointer(void)
{
    after_each_slice(in_a_node, discard_node);
}

static void *in_a_variant(struct node *hidden)
{
    struct value *const value = snug_new(value);

    value->tag = 1;
    value->as.node = hidden;
    return value;
}

static void change_tag(void)
{
    struct value *const value = holder();

    roots[1] = value->as.node;
    value->tag = 0;
}

static void a_change_of_tag_loses_no_pointer(void)
{
    after_each_slice(in_a_variant, change_tag);
}

static void (*volatile handler)(void);

static void run_handler(void)
{
    handler();
    handler = NULL;
}

/* A handler that comes during a slice, or any on RV32, is not stopped by the barrier. */
static void take_unseen(void)
{
    CHECK(snug_pin(holder()));
    snug_pause_barrier();
    handler = take_from_node;
    snug_board_set_alarm(1, run_handler);
    while (handler) {
    }
    snug_resume_barrier();
    CHECK(snug_unpin(holder()));
}

static void a_handler_may_empty_a_pinned_object_unseen(void)
{
    after_each_slice(in_a_node, take_unseen);
}

/* The store comes after keying has passed the card, and before the slide reaches the object. */
static NOINLINE void point_from_far_away(void)
{
    struct node *const far = roots[2];

    far->next = ((struct node *)holder())->next;
}

static void a_pointer_stored_during_a_slide_is_rewritten(void)
{
    static uintptr_t was;

    start_heap(HEAP_BYTES);
    roots[2] = new_node(3);
    CHECK(snug_bytes(3000) && (roots[3] = new_node(4)) && snug_bytes(3000));
    build(in_a_node);
    was = ~(uintptr_t)((struct node *)holder())->next;
    clear_dead_frames();
    run_to(SNUG_SLIDING);
    point_from_far_away();
    clear_dead_frames();
    run_to_rest();

    const struct node *const hidden = ((struct node *)holder())->next;
    CHECK(is_node(hidden, HIDDEN) && (uintptr_t)hidden != ~was);
    CHECK_EQ(((struct node *)roots[2])->next, hidden);
}

int main(void)
{
#ifdef CASE
#define RUN_NAMED(name) RUN(name)
    RUN_NAMED(CASE);
#endif
    RUN(a_pointer_that_moves_to_a_root_keeps_its_object);
    RUN(a_slot_that_goes_x_y_x_keeps_x);
    RUN(a_store_with_interrupts_masked_is_seen);
    RUN(a_pointer_into_the_middle_is_followed);
    RUN(shrinking_loses_no_pointer);
    RUN(discarding_loses_no_pointer);
    RUN(a_change_of_tag_loses_no_pointer);
    RUN(a_handler_may_empty_a_pinned_object_unseen);
    RUN(a_pointer_stored_during_a_slide_is_rewritten);
    return check_summary();
}
