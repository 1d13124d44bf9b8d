/* What interrupts and each kind of task wait for, under the kernel. */
#include <string.h>

#include "probe.h"

#include "heap/state.h"
#include "snug_fixed.h"
#include "snug_kernel.h"
#include "snug_pool.h"
#include "snug_reserve.h"

#define SYSTICK_CONTROL (*(volatile uint32_t *)0xE000E010U)

enum {
    WAKE_UPS = 200,
    CROWD = 10,
    WIDE_GAP_BYTES = 2048,
};

struct pair {
    struct pair *next;
    uint32_t words[7];
};
SNUG_TYPE(pair, struct pair, next);

SNUG_POOL_TYPE(cell, struct pair, next);

static void *kept[64];
SNUG_ROOT(kept);
SNUG_RESERVE(reserve, 4, 64);

static struct snug_queue queue, dismissal;
static struct snug_task crowd_tasks[CROWD];
static size_t crowd;
static void *slots[4];
static volatile uint32_t finished, samples;

static void (*urgent_entry)(void);

static void urgent_task(void *unused)
{
    (void)unused;
    SYSTICK_CONTROL = 0;
    urgent_entry();
    finished = 1;
    for (; crowd > 0; crowd--) {
        CHECK(snug_queue_send(&dismissal, &dismissal, SNUG_FOREVER));
    }
    snug_board_set_alarm(0, NULL);
    /* Lets `main` out of its sleep. */
    SYSTICK_CONTROL = 7;
}

/* Runs `urgent` above `other`, if there is one. The tick would blur the spans, so it is off. */
static void run(void (*urgent)(void), bool real_time, void (*other)(void *), bool (*idle)(void))
{
    SNUG_STACK(urgent_stack, 1024);
    SNUG_STACK(other_stack, 1024);
    static struct snug_task tasks[2];
    const struct snug_task_config configs[] = {
        {"urgent", urgent_task, NULL, urgent_stack, sizeof urgent_stack, 2, real_time},
        {"other", other, NULL, other_stack, sizeof other_stack, 1, false},
    };

    urgent_entry = urgent;
    finished = samples = 0;
    CHECK(snug_queue_init(&queue, slots, 4));
    CHECK(snug_task_start(&tasks[0], &configs[0]));
    CHECK(!other || snug_task_start(&tasks[1], &configs[1]));
    snug_kernel_run(idle);
    SYSTICK_CONTROL = 0;
    CHECK(snug_task_join(&tasks[0], 0) && snug_task_join(&tasks[1], 0));
    for (size_t i = 0; i < CROWD; i++) {
        CHECK(snug_task_join(&crowd_tasks[i], 0));
    }
}

static void stand_by(void *unused)
{
    (void)unused;
    CHECK(snug_queue_receive(&dismissal, SNUG_FOREVER));
}

/* Starts tasks that are more urgent than all others, and only wait. The scheduler and the
 * collector have to look at each. `urgent_task` dismisses them. */
static void start_crowd(void)
{
    SNUG_STACK(stacks, CROWD * SNUG_STACK_BYTES(384));
    static void *slot;

    CHECK(snug_queue_init(&dismissal, &slot, 1));
    for (crowd = 0; crowd < CROWD; crowd++) {
        const struct snug_task_config config = {
            .entry = stand_by,
            .stack = (char *)stacks + crowd * SNUG_STACK_BYTES(384),
            .stack_bytes = SNUG_STACK_BYTES(384),
            .priority = 3,
        };

        CHECK(snug_task_start(&crowd_tasks[crowd], &config));
    }
}

/* Every call, at every size from nothing to a quarter of the heap, in a heap full of holes. */
static void use_objects(void)
{
    for (uint32_t round = 0; round < 4000; round++) {
        const size_t size = random_below(round % 500 ? 1U << round % 12 : heap_bytes / 4);
        void **const slot = &kept[random_below(64)];
        void *const objects[] = {
            snug_bytes(size),   snug_alloc(size),     snug_refs(size / 4),
            snug_new(pair),     snug_alloc(36),       snug_bytes(100),
            snug_try_new(pair), snug_try_bytes(size), snug_new_array(pair, size / 64),
        };

        *slot = size < 512 ? objects[round % 9] : NULL;
        if (*slot && snug_pin(*slot)) {
            CHECK(snug_queue_send(&queue, *slot, 0) && snug_unpin(snug_queue_receive(&queue, 0)));
            *slot = snug_resize(*slot, random_below(512));
        }
        (void)snug_resize(objects[0], size / 2 + random_below((uint32_t)size + 1));
        if (round % 200 == 0) {
            (void)snug_reserve_fill(&reserve);
            snug_reserve_drain(&reserve);
            (void)snug_idle();
            (void)snug_stats();
        }
    }
    snug_collect();
}

static void use_fixed_blocks(void)
{
    void *blocks[32] = {NULL};

    for (uint32_t round = 0; round < 4000; round++) {
        const size_t size = random_below(1U << round % 14);
        void **const block = &blocks[random_below(32)];

        snug_free(*block);
        *block = round % 2 ? snug_fixed(size) : snug_fixed_bytes(size);
        if (round % 7 == 0) {
            void *const resized = snug_fixed_resize(*block, random_below(256) + 1);

            *block = resized ? resized : *block;
        }
    }
}

