/* Declarations of locals, in C++. */
#include "tasks.h"

namespace
{

void hold_two(void *unused)
{
    uint8_t *first = new_parcel(1);
    const uint8_t *volatile second = new_parcel(2);
    const uintptr_t was = hide(first);

    (void)unused;
    snug_task_sleep_holding(20, SNUG_LOCALS(first, second));
    CHECK(hide(first) != was && parcel_is(first, 1) && parcel_is(second, 2));
    CHECK(snug_bytes_waiting(8, 1, SNUG_ANY_LOCALS));
    snug_task_sleep_holding(40, SNUG_NO_LOCALS);
}

void collect_twice(void *unused)
{
    (void)unused;
    snug_task_sleep(10);
    CHECK_EQ(parcels_alive(), 2);
    snug_task_sleep(30);
    CHECK_EQ(parcels_alive(), 0);
}

void declared_locals_follow_their_objects()
{
    spawn(hold_two, LOW, nullptr);
    spawn(collect_twice, HIGH, nullptr);
    run_tasks(nullptr);
}

} // namespace

int main()
{
    RUN_FRESH(declared_locals_follow_their_objects);
    return check_summary();
}
