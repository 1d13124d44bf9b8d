/* When memory runs out: the calls that only try, and the hook. */
#include "support.h"

enum {
    REGION_BYTES = 4096
};

SNUG_TYPE(node, struct node, next, other);

static unsigned calls;

static void trying_never_collects_and_goes_on_through_the_holes(void)
{
    size_t count = 0;

    start_heap(REGION_BYTES);
    for (size_t i = 0; i < 4; i++) {
        leave_garbage(i == 3 ? 300 : 100);
        statics[i] = (uintptr_t)snug_bytes(8);
    }
    roots[0] = snug_bytes(snug_stats().largest_bytes);
    CHECK(snug_pin(roots[0]));
    collect();
    while (!snug_try_bytes(200)) {
        CHECK(++count < 4);
    }
    CHECK(count > 0 && !snug_try_bytes(200) && !snug_try_bytes(200));
    CHECK_EQ(snug_stats().collections, 1);

    start_heap(8192);
    CHECK(!snug_try_bytes(SNUG_SMALL_DATA_BYTES + 1) && snug_try_bytes(SNUG_SMALL_DATA_BYTES));
}

static bool drop_one_root(size_t size_bytes)
{
    CHECK(size_bytes == 1000 && pretence.lock_depth == 0);
    roots[calls++] = NULL;
    return true;
}

static bool ask_for_ever(size_t size_bytes)
{
    calls++;
    CHECK(!snug_bytes(size_bytes) && snug_bytes(8));
    snug_collect();
    return true;
}

static bool give_up(size_t size_bytes)
{
    return !drop_one_root(size_bytes);
}

static void fill_the_roots(snug_out_of_memory_hook *hook)
{
    start_heap(REGION_BYTES);
    for (size_t i = 0; i < 8; i++) {
        roots[i] = snug_bytes(476);
    }
    calls = 0;
    snug_on_out_of_memory(hook);
}

static void the_hook_may_drop_references_until_the_request_fits(void)
{
    fill_the_roots(drop_one_root);
    CHECK(snug_bytes(1000));
    CHECK_EQ(calls, 2);
    CHECK(snug_bytes(1000));
    CHECK_EQ(calls, 2);
}

static void the_hook_may_allocate_and_collect_and_cannot_hang(void)
{
    fill_the_roots(ask_for_ever);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 8);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 16);
}

static void the_hook_may_decline_and_be_removed(void)
{
    fill_the_roots(give_up);
    CHECK(!snug_bytes(1000));
    snug_on_out_of_memory(NULL);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 1);
}

static bool note_size(size_t size_bytes)
{
    statics[0] = size_bytes;
    return false;
}

static void check_refused(const void *object, size_t size_bytes)
{
    CHECK(!object);
    CHECK_EQ(statics[0], size_bytes);
    CHECK_EQ(snug_stats().failed_bytes, size_bytes);
}

static void the_hook_and_the_statistics_get_the_exact_size(void)
{
    start_heap(REGION_BYTES);
    roots[1] = snug_bytes(0);
    roots[0] = snug_bytes(snug_stats().largest_bytes);
    snug_on_out_of_memory(note_size);
    for (size_t bytes = 5; bytes < 1500; bytes += 1 + bytes / 8) {
        check_refused(snug_bytes(bytes), bytes);
        check_refused(snug_alloc(bytes + 1), bytes + 1);
        check_refused(snug_resize(roots[1], bytes), bytes);
        check_refused(snug_new(node), sizeof(struct node));
        check_refused(snug_refs(bytes / 8), bytes / 8 * sizeof(void *));
    }
}

static void a_new_heap_forgets_the_hook_of_the_old(void)
{
    fill_the_roots(give_up);
    start_heap(REGION_BYTES);
    roots[0] = snug_bytes(3500);
    CHECK(!snug_bytes(1000));
    CHECK_EQ(calls, 0);
}

int main(void)
{
    RUN(trying_never_collects_and_goes_on_through_the_holes);
    RUN(the_hook_may_drop_references_until_the_request_fits);
    RUN(the_hook_may_allocate_and_collect_and_cannot_hang);
    RUN(the_hook_may_decline_and_be_removed);
    RUN(the_hook_and_the_statistics_get_the_exact_size);
    RUN(a_new_heap_forgets_the_hook_of_the_old);
    return check_summary();
}
