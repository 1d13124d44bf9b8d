/* What every kernel's adapter must achieve. */
#include "board.h"
#include "check.h"
#include "checked/hide.h"
#include "rtos.h"
#include "snug_check.h"
#include "snug_fixed.h"
#include "snug_idle.h"
#include "snug_inspect.h"
#include "snug_reserve.h"

#include <string.h>

/* How many rounds the soak takes, and by how many counts of the board's timer the sweep of a
 * collection moves on. An instruction is 3.2 of them, so the sweep of allocation meets each. */
#ifndef SOAK_ROUNDS
#define SOAK_ROUNDS 1500
#endif
#ifndef SWEEP_STEP
#define SWEEP_STEP 1009
#endif

enum {
    FAR_BELOW_WORDS = 150,
    BALLAST_NOTES = 600,
    FRAME_BYTES = 24,
};

struct note {
    struct note *next;
    uint32_t number, inverse;
};
SNUG_TYPE(note, struct note, next);

static struct note *kept;
SNUG_ROOT(kept);

/* Hidden, so that they keep nothing. GDB's test reads these too. */
static volatile uintptr_t held, dropped;

/* Until it is freed, a deleted task's stack is an ordinary block. A shifted address that was left
 * in it looks like a pointer at an unaligned offset. */
static bool deletes_busy_tasks;

void snug_warn(const char *what, const void *where)
{
    if (!deletes_busy_tasks || (uintptr_t)where % sizeof(void *) == 0) {
        check_fail(__FILE__, __LINE__, what);
    }
}

static struct note *new_list(uint32_t first, uint32_t count)
{
    struct note *list = NULL;

    while (count--) {
        struct note *const note = snug_new(note);

        /* Garbage in between, so that a slide moves them, and no pointer is near two. */
        CHECK(note && snug_bytes(16));
        *note = (struct note){list, first + count, ~(first + count)};
        list = note;
    }
    return list;
}

static void check_list(const struct note *list, uint32_t first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++, list = list->next) {
        CHECK(snug_size(list) && list->number == first + i && list->inverse == ~list->number);
    }
    CHECK(!list);
}

/* Overwrites whatever a collection wrongly gave up. */
static void collect_and_scribble(void)
{
    snug_collect();

    const size_t bytes = snug_stats().largest_bytes;
    void *const all = snug_bytes(bytes);

    CHECK(all && snug_discard(memset(all, 0xDB, bytes)));
}

__attribute__((noreturn)) static void rest(void)
{
    for (;;) {
        rtos_sleep(1000);
    }
}

/* ---- Stacks and queues ---- */

UNSEEN void drop_a_note(void)
{
    volatile uintptr_t frame[FAR_BELOW_WORDS];

    frame[0] = (uintptr_t)new_list(0, 1);
    dropped = ~frame[0];
    CHECK(new_list(0, 1));
}

static void hold_a_note(void)
{
    struct note *volatile note = new_list(7, 1);

    held = hide(note);
    drop_a_note();
    rest();
}

static char said[256];

static void listen(char byte)
{
    CHECK(strlen(said) < sizeof said - 1);
    said[strlen(said)] = byte;
}

/* Where GDB's test stops. */
__attribute__((noinline)) static void with_one_note_held(void)
{
    CHECK(!snug_check_dead(listen, reveal(held)));
    CHECK(strstr(said, "stack of task \"holder\""));
}

static void only_the_used_part_of_a_stack_counts(void)
{
    uintptr_t all_held[2], all_dropped[2];

    /* Even numbers may have their stacks in the heap, and odd ones in static data. Both end
     * together, since an ended task's stack is scanned whole, and might lead to the other's note.
     */
    for (unsigned task = 0; task < 2; task++) {
        rtos_start(task, "holder", hold_a_note, RTOS_HIGH);
        all_held[task] = held;
        all_dropped[task] = dropped;
    }
    for (unsigned task = 0; task < 2; task++) {
        held = all_held[task];
        dropped = all_dropped[task];
        memset(said, 0, sizeof said);
        apart(with_one_note_held);
    }
    apart(snug_collect);
    for (unsigned task = 0; task < 2; task++) {
        CHECK_EQ(snug_size(reveal(all_dropped[task])), 0);
        check_list(reveal(all_held[task]), 7, 1);
        rtos_stop(task);
    }
}

