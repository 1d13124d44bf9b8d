/* What a collection sees of tasks and queues: all that is live, and nothing that is dead. */
#include "snug_reserve.h"
#include "tasks.h"

static struct snug_queue queue;
static void *slots[4];
static volatile uint32_t released;

static void collect_and_release(void *expect_alive)
{
    snug_task_sleep(10);
    CHECK_EQ(parcels_alive(), expect_alive != NULL);
    released = 1;
}

/* Runs `holder` beside a more urgent task that collects. */
static void run_holder(void (*holder)(void *), bool expect_alive)
{
    released = 0;
    spawn(holder, LOW, NULL);
    spawn(collect_and_release, HIGH, expect_alive ? "yes" : NULL);
    scrub_stack();
    run_tasks(NULL);
}

static void hold_while_asleep(void *unused)
{
    const uint8_t *const parcel = new_parcel(1);

    (void)unused;
    snug_task_sleep(20);
    CHECK(parcel_is(parcel, 1));
}

static void sleeping_task_keeps_its_object(void)
{
    run_holder(hold_while_asleep, true);
}

static void hold_in_register(void *unused)
{
    const uint8_t *parcel = new_parcel(2);

    (void)unused;
    while (!released) {
        __asm__ volatile("" : "+r"(parcel));
    }
    CHECK(parcel_is(parcel, 2));
}

static void preempted_task_keeps_its_object(void)
{
    run_holder(hold_in_register, true);
}

static void check_argument(void *parcel)
{
    CHECK(parcel_is(parcel, 3));
}

static void collect_at_once(void *unused)
{
    (void)unused;
    CHECK_EQ(parcels_alive(), 1);
}

__attribute__((noinline)) static void spawn_with_parcel(void)
{
    spawn(check_argument, LOW, new_parcel(3));
}

static void task_that_never_ran_keeps_its_argument(void)
{
    spawn_with_parcel();
    spawn(collect_at_once, HIGH, NULL);
    scrub_stack();
    run_tasks(NULL);
}

static void main_keeps_its_object(void)
{
    const uint8_t *const parcel = new_parcel(4);

    spawn(collect_and_release, HIGH, "yes");
    run_tasks(NULL);
    CHECK(parcel_is(parcel, 4));
}

/* Leaves a parcel's address all over the stack below the caller. */
__attribute__((noinline, no_sanitize_address)) static void litter_stack(void)
{
    void *volatile words[96];
    void *const parcel = new_parcel(5);

    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        words[i] = parcel;
    }
}

static void litter_and_end(void *unused)
{
    (void)unused;
    litter_stack();
}

static void ended_task_keeps_nothing(void)
{
    run_holder(litter_and_end, false);
    CHECK_EQ(parcels_alive(), 0);
}

/* Litters well below its own frame, so that the sleep's frames do not lie in the litter. */
__attribute__((noinline, no_sanitize_address)) static void litter_deep(void)
{
    volatile uintptr_t gap[sizeof(void *) == 8 || SNUG_STACK_GUARD_BYTES > 1024 ? 512 : 48];

    for (size_t i = 0; i < sizeof gap / sizeof gap[0]; i++) {
        gap[i] = 0;
    }
    litter_stack();
    (void)gap[0];
}

static void litter_and_sleep(void *unused)
{
    (void)unused;
    litter_deep();
    snug_task_sleep(20);
}

static void dead_frames_keep_nothing(void)
{
    run_holder(litter_and_sleep, false);
}

static uintptr_t sent_at[3];

__attribute__((noinline)) static void send_parcels(void)
{
    for (uint8_t i = 0; i < 3; i++) {
        void *const parcel = new_parcel(i);

        sent_at[i] = hide(parcel);
        CHECK(snug_queue_send(&queue, parcel, 0));
    }
}

__attribute__((noinline)) static void receive_moved_parcels(void)
{
    for (uint8_t i = 0; i < 3; i++) {
        const uint8_t *const parcel = snug_queue_receive(&queue, 0);

        CHECK(parcel_is(parcel, i));
        CHECK(hide(parcel) != sent_at[i]);
    }
}

static void queued_objects_live_and_move_and_then_die(void)
{
    CHECK(snug_queue_init(&queue, slots, 4));
    send_parcels();
    scrub_stack();
    CHECK_EQ(parcels_alive(), 3);
    receive_moved_parcels();
    scrub_stack();
    CHECK_EQ(parcels_alive(), 0);
}

enum {
    BUFFER_BYTES = 24,
    HANDOVERS = 300,
};

SNUG_RESERVE(reserve, 3, BUFFER_BYTES);
static uint8_t *volatile filling;
static volatile uint32_t handed_over, during_collections;
static volatile bool collecting;