static void use_pools(void)
{
    for (uint32_t round = 0; round < 8000; round++) {
        struct pair *const cell = round % 2 ? snug_new(cell) : snug_try_new(cell);

        kept[random_below(64)] = cell;
        if (cell) {
            CHECK(snug_pin(cell) && snug_pin(cell) && snug_size(cell));
            CHECK(snug_unpin(cell) && snug_unpin(cell));
        }
    }
}

static void measure_calls(const char *detail, void (*use)(void))
{
    start_heap();
    CLEAR();
    run(use, false, NULL, NULL);
    report("calls", detail, NULL);
    memset(kept, 0, sizeof kept);
}

static void spin(void *unused)
{
    (void)unused;
    while (!finished) {
    }
}

static void collect(void *unused)
{
    (void)unused;
    while (!finished) {
        CHECK(snug_reserve_fill(&reserve));
        snug_collect();
    }
}

static void take_from_reserve(void)
{
    if (snug_is_collecting()) {
        BEGIN();
        const void *const buffer = snug_reserve_take(&reserve);
        END();
        KEEP();
        CHECK(!buffer || snug_unpin(buffer));
        samples++;
    }
    if (samples < WAKE_UPS) {
        snug_board_set_alarm(1000 + random_below(heap_bytes / 8), take_from_reserve);
    } else {
        CHECK(snug_queue_send(&queue, &queue, 0));
    }
}

static void await_reserve_takes(void)
{
    snug_board_set_alarm(1000, take_from_reserve);
    CHECK(snug_queue_receive(&queue, SNUG_FOREVER));
}

static void wake(void)
{
    BEGIN();
    (void)snug_queue_send(&queue, &queue, 0);
}

static bool expect_collection;

/* The alarms spread over all phases of about two collections. */
static void wake_in_real_time(void)
{
    while (samples < WAKE_UPS) {
        snug_board_set_alarm(2000 + random_below(heap_bytes / 4), wake);
        (void)snug_queue_receive(&queue, SNUG_FOREVER);
        END();
        if (snug_is_collecting() == expect_collection) {
            KEEP();
            samples++;
        }
    }
}

static volatile uint32_t woke_in_marking;

static void wake_from_marking(void)
{
    woke_in_marking = snug_heap.phase == SNUG_MARKING;
    wake();
}

/* Wakes ever later in marking, which starts again each time, until a collection gets through. */
static void wake_during_marking(void)
{
    const uint32_t spread = heap_bytes < 100000 ? 12 : 2;

    for (uint32_t delay = 4000; snug_heap.collections == 0; delay += delay / spread + 37) {
        snug_board_set_alarm(delay, wake_from_marking);
        (void)snug_queue_receive(&queue, SNUG_FOREVER);
        END();
        if (woke_in_marking && snug_heap.collections == 0) {
            KEEP();
        }
    }
}

/* Tries until the holes that a sweep left, large and small, are used up. */
static void try_allocations(void)
{
    unsigned successes = 0;

    start_heap();
    for (size_t room = heap_bytes / 16 * 15; room > 2 * WIDE_GAP_BYTES;) {
        struct pair *const pair = snug_new(pair);
        const size_t gap = random_below(40) ? 100 + random_below(300) : WIDE_GAP_BYTES;

        pair->next = kept[0];
        kept[0] = pair;
        for (size_t i = 0; i < gap; i += 64, room -= 64) {
            CHECK(snug_bytes(60));
        }
        room -= 40;
    }
    CHECK(snug_idle());
    CLEAR();
    for (unsigned failures = 0; failures < 100;) {
        const size_t size = random_below(64) ? random_below(64) : 2000;

        BEGIN();
        const void *const pair = snug_try_new(pair);
        END();
        KEEP();
        BEGIN();
        const void *const bytes = snug_try_bytes(size);
        END();
        KEEP();
        successes += pair && bytes;
        failures = pair || bytes ? 0 : failures + 1;
    }
    CHECK(successes > 50 && snug_stats().collections == 1);
    report("try", "holes", NULL);
    kept[0] = NULL;
}

void measure(void)
{
    measure_calls("objects", use_objects);
    measure_calls("fixed", use_fixed_blocks);
    measure_calls("pools", use_pools);
    try_allocations();

    (void)build(&shapes[0]);
    run(await_reserve_takes, true, collect, NULL);
    report("reserve", "collecting", NULL);
    expect_collection = false;
    run(wake_in_real_time, true, spin, NULL);
    report("wake", "quiet", NULL);
    start_crowd();
    run(wake_in_real_time, true, spin, NULL);
    report("wake", "crowd", NULL);
    expect_collection = true;
    run(wake_in_real_time, true, collect, NULL);
    report("wake", "collecting", NULL);
    snug_reserve_drain(&reserve);

    for (const struct shape *shape = shapes; shape < shapes + SHAPE_COUNT; shape++) {
        /* Some have nothing to mark. */
        if (build(shape).objects > 1) {
            run(wake_during_marking, false, NULL, snug_idle);
            report("give_way", shape->name, NULL);
        }
    }
}