static uintptr_t sent[RTOS_QUEUE_ITEMS + 3];

/* The five that are left wrap round the end of the storage. */
static void pass_notes_through(void)
{
    for (uint32_t i = 0; i < RTOS_QUEUE_ITEMS + 3; i++) {
        struct note *const note = new_list(i, 1);

        sent[i] = hide(note);
        CHECK(rtos_send(0, note));
        CHECK(i < 5 || rtos_receive(0, false));
    }
    CHECK(new_list(0, 1));
}

/* GDB's test stops here too. */
__attribute__((noinline)) static void with_notes_queued(void)
{
    snug_collect();
}

static void a_queue_keeps_only_what_it_holds(void)
{
    apart(pass_notes_through);
    apart(with_notes_queued);
    for (uint32_t i = 0; i < RTOS_QUEUE_ITEMS - 2; i++) {
        CHECK_EQ(snug_size(reveal(sent[i])), 0);
    }
    collect_and_scribble();
    for (uint32_t i = RTOS_QUEUE_ITEMS - 2; i < RTOS_QUEUE_ITEMS + 3; i++) {
        check_list(rtos_receive(0, false), i, 1);
    }
}

/* ---- Who runs during a collection ---- */

struct runs {
    uint32_t ordinary, real_time;
};
static volatile struct runs runs;
static struct runs at_first_feed, at_last_feed;
static volatile bool has_fed;

static void feed(void)
{
    at_last_feed = runs;
    at_first_feed = has_fed ? at_first_feed : at_last_feed;
    has_fed = true;
}

/* A collection of several ticks. Returns how often other tasks ran inside it. */
static struct runs runs_in_a_collection(void)
{
    snug_on_collecting(feed);
    has_fed = false;
    snug_collect();
    snug_on_collecting(NULL);
    CHECK(has_fed);
    has_fed = false;
    return (struct runs){at_last_feed.ordinary - at_first_feed.ordinary,
                         at_last_feed.real_time - at_first_feed.real_time};
}

static void count_real_time_ticks(void)
{
    for (;; runs.real_time++) {
        rtos_sleep(1);
    }
}

static void count_ordinary_ticks(void)
{
    for (;; runs.ordinary++) {
        rtos_sleep(1);
    }
}

static void count_without_rest(void)
{
    for (;;) {
        runs.ordinary++;
    }
}

static void only_real_time_tasks_run_in_a_collection(void)
{
    kept = new_list(0, BALLAST_NOTES);
    rtos_start(0, "control", count_real_time_ticks, RTOS_REAL_TIME);
    rtos_start(1, "urgent", count_ordinary_ticks, RTOS_HIGH);
    rtos_start(2, "peer", count_without_rest, RTOS_MIDDLE);

    const struct runs inside = runs_in_a_collection();

    CHECK(inside.real_time >= 2 && inside.ordinary == 0);
    CHECK(runs.ordinary > at_last_feed.ordinary);
    for (unsigned task = 0; task < 3; task++) {
        rtos_stop(task);
    }
}

static volatile bool may_unlock, has_mutex;

static void count_holding_the_mutex(void)
{
    rtos_lock();
    has_mutex = true;
    for (; !may_unlock; runs.ordinary++) {
        may_unlock = !has_mutex;
    }
    rtos_unlock();
    rest();
}

static void want_the_mutex_in_a_collection(void)
{
    (void)rtos_receive(1, true);
    has_mutex = false;
    rtos_lock();
    rtos_unlock();
    has_mutex = true;
    rest();
}

