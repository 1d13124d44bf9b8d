/* Where a pointer is held decides whether its object lives, and whether it may move. */
#include "support.h"

#include "snug_fixed.h"
#include "snug_pool.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGION_BYTES = 4096,
    DATA_BYTES = 44 /* fills its object, so that just past its end is the next header */
};

SNUG_EXACT_TYPE(exact_node, struct node, next, other);
SNUG_POOL_TYPE(cell, struct node, next, other);

/* ---- Every place, with every kind of pointer ---- */

enum fate {
    MOVES,
    STAYS,
    DIES
};

/* Memory outside both the region and the static data. */
static uintptr_t *other_bank(void)
{
    return (uintptr_t *)(memory() + REGION_BYTES);
}

static uintptr_t *declared_field(void)
{
    return (uintptr_t *)&((struct node *)(roots[0] = new_node(0)))->other;
}

static uintptr_t *reference_array(void)
{
    return (uintptr_t *)(roots[0] = snug_refs(5)) + 4;
}

static uintptr_t *declared_root(void)
{
    return (uintptr_t *)&roots[7];
}

static uintptr_t *registered_root(void)
{
    *other_bank() = 0;
    CHECK(snug_add_roots(&ranges[0], other_bank(), 1));
    return other_bank();
}

static uintptr_t *root_in_a_fixed_block(void)
{
    uintptr_t *const block = snug_fixed_bytes(sizeof *block);

    *block = 0;
    CHECK(snug_add_roots(&ranges[0], block, 1));
    return block;
}

static uintptr_t *stack_word(void)
{
    return &pretence.stack[1];
}

static uintptr_t *cleared_static(void)
{
    return &statics[3];
}

static uintptr_t *initialised_static(void)
{
    static uintptr_t word = 1;

    return &word;
}

static uintptr_t *undeclared_field(void)
{
    return &((struct node *)(roots[0] = new_node(0)))->value;
}

static uintptr_t *untyped_object(void)
{
    return (uintptr_t *)(roots[0] = snug_alloc(5 * sizeof(uintptr_t))) + 4;
}

static uintptr_t *fixed_block(void)
{
    return (uintptr_t *)snug_fixed(5 * sizeof(uintptr_t)) + 4;
}

static uintptr_t *registered_range(void)
{
    CHECK(snug_add_scan(&ranges[0], other_bank(), sizeof(uintptr_t)));
    return other_bank();
}

#if ON_HOST
/* The host's own heap is not scanned, so the linker puts this in place of the port's answer. */
static struct snug_span libc_heap;
struct snug_span find_libc_heap(void) __asm__("__wrap_snug_port_libc_heap");
struct snug_span find_libc_heap(void)
{
    return libc_heap;
}

static uintptr_t *libc_block(void)
{
    uintptr_t *const start = (uintptr_t *)(memory() + memory_bytes()) - 2;

    start[0] = 0;
    libc_heap = (struct snug_span){start, start + 1};
    collect();
    libc_heap.to = start + 2;
    return start + 1;
}
#else
static uintptr_t *libc_block(void)
{
    return malloc(sizeof(uintptr_t));
}
#endif

static uintptr_t *bytes_object(void)
{
    return roots[0] = snug_bytes(sizeof(uintptr_t));
}

static uintptr_t *field_of_an_exact_type(void)
{
    return &((struct node *)(roots[0] = snug_new(exact_node)))->value;
}

static uintptr_t *pointer_free_fixed_block(void)
{
    return snug_fixed_bytes(sizeof(uintptr_t));
}

static uintptr_t *skipped_static(void)
{
    CHECK(snug_add_skip(&ranges[0], &statics[1], sizeof statics[1]));
    return &statics[1];
}

static uintptr_t *removed_range(void)
{
    uintptr_t *const word = registered_range();

    snug_remove_range(&ranges[0]);
    return word;
}

