/* What the rest of the heap owes to collection in slices. A PC has no write barrier, so a pretended
 * feature stands in for that. tests/slices has the real one. */
#include "support.h"

#include "heap/features.h"
#include "snug_banks.h"
#include "snug_check.h"
#include "snug_final.h"
#include "snug_pool.h"
#include "snug_weak.h"

#include <string.h>

SNUG_POOL_TYPE(cell, struct node, next, other);

static uintptr_t changed; /* inverted, so that it keeps nothing */
static const char *refused;

static void note_change(snug_address item)
{
    changed = ~item;
}

static void start_with_slices(void)
{
    static const struct snug_slice_hooks slices = {note_change, &refused};
    static const struct snug_hooks hooks = {.wants_full = true, .slices = &slices};
    static struct snug_feature feature;

    start_heap(8192);
    snug_lock();
    CHECK(snug_attach(&feature, sizeof feature, &hooks));
    snug_unlock();
}

static void finalise(void *object)
{
    (void)object;
}

static void features_that_slices_cannot_follow_are_refused_by_name(void)
{
    static struct snug_bank bank;

    start_with_slices();
    roots[0] = new_node(0);
    CHECK_EQ(snug_add_bank(&bank, memory() + 8192, 4096, 0), SNUG_NOT_WITH_SLICES);
    CHECK(strstr(refused, "banks"));
    CHECK(!snug_weak(roots[0]) && strstr(refused, "weak"));
    CHECK(!snug_add_finaliser(roots[0], finalise) && strstr(refused, "finalisers"));
    roots[0] = snug_new(cell);
    CHECK(strstr(refused, "pools"));
    CHECK_EQ(collect(), NODE_BYTES);
}

static void slices_hear_of_each_pin_resize_and_discard(void)
{
    start_with_slices();
    for (size_t i = 0; i < 3; i++) {
        roots[i] = snug_bytes(1000);
    }
    snug_heap.effort = SNUG_IN_SLICES;
    CHECK(snug_pin(roots[0]) && changed == ~(uintptr_t)roots[0]);
    CHECK(snug_discard(roots[1]) && changed == ~(uintptr_t)roots[1]);
    roots[1] = NULL;
    CHECK(snug_resize(roots[2], 500) == roots[2] && changed == ~(uintptr_t)roots[2]);

    /* What it gave up is left for the sweep, so it cannot grow back there. */
    const void *const before = roots[2];
    roots[2] = snug_resize(roots[2], 900);
    CHECK(roots[2] && roots[2] != before && snug_verify(NULL));
    snug_heap.effort = SNUG_FULL;
    CHECK_EQ(collect(), footprint(1000) + footprint(900));
}

static void no_collection_passes_over_old_objects(void)
{
    start_with_slices();
    roots[0] = snug_refs(300);
    for (int i = 0; i < 6; i++) {
        turn_over();
        CHECK(snug_heap.effort != SNUG_MINOR);
    }
}

int main(void)
{
    RUN(features_that_slices_cannot_follow_are_refused_by_name);
    RUN(slices_hear_of_each_pin_resize_and_discard);
    RUN(no_collection_passes_over_old_objects);
    return check_summary();
}
