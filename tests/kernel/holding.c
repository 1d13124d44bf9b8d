/* Waits that pin nothing, allocations that wait, and the guarantee that the two give. */
#include <setjmp.h>
#include <string.h>

#include "tasks.h"

static struct snug_queue queue;
static void *slots[2];
static size_t alive_expected;

static void collect_later(void *unused)
{
    (void)unused;
    snug_task_sleep(20);
    CHECK_EQ(parcels_alive(), alive_expected);
}

static void run_beside_collector(void (*entry)(void *), size_t alive, bool real_time)
{
    alive_expected = alive;
    (real_time ? spawn_real_time : spawn)(entry, LOW, NULL);
    spawn(collect_later, HIGH, NULL);
    run_tasks(NULL);
}

static void hold_two(void *unused)
{
    uint8_t *first = new_parcel(1);
    const uint8_t *cursor = new_parcel(2) + 300;
    uint8_t *volatile undeclared = new_parcel(3);
    const uintptr_t was = hide(first);

    (void)unused, (void)undeclared;
    CHECK(snug_queue_init(&queue, slots, 2));
    CHECK(!snug_queue_receive_holding(&queue, 40, SNUG_LOCALS(first, cursor, cursor)));
    CHECK(hide(first) != was);
    CHECK(parcel_is(first, 1) && parcel_is(cursor - 300, 2));
}

static void declared_locals_follow_their_objects(void)
{
    run_beside_collector(hold_two, 2, false);
}

static void hold_none(void *unused)
{
    uint8_t *volatile stale = new_parcel(1);

    (void)unused, (void)stale;
    snug_task_sleep_holding(40, SNUG_NO_LOCALS);
}

static void task_without_locals_keeps_nothing(void)
{
    run_beside_collector(hold_none, 0, false);
    start_fresh();
    run_beside_collector(hold_none, 0, true);
}

static void hold_in_real_time(void *unused)
{
    uint8_t *parcel = new_parcel(1);
    const uintptr_t was = hide(parcel);

    (void)unused;
    snug_task_sleep_holding(40, SNUG_LOCALS(parcel));
    CHECK(hide(parcel) == was && parcel_is(parcel, 1));
}

static void locals_of_a_real_time_task_stay_put(void)
{
    run_beside_collector(hold_in_real_time, 1, true);
}

static bool collect_when_idle(void)
{
    snug_collect();
    return false;
}

static void locals_of_main_follow_their_objects(void)
{
    uint8_t *parcel = new_parcel(1);
    uint8_t *volatile undeclared = new_parcel(2);
    const uintptr_t was = hide(parcel);

    (void)undeclared;
    alive_expected = 1;
    spawn(collect_later, HIGH, NULL);
    scrub_stack();
    snug_kernel_run_holding(collect_when_idle, SNUG_LOCALS(parcel));
    CHECK(hide(parcel) != was && parcel_is(parcel, 1));
    run_tasks(NULL);
}

static struct snug_queue *volatile inbox;

static void send_parcels_and_collect(void *unused)
{
    (void)unused;
    snug_task_sleep(5);
    for (uint8_t tag = 1; tag <= 2; tag++) {
        CHECK(snug_queue_send(inbox, new_parcel(tag), 0));
    }
    scrub_stack();
    snug_collect();
}

static void receive_parcels(void)
{
    for (uint8_t tag = 1; tag <= 2; tag++) {
        CHECK(parcel_is(snug_queue_receive(inbox, 0), tag));
    }
    snug_queue_destroy(inbox);
}

static void wait_beside_local_slots(void *own_record)
{
    struct snug_queue local;
    void *local_slots[2];

    inbox = own_record ? &local : &queue;
    CHECK(snug_queue_init(inbox, local_slots, 2));
    snug_task_sleep_holding(40, SNUG_NO_LOCALS);
    receive_parcels();
    CHECK_EQ(snug_task_current()->local_queues, 0);
}

