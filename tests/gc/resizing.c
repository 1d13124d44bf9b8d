/* snug_resize, by its contract. */
#include "support.h"

#include <string.h>

enum {
    REGION_BYTES = 4096
};

struct vector {
    uintptr_t count;
    void *items[];
};
SNUG_TYPE(node, struct node, next, other);
SNUG_EXACT_FLEX_TYPE(vector, items, struct vector);

static void a_copy_leaves_other_pointers_with_the_unchanged_original(void)
{
    start_heap(REGION_BYTES);
    roots[1] = snug_bytes(1);
    roots[0] = snug_alloc(20);
    write_pattern(roots[0], 20, 1);
    roots[2] = snug_resize(roots[0], 200);
    CHECK_EQ(collect(), footprint(20) + footprint(1) + footprint(200));
    CHECK(has_pattern(roots[0], 20, 1) && has_pattern(roots[2], 20, 1));
    CHECK(is_zero((char *)roots[2] + 20, 180));
}

static void an_object_grows_into_free_memory_and_any_shrinks_in_place(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_alloc(100);
    memset(snug_bytes(600), 0xA5, 600);
    roots[1] = snug_alloc(20);
    write_pattern(roots[0], 100, 1);
    CHECK(snug_pin(roots[1]));
    collect();
    CHECK(snug_resize(roots[1], 500) == roots[1] && is_zero(roots[1], 500));
    CHECK(snug_resize(roots[0], 9) == roots[0]);
    CHECK(has_pattern(roots[0], 9, 1) && is_zero((char *)roots[0] + 9, 3));
    CHECK_EQ(collect(), footprint(9) + footprint(500));
    CHECK(snug_unpin(roots[1]) && !snug_unpin(roots[1]));
}

static void a_pinned_object_is_never_copied(void)
{
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(20);
    roots[1] = snug_bytes(20);
    CHECK(snug_pin(roots[0]) && !snug_resize(roots[0], 21));
    CHECK(snug_resize(roots[0], 20) == roots[0]);
}

static void a_resize_keeps_whole_elements_and_drops_the_rest(void)
{
    for (int kind = 0; kind < 3; kind++) {
        const size_t element = kind ? sizeof(void *) : sizeof(struct node);

        start_heap(REGION_BYTES);

        char *const array = roots[0] = kind == 0   ? (void *)snug_new_array(node, 4)
                                       : kind == 1 ? snug_refs(4)
                                                   : (void *)snug_new_array(vector, 3);
        for (size_t i = 1; i < 4; i++) {
            *(struct node **)(array + i * element) = new_node(i);
        }
        CHECK(snug_resize(array, 2 * element + 1) == array);
        CHECK_EQ(collect(), footprint(3 * element) + 2 * NODE_BYTES);
        CHECK_EQ((*(struct node **)((char *)roots[0] + 2 * element))->value, 2);
        CHECK(snug_size(snug_resize(roots[0], 0)) >= (kind == 1 ? 0 : element));
    }
}

static void growing_from_40_to_70_percent_succeeds_or_keeps_the_old(void)
{
    for (size_t neighbour = 0; neighbour < 2; neighbour++) {
        start_heap_with_stack(8192);

        const size_t tenth = snug_stats().total_bytes / 10;
        roots[0] = snug_bytes(4 * tenth);
        roots[1] = neighbour ? snug_bytes(8) : NULL;
        write_pattern(roots[0], 4 * tenth, 3);

        void *const grown = snug_resize(roots[0], 7 * tenth);
        CHECK(snug_size(grown ? grown : roots[0]) >= (grown ? 7 : 4) * tenth);
        CHECK(has_pattern(grown ? grown : roots[0], 4 * tenth, 3));
        collect();
    }
}

static void grow_one_buffer(size_t region_bytes, size_t first_bytes, size_t eighths, size_t step)
{
    start_heap(region_bytes);

    const size_t goal = region_bytes / 10 * 9;
    roots[0] = snug_bytes(first_bytes);
    write_pattern(roots[0], first_bytes, 3);
    for (size_t bytes = first_bytes; bytes < goal;) {
        bytes = at_most(bytes + bytes * eighths / 8 + step, goal);
        pretence.stack[0] = (uintptr_t)roots[0];
        roots[0] = snug_resize(roots[0], bytes);
        CHECK(roots[0]);
    }
    CHECK(has_pattern(roots[0], first_bytes, 3));
}

static void one_buffer_grows_to_nine_tenths_of_an_empty_heap(void)
{
    static const uint16_t firsts[] = {1, 64, 700, 1500, 3000};

    for (size_t region = 8192; region <= at_most(memory_bytes(), 128 << 10); region *= 4) {
        for (size_t i = 0; i < COUNT_OF(firsts); i++) {
            grow_one_buffer(region, firsts[i], 0, 100);
            grow_one_buffer(region, firsts[i], 1, 8);
            grow_one_buffer(region, firsts[i], 4, 1);
            grow_one_buffer(region, firsts[i], 8, 0);
        }
    }
}

int main(void)
{
    RUN(a_copy_leaves_other_pointers_with_the_unchanged_original);
    RUN(an_object_grows_into_free_memory_and_any_shrinks_in_place);
    RUN(a_pinned_object_is_never_copied);
    RUN(a_resize_keeps_whole_elements_and_drops_the_rest);
    RUN(growing_from_40_to_70_percent_succeeds_or_keeps_the_old);
    RUN(one_buffer_grows_to_nine_tenths_of_an_empty_heap);
    return check_summary();
}
