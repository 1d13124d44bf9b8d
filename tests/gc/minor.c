/* Minor collections pass over old objects. Whatever a program does to those, nothing is lost. */
#include "support.h"

#include "heap/state.h"

enum {
    OLD_NODES = 40,
    ROUNDS = 6,
};

struct wide {
    uintptr_t numbers[40];
    struct node *last;
};
SNUG_TYPE(wide, struct wide, last);

static struct node *old_node(size_t index)
{
    return ((struct node **)roots[0])[index];
}

static bool is_old(const void *object)
{
    return (uintptr_t)object >= snug_heap.old.from;
}

/* A table of nodes in roots[0], and in roots[1] to [4] one old object of each other kind. */
static void grow_old(void)
{
    start_heap(8192);
    roots[1] = snug_bytes(1000);
    roots[2] = snug_alloc(10 * sizeof(void *));
    roots[3] = snug_refs(50);
    roots[4] = snug_new(wide);
    roots[0] = snug_refs(OLD_NODES);
    for (size_t i = 0; i < OLD_NODES; i++) {
        struct node *const node = new_node(i);

        ((void **)roots[0])[i] = node;
    }
    collect();
    turn_over();
    turn_over();
    CHECK(is_old(old_node(OLD_NODES - 1)) && is_old(roots[1]));
}

/* Returns how many of the collections were minor. */
static unsigned turn_over_often(void)
{
    unsigned minor = 0;

    for (size_t round = 0; round < ROUNDS; round++) {
        turn_over();
        minor += snug_heap.effort == SNUG_MINOR;
    }
    return minor;
}

/* A young node with a young child, and garbage on both sides. */
static struct node *new_pair(uintptr_t value)
{
    turn_over();
    leave_garbage(24);

    struct node *const node = new_node(value);
    node->next = new_node(value + 1);
    return node;
}

static void check_pair(const struct node *node, uintptr_t value)
{
    CHECK(snug_size(node) && snug_size(node->next));
    CHECK(node->value == value && node->next->value == value + 1);
}

static void **place(size_t index)
{
    void **const places[] = {(void **)&old_node(0)->next,
                             &old_node(OLD_NODES - 1)->other,
                             (void **)&old_node(7)->value,
                             (void **)roots[2] + 9,
                             (void **)roots[3] + 49,
                             (void **)&((struct wide *)roots[4])->last,
                             (void **)&((struct wide *)roots[4])->numbers[39]};

    return index < COUNT_OF(places) ? places[index] : NULL;
}

static void store_pairs(void)
{
    for (size_t i = 0; place(i); i++) {
        void *const pair = new_pair(i);

        *(snug_word *)place(i) = (uintptr_t)pair;
    }
}

static void check_pairs(void)
{
    for (size_t i = 0; place(i); i++) {
        check_pair((const struct node *)*(snug_word *)place(i), i);
    }
}

static void a_young_object_lives_through_any_word_of_an_old_one(void)
{
    grow_old();
    store_pairs();
    CHECK_EQ(turn_over_often(), ROUNDS);
    check_pairs();
}

static void a_minor_slide_rewrites_old_slots_and_heeds_old_words(void)
{
    grow_old();
    for (size_t i = 0; i < 6; i++) {
        leave_garbage(500);
        old_node(i)->other = new_node(i);
        old_node(i)->value = i == 1 ? (uintptr_t)old_node(i)->other : 0;
    }

    const void *const moving = old_node(5)->other;
    const uint32_t slides = snug_stats().slides;
    CHECK(snug_bytes(snug_stats().largest_bytes + 1200));
    CHECK(snug_heap.effort == SNUG_MINOR && snug_stats().slides == slides + 1);
    CHECK(old_node(5)->other != moving && old_node(1)->value == (uintptr_t)old_node(1)->other);
    turn_over_often();
    for (size_t i = 0; i < 6; i++) {
        CHECK_EQ(((struct node *)old_node(i)->other)->value, i);
    }
}

static void pin_each_holder(bool (*change)(const void *))
{
    for (size_t i = 0; place(i); i++) {
        CHECK(change(place(i)));
    }
}

static void old_objects_keep_their_young_through_pins_and_unpins(void)
{
    grow_old();
    pin_each_holder(snug_pin);
    CHECK(turn_over_often() > 0);
    store_pairs();
    CHECK(turn_over_often() > 0);
    check_pairs();
    pin_each_holder(snug_unpin);
    store_pairs();
    turn_over_often();
    check_pairs();
}

static void unpin_an_old_node(void)
{
    CHECK(snug_unpin(old_node(3)));
}

static void an_interrupt_may_unpin_an_old_object(void)
{
    grow_old();
    CHECK(snug_pin(old_node(3)));
    turn_over_often();
    old_node(3)->other = new_pair(5);
    CHECK(is_old(old_node(3)));
    in_interrupt(unpin_an_old_node);
    turn_over_often();
    check_pair(old_node(3)->other, 5);
}

static void an_old_object_may_shrink_and_grow_again(void)
{
    for (size_t slots = 1; slots < 50; slots += 6) {
        grow_old();
        CHECK(snug_resize(roots[3], slots * sizeof(void *)) == roots[3]);
        ((void **)roots[3])[slots - 1] = new_pair(1);
        turn_over_often();
        check_pair(((void **)roots[3])[slots - 1], 1);

        pretence.stack[0] = (uintptr_t)roots[3];
        roots[3] = snug_resize(roots[3], 50 * sizeof(void *));
        pretence.stack[0] = 0;
        store_pairs();
        turn_over_often();
        check_pairs();
    }
}

static void an_old_object_may_be_discarded_and_its_memory_used(void)
{
    for (size_t victim = 1; victim < OLD_NODES - 1; victim += 9) {
        grow_old();
        store_pairs();

        void *const dead = old_node(victim);
        ((void **)roots[0])[victim] = NULL;
        CHECK(is_old(dead) && snug_discard(dead));
        roots[5] = new_node(0);
        CHECK(roots[5] == dead);
        ((struct node *)roots[5])->other = new_pair(9);
        turn_over_often();
        check_pairs();
        check_pair(((struct node *)roots[5])->other, 9);
    }
}

static void old_garbage_is_reclaimed_before_a_request_fails(void)
{
    for (size_t turns = 0; turns < ROUNDS; turns++) {
        grow_old();
        for (size_t i = 0; i < turns; i++) {
            turn_over();
        }
        roots[0] = roots[1] = roots[2] = roots[3] = roots[4] = NULL;
        CHECK(snug_bytes(snug_stats().total_bytes - 4));
    }
}

static void old_garbage_is_reclaimed_in_time_though_nothing_needs_it(void)
{
    grow_old();

    const size_t live_bytes = snug_stats().live_bytes;
    roots[1] = NULL;
    for (size_t turns = 0; snug_stats().live_bytes == live_bytes; turns++) {
        CHECK(turns < 40);
        turn_over();
    }
    CHECK_EQ(snug_stats().live_bytes, live_bytes - footprint(1000));
}

int main(void)
{
    RUN(a_young_object_lives_through_any_word_of_an_old_one);
    RUN(a_minor_slide_rewrites_old_slots_and_heeds_old_words);
    RUN(old_objects_keep_their_young_through_pins_and_unpins);
    RUN(an_interrupt_may_unpin_an_old_object);
    RUN(an_old_object_may_shrink_and_grow_again);
    RUN(an_old_object_may_be_discarded_and_its_memory_used);
    RUN(old_garbage_is_reclaimed_before_a_request_fails);
    RUN(old_garbage_is_reclaimed_in_time_though_nothing_needs_it);
    return check_summary();
}
