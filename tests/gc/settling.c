/* Collections that pass over the settled objects at the bottom of the heap lose nothing. */
#include "support.h"

enum {
    SETTLED_NODES = 40,
    BUFFER_BYTES = 5000
};

/* A large buffer, a table of nodes in roots[0], an untyped object, and last a small buffer. */
static void settle(void)
{
    start_heap(16384);
    roots[1] = snug_bytes(BUFFER_BYTES);
    collect();
    roots[0] = snug_refs(SETTLED_NODES);
    for (size_t i = 0; i < SETTLED_NODES; i++) {
        struct node *const node = new_node(i);

        ((void **)roots[0])[i] = node;
    }
    roots[2] = snug_alloc(20);
    roots[3] = snug_bytes(20);
    collect();
}

static void turn_over(void)
{
    for (const uint32_t before = snug_stats().collections; snug_stats().collections == before;) {
        write_pattern(snug_bytes(100), 100, 0);
    }
}

/* Only a full collection counts the live bytes, so a change that it misses shows a short one. */
static void a_young_object_lives_through_a_settled_one(void)
{
    unsigned short_collections = 0;

    settle();
    for (uintptr_t round = 0; round < SETTLED_NODES; round++) {
        const size_t live_bytes = snug_stats().live_bytes;

        leave_garbage(500);

        struct node *const young = new_node(round);
        struct node *const *const nodes = roots[0];
        if (round % 2) {
            nodes[round]->other = young;
        } else {
            nodes[round]->value = (uintptr_t)young;
        }
        turn_over();
        short_collections += snug_stats().live_bytes == live_bytes;
        for (uintptr_t i = 0; i <= round; i++) {
            const struct node *const old = ((struct node **)roots[0])[i];
            const struct node *const held = i % 2 ? old->other : (void *)old->value;

            CHECK(snug_size(held) && held->value == i);
        }
    }
    CHECK(short_collections > SETTLED_NODES / 2);
}

static void settled_garbage_is_reclaimed_before_a_request_fails(void)
{
    for (size_t turns = 0; turns < 6; turns++) {
        settle();
        for (size_t i = 0; i < turns; i++) {
            turn_over();
        }
        roots[0] = roots[1] = roots[2] = roots[3] = NULL;
        CHECK(snug_bytes(snug_stats().total_bytes - 4));
    }
}

int main(void)
{
    RUN(a_young_object_lives_through_a_settled_one);
    RUN(settled_garbage_is_reclaimed_before_a_request_fails);
    return check_summary();
}
