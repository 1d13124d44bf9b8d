/* Faults that other heaps have shipped, where tasks or interrupts are involved. */
#include <setjmp.h>
#include <string.h>

#include "heap/state.h"
#include "kernel/tasks.h"
#include "snug_check.h"
#include "snug_idle.h"

enum {
    HEAP_BYTES = 64 * 1024,
    TAKERS = 3,
    SMALLEST_BUFFER = 4 * 1024,
    LARGEST_BUFFER = 13 * 1024,
    KEPT_NODES = 400,
    ROUNDS = 150,
};

struct node {
    struct node *next;
    uint32_t serial;
};
SNUG_TYPE(node, struct node, next);

static struct node *kept[KEPT_NODES];
SNUG_ROOT(kept);
static uint8_t *buffers[TAKERS], *ballast;
SNUG_ROOT(buffers);
SNUG_ROOT(ballast);

static volatile uint32_t stopping;

static void start_heap(void)
{
    /* RISC-V code holds the addresses of statics rounded to 4 KiB, which would keep objects. */
    enum {
        MARGIN_BYTES = 2 * SNUG_OVERSHOOT_BYTES
    };
    static char region[MARGIN_BYTES + HEAP_BYTES + MARGIN_BYTES];

    memset(kept, 0, sizeof kept);
    memset(buffers, 0, sizeof buffers);
    ballast = NULL;
    stopping = false;
    CHECK_EQ(snug_init(region + MARGIN_BYTES, HEAP_BYTES), SNUG_OK);
    scrub_stack();
}

