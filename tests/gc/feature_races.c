/* Races in pools and reserves; see race.h. */
#include "race.h"

#include "snug_pool.h"
#include "snug_reserve.h"

SNUG_POOL_TYPE(cell, struct node, next, other);
SNUG_RESERVE(reserve, 2, 16);

/* ---- Cells ---- */

static void new_cell(void)
{
    roots[0] = snug_new(cell);
}

static void pin(void)
{
    CHECK(snug_pin(roots[0]));
}

static void unpin(void)
{
    CHECK(snug_unpin(roots[0]));
}

static void new_cell_pinned_twice(void)
{
    new_cell();
    pin();
    pin();
}

static void has_two_pins(void)
{
    CHECK(snug_unpin(roots[0]) && snug_unpin(roots[0]) && !snug_unpin(roots[0]));
}

static void two_tasks_that_each_make_the_first_pin_are_both_counted(void)
{
    race_a_task(new_cell, pin, pin, has_two_pins);
}

static void an_interrupt_and_a_task_both_count_a_cells_pins(void)
{
    race_an_interrupt(new_cell_pinned_twice, pin, unpin, has_two_pins);
    race_an_interrupt(new_cell_pinned_twice, unpin, pin, has_two_pins);
}

/* ---- Reserves ---- */

static void nothing(void)
{
}

static void fill(void)
{
    CHECK(snug_reserve_fill(&reserve));
}

static void drain(void)
{
    snug_reserve_drain(&reserve);
}

static void take_and_unpin(void)
{
    const void *const buffer = snug_reserve_take(&reserve);

    CHECK(!buffer || snug_unpin(buffer));
}

static void no_buffer_has_leaked(void)
{
    CHECK_EQ(collect(), reserve.count * footprint(reserve.size_bytes));
    drain();
    CHECK_EQ(collect(), 0);
}

static void a_reserve_leaks_nothing_to_a_rival_or_a_handler(void)
{
    race_a_task(nothing, fill, fill, no_buffer_has_leaked);
    race_an_interrupt(nothing, fill, take_and_unpin, no_buffer_has_leaked);
    race_an_interrupt(fill, drain, take_and_unpin, no_buffer_has_leaked);
}

int main(void)
{
    RUN(two_tasks_that_each_make_the_first_pin_are_both_counted);
    RUN(an_interrupt_and_a_task_both_count_a_cells_pins);
    RUN(a_reserve_leaks_nothing_to_a_rival_or_a_handler);
    return check_summary();
}
