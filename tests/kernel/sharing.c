/* Mutexes, the heap lock and queues. */
#include "heap/holes.h"
#include "kernel.h"
#include "tasks.h"

static struct snug_mutex outer, inner;
static struct snug_queue queue;
static void *slots[3];

static void lock(struct snug_mutex *mutex)
{
    CHECK(snug_mutex_lock(mutex, SNUG_FOREVER));
}

static volatile uint32_t total;

static void add_slowly(void *unused)
{
    (void)unused;
    for (int i = 0; i < 20; i++) {
        lock(&outer);
        lock(&outer);
        snug_mutex_unlock(&outer);

        const uint32_t seen = total;

        spin(1);
        total = seen + 1;
        snug_mutex_unlock(&outer);
    }
}

static void mutex_excludes_and_nests(void)
{
    for (int i = 0; i < 3; i++) {
        spawn(add_slowly, LOW, NULL);
    }
    run_tasks(NULL);
    CHECK_EQ(total, 60);
}

static void hold_inner(void *unused)
{
    (void)unused;
    lock(&inner);
    spin(10);
    note('l');
    snug_mutex_unlock(&inner);
    note('L');
}

static void hold_outer_want_inner(void *unused)
{
    (void)unused;
    snug_task_sleep(2);
    lock(&outer);
    lock(&inner);
    note('m');
    snug_mutex_unlock(&inner);
    snug_mutex_unlock(&outer);
    note('M');
}

static void bystander(void *unused)
{
    (void)unused;
    snug_task_sleep(5);
    note('b');
}

static void want_outer(void *timeout_ticks)
{
    snug_task_sleep(3);
    if (snug_mutex_lock(&outer, *(uint32_t *)timeout_ticks)) {
        note('h');
        snug_mutex_unlock(&outer);
    } else {
        note('t');
    }
}

static void run_chain(uint32_t timeout_ticks)
{
    spawn(hold_inner, LOW, NULL);
    spawn(hold_outer_want_inner, MIDDLE, NULL);
    spawn(bystander, HIGH, NULL);
    spawn(want_outer, HIGHEST, &timeout_ticks);
    run_tasks(NULL);
}

static void priority_is_inherited_through_a_chain(void)
{
    run_chain(SNUG_FOREVER);
    CHECK(noted("lmhbML"));
}

static void inheritance_ends_with_a_timeout(void)
{
    run_chain(4);
    CHECK(noted("tblmML"));
}

static void lock_both(void *first)
{
    struct snug_mutex *const second = first == &outer ? &inner : &outer;

    lock(first);
    snug_task_sleep(2);
    if (snug_mutex_lock(second, first == &outer ? 8 : SNUG_FOREVER)) {
        note('g');
        snug_mutex_unlock(second);
    } else {
        note('t');
    }
    snug_mutex_unlock(first);
}

static void deadlock_stops_only_its_own_tasks(void)
{
    spawn(lock_both, HIGH, &outer);
    spawn(lock_both, HIGH, &inner);
    spawn(bystander, LOW, NULL);
    run_tasks(NULL);
    CHECK(noted("btg"));
}

static void hold_heap_lock(void *unused)
{
    (void)unused;
    snug_lock();
    snug_withdraw_run();
    snug_kernel_lock_heap();
    CHECK(!snug_kernel.heap_lock_holds_up);
    spin(8);
    snug_kernel_unlock_heap();
    CHECK(snug_kernel.heap_lock_holds_up);
    note('u');
    snug_unlock();
    note('U');
}

static void wake_after(void *event)
{
    const char *const text = event;

    snug_task_sleep((uint32_t)(text[0] - '0'));
    note(text[1]);
}

static void heap_lock_stops_only_ordinary_tasks(void)
{
    spawn(hold_heap_lock, LOW, NULL);
    spawn(wake_after, MIDDLE, "2o");
    spawn_real_time(wake_after, HIGH, "4r");
    run_tasks(NULL);
    CHECK(noted("ruoU"));
}

static void heap_lock_owner_inherits_from_those_it_holds_up(void)
{
    spawn(hold_heap_lock, LOW, NULL);
    spawn_real_time(wake_after, MIDDLE, "4r");
    spawn(wake_after, HIGH, "2o");
    run_tasks(NULL);
    CHECK(noted("uorU"));
}

static void want_heap_lock(void *unused)
{
    (void)unused;
    snug_task_sleep(2);
    note('w');
    snug_kernel_lock_heap();
    note('r');
    snug_kernel_unlock_heap();
}

static void real_time_task_waits_for_the_heap_lock(void)
{
    spawn(hold_heap_lock, LOW, NULL);
    spawn_real_time(want_heap_lock, HIGH, NULL);
    run_tasks(NULL);
    CHECK(noted("wurU"));
}

static void allocate_in_real_time(void *unused)
{
    (void)unused;
    CHECK(snug_bytes(8) && snug_try_bytes(8));
    snug_task_sleep(4);
    CHECK(!snug_try_bytes(8));
    note('w');
    CHECK(snug_bytes(8) && snug_try_bytes(8));
    note('r');
}