static uint32_t next_random(uint32_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

/* ---- Large buffers among small, long-lived nodes ---- */

static bool waiting;
static uint32_t refusals[TAKERS];

/* The other tasks pin the buffers that they are filling, and that lowers the capacity. */
static void *take_unless_pins_forbid(size_t size_bytes)
{
    snug_lock();

    void *const buffer = snug_bytes(size_bytes);
    const struct snug_stats stats = snug_stats();

    snug_unlock();
    CHECK(buffer || size_bytes + SNUG_HEADER_BYTES >
                        (stats.total_bytes - stats.live_bytes) / (stats.pinned_objects + 1));
    return buffer;
}

static __attribute__((noinline)) bool take_buffer(size_t taker, size_t size_bytes)
{
    buffers[taker] = waiting ? snug_bytes_waiting(size_bytes, SNUG_TICK_HZ, SNUG_NO_LOCALS)
                             : take_unless_pins_forbid(size_bytes);
    return buffers[taker] && memset(buffers[taker], (int)taker + 1, size_bytes);
}

static __attribute__((noinline)) void drop_buffer(size_t taker, size_t size_bytes, uint32_t random)
{
    CHECK(buffers[taker][0] == taker + 1 && buffers[taker][size_bytes - 1] == taker + 1);
    buffers[taker] = NULL;
    /* The other tasks may have filled the heap to its last bytes. */
    kept[random % KEPT_NODES] = snug_new(node);
    CHECK(kept[random % KEPT_NODES] ||
          snug_stats().peak_live_bytes + 4 * sizeof(struct node) > snug_stats().total_bytes);
}

static void take_and_drop(void *argument)
{
    const size_t taker = (size_t)argument;
    uint32_t random = (uint32_t)taker + 1;

    for (int round = 0; round < ROUNDS; round++) {
        const size_t size_bytes =
            SMALLEST_BUFFER + next_random(&random) % (LARGEST_BUFFER - SMALLEST_BUFFER + 1);

        while (!take_buffer(taker, size_bytes)) {
            CHECK(++refusals[taker] < 20 * ROUNDS);
            snug_task_sleep(1);
        }
        snug_task_sleep_holding(random % 3, waiting ? SNUG_NO_LOCALS : SNUG_ANY_LOCALS);
        drop_buffer(taker, size_bytes, random);
    }
}

static uint32_t refusals_beside(size_t ballast_bytes, bool wait)
{
    start_heap();
    waiting = wait;
    ballast = snug_bytes(ballast_bytes);
    for (size_t i = 0; i < KEPT_NODES / 2; i++) {
        kept[2 * i] = snug_new(node);
    }
    for (size_t taker = 0; taker < TAKERS; taker++) {
        refusals[taker] = 0;
        spawn(take_and_drop, LOW, (void *)taker);
    }
    run_tasks(NULL);
    CHECK(snug_stats().slides > 0 && snug_verify(NULL));
    return refusals[0] + refusals[1] + refusals[2];
}

static void three_tasks_never_fail_below_the_promised_capacity(void)
{
    check_note("refusals", refusals_beside(0, false));
}

/* Three of the largest buffers and the nodes leave about 2 KiB. */
static void waiting_tasks_never_fail_at_capacity(void)
{
    CHECK_EQ(refusals_beside(12 * 1024, true), 0);
}

static void real_failure_is_null_and_a_retry_works(void)
{
    CHECK(refusals_beside(32 * 1024, false) > 0);
}

/* ---- A ring that an interrupt fills ---- */

enum {
    RING_BYTES = 4096,
    STREAM_BYTES = 3000,
    BYTE_MICROSECONDS = 200,
};

static uintptr_t hidden_ring;
static volatile uint32_t received, received_in_slides;

static void receive_byte(void)
{
    ((uint8_t *)~hidden_ring)[received % RING_BYTES] = (uint8_t)(received * 7);
    received_in_slides += snug_heap.phase == SNUG_RECLAIMING;
    if (++received < STREAM_BYTES) {
        snug_board_set_alarm(counts_in(BYTE_MICROSECONDS), receive_byte);
    }
}

static void compact_while_receiving(void *unused)
{
    uint32_t random = 1;

    (void)unused;
    snug_task_sleep(1);

    const uint32_t start_count = snug_board_count();
    const uint32_t start_tick = snug_kernel_ticks();

    snug_board_set_alarm(1, receive_byte);
    while (received < STREAM_BYTES) {
        kept[next_random(&random) % KEPT_NODES] = snug_new(node);
        buffers[random % TAKERS] = snug_bytes(SMALLEST_BUFFER);
        snug_collect();
    }

    const uint32_t due = (snug_board_count() - start_count) / counts_in(1000000 / SNUG_TICK_HZ);
    CHECK(snug_kernel_ticks() - start_tick + 1 >= due);
}

static void interrupt_fills_a_pinned_ring_during_slides(void)
{
    start_heap();
    CHECK(snug_bytes(SMALLEST_BUFFER));
    hidden_ring = hide(snug_bytes(RING_BYTES));
    CHECK(snug_pin((void *)~hidden_ring));
    scrub_stack();
    spawn(compact_while_receiving, LOW, NULL);
    run_tasks(NULL);
    CHECK(received_in_slides > 0 && snug_size((void *)~hidden_ring) >= RING_BYTES);
    for (uint32_t i = 0; i < STREAM_BYTES; i++) {
        CHECK_EQ(((uint8_t *)~hidden_ring)[i], (uint8_t)(i * 7));
    }
}

/* ---- A linked FIFO beside stale words ---- */

enum {
    FIFO_NODES = 50,
    FIFO_ROUNDS = 200000,
    NOISE_WORDS = 1024,
    STRAYS = 16,
};

static volatile uintptr_t noise[NOISE_WORDS];
static struct node *fifo[2]; /* the oldest and the newest */
SNUG_ROOT(fifo);

static void enqueue(uint32_t serial)
{
    struct node *const made = snug_new(node);

    CHECK(made);
    made->serial = serial;
    *(fifo[0] ? &fifo[1]->next : &fifo[0]) = made;
    fifo[1] = made;
}

static void run_fifo(void *unused)
{
    /* The queue, what the parked task holds, and one node for each stray word. */
    const size_t most_bytes = (FIFO_NODES + 2 * STRAYS) * (sizeof(struct node) + 8);

    (void)unused;
    for (uint32_t serial = FIFO_NODES; serial < FIFO_ROUNDS; serial++) {
        struct node *const oldest = fifo[0];

        CHECK_EQ(oldest->serial, serial - FIFO_NODES);
        fifo[0] = oldest->next;
        oldest->next = NULL;
        enqueue(serial);
    }
    CHECK(snug_stats().collections > 40 && snug_stats().peak_live_bytes <= most_bytes);
    stopping = true;
}

static void park(void *unused)
{
    const struct node *const first = fifo[0];

    (void)unused;
    while (!stopping) {
        snug_task_sleep(50);
    }
    CHECK_EQ(first->serial, 0);
}

static void fifo_stays_flat_beside_stale_words(void)
{
    uint32_t random = 1;

    start_heap();
    for (uint32_t serial = 0; serial < FIFO_NODES; serial++) {
        enqueue(serial);
    }
    /* Random bytes seldom look like an address in the heap, so some are made to. */
    for (size_t i = 0; i < NOISE_WORDS; i++) {
        noise[i] = i < STRAYS ? (uintptr_t)fifo[0] + next_random(&random) % HEAP_BYTES
                              : next_random(&random);
    }
    spawn(park, HIGH, NULL);
    spawn(run_fifo, LOW, NULL);
    run_tasks(NULL);
}

/* ---- Scopes of roots that end without warning ---- */

static jmp_buf escape;

static __attribute__((noinline)) void declare_and_leave(uintptr_t way)
{
    static struct snug_range range;
    void *slots[8];

    for (size_t i = 0; i < 8; i++) {
        slots[i] = kept[0];
    }
    CHECK(snug_add_roots(&range, slots, 8));
    if (way == 1) {
        longjmp(escape, 1); /* NOLINT(cert-err52-cpp) */
    }
    if (way == 2) {
        snug_task_exit();
    }
}

/* Fills the dead frame with the address of an object that then moves. */
static __attribute__((noinline)) void reuse_the_frame(void)
{
    volatile uintptr_t words[64];
    const uintptr_t hidden = hide(kept[0]);

    for (size_t i = 0; i < 64; i++) {
        words[i] = ~hidden;
    }
    snug_collect();
    for (size_t i = 0; i < 64; i++) {
        CHECK_EQ(words[i], ~hidden);
    }
    CHECK_EQ(hide(kept[0]), hidden);
}

static void leave_a_scope(void *way)
{
    CHECK(snug_bytes(100));
    kept[0] = snug_new(node);
    if (!setjmp(escape)) { /* NOLINT(cert-err52-cpp) */
        declare_and_leave((uintptr_t)way);
    }
    reuse_the_frame();
}

static void look_in_the_dead_frame(void *unused)
{
    (void)unused;
    reuse_the_frame();
}

static void nothing_writes_to_a_dead_frame(void)
{
    for (uintptr_t way = 0; way < 3; way++) {
        start_heap();
        spawn(leave_a_scope, LOW, (void *)way);
        run_tasks(NULL);
        spawn(look_in_the_dead_frame, LOW, NULL);
        run_tasks(NULL);
        for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
            CHECK(range->from < (uintptr_t)tasks[0].stack_limit ||
                  range->from >= (uintptr_t)tasks[0].stack_top);
        }
    }
}