/* Each buffer spends one interrupt in a static variable, and goes on to the queue in the next. */
static void hand_over(void)
{
    if (!filling) {
        filling = snug_reserve_take(&reserve);
        for (int i = 0; filling && i < BUFFER_BYTES; i++) {
            filling[i] = (uint8_t)(handed_over + (uint32_t)i);
        }
    } else if (snug_queue_send(&queue, filling, 0)) {
        CHECK(snug_unpin(filling));
        filling = NULL;
        handed_over++;
        during_collections += collecting;
    }
    if (handed_over < HANDOVERS) {
        snug_board_set_alarm(counts_in(200 + handed_over * 37 % 400), hand_over);
    }
}

static void collect_and_receive(void *unused)
{
    uint8_t **const kept = snug_refs(8);

    (void)unused;
    snug_board_set_alarm(1, hand_over);
    for (uint32_t received = 0; received < HANDOVERS;) {
        CHECK(snug_reserve_fill(&reserve));
        collecting = true;
        snug_collect();
        collecting = false;
        for (uint8_t *buffer = snug_queue_receive(&queue, 0); buffer;
             buffer = snug_queue_receive(&queue, 0)) {
            kept[received++ % 8] = buffer;
        }
        for (uint32_t n = received < 8 ? 0 : received - 8; n < received; n++) {
            CHECK_EQ(kept[n % 8][0], (uint8_t)n);
            CHECK_EQ(kept[n % 8][BUFFER_BYTES - 1], (uint8_t)(n + BUFFER_BYTES - 1));
        }
    }
}

static void interrupt_hands_buffers_over_during_collections(void)
{
    CHECK(snug_queue_init(&queue, slots, 4));
    spawn(collect_and_receive, LOW, NULL);
    run_tasks(NULL);
    CHECK(during_collections > HANDOVERS / 10);
    snug_reserve_drain(&reserve);
}

SNUG_RESERVE(parcels, 2, PARCEL_BYTES);
SNUG_RESERVE(impossible, 2, SIZE_MAX);

__attribute__((noinline)) static void take_and_drop_one(void)
{
    char gap[64]; /* scrub_stack cannot clear the padding at the top of its own frame */

    SNUG_KEEP(gap);
    CHECK(snug_reserve_fill(&parcels));
    CHECK(snug_reserve_fill(&parcels));
    CHECK(snug_unpin(snug_reserve_take(&parcels)));
    SNUG_KEEP(gap);
}

static void reserve_keeps_what_it_has_and_no_more(void)
{
    CHECK(!snug_reserve_fill(&impossible));
    CHECK(!snug_reserve_take(&impossible));
    CHECK_EQ(impossible.misses, 1);
    take_and_drop_one();
    scrub_stack();
    CHECK_EQ(parcels_alive(), 1);
    snug_reserve_drain(&parcels);
    scrub_stack();
    CHECK_EQ(parcels_alive(), 0);
}

struct link {
    struct link *next;
    uint32_t value;
};
SNUG_TYPE(link, struct link, next);

static void build_and_check_lists(void *unused)
{
    const uint32_t tag = (uint32_t)(snug_task_current() - tasks) << 8;

    (void)unused;
    while (snug_stats().collections < 20) {
        struct link *head = NULL;

        for (uint32_t i = 0; i < 30; i++) {
            struct link *const link = snug_new(link);

            CHECK(link && snug_bytes(i));
            *link = (struct link){head, tag + i};
            head = link;
        }
        for (uint32_t i = 30; i-- > 0; head = head->next) {
            CHECK_EQ(head->value, tag + i);
        }
    }
}

static void preempting_tasks_allocate_at_once(void)
{
    for (int i = 0; i < TASK_COUNT; i++) {
        spawn(build_and_check_lists, LOW, NULL);
    }
    run_tasks(NULL);
}

int main(void)
{
    RUN_FRESH(sleeping_task_keeps_its_object);
    RUN_FRESH(preempted_task_keeps_its_object);
    RUN_FRESH(task_that_never_ran_keeps_its_argument);
    RUN_FRESH(main_keeps_its_object);
    RUN_FRESH(ended_task_keeps_nothing);
    RUN_FRESH(dead_frames_keep_nothing);
    RUN_FRESH(queued_objects_live_and_move_and_then_die);
    RUN_FRESH(interrupt_hands_buffers_over_during_collections);
    RUN_FRESH(reserve_keeps_what_it_has_and_no_more);
    RUN_FRESH(preempting_tasks_allocate_at_once);
    return check_summary();
}
