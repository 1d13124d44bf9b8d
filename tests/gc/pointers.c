/* The finer points of what counts as a pointer, and of what a slide rewrites. */
#include "support.h"

#include <string.h>

enum {
    REGION_BYTES = 4096
};

SNUG_TYPE(node, struct node, next, other);
SNUG_EXACT_TYPE(exact_node, struct node, next, other);

/* Memory outside both the region and the static data. */
static uintptr_t *other_bank(void)
{
    return (uintptr_t *)(memory() + REGION_BYTES);
}

static void a_pin_by_a_scanned_word_lasts_one_collection(void)
{
    start_heap(REGION_BYTES);
    leave_garbage(100);
    roots[0] = new_node(7);
    statics[0] = (uintptr_t)roots[0];
    collect();
    CHECK_EQ(roots[0], statics[0]);

    const uintptr_t before = statics[0];
    statics[0] = 0;
    collect();
    CHECK_EQ(roots[0], before + footprint(100));
}

static void a_stack_word_just_below_an_object_keeps_it(void)
{
    for (size_t below = 1; below <= SNUG_WINDOW_BYTES + 1; below++) {
        start_heap(REGION_BYTES);
        pretence.stack[0] = (uintptr_t)new_node(0) - below;
        CHECK_EQ(collect(), below <= SNUG_WINDOW_BYTES ? footprint(sizeof(struct node)) : 0);
    }
}

static void a_pointer_deep_in_a_large_object_keeps_it_and_follows_it(void)
{
    const size_t region_bytes = at_most(memory_bytes(), 40000);
    const size_t bytes = region_bytes - region_bytes / 16;

    for (size_t offset = bytes % 500; offset <= bytes; offset += 500) {
        start_heap(region_bytes);
        leave_garbage(8);

        char *const object = snug_bytes(bytes);
        object[offset - 1 + !offset] = 5;
        roots[1] = object + offset;
        CHECK_EQ(collect(), footprint(bytes));
        CHECK(roots[1] != object + offset);
        CHECK_EQ(snug_size((char *)roots[1] - offset), footprint(bytes) - 4);
        CHECK_EQ(((char *)roots[1])[offset ? -1 : 0], 5);
    }
}

static void pointers_outside_the_heap_are_left_alone(void)
{
    const void *const outside[] = {"flash",          statics,   &outside,           memory(),
                                   other_bank() + 1, (void *)1, (void *)UINTPTR_MAX};

    start_heap(REGION_BYTES);
    leave_garbage(100);
    roots[0] = snug_refs(COUNT_OF(outside));
    memcpy(roots[0], outside, sizeof outside);
    memcpy(&roots[1], outside, sizeof outside);
    CHECK_EQ(collect(), footprint(sizeof outside));
    CHECK(memcmp(roots[0], outside, sizeof outside) == 0);
    CHECK(memcmp(&roots[1], outside, sizeof outside) == 0);
}

static void a_copy_in_pointer_free_memory_is_not_rewritten(void)
{
    start_heap(REGION_BYTES);
    leave_garbage(100);
    roots[0] = new_node(0);
    roots[1] = snug_bytes(sizeof(void *));

    void *const before = roots[0];
    *(void **)roots[1] = before;
    collect();
    CHECK(roots[0] != before && *(void **)roots[1] == before);
}

static void a_root_declared_many_times_is_rewritten_once(void)
{
    start_heap(REGION_BYTES);
    CHECK(snug_add_roots(&ranges[0], &roots[1], 2));
    CHECK(snug_add_roots(&ranges[1], &roots[2], 1));
    CHECK(snug_add_scan(&ranges[2], roots, sizeof roots));
    /* Each node moves to where the one before was, so a second rewriting would show. */
    for (size_t i = 0; i < 5; i++) {
        roots[i] = new_node(i);
    }
    roots[0] = NULL;
    collect();
    for (size_t i = 1; i < 5; i++) {
        CHECK_EQ(((struct node *)roots[i])->value, i);
    }
    CHECK_EQ(snug_stats().pinned_objects, 0);
}

static void only_whole_words_of_a_ragged_range_need_be_scanned(void)
{
    const size_t node_bytes = footprint(sizeof(struct node));

    start_heap(REGION_BYTES);
    for (size_t i = 0; i < 4; i++) {
        other_bank()[i] = i == 1 || i == 2 ? (uintptr_t)new_node(i) : 0;
    }
    CHECK(snug_add_scan(&ranges[0], (char *)other_bank() + 1, 4 * sizeof(uintptr_t) - 2));
    CHECK_EQ(collect(), 2 * node_bytes);
    CHECK(snug_add_skip(&ranges[1], (char *)other_bank() + 1, 2 * sizeof(uintptr_t) - 1));
    CHECK_EQ(collect(), node_bytes);
    CHECK_EQ(((struct node *)other_bank()[2])->value, 2);
}

