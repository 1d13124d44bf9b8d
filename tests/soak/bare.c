/* The soak in a bare loop: ALLOCATIONS of them. */
#include "check.h"
#include "workload.h"

static void nothing_fails_or_drifts(void)
{
    uint32_t allocations = 0;

    start_workload(1);
    for (uint32_t part = 1; part <= REPORTS; part++) {
        while (allocations < ALLOCATIONS / REPORTS * part) {
            allocations += work(0);
        }
        report(allocations);
    }
    finish_workload();
}

int main(void)
{
    RUN(nothing_fails_or_drifts);
    return check_summary();
}
