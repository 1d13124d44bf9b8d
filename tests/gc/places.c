/* Where a pointer is held decides whether its object lives, and whether it may move. */
#include "support.h"

#include "heap/object.h"
#include "snug_fixed.h"

#include <stdlib.h>

enum {
    REGION_BYTES = 4096,
    DATA_BYTES = 44 /* fills its object, so that just past its end is the next header */
};

SNUG_EXACT_TYPE(exact_node, struct node, next, other);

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

static uintptr_t *thread_local_data(void)
{
    static _Thread_local uintptr_t word;

    return &word;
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
    CHECK_EQ(*place - offset, object + (fate == MOVES ? footprint(100) : 0));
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

int main(void)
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
#if ON_HOST
    TRY(thread_local_data, STAYS);
#endif
    TRY(bytes_object, DIES);
    TRY(field_of_an_exact_type, DIES);
    TRY(pointer_free_fixed_block, DIES);
    TRY(skipped_static, DIES);
    TRY(other_bank, DIES);
    TRY(removed_range, DIES);
    return check_summary();
}
