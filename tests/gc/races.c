/* An interrupt, or another task, gets in at each point where a call unmasks interrupts.
 *
 * The host's port runs pending work exactly there, so each of these races happens in every run. */
#include "support.h"

#include "snug_check.h"
#include "snug_fixed.h"
#include "snug_pool.h"
#include "snug_reserve.h"

SNUG_POOL_TYPE(cell, struct node, next, other);
SNUG_RESERVE(reserve, 2, 16);

static void (*intruder)(void);
static bool is_interrupt;
static unsigned unmaskings_left, bad_frees;

static void at_unmasking(void)
{
    if ((is_interrupt || !pretence.lock_depth) && unmaskings_left-- == 0) {
        snug_host.pending = NULL;
        snug_host.interrupt_depth += is_interrupt;
        intruder();
        snug_host.interrupt_depth -= is_interrupt;
    }
}

/* If the call has fewer points, the intruder comes after it, and that is the last round. */
static void race(void (*prepare)(void), void (*call)(void), void (*check)(void))
{
    unsigned point = 0;

    for (bool late = false; !late; point++) {
        start_heap(8192);
        prepare();
        unmaskings_left = point;
        snug_host.pending = at_unmasking;
        call();
        late = snug_host.pending != NULL;
        if (late) {
            unmaskings_left = 0;
            at_unmasking();
        }
        CHECK(snug_verify(NULL));
        check();
    }
    CHECK(point > 1);
}

static void race_an_interrupt(void (*prepare)(void), void (*call)(void), void (*handler)(void),
                              void (*check)(void))
{
    intruder = handler;
    is_interrupt = true;
    race(prepare, call, check);
}

static void race_a_task(void (*prepare)(void), void (*call)(void), void (*task)(void),
                        void (*check)(void))
{
    intruder = task;
    is_interrupt = false;
    race(prepare, call, check);
}

/* ---- Pins ---- */

static void new_cell(void)
{
    roots[0] = snug_new(cell);
}

/* A pointer to its start would be looked up without masking, and so give no point to race at. */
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
    race_a_task(new_object, pin, pin, has_two_pins);
    race_a_task(new_cell, pin, pin, has_two_pins);
}

static void an_interrupt_and_a_task_both_count_a_cells_pins(void)
{
    race_an_interrupt(new_cell_pinned_twice, pin, unpin, has_two_pins);
    race_an_interrupt(new_cell_pinned_twice, unpin, pin, has_two_pins);
}

static void new_cell_on_the_stack(void)
{
    new_cell();
    pretence.stack[0] = (uintptr_t)roots[0];
}

static void measure_the_cell(void)
{
    CHECK_EQ(snug_size(roots[0]), sizeof(struct node));
}

static void a_cell_is_found_while_another_task_trims_its_slab(void)
{
    race_a_task(new_cell_on_the_stack, measure_the_cell, snug_collect, measure_the_cell);
}

/* ---- Allocating ---- */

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

static void both_are_in_the_first_hole(void)
{
    CHECK(((struct node *)roots[0])->value == 1 && ((struct node *)roots[1])->value == 2);
    CHECK((uintptr_t)roots[0] < statics[0] && (uintptr_t)roots[1] < statics[0]);
}

static void two_tasks_that_need_the_next_hole_share_it(void)
{
    race_a_task(leave_two_holes, allocate_one, allocate_another, both_are_in_the_first_hole);
}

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

/* ---- Freeing ---- */

void snug_bad_free(const char *what, const void *pointer)
{
    (void)what, (void)pointer;
    bad_frees++;
}

/* One too large for the shortest path of a free. */
static void new_block(void)
{
    bad_frees = 0;
    statics[0] = (uintptr_t)snug_fixed_bytes(5000);
}

static void free_the_block(void)
{
    snug_free((void *)statics[0]);
}

static void it_was_freed_once(void)
{
    CHECK_EQ(bad_frees, 1);
    CHECK_EQ(collect(), 0);
}

static void of_two_frees_at_once_exactly_one_is_reported(void)
{
    race_an_interrupt(new_block, free_the_block, free_the_block, it_was_freed_once);
}

int main(void)
{
    RUN(two_tasks_that_each_make_the_first_pin_are_both_counted);
    RUN(an_interrupt_and_a_task_both_count_a_cells_pins);
    RUN(a_cell_is_found_while_another_task_trims_its_slab);
    RUN(two_tasks_that_need_the_next_hole_share_it);
    RUN(a_reserve_leaks_nothing_to_a_rival_or_a_handler);
    RUN(of_two_frees_at_once_exactly_one_is_reported);
    return check_summary();
}
