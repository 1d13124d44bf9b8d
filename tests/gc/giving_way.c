/* Idle marking may give way at any poll, whichever feature's objects or roots it is in. */
#include "support.h"

#include "snug_final.h"
#include "snug_idle.h"
#include "snug_pool.h"
#include "snug_variant.h"
#include "snug_weak.h"

enum {
    REGION_BYTES = 96 << 10,
    COUNT = 150,
};

SNUG_POOL_TYPE(cell, struct node, next, other);
SNUG_TYPE(node, struct node, next, other);

struct value {
    int tag;
    union {
        uintptr_t number;
        struct node *node;
    } as;
};
SNUG_EXACT_VARIANT_TYPE(value, struct value, tag, (), SNUG_WHEN(1, as.node));

static unsigned polls, patience;

static bool work_has_arrived(void)
{
    return ++polls > patience;
}

static void never_finalised(void *object)
{
    (void)object;
    check_fail(__FILE__, __LINE__, "a live object was finalised");
}

static void plant_cells(void)
{
    for (size_t i = 0; i < 8 * COUNT; i++) {
        struct node *const cell = snug_new(cell);

        CHECK(cell && (i % 16 || snug_pin(cell)));
        cell->next = roots[0];
        roots[0] = cell;
    }
}

static void plant_arrays(void)
{
    struct value *const values = roots[0] = snug_new_array(value, COUNT);
    struct value *const held = roots[1] = snug_new_array(value, COUNT);
    struct node *const nodes = roots[2] = snug_new_array(node, COUNT);

    for (size_t i = 0; i < COUNT; i++) {
        values[i] = (struct value){1, {.node = new_node(i)}};
        held[i] = (struct value){1, {.node = new_node(i)}};
        nodes[i].other = new_node(i);
    }
    pretence.stack[0] = pretence.registers[0] = (uintptr_t)held;
    pretence.registers[1] = (uintptr_t)&roots[1];
}

static void plant_watches(void)
{
    void **const kept = roots[0] = snug_refs(2 * (size_t)COUNT);

    for (size_t i = 0; i < COUNT; i++) {
        kept[2 * i] = new_node(i);
        kept[2 * i + 1] = snug_weak(kept[2 * i]);
        CHECK(kept[2 * i + 1] && snug_add_finaliser(kept[2 * i], never_finalised));
    }
}

/* A search for the start of the object passes many pages, and leaves notes in them. */
static void plant_a_long_object(void)
{
    char *const bytes = snug_bytes(REGION_BYTES - REGION_BYTES / 8);
    void **const slots = roots[0] = snug_refs(COUNT);

    for (size_t i = 0; i < COUNT; i++) {
        slots[i] = bytes + (COUNT - i) * (REGION_BYTES / 200);
    }
}

static void give_way_at_each_poll(void (*plant)(void))
{
    bool finished = false;

    start_heap(REGION_BYTES);
    plant();

    const size_t expected = collect();
    for (patience = 0; !finished; patience++) {
        start_heap(REGION_BYTES);
        snug_set_idle(0, work_has_arrived);
        plant();
        leave_garbage(snug_stats().largest_bytes - 200);
        for (int round = 0; round < 2 && !finished; round++) {
            polls = 0;
            CHECK(snug_idle());
            finished = snug_stats().collections;
        }
        CHECK_EQ(collect(), expected);
        CHECK_EQ(snug_run_finalisers(), 0);
    }
    CHECK(patience > 2);
}

static void among_cells(void)
{
    give_way_at_each_poll(plant_cells);
}

static void among_arrays_of_structs_and_of_variants(void)
{
    give_way_at_each_poll(plant_arrays);
}

static void among_weak_references_and_finalisers(void)
{
    give_way_at_each_poll(plant_watches);
}

static void in_a_search_of_a_long_object(void)
{
    give_way_at_each_poll(plant_a_long_object);
}

int main(void)
{
    RUN(among_cells);
    RUN(among_arrays_of_structs_and_of_variants);
    RUN(among_weak_references_and_finalisers);
    RUN(in_a_search_of_a_long_object);
    return check_summary();
}
