/* The checked build with the default handlers. The fragment lists what they must print. */
#include "support.h"

#include "heap/state.h"
#include "snug_check.h"
#include "snug_fixed.h"
#include "snug_idle.h"

static void allocate(void)
{
    (void)snug_bytes(8);
}

static void calls_from_an_interrupt_stop(void)
{
    start_heap(4096);
    snug_host.interrupt_depth = 1;
    expect_trap(allocate);
    expect_trap(snug_collect);
    snug_host.interrupt_depth = 0;
}

static void a_hidden_pointer_only_warns(void)
{
    start_heap(4096);
    roots[0] = snug_bytes(sizeof(void *));

    void *const lost = new_node(0);
    *(void **)roots[0] = lost;
    CHECK_EQ(collect(), footprint(sizeof(void *) + 8));
}

static __attribute__((no_sanitize_address, noinline)) void set_flag(const void *object)
{
    ((volatile snug_header *)object)[-1] |= SNUG_FLAGGED | SNUG_PINNED_NOW;
}

static void damage_that_no_overrun_explains_stops(void)
{
    for (size_t i = 0; i < 2; i++) {
        start_heap(4096);
        roots[0] = new_node(0);
        roots[1] = new_node(1);
        set_flag(roots[i]);
        expect_trap(snug_collect);
    }
}

static void try_to_allocate_and_shake(void)
{
    const uint32_t collections = snug_stats().collections;

    snug_checked_shake();
    CHECK(!snug_bytes(8) && snug_stats().collections == collections);
    statics[0]++;
}

static void hopeless_calls_are_refused(void)
{
    start_heap(4096);
    CHECK(!snug_bytes(SIZE_MAX));
    roots[0] = snug_refs(100);
    snug_on_collecting(try_to_allocate_and_shake);
    collect();
    CHECK(statics[0] > 0);
}

static void a_pinned_object_may_be_resized_up_to_its_own_size(void)
{
    start_heap(4096);
    roots[0] = snug_bytes(20);
    CHECK(snug_pin(roots[0]) && snug_resize(roots[0], 20) == roots[0]);
    CHECK(!snug_resize(roots[0], 21));
}

static void a_block_may_be_taken_without_collecting_and_freed_behind_the_lock(void)
{
    start_heap(4096);
    snug_free(snug_fixed_bytes(500));

    void *const block = snug_try_fixed(100);
    CHECK_EQ(snug_size(block), 100);
    snug_lock();
    snug_free(block);
    snug_unlock();
    CHECK(snug_fixed_bytes(2000) && snug_verify(NULL));
}

/* Were it left poisoned, AddressSanitizer would report the next function to use that stack. */
static NOINLINE void use_a_region_on_the_stack(void)
{
    uint64_t region[128];

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    CHECK(snug_bytes(8));
    write_pattern(region, sizeof region, 0);
}

static void a_region_on_the_stack_is_not_shadowed(void)
{
    start_heap_with_stack(4096);
    use_a_region_on_the_stack();
}

int main(void)
{
    RUN(calls_from_an_interrupt_stop);
    RUN(a_hidden_pointer_only_warns);
    RUN(damage_that_no_overrun_explains_stops);
    RUN(hopeless_calls_are_refused);
    RUN(a_pinned_object_may_be_resized_up_to_its_own_size);
    RUN(a_block_may_be_taken_without_collecting_and_freed_behind_the_lock);
    RUN(a_region_on_the_stack_is_not_shadowed);
    return check_summary();
}
