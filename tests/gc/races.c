/* Races in the core; see race.h. */
#include "race.h"

static void new_object(void)
{
    roots[0] = &new_node(0)->value;
}

static void pin(void)
{
    CHECK(snug_pin(roots[0]));
}

static void unpin(void)
{
    CHECK(snug_unpin(roots[0]));
}

static void has_two_pins(void)
{
    CHECK(snug_unpin(roots[0]) && snug_unpin(roots[0]) && !snug_unpin(roots[0]));
}

static void new_object_pinned_twice(void)
{
    new_object();
    pin();
    pin();
}

static void two_tasks_that_each_make_the_first_pin_are_both_counted(void)
{
    race_a_task(new_object, pin, pin, has_two_pins);
}

static void an_interrupt_and_a_task_both_count_an_objects_pins(void)
{
    race_an_interrupt(new_object_pinned_twice, pin, unpin, has_two_pins);
    race_an_interrupt(new_object_pinned_twice, unpin, pin, has_two_pins);
}

static void new_object_pinned_once(void)
{
    leave_garbage(8);
    new_object();
    pin();
    statics[0] = ~(uintptr_t)roots[0];
}

static void still_has_one_pin(void)
{
    roots[0] = NULL;
    CHECK_EQ(collect(), NODE_BYTES);
    CHECK(snug_unpin((void *)~statics[0]) && !snug_unpin((void *)~statics[0]));
}

static void a_new_pin_survives_the_end_of_the_last(void)
{
    race_a_task(new_object_pinned_once, unpin, pin, still_has_one_pin);
    race_an_interrupt(new_object_pinned_once, pin, unpin, still_has_one_pin);
}

static void leave_two_holes(void)
{
    for (size_t i = 0; i < 2; i++) {
        leave_garbage(300);
        statics[i] = (uintptr_t)snug_bytes(8);
    }
    collect();
}

static void allocate_one(void)
{
    roots[0] = new_node(1);
}

static void allocate_another(void)
{
    roots[1] = new_node(2);
}

static void each_has_its_own(void)
{
    CHECK(((struct node *)roots[0])->value == 1 && ((struct node *)roots[1])->value == 2);
    CHECK_EQ(snug_stats().collections, 1);
    CHECK_EQ(collect(), 2 * footprint(8) + 2 * NODE_BYTES);
}

static void two_tasks_may_need_the_next_hole_at_once(void)
{
    race_a_task(leave_two_holes, allocate_one, allocate_another, each_has_its_own);
}

int main(void)
{
    RUN(two_tasks_that_each_make_the_first_pin_are_both_counted);
    RUN(an_interrupt_and_a_task_both_count_an_objects_pins);
    RUN(a_new_pin_survives_the_end_of_the_last);
    RUN(two_tasks_may_need_the_next_hole_at_once);
    return check_summary();
}