static void local_queue_keeps_its_messages_under_a_declaration(void)
{
    struct snug_queue local;
    void *local_slots[2];

    for (int is_local = 0; is_local < 2; is_local++) {
        spawn(wait_beside_local_slots, HIGH, is_local ? &queue : NULL);
        spawn(send_parcels_and_collect, LOW, NULL);
        run_tasks(NULL);
    }
    inbox = &local;
    CHECK(snug_queue_init(inbox, local_slots, 2));
    spawn(send_parcels_and_collect, LOW, NULL);
    snug_kernel_run_holding(NULL, SNUG_NO_LOCALS);
    receive_parcels();
    run_tasks(NULL);
}

static jmp_buf escape;

__attribute__((noinline)) static void declare_and_leap(void)
{
    void *nothing = NULL;

    snug_task_sleep_holding(1, SNUG_LOCALS(nothing));
    longjmp(escape, 1);
}

static void leap_then_hold(void *unused)
{
    (void)unused;
    if (!setjmp(escape)) {
        declare_and_leap();
    }
    const uint8_t *const parcel = new_parcel(1);

    spin(30);
    CHECK(parcel_is(parcel, 1));
}

static void declaration_ends_with_its_call(void)
{
    run_beside_collector(leap_then_hold, 1, false);
}

static void *ballast;
SNUG_ROOT(ballast);

static size_t most_of_the_heap(void)
{
    return snug_stats().total_bytes / 4 * 3;
}

static void drop_ballast_later(void *unused)
{
    (void)unused;
    ballast = snug_bytes(most_of_the_heap());
    CHECK(ballast);
    snug_task_sleep_holding(1000, SNUG_NO_LOCALS);
    ballast = NULL;
}

static bool note_hook(size_t size_bytes)
{
    (void)size_bytes;
    note('h');
    return false;
}

static void wait_for_room(void *unused)
{
    const uint32_t start_tick = snug_kernel_ticks();

    (void)unused;
    snug_on_out_of_memory(note_hook);
    CHECK(!snug_bytes_waiting(SIZE_MAX, SNUG_FOREVER, SNUG_NO_LOCALS));
    CHECK(!snug_refs_waiting(SIZE_MAX / 2, SNUG_FOREVER, SNUG_NO_LOCALS));
    CHECK(!snug_bytes_waiting(most_of_the_heap(), 10, SNUG_ANY_LOCALS));
    CHECK(snug_kernel_ticks() - start_tick >= 10 && ballast);
    note('t');
    CHECK(snug_alloc_waiting(most_of_the_heap(), SNUG_FOREVER, SNUG_NO_LOCALS) && !ballast);
    note('g');
}

static void allocation_waits_for_memory(void)
{
    spawn(drop_ballast_later, HIGH, NULL);
    spawn(wait_for_room, LOW, NULL);
    run_tasks(NULL);
    CHECK(noted("htg"));
}

static void pin_the_middle(void *unused)
{
    (void)unused;
    while (snug_stats().free_bytes > snug_stats().total_bytes / 2) {
        CHECK(snug_bytes(64));
    }
    uint8_t *parcel = new_parcel(1);

    snug_task_sleep(500);
    note('u');
    snug_task_sleep_holding(1000, SNUG_LOCALS(parcel));
    CHECK(parcel_is(parcel, 1));
    note('e');
}

static void wait_for_pin(void *unused)
{
    (void)unused;
    CHECK(!snug_bytes(most_of_the_heap()));
    note('f');
    CHECK(snug_bytes_waiting(most_of_the_heap(), 1000, SNUG_NO_LOCALS));
    note('g');
}

static void allocation_waits_for_a_pin_to_clear(void)
{
    spawn(pin_the_middle, HIGH, NULL);
    spawn(wait_for_pin, LOW, NULL);
    run_tasks(NULL);
    CHECK(noted("fuge"));
}

/* Three tasks each own a table of buffers, and keep replacing one with the largest that leaves
 * the heap no more than full. The account is the test's own, so no request can be excused. */
