/* With snug_malloc_start defined, the first allocation starts the heap, as from a constructor.
 * FIRST_CALL is that allocation. */
#include "support.h"

SNUG_TYPE(node, struct node, next, other);

static uint64_t region[256];
static unsigned starts;

enum snug_status snug_malloc_start(void)
{
    starts++;
    return snug_init(region, sizeof region);
}

static unsigned refusals;

static bool count_refusal(size_t size_bytes)
{
    (void)size_bytes;
    refusals++;
    return false;
}

static __attribute__((constructor)) void allocate_early(void)
{
    snug_on_out_of_memory(count_refusal);
    roots[0] = FIRST_CALL;
}

static void the_first_allocation_starts_the_heap_once(void)
{
    CHECK(snug_size(roots[0]) >= sizeof(struct node) && snug_bytes(8));
    CHECK_EQ(starts, 1);
}

static void main_cannot_take_that_heap_away(void)
{
    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    CHECK_EQ(snug_init(region, sizeof region / 2), SNUG_REGION_IN_USE);
    CHECK_EQ(snug_init(memory(), sizeof region), SNUG_REGION_IN_USE);
    CHECK(collect() > 0 && snug_size(roots[0]) >= sizeof(struct node));
}

static void an_earlier_hook_outlasts_the_start(void)
{
    for (void **object; (object = snug_alloc(100)); roots[1] = (void *)object) {
        *object = roots[1];
    }
    CHECK_EQ(refusals, 1);
}

int main(void)
{
    RUN(the_first_allocation_starts_the_heap_once);
    RUN(main_cannot_take_that_heap_away);
    RUN(an_earlier_hook_outlasts_the_start);
    return check_summary();
}