/* The holder is allocated first, so it is packed already and `place` stays valid. */
static void try_place(uintptr_t *(*make_place)(void), enum fate fate, size_t offset)
{
    start_heap(REGION_BYTES);

    volatile snug_word *const place = make_place();
    *place = 0;

    const size_t holder_bytes = collect();
    leave_garbage(100);

    char *const object = snug_bytes(DATA_BYTES);
    write_pattern(object, DATA_BYTES, 1);
    leave_garbage(8);
    *place = (uintptr_t)object + offset;
    CHECK_EQ(collect() - holder_bytes, fate == DIES ? 0 : footprint(DATA_BYTES));
    CHECK_EQ(*place - offset, object - (fate == MOVES ? footprint(100) : 0));
    CHECK(fate == DIES || has_pattern((const char *)*place - offset, DATA_BYTES, 1));
    *place = 0;
    CHECK_EQ(collect(), holder_bytes);
}

static void try_offsets(const char *name, uintptr_t *(*make_place)(void), enum fate fate)
{
    static const uint8_t offsets[] = {0, 1, 3, 7, 8, 21, DATA_BYTES - 1, DATA_BYTES};

    check_begin(name);
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        /* On a stack, a word this near the next object keeps that too. */
        if (make_place != stack_word || offsets[i] + SNUG_WINDOW_BYTES < DATA_BYTES + 4) {
            try_place(make_place, fate, offsets[i]);
        }
    }
    check_end();
}

#define TRY(place, fate) try_offsets("an_object_held_in_" #place "_" #fate, place, fate)

static void try_every_place(void)
{
    TRY(declared_field, MOVES);
    TRY(reference_array, MOVES);
    TRY(declared_root, MOVES);
    TRY(registered_root, MOVES);
    TRY(root_in_a_fixed_block, MOVES);
    TRY(stack_word, STAYS);
    TRY(cleared_static, STAYS);
    TRY(initialised_static, STAYS);
    TRY(undeclared_field, STAYS);
    TRY(untyped_object, STAYS);
    TRY(fixed_block, STAYS);
    TRY(registered_range, STAYS);
    TRY(libc_block, STAYS);
    TRY(bytes_object, DIES);
    TRY(field_of_an_exact_type, DIES);
    TRY(pointer_free_fixed_block, DIES);
    TRY(skipped_static, DIES);
    TRY(other_bank, DIES);
    TRY(removed_range, DIES);
}

/* ---- Finer points ---- */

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
    CHECK_EQ(roots[0], before - footprint(100));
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

/* No program may do this, but one that frees a fixed block too soon does. */
static void a_slot_that_leads_far_into_free_memory_is_left_alone(void)
{
    start_heap(at_most(memory_bytes(), 20000));
    leave_garbage(snug_stats().largest_bytes - 1500); /* its pages will lead nowhere */
    collect();
    leave_garbage(8);
    roots[0] = snug_new(cell);
    roots[1] = ((struct node *)roots[0])->next = (struct node *)(memory() + 7992);
    roots[2] = new_node(0);
    snug_collect();
    CHECK(roots[1] == memory() + 7992 && ((struct node *)roots[0])->next == roots[1]);
    CHECK_EQ(snug_size(roots[1]), 0);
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
    roots[0] = snug_refs(1);
    roots[1] = snug_bytes(sizeof(void *));
    *(void **)roots[1] = new_node(0);
    pretence.registers[0] = (uintptr_t)roots[0];
    CHECK_EQ(collect(), 2 * footprint(sizeof(void *)));
}

/* Each leads to the one before it, so marking a slab finds ever more work behind itself. */
static void a_chain_of_cells_through_undeclared_fields_lives(void)
{
    const size_t count = 200;

    start_heap(8192);
    for (size_t i = 0; i < count; i++) {
        struct node *const cell = snug_new(cell);

        cell->value = (uintptr_t)roots[0];
        roots[0] = cell;
    }
    collect();

    const struct node *cell = roots[0];
    for (size_t i = 0; i < count; i++, cell = (const struct node *)cell->value) {
        CHECK_EQ(snug_size(cell), sizeof *cell);
    }
    CHECK(!cell);
}

