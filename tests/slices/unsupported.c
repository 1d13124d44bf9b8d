/* A processor with no MPU, or a checked build. */
#include "check.h"
#include "snug_slices.h"

#include <string.h>

static uint32_t now(void)
{
    return 0;
}

static void slices_are_refused_and_the_heap_works(void)
{
    static uint64_t region[512];

    CHECK_EQ(snug_init(region, sizeof region), SNUG_OK);
    CHECK(strstr(snug_use_slices(now, 1000, 50), SNUG_CHECKED ? "SNUG_CHECKED" : "no MPU"));
    snug_collect_in_slices();
    CHECK(!snug_slice());
    for (int i = 0; i < 100; i++) {
        CHECK(snug_alloc(200));
    }
    CHECK(snug_stats().collections > 0 && snug_slices_done().stalls == 0);
}

int main(void)
{
    RUN(slices_are_refused_and_the_heap_works);
    return check_summary();
}
