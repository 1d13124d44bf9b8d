/* The linearising order. */
#include "snug_idle.h"
#include "support.h"

enum {
    COUNT = 1500
};

struct node {
    struct node *left, *right;
    uint32_t *payload;
    uint32_t key;
};
SNUG_EXACT_TYPE(node, struct node, left, right, payload);
SNUG_EXACT_POOL_TYPE(cell, struct node, left, right, payload);

static struct node *root, *second_root;
static struct node *nodes[COUNT];
static struct snug_linear_result result;
SNUG_ROOT(root);
SNUG_ROOT(second_root);
SNUG_ROOT(nodes);

static const size_t node_bytes = sizeof(struct node) + 8;

#define LINEARISE(first) (scrub_stack(), result = snug_linearise(first), CHECK(snug_verify(NULL)))

/* Allocates the nodes, and gives them their keys in random order. */
APART void make_nodes(uint32_t payload_bytes)
{
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t j = random_below(i + 1);

        nodes[i] = nodes[j];
        CHECK(nodes[j] = snug_new(node));
    }
    for (uint32_t i = 0; i < COUNT; i++) {
        nodes[i]->key = i;
        if (payload_bytes) {
            CHECK(nodes[i]->payload = snug_bytes(4 + random_below(payload_bytes)));
            *nodes[i]->payload = i;
        }
    }
}

APART void link_list(struct node **head)
{
    for (size_t i = COUNT; i--; nodes[i] = NULL) {
        nodes[i]->left = *head;
        *head = nodes[i];
    }
}

/* A random shape whose keys are in preorder. `nodes` serves as the stack of open branches. */
APART void link_tree(void)
{
    size_t open = 1;

    root = nodes[0];
    for (size_t i = 1; i < COUNT; i++) {
        struct node *const node = nodes[i];

        if (nodes[open - 1]->key == i - 1 && random_below(2)) {
            nodes[open - 1]->left = node;
        } else {
            nodes[--open]->right = node;
        }
        nodes[open++] = node;
    }
    for (size_t i = 0; i < COUNT; i++) {
        nodes[i] = NULL;
    }
}

static const char *after(const void *object)
{
    return (const char *)object + snug_size(object) + SNUG_HEADER_BYTES;
}

/* Checks the contents, and counts the objects that do not directly follow the one before. */
APART size_t breaks_from(struct node *const *head, uint32_t count)
{
    const void *expected = NULL;
    size_t breaks = 0;
    size_t waiting = 0;

    nodes[waiting++] = *head;
    for (uint32_t key = 0; key < COUNT; key++) {
        struct node *const node = nodes[--waiting];

        nodes[waiting] = NULL;
        CHECK(node->key == key && (!node->payload || *node->payload == key));
        breaks += key && key < count && node != expected;
        expected = after(node);
        if (node->payload) {
            breaks += key < count && node->payload != expected;
            expected = after(node->payload);
        }
        if (node->right) {
            nodes[waiting++] = node->right;
        }
        if (node->left) {
            nodes[waiting++] = node->left;
        }
    }
    CHECK_EQ(waiting, 0);
    return breaks;
}

static void expect_breaks(struct node *const *head, uint32_t count, size_t least, size_t most)
{
    size_t breaks;

    /* A pin, which may be a stale word's, breaks the order before, after and around its object. */
    CHECK(snug_stats().pinned_objects < 10);
    most += 3 * snug_stats().pinned_objects;
    DO(breaks = breaks_from(head, count));
    if (breaks < least || breaks > most) {
        CHECK_EQ(breaks, breaks < least ? least : most);
    }
}

static void start(size_t heap_bytes)
{
    root = second_root = NULL;
    start_heap(heap_bytes);
}

static void a_list_has_its_payloads_between_its_nodes(void)
{
    DO(start(ARENA_BYTES));
    DO(make_nodes(300));
    DO(link_list(&root));
    COLLECT();
    expect_breaks(&root, COUNT, COUNT, 2 * COUNT);
    LINEARISE(NULL);
    CHECK(result.complete && result.rounds == 1);
    CHECK_EQ(result.placed_bytes, snug_stats().live_bytes);
    expect_breaks(&root, COUNT, 0, 0);
    COLLECT();
    expect_breaks(&root, COUNT, 0, 0);
}

static void a_tree_is_in_preorder_however_little_is_free(void)
{
    for (size_t share = 1; share <= 14; share++) {
        DO(start(COUNT * node_bytes * (share + 1) / share * 104 / 100));
        DO(make_nodes(0));
        DO(link_tree());
        LINEARISE(NULL);
        CHECK(result.complete && result.rounds + 1 >= share && result.rounds <= share + 1);
        expect_breaks(&root, COUNT, 0, 0);
    }
}

static void a_nearly_full_heap_gets_the_start_in_order_and_says_so(void)
{
    DO(start(COUNT * node_bytes * 106 / 100));
    DO(make_nodes(0));
    DO(link_list(&root));
    LINEARISE(NULL);
    CHECK(!result.complete && result.rounds == SNUG_LINEAR_ROUNDS);
    CHECK(result.placed_bytes > COUNT * node_bytes / 4 && result.placed_bytes < COUNT * node_bytes);
    expect_breaks(&root, (uint32_t)(result.placed_bytes / node_bytes), 0, 0);
}