/* ---- The real stack ---- */

static NOINLINE void use(const struct node *a, const struct node *b, uintptr_t value)
{
    CHECK(a != b && snug_size(a) && snug_size(b));
    CHECK(a->value == value && b->value == value + 1);
}

static struct node *new_node_after_a_slide(uintptr_t value)
{
    leave_garbage(24);
    snug_collect();
    leave_garbage(24);
    return new_node(value);
}

static void locals_survive_a_collection_at_every_allocation(void)
{
    start_heap_with_stack(REGION_BYTES);
    for (uintptr_t i = 0; i < 100; i++) {
        const struct node *const a = new_node_after_a_slide(i);
        const struct node *const b = new_node_after_a_slide(i + 1);

        snug_collect();
        use(a, b, i);
    }
}

/* More than any processor has registers for, through collections that allocation starts. */
static void many_locals_survive_while_the_heap_turns_over(void)
{
#define TWELVE(each)                                                                         \
    each(0) each(1) each(2) each(3) each(4) each(5) each(6) each(7) each(8) each(9) each(10) \
        each(11)
#define MAKE(i) const struct node *const node##i = new_node_after_a_slide(i);
#define EXPECT(i) CHECK(snug_size(node##i) && node##i->value == (i));
    start_heap_with_stack(REGION_BYTES);
    TWELVE(MAKE)
    for (size_t i = 0; i < 1000; i++) {
        memset(snug_bytes(40), 0, 40);
    }
    TWELVE(EXPECT)
}

static jmp_buf escape;

static NOINLINE void register_a_local_and_leave(bool jump)
{
    void *local = roots[0];

    CHECK(snug_add_roots(&ranges[0], &local, 1));
    collect();
    CHECK_EQ(local, roots[0]);

    if (jump) {
        longjmp(escape, 1);
    }
}

/* Nothing was registered, so nothing can write to the frame: the record is free for another use. */
static void a_scope_of_roots_may_be_left_in_any_way(void)
{
    for (volatile int way = 0; way < 2; way++) {
        start_heap_with_stack(REGION_BYTES);
        leave_garbage(100);
        roots[0] = new_node(7);
        if (!setjmp(escape)) {
            register_a_local_and_leave(way);
        }
        CHECK(snug_add_scan(&ranges[0], statics, sizeof statics));
        collect();
        CHECK_EQ(((struct node *)roots[0])->value, 7);
    }
}

int main(void)
{
    try_every_place();
    RUN(a_pin_by_a_scanned_word_lasts_one_collection);
    RUN(a_stack_word_just_below_an_object_keeps_it);
    RUN(a_pointer_deep_in_a_large_object_keeps_it_and_follows_it);
    RUN(pointers_outside_the_heap_are_left_alone);
    RUN(a_copy_in_pointer_free_memory_is_not_rewritten);
    RUN(a_root_declared_many_times_is_rewritten_once);
    RUN(only_whole_words_of_a_ragged_range_need_be_scanned);
    RUN(a_stale_word_does_not_bring_back_a_dead_object);
    RUN(a_slot_that_leads_far_into_free_memory_is_left_alone);
    RUN(a_new_object_has_no_old_pointers);
    RUN(a_preempted_task_pins_what_the_slots_under_its_registers_lead_to);
    RUN(a_preempted_task_pins_nothing_through_pointer_free_memory);
    RUN(a_preempted_task_pins_nothing_beyond_the_object_that_it_points_into);
    RUN(a_chain_of_cells_through_undeclared_fields_lives);
    RUN(locals_survive_a_collection_at_every_allocation);
    RUN(many_locals_survive_while_the_heap_turns_over);
    RUN(a_scope_of_roots_may_be_left_in_any_way);
    return check_summary();
}