static void wake_task_on_queue_1(void)
{
    CHECK(rtos_send(1, said));
}

static void an_inherited_priority_lets_no_task_in(void)
{
    rtos_start(0, "owner", count_holding_the_mutex, RTOS_LOW);
    rtos_start(1, "control", want_the_mutex_in_a_collection, RTOS_REAL_TIME);
    rtos_sleep(2);
    CHECK(has_mutex);
    snug_board_set_alarm(snug_board_count_hz() / 1000, wake_task_on_queue_1);
    CHECK_EQ(runs_in_a_collection().ordinary, 0);
    rtos_sleep(2);
    CHECK(may_unlock && has_mutex);
    rtos_stop(0);
    rtos_stop(1);
}

static volatile bool has_waited;

static void allocate_in_a_collection(void)
{
    (void)rtos_receive(1, true);
    CHECK(has_fed);

    const uint32_t asked_at = snug_board_count();
    void *const block = snug_fixed(3000);

    has_waited = block && snug_board_count() - asked_at > snug_board_count_hz() / 1000;
    snug_free(block);
    rest();
}

static void a_real_time_task_that_allocates_waits(void)
{
    rtos_start(0, "control", allocate_in_a_collection, RTOS_REAL_TIME);
    snug_board_set_alarm(snug_board_count_hz() / 1000, wake_task_on_queue_1);
    (void)runs_in_a_collection();
    rtos_sleep(3);
    CHECK(has_waited);
    check_list(kept, 0, BALLAST_NOTES);
    rtos_stop(0);
}

static volatile uint32_t collections_at_waking;

static void note_waking(void)
{
    rtos_sleep(2);
    collections_at_waking = snug_stats().idle_collections;
    rest();
}

static void idle_collection_gives_way_to_a_task_that_wakes(void)
{
    snug_collect();
    for (size_t left = snug_stats().free_bytes * 3 / 4; left > 104; left -= 104) {
        CHECK(snug_bytes(96));
    }

    const uint32_t before = snug_stats().idle_collections;

    collections_at_waking = UINT32_MAX;
    rtos_start(0, "sleeper", note_waking, RTOS_HIGH);
    CHECK(snug_idle());
    CHECK_EQ(collections_at_waking, before);
    CHECK(snug_idle());
    CHECK_EQ(snug_stats().idle_collections, before + 1);
    rtos_stop(0);
    kept = NULL;
}

/* ---- Preemption at one instruction after another ---- */

SNUG_RESERVE(frames, 4, FRAME_BYTES);
static volatile uint32_t frames_sent, frames_checked;

/* An interrupt hands a frame to a real-time task, which hands it to an ordinary one. */
static void send_a_frame(void)
{
    void *const frame = snug_reserve_take(&frames);

    if (frame) {
        CHECK(rtos_send(1, memset(frame, (uint8_t)frames_sent++, FRAME_BYTES)));
    }
}

static void forward_frames(void)
{
    for (;;) {
        void *const frame = rtos_receive(1, true);

        CHECK(rtos_send(2, frame) && snug_unpin(frame));
    }
}

static void slide_for_each_frame(void)
{
    for (;; frames_checked++) {
        const uint8_t *const frame = rtos_receive(2, true);

        collect_and_scribble();
        CHECK(frame[0] == (uint8_t)frames_checked && frame[FRAME_BYTES - 1] == frame[0]);
        CHECK(snug_reserve_fill(&frames));
    }
}

static void allocate_and_pass_on(void)
{
    kept->next = new_list(1, 2);
    CHECK(rtos_send(0, new_list(5, 2)));

    struct note **const block = snug_fixed(40);

    CHECK(block);
    *block = rtos_receive(0, false);
    check_list(*block, 5, 2);
    snug_free(block);
}