static void a_stale_word_does_not_bring_back_a_dead_object(void)
{
    start_heap(REGION_BYTES);

    struct node *const dead = new_node(0);
    dead->next = new_node(1);
    statics[0] = (uintptr_t)new_node(2);
    collect();
    statics[1] = (uintptr_t)dead;
    pretence.stack[0] = (uintptr_t)dead + 4;
    CHECK_EQ(collect(), footprint(sizeof(struct node)));
}

/* As one does that a preempted task has written in part. */
static void a_slot_that_leads_into_free_memory_is_left_alone(void)
{
    for (size_t offset = 0; offset < 6000; offset += 1 + offset) {
        start_heap(8192);

        char *const stray = (char *)snug_bytes(6000) + offset;
        collect();
        leave_garbage(8);
        roots[0] = new_node(7);
        roots[1] = ((struct node *)roots[0])->other = stray;
        snug_collect();
        CHECK(roots[1] == stray && ((struct node *)roots[0])->other == stray);
        CHECK_EQ(snug_stats().live_bytes, NODE_BYTES);
    }
}

static void a_new_object_has_no_old_pointers(void)
{
    for (size_t bytes = 0; bytes < 300; bytes += 1 + bytes / 16) {
        start_heap(REGION_BYTES);
        memset(snug_bytes(snug_stats().largest_bytes), 0xA5, snug_stats().total_bytes - 4);
        collect();
        CHECK(is_zero(snug_alloc(bytes), footprint(bytes) - 4));
        CHECK(is_zero(snug_refs(bytes / 8), footprint(bytes / 8 * sizeof(void *)) - 4));
        CHECK(is_zero(snug_new(exact_node), footprint(sizeof(struct node)) - 4));
        CHECK(is_zero(snug_try_new(exact_node), footprint(sizeof(struct node)) - 4));
    }
}

/* A task that is copying a slot byte by byte holds its address, or a base and an index. */
static void a_preempted_task_pins_what_the_slots_under_its_registers_lead_to(void)
{
    enum {
        SLOTS = 40,
        COPIED = 20
    };

    for (unsigned way = 0; way < 4; way++) {
        start_heap(REGION_BYTES);

        void **const slots = way % 2 ? (void **)other_bank() : (roots[0] = snug_refs(SLOTS));
        memset(slots, 0, SLOTS * sizeof *slots);
        CHECK(way % 2 == 0 || snug_add_roots(&ranges[0], slots, SLOTS));
        leave_garbage(100);
        slots[COPIED] = new_node(0);
        slots[SLOTS - 1] = new_node(1);

        void *const copied = slots[COPIED];
        void *const distant = slots[SLOTS - 1];
        const size_t offset = COPIED * sizeof *slots + 1;
        pretence.registers[0] = (uintptr_t)slots + (way < 2 ? offset : 0);
        pretence.registers[1] = way < 2 ? 0 : offset;
        collect();
        CHECK(slots[COPIED] == copied && slots[SLOTS - 1] != distant);
    }
}

static void a_preempted_task_pins_nothing_through_pointer_free_memory(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(sizeof(void *));
    roots[1] = snug_alloc(sizeof(void *));
    *(void **)roots[0] = new_node(0);
    pretence.registers[0] = (uintptr_t)roots[0];
    pretence.registers[1] = (uintptr_t)roots[1];
    CHECK_EQ(collect(), 2 * footprint(sizeof(void *)));
}

static void a_preempted_task_pins_nothing_beyond_the_object_that_it_points_into(void)
{
    start_heap(REGION_BYTES);
    roots[1] = snug_bytes(sizeof(void *));
    roots[0] = snug_refs(1);
    roots[2] = snug_bytes(sizeof(void *));
    *(void **)roots[1] = *(void **)roots[2] = new_node(0);
    pretence.registers[0] = (uintptr_t)roots[0];
    CHECK_EQ(collect(), 3 * footprint(sizeof(void *)));
}

int main(void)
{
    RUN(a_pin_by_a_scanned_word_lasts_one_collection);
    RUN(a_stack_word_just_below_an_object_keeps_it);
    RUN(a_pointer_deep_in_a_large_object_keeps_it_and_follows_it);
    RUN(pointers_outside_the_heap_are_left_alone);
    RUN(a_copy_in_pointer_free_memory_is_not_rewritten);
    RUN(a_root_declared_many_times_is_rewritten_once);
    RUN(only_whole_words_of_a_ragged_range_need_be_scanned);
    RUN(a_stale_word_does_not_bring_back_a_dead_object);
    RUN(a_slot_that_leads_into_free_memory_is_left_alone);
    RUN(a_new_object_has_no_old_pointers);
    RUN(a_preempted_task_pins_what_the_slots_under_its_registers_lead_to);
    RUN(a_preempted_task_pins_nothing_through_pointer_free_memory);
    RUN(a_preempted_task_pins_nothing_beyond_the_object_that_it_points_into);
    return check_summary();
}