static void real_time_allocation_waits_for_the_heap_lock(void)
{
    spawn(hold_heap_lock, LOW, NULL);
    spawn_real_time(allocate_in_real_time, HIGH, NULL);
    run_tasks(NULL);
    CHECK(noted("wurU"));
    CHECK(snug_stats().free_bytes > snug_stats().total_bytes - 256);
}

static void locks_leave_masked_interrupts_masked(void)
{
    const uint32_t state = snug_port_mask();

    snug_kernel_lock_heap();
    snug_kernel_unlock_heap();
    CHECK(snug_queue_init(&queue, slots, 3));
    CHECK(snug_queue_send(&queue, &queue, 0));
    CHECK(snug_queue_receive(&queue, 0) == &queue);
    CHECK(snug_port_was_masked(snug_port_mask()));
    snug_port_restore(state);
}

static char letters[] = "abcdefgh";

static void send_letters(void *unused)
{
    (void)unused;
    for (char *letter = letters; *letter; letter++) {
        CHECK(snug_queue_send(&queue, letter, SNUG_FOREVER));
    }
    note('!');
}

static void receive_letters(void *unused)
{
    (void)unused;
    for (const char *letter = snug_queue_receive(&queue, 5); letter;
         letter = snug_queue_receive(&queue, 5)) {
        note(*letter);
    }
}

static void full_queue_holds_up_its_sender(void)
{
    CHECK(snug_queue_init(&queue, slots, 3));
    spawn(send_letters, HIGH, NULL);
    spawn(receive_letters, LOW, NULL);
    run_tasks(NULL);
    CHECK(noted("abcd!efgh"));
    CHECK(!slots[0] && !slots[1] && !slots[2]);
}

static void receive_one(void *event)
{
    CHECK(snug_queue_receive(&queue, SNUG_FOREVER));
    note(*(const char *)event);
}

static void send_from_interrupt(void)
{
    CHECK(snug_port_in_interrupt());
    CHECK(!snug_queue_receive(&queue, 0));
    for (int i = 0; i < 4; i++) {
        CHECK_EQ(snug_queue_send(&queue, letters, 0), i < 3);
    }
    note('i');
}

static void arm_and_spin(void *unused)
{
    (void)unused;
    snug_board_set_alarm(counts_in(1500), send_from_interrupt);
    spin(4);
    note('s');
}

static void interrupt_wakes_receivers_by_priority(void)
{
    CHECK(snug_queue_init(&queue, slots, 3));
    spawn(receive_one, MIDDLE, "m");
    spawn(receive_one, HIGHEST, "H");
    spawn(receive_one, HIGH, "h");
    spawn(arm_and_spin, LOW, NULL);
    run_tasks(NULL);
    CHECK(noted("iHhms"));
}

static void time_out(void *unused)
{
    struct snug_queue local;
    void *slot;

    (void)unused;
    CHECK(snug_queue_init(&local, &slot, 1));
    snug_task_sleep(1);

    const uint32_t start_tick = snug_kernel_ticks();

    CHECK(!snug_queue_receive(&local, 3));
    CHECK(snug_queue_send(&local, letters, 3));
    CHECK(!snug_queue_send(&local, letters, 4));
    CHECK_EQ(snug_kernel_ticks() - start_tick, 7);
}

static void queue_waits_time_out(void)
{
    spawn(time_out, LOW, NULL);
    run_tasks(NULL);
    snug_collect(); /* the queue's frame is gone, and nothing may still refer to it */
}

static void bad_queues_and_items_are_refused(void)
{
    CHECK(!snug_queue_init(&queue, NULL, 3));
    CHECK(!snug_queue_init(&queue, slots, 0));
    CHECK(!snug_queue_init(&queue, slots, SIZE_MAX));
    CHECK(!snug_queue_init(&queue, snug_refs(3), 3));
    CHECK(snug_queue_init(&queue, slots, 3));
    CHECK(snug_queue_init(&queue, slots, 3));
    CHECK(!snug_queue_send(&queue, NULL, 0));
    CHECK(snug_queue_send(&queue, letters, 0));
    snug_queue_destroy(&queue);
    CHECK(!slots[0]);
}

int main(void)
{
    RUN_FRESH(mutex_excludes_and_nests);
    RUN_FRESH(priority_is_inherited_through_a_chain);
    RUN_FRESH(inheritance_ends_with_a_timeout);
    RUN_FRESH(deadlock_stops_only_its_own_tasks);
    RUN_FRESH(heap_lock_stops_only_ordinary_tasks);
    RUN_FRESH(heap_lock_owner_inherits_from_those_it_holds_up);
    RUN_FRESH(real_time_task_waits_for_the_heap_lock);
    RUN_FRESH(real_time_allocation_waits_for_the_heap_lock);
    RUN_FRESH(locks_leave_masked_interrupts_masked);
    RUN_FRESH(full_queue_holds_up_its_sender);
    RUN_FRESH(interrupt_wakes_receivers_by_priority);
    RUN_FRESH(queue_waits_time_out);
    RUN_FRESH(bad_queues_and_items_are_refused);
    return check_summary();
}