/* ---- Calls with interrupts already masked ---- */

static volatile uint32_t alarms;

static void count_alarm(void)
{
    alarms++;
}

static uint32_t interrupt_state(void)
{
    const uint32_t state = snug_port_mask();

    snug_port_restore(state);
    return state;
}

static void call_everything(void)
{
    static struct snug_range range;
    const uint32_t state = interrupt_state();
    void *object = snug_bytes(10);

    CHECK(snug_pin(object) && snug_pin(object) && snug_unpin(object) && snug_unpin(object));
    CHECK(!snug_unpin(object) && snug_new(node) && snug_try_bytes(4) && snug_refs(100));
    CHECK((object = snug_resize(object, 5000)) && snug_size(object) >= 5000);
    CHECK(snug_add_skip(&range, &range, sizeof range));
    snug_remove_range(&range);
    for (int i = 0; i < 40; i++) {
        CHECK(snug_alloc(3000));
    }
    CHECK(!snug_bytes(snug_stats().total_bytes - 100));
    (void)snug_idle();
    snug_collect();
    CHECK_EQ(interrupt_state(), state);
    SNUG_KEEP(object);
}

static void call_masked_and_not(void *unused)
{
    (void)unused;
    call_everything();
    alarms = 0;

    const uint32_t state = snug_port_mask();
    snug_board_set_alarm(1, count_alarm);
    call_everything();
    CHECK_EQ(alarms, 0);
    snug_port_restore(state);
    while (!alarms) {
    }
}

static void no_call_unmasks_even_for_a_moment(void)
{
    start_heap();
    call_masked_and_not(NULL);
    spawn(call_masked_and_not, LOW, NULL);
    run_tasks(NULL);
}

/* ---- The out-of-memory hook, in two tasks at once ---- */

static uint32_t hook_calls;

static bool wait_and_release(size_t size_bytes)
{
    hook_calls++;
    CHECK(!snug_bytes(size_bytes) && snug_new(node));
    snug_collect();
    while (!stopping) {
        snug_task_sleep(1);
    }
    ballast = NULL;
    return true;
}

static void ask_first(void *unused)
{
    (void)unused;
    buffers[0] = snug_bytes(LARGEST_BUFFER);
    CHECK(buffers[0]);
}

static void ask_during_the_hook(void *unused)
{
    (void)unused;
    while (hook_calls == 0) {
        snug_task_sleep(1);
    }
    CHECK(!snug_bytes(LARGEST_BUFFER));
    stopping = true;
    while (!buffers[0]) {
        snug_task_sleep(1);
    }
    CHECK(snug_bytes(LARGEST_BUFFER));
}

static __attribute__((noinline)) void fill_with_ballast(void)
{
    ballast = snug_bytes(snug_stats().total_bytes - SMALLEST_BUFFER);
}

static void hook_may_allocate_and_wait_while_another_task_fails(void)
{
    start_heap();
    fill_with_ballast();
    scrub_stack();
    snug_on_out_of_memory(wait_and_release);
    spawn(ask_first, LOW, NULL);
    spawn(ask_during_the_hook, LOW, NULL);
    run_tasks(NULL);
    CHECK(hook_calls == 1);
}

int main(void)
{
    RUN(no_call_unmasks_even_for_a_moment);
    RUN(three_tasks_never_fail_below_the_promised_capacity);
    RUN(waiting_tasks_never_fail_at_capacity);
    RUN(real_failure_is_null_and_a_retry_works);
    RUN(interrupt_fills_a_pinned_ring_during_slides);
    RUN(nothing_writes_to_a_dead_frame);
    RUN(hook_may_allocate_and_wait_while_another_task_fails);
    RUN(fifo_stays_flat_beside_stale_words);
    return check_summary();
}