APART void use_up_the_heap(void)
{
    for (struct node *node; (node = snug_new(node)); second_root = node) {
        node->left = second_root;
    }
}

static void a_full_heap_is_left_as_it_is(void)
{
    DO(start(2 * COUNT * node_bytes));
    DO(make_nodes(0));
    DO(link_list(&root));
    DO(use_up_the_heap());
    LINEARISE(NULL);
    CHECK(!result.complete && !result.placed_bytes && result.rounds == 1);
    expect_breaks(&root, COUNT, COUNT / 2, COUNT);
}

static void an_empty_heap_is_complete(void)
{
    DO(start(256));
    LINEARISE(NULL);
    CHECK(result.complete && !result.placed_bytes && result.rounds == 1);
}

static void the_traversal_starts_where_it_is_told_to(void)
{
    for (int way = 0; way < 2; way++) {
        DO(start(COUNT * node_bytes * 215 / 100));
        DO(make_nodes(0));
        DO(link_list(&root));
        DO(make_nodes(0));
        DO(link_list(&second_root));
        LINEARISE(way ? root : second_root);
        CHECK(!result.complete);
        expect_breaks(way ? &root : &second_root, COUNT, 0, 3);
    }
}

static uintptr_t places[5];

APART void pin_five(void)
{
    for (size_t i = 0; i < 5; i++) {
        CHECK(snug_pin(nodes[100 + 300 * i]));
        places[i] = HIDDEN(nodes[100 + 300 * i]);
    }
}

static void pinned_objects_stay_and_the_rest_go_round_them(void)
{
    DO(start(COUNT * node_bytes * 5 / 4));
    DO(make_nodes(0));
    DO(pin_five());
    DO(link_list(&root));
    LINEARISE(NULL);
    CHECK(result.complete);
    expect_breaks(&root, COUNT, 5, 0);
    for (uint32_t i = 0; i < 5; i++) {
        CHECK_EQ(((struct node *)~places[i])->key, 100 + 300 * i);
    }
}

APART void hang_list_from(bool pooled)
{
    second_root = pooled ? snug_new(cell) : snug_new_array(node, 400);
    second_root->right = root;
    root = NULL;
}

APART void take_list_back(void)
{
    root = second_root->right;
}

static void the_traversal_goes_through_cells_and_large_objects(void)
{
    for (int pooled = 0; pooled < 2; pooled++) {
        DO(start(2 * COUNT * node_bytes));
        DO(make_nodes(0));
        DO(link_list(&root));
        DO(hang_list_from(pooled));
        LINEARISE(NULL);
        CHECK(result.complete && result.placed_bytes == COUNT * node_bytes);
        DO(take_list_back());
        /* It slides too, and may land between what two rounds place. */
        expect_breaks(&root, COUNT, 0, 1);
    }
}

static void each_bank_is_put_in_order(void)
{
    DO(start(2 * COUNT * node_bytes));
    DO(make_nodes(0));
    DO(link_list(&root));
    DO(second_root = snug_bytes(snug_stats().largest_bytes));
    add_bank(COUNT * node_bytes * 3 / 2, SNUG_MEMORY_EXTERNAL);
    DO(make_nodes(0));
    second_root = NULL;
    DO(link_list(&second_root));
    LINEARISE(NULL);
    CHECK(result.complete);
    expect_breaks(&root, COUNT, 0, 0);
    expect_breaks(&second_root, COUNT, 0, 0);
}

static unsigned feeds;

static void feed(void)
{
    /* The first call comes before the pool has put its ready cells away. */
    CHECK(!snug_linearise(NULL).rounds && (!feeds || !snug_new(cell)));
    feeds++;
}

static void a_hook_inside_the_collection_is_refused(void)
{
    DO(start(2 * COUNT * node_bytes));
    DO(make_nodes(0));
    DO(link_list(&root));
    DO(snug_new(cell));
    snug_on_collecting(feed);
    LINEARISE(NULL);
    CHECK(feeds > COUNT / 10);
    expect_breaks(&root, COUNT, 0, 0);
}

int main(void)
{
    seed_random(1);
    RUN(a_list_has_its_payloads_between_its_nodes);
    RUN(a_tree_is_in_preorder_however_little_is_free);
    RUN(a_nearly_full_heap_gets_the_start_in_order_and_says_so);
    RUN(a_full_heap_is_left_as_it_is);
    RUN(an_empty_heap_is_complete);
    RUN(the_traversal_starts_where_it_is_told_to);
    RUN(pinned_objects_stay_and_the_rest_go_round_them);
    RUN(each_bank_is_put_in_order);
    RUN(the_traversal_goes_through_cells_and_large_objects);
    RUN(a_hook_inside_the_collection_is_refused);
    return check_summary();
}
