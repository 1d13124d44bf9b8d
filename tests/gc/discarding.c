/* Dropping a buffer and asking again, where there is room for only one. This is also built with no
 * optimiser, which keeps every temporary in a frame. */
#include "support.h"

enum {
    REGION_BYTES = 8192,
    BUFFER_BYTES = 4800,
    ROUNDS = 20,
};

struct frame {
    struct frame *next;
    char bytes[BUFFER_BYTES];
};
SNUG_EXACT_TYPE(frame, struct frame, next);
SNUG_TYPE(node, struct node, next, other);

static void a_discarded_object_is_free_at_once_whatever_points_to_it(void)
{
    start_heap(REGION_BYTES);
    for (size_t round = 0; round < ROUNDS; round++) {
        void *const buffer = round % 2 ? snug_bytes(BUFFER_BYTES) : snug_alloc(BUFFER_BYTES);

        statics[0] = pretence.stack[0] = (uintptr_t)buffer;
        CHECK(buffer && snug_discard(buffer) && !snug_size(buffer));
    }
    CHECK_EQ(snug_stats().collections, 0);
    CHECK_EQ(collect(), 0);
}

static void a_discarded_object_keeps_nothing_alive(void)
{
    start_heap(REGION_BYTES);

    struct node *const dead = new_node(0);
    roots[0] = new_node(1);
    dead->next = new_node(2);
    statics[0] = (uintptr_t)dead;
    CHECK(snug_discard(dead));
    CHECK_EQ(collect(), NODE_BYTES);
}

static void neighbours_that_are_discarded_in_any_order_make_one_hole(void)
{
    for (size_t step = 1; step < 7; step++) {
        void *objects[7];

        start_heap(REGION_BYTES);
        for (size_t i = 0; i < COUNT_OF(objects); i++) {
            objects[i] = snug_bytes(i % 3 * 150);
        }
        for (size_t i = 0; i < COUNT_OF(objects); i++) {
            CHECK(snug_discard(objects[i * step % COUNT_OF(objects)]));
        }
        CHECK_EQ(snug_stats().largest_bytes, snug_stats().total_bytes - 4);
        CHECK_EQ(collect(), 0);
    }
}

static void only_the_start_of_an_unpinned_object_is_discarded(void)
{
    start_heap(REGION_BYTES);

    char *const object = roots[0] = snug_bytes(20);
    CHECK(!snug_discard(NULL) && !snug_discard(statics) && !snug_discard(object + 8));
    CHECK(snug_pin(object) && !snug_discard(object));
    CHECK_EQ(collect(), footprint(20));
    roots[0] = NULL;
    CHECK(snug_unpin(object) && snug_discard(object) && !snug_discard(object));
}

static NOINLINE bool send_one(void)
{
    char *const buffer = snug_bytes(BUFFER_BYTES);

    return buffer && (write_pattern(buffer, 64, 1), snug_discard(buffer));
}

/* Without the discard, the last buffer's address would linger in a register or a dead variable. */
static void a_discard_makes_room_whatever_the_compiler_keeps(void)
{
    start_heap_with_stack(REGION_BYTES);
    for (size_t round = 0; round < ROUNDS; round++) {
        CHECK(send_one());
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        char *const buffer = snug_bytes(BUFFER_BYTES);

        CHECK(buffer);
        write_pattern(buffer, 64, 1);
        CHECK(has_pattern(buffer, 64, 1) && snug_discard(buffer));
    }
}

/* The result of `call` goes only to a root, so any copy on the stack would be the heap's own. */
#define DROP_AND_ASK_AGAIN(name, call)                    \
    static NOINLINE void ask_by_##name(void)              \
    {                                                     \
        for (size_t round = 0; round < ROUNDS; round++) { \
            roots[0] = NULL;                              \
            roots[0] = (call);                            \
            CHECK(*(void *volatile *)roots);              \
        }                                                 \
    }

DROP_AND_ASK_AGAIN(bytes, snug_bytes(BUFFER_BYTES))
DROP_AND_ASK_AGAIN(alloc, snug_alloc(BUFFER_BYTES))
DROP_AND_ASK_AGAIN(refs, snug_refs(BUFFER_BYTES / sizeof(void *)))
DROP_AND_ASK_AGAIN(new, snug_new(frame))
DROP_AND_ASK_AGAIN(array, snug_new_array(node, BUFFER_BYTES / sizeof(struct node)))
DROP_AND_ASK_AGAIN(resize, snug_resize(NULL, BUFFER_BYTES))

static void no_macro_or_entry_leaves_a_stale_copy(void)
{
    static void (*const ways[])(void) = {ask_by_bytes, ask_by_alloc, ask_by_refs,
                                         ask_by_new,   ask_by_array, ask_by_resize};

    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        check_note("way", i);
        scrub_stack();
        start_heap_with_stack(REGION_BYTES);
        scrub_stack();
        ways[i]();
    }
}

int main(void)
{
    RUN(a_discarded_object_is_free_at_once_whatever_points_to_it);
    RUN(a_discarded_object_keeps_nothing_alive);
    RUN(neighbours_that_are_discarded_in_any_order_make_one_hole);
    RUN(only_the_start_of_an_unpinned_object_is_discarded);
    RUN(a_discard_makes_room_whatever_the_compiler_keeps);
    RUN(no_macro_or_entry_leaves_a_stale_copy);
    return check_summary();
}