static void collect_with_a_queued_list(void)
{
    CHECK(rtos_send(0, new_list(5, 2)));
    snug_collect();
    check_list(rtos_receive(0, false), 5, 2);
}

static void sweep(void (*act)(void), uint32_t step)
{
    uint32_t landings = 0;

    for (uint32_t delay = 1;; delay += step, landings++) {
        const uint32_t before = frames_sent;

        kept = new_list(0, 3);
        snug_board_set_alarm(delay, send_a_frame);
        act();

        const bool has_landed = frames_sent != before;

        while (frames_checked == before) {
            rtos_sleep(1);
        }
        check_list(kept, 0, 3);
        if (!has_landed) {
            break;
        }
    }
    check_note("landings", landings);
    CHECK(landings > 20 && snug_verify(NULL));
}

static void preemption_anywhere_loses_nothing(void)
{
    CHECK(snug_reserve_fill(&frames));
    rtos_start(0, "forwarder", forward_frames, RTOS_REAL_TIME);
    rtos_start(1, "slider", slide_for_each_frame, RTOS_HIGH);
    sweep(allocate_and_pass_on, SNUG_CHECKED ? 101 : 3);
    sweep(collect_with_a_queued_list, SNUG_CHECKED ? 16 * SWEEP_STEP : SWEEP_STEP);
}

/* ---- All of it at once ---- */

static volatile uint32_t lists_sent, lists_checked;

static uint32_t length_of(uint32_t list)
{
    return 1 + list * 2654435761U % 29;
}

static void send_frames_at_odd_times(void)
{
    const uint32_t least = snug_board_count_hz() / 20;

    if (frames_sent == frames_checked) {
        send_a_frame();
    }
    snug_board_set_alarm(least + snug_board_count() % least, send_frames_at_odd_times);
}

static void produce(void)
{
    for (; lists_sent < SOAK_ROUNDS; lists_sent++) {
        struct note *const list = new_list(lists_sent, length_of(lists_sent));

        while (!rtos_send(3, list)) {
            rtos_sleep(1);
        }
    }
    rest();
}

static void consume(void)
{
    for (;; lists_checked++) {
        struct note **const block = snug_fixed(8 + lists_checked % 200);

        CHECK(block);
        *block = rtos_receive(3, true);
        check_list(new_list(0, 9), 0, 9);
        check_list(*block, lists_checked, length_of(lists_checked));
        snug_free(block);
    }
}

static void churn(void)
{
    for (struct note *const list = new_list(3, 5);;) {
        check_list(new_list(0, 4), 0, 4);
        check_list(list, 3, 5);
    }
}

static void tasks_that_come_and_go_lose_nothing(void)
{
    const uint32_t before = snug_stats().collections;

    deletes_busy_tasks = true;
    rtos_start(2, "producer", produce, RTOS_LOW);
    rtos_start(3, "consumer", consume, RTOS_LOW);
    send_frames_at_odd_times();
    while (lists_checked < SOAK_ROUNDS) {
        rtos_start(4, "passer-by", churn, RTOS_LOW);
        rtos_sleep(1 + lists_checked % 7);
        rtos_stop(4);
    }
    snug_board_set_alarm(0, NULL);
    check_note("collections", snug_stats().collections - before);
    CHECK(snug_stats().collections - before > SOAK_ROUNDS / 50 && snug_verify(NULL));
}

void run_cases(void)
{
    RUN(a_queue_keeps_only_what_it_holds);
    RUN(only_the_used_part_of_a_stack_counts);
    RUN(only_real_time_tasks_run_in_a_collection);
    RUN(an_inherited_priority_lets_no_task_in);
    RUN(a_real_time_task_that_allocates_waits);
    RUN(idle_collection_gives_way_to_a_task_that_wakes);
    RUN(preemption_anywhere_loses_nothing);
    RUN(tasks_that_come_and_go_lose_nothing);
    snug_board_exit(check_summary());
}