enum {
    OWNERS = 3,
    BUFFERS = 12,
    ROUNDS = 60,
    /* Header, rounding and the checked build's additions. */
    OVERHEAD_BYTES = SNUG_CHECKED ? 40 : 16,
};

struct buffer {
    uint32_t size_bytes, cost_bytes;
    uint8_t fill, last[];
};

static struct snug_mutex account_lock;
static size_t unspent_bytes, fullest_bytes;
static uint32_t random_state = 1;
static unsigned requests_when_full;

static uint32_t random_below(uint32_t bound)
{
    random_state = random_state * 1664525U + 1013904223U;
    return (random_state >> 8) % bound;
}

static void own_buffers(void *unused)
{
    struct buffer **table = snug_refs_waiting(BUFFERS, SNUG_FOREVER, SNUG_NO_LOCALS);

    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        snug_task_sleep_holding(1 + random_below(3), SNUG_LOCALS(table));
        if (!snug_mutex_lock(&account_lock, 0)) {
            round--;
            continue;
        }
        const uint32_t index = random_below(BUFFERS);

        if (table[index]) {
            const struct buffer *const old = table[index];

            CHECK_EQ(old->last[old->size_bytes - sizeof *old - 1], old->fill);
            unspent_bytes += old->cost_bytes;
            table[index] = NULL;
        }
        if (unspent_bytes > 4 * OVERHEAD_BYTES + 64) {
            const uint32_t most = (uint32_t)unspent_bytes - OVERHEAD_BYTES;
            const bool all = round >= BUFFERS && random_below(2);
            const uint32_t size = all ? most : 32 + random_below(most / 4);
            struct buffer *const buffer = snug_bytes_waiting(size, 500, SNUG_LOCALS(table));

            CHECK(buffer);
            memset(buffer, round, size);
            buffer->size_bytes = size;
            buffer->cost_bytes = SNUG_CHECKED ? size + OVERHEAD_BYTES : (size + 4 + 7) / 8 * 8;
            unspent_bytes -= buffer->cost_bytes;
            table[index] = buffer;
            if (all) {
                snug_collect();
                fullest_bytes = snug_stats().live_bytes;
                CHECK(SNUG_CHECKED || fullest_bytes * 100 >= snug_stats().total_bytes * 99);
                requests_when_full++;
            }
        }
        snug_mutex_unlock(&account_lock);
    }
    /* The account counts this task's buffers to the end. */
    static volatile unsigned finished;

    for (finished++; finished < OWNERS;) {
        snug_task_sleep_holding(1, SNUG_LOCALS(table));
    }
}

static void every_request_that_fits_succeeds_in_a_full_heap(void)
{
    const size_t table_bytes = (BUFFERS + 1) * sizeof(void *) + (SNUG_CHECKED ? OVERHEAD_BYTES : 4);

    unspent_bytes = snug_stats().total_bytes - OWNERS * table_bytes;
    for (int i = 0; i < OWNERS; i++) {
        spawn(own_buffers, (uint8_t)(LOW + i), NULL);
    }
    snug_kernel_run_holding(NULL, SNUG_NO_LOCALS);
    CHECK(requests_when_full >= 10);
    check_note("requests that filled the heap", requests_when_full);
    check_note("live bytes after the last", fullest_bytes);
    check_note("of", snug_stats().total_bytes);
}

int main(void)
{
    RUN_FRESH(declared_locals_follow_their_objects);
    RUN_FRESH(task_without_locals_keeps_nothing);
    RUN_FRESH(locals_of_a_real_time_task_stay_put);
    RUN_FRESH(locals_of_main_follow_their_objects);
    RUN_FRESH(local_queue_keeps_its_messages_under_a_declaration);
    RUN_FRESH(declaration_ends_with_its_call);
    RUN_FRESH(allocation_waits_for_memory);
    RUN_FRESH(allocation_waits_for_a_pin_to_clear);
    RUN_FRESH(every_request_that_fits_succeeds_in_a_full_heap);
    return check_summary();
}
