/* The driver; see sweep.h.
 *
 * QEMU counts time in instructions, so the clock tells how many ran before an interrupt was
 * taken. Each landing must be one instruction after the last, unless the last was at an
 * instruction that masks interrupts. The first must precede `act`, and the last follow it. */
#include "sweep.h"

#include <string.h>

#include "board.h"
#include "heap/holes.h"
#include "heap/roots.h"
#include "kernel.h"
#include "probe.h"
#include "snug_check.h"
#include "startup.h"

enum {
    STACK_BYTES = SNUG_HEAP_STACK_BYTES,
    GUESTS = 4,
    POISON = 0xDB,
    SLOW_TICK_HZ = 10, /* a run is over before the first */
    SCRUBBED_WORDS = 48,
    SETBACK = 64, /* instructions */
    MOST_SETBACKS = 8,
};

enum stage {
    BEFORE,
    DURING,
    AFTER
};

enum mood {
    ABSENT,
    ALLOCATING,
    SLIDING
};

struct landing {
    uint32_t instruction; /* counted from a point before `act` */
    uintptr_t pc;
    uint32_t turns; /* of the scheduler */
    enum stage stage;
    bool locked;
};

struct helper {
    struct snug_task task;
    struct snug_queue wake;
    void *slot;
};

void *volatile scanned[4];

static uint8_t *guests[GUESTS];
SNUG_ROOT(guests);
static void **spacers;
SNUG_ROOT(spacers);

SNUG_STACK(victim_stack, STACK_BYTES);
SNUG_STACK(intruder_stack, STACK_BYTES);
SNUG_STACK(third_stack, STACK_BYTES / 2);
static struct snug_task victim;
static struct helper intruder, third;

static const struct scenario *volatile current;
static enum mood mood;
static uint32_t delay_counts, start_count, start_turns, start_slides;
static uint32_t in_collection[2];
static volatile uint32_t stage, landed;
static struct landing landing;

void sweep_fail(const char *file, int line, const char *text)
{
    snug_board_print(mood == SLIDING ? "with a sliding intruder at " : "with the intruder at ");
    snug_board_print_hex(landing.pc);
    snug_board_print("\n");
    check_fail(file, line, text);
}

uint32_t landings_in_collection(bool sliding)
{
    return in_collection[sliding];
}

static void call(void (*step)(void))
{
    if (step) {
        step();
    }
}

void add_spacer(void)
{
    void **const spacer = snug_refs(3);

    EXPECT(spacer);
    spacer[0] = spacers;
    spacers = spacer;
}

/* ---- The intruder ---- */

void slide_and_scribble(void)
{
    snug_collect();
    if (SNUG_CHECKED) {
        return; /* it has its own poison */
    }
    snug_lock();
    snug_withdraw_run();
    SNUG_EACH_SPACE(space) {
        for (struct snug_hole *hole = space->holes; hole; hole = hole->next) {
            memset(hole + 1, POISON, snug_data_end(snug_hole_extent(hole)) - (uintptr_t)(hole + 1));
        }
    }
    snug_unlock();
}

static size_t guest_bytes(size_t i)
{
    static const uint8_t sizes[GUESTS] = {20, 100, 4, 44};

    return sizes[i];
}

/* Objects of the intruder's own, which a victim with a stale idea of free memory would damage. */
static void add_guests(void)
{
    for (size_t i = 0; i < GUESTS; i++) {
        guests[i] = snug_bytes(guest_bytes(i));
        EXPECT(guests[i]);
        memset(guests[i], (int)(0x60 + i), guest_bytes(i));
    }
}

static void check_guests(void)
{
    for (size_t i = 0; mood != ABSENT && i < GUESTS; i++) {
        EXPECT(snug_size(guests[i]) == guest_bytes(i));
        for (size_t at = 0; at < guest_bytes(i); at += 3) {
            EXPECT(guests[i][at] == 0x60 + i);
        }
    }
}

static void wake(struct helper *helper)
{
    EXPECT(snug_queue_send(&helper->wake, helper, 0));
}

static void intrude(void *unused)
{
    (void)unused;
    (void)snug_queue_receive(&intruder.wake, SNUG_FOREVER);
    if (mood == ABSENT) {
        return;
    }
    /* Only the heap lock may put off the switch. */
    EXPECT(landing.locked || stage == landing.stage);
    call(current->in_intruder);
    if (mood == SLIDING) {
        slide_and_scribble();
    }
    add_guests();
}

static void assist(void *unused)
{
    (void)unused;
    if (current->in_real_time) {
        (void)snug_queue_receive(&third.wake, SNUG_FOREVER);
        EXPECT(stage == landing.stage);
        current->in_real_time();
    }
    call(current->in_partner);
}

/* ---- One run ---- */

static void strike(void)
{
    call(current->in_interrupt);
    wake(&intruder);
    if (current->in_real_time) {
        wake(&third);
    }
    landed = true;
}

static void on_alarm(void)
{
    const uint32_t counts = snug_board_count() - start_count;
    const uint32_t millicounts = snug_board_count_hz() / 1000000 * probe_instruction_ns;

    landing = (struct landing){
        .instruction = (counts * 1000 + millicounts / 2) / millicounts,
        .pc = probe_interrupted_pc(),
        .turns = snug_kernel.turns - start_turns,
        .stage = (enum stage)stage,
        .locked = snug_kernel.heap_lock.owner != NULL,
    };
    in_collection[snug_heap.slides != start_slides] += snug_is_collecting();
    strike();
}

static void ignore_tick(void)
{
}

static void suffer(void *unused)
{
    (void)unused;
    snug_board_start_tick(SLOW_TICK_HZ, ignore_tick);
    start_turns = snug_kernel.turns;
    start_slides = snug_heap.slides;
    start_count = snug_board_count();
    if (mood != ABSENT) {
        snug_board_set_alarm(delay_counts, on_alarm);
    }
    __asm__ volatile(".rept 8\n nop\n .endr"); /* for the first landing */
    stage = DURING;
    current->act();
    stage = AFTER;
    if (mood == ABSENT) {
        call(current->confirm);
        snug_board_set_alarm(1, on_alarm);
    }
    while (!landed) {
    }
}

static void start(struct snug_task *task, void (*entry)(void *), void *stack, uint8_t priority)
{
    const struct snug_task_config config = {
        .name = current->name,
        .entry = entry,
        .stack = stack,
        .stack_bytes = stack == third_stack ? sizeof third_stack : sizeof victim_stack,
        .priority = priority,
        .real_time = priority == 4,
    };

    EXPECT(snug_task_start(task, &config));
}

static void start_helper(struct helper *helper, void (*entry)(void *), void *stack,
                         uint8_t priority)
{
    EXPECT(snug_queue_init(&helper->wake, &helper->slot, 1));
    start(&helper->task, entry, stack, priority);
}

static __attribute__((noinline)) void build_heap(void)
{
    const size_t bytes = current->heap_bytes ? current->heap_bytes : SMALL_HEAP_BYTES;
    struct snug_layout layout;

    snug_port_layout(&layout);
    EXPECT((uintptr_t)layout.region.to - (uintptr_t)layout.region.from >= bytes);
    layout.region.to = (const char *)layout.region.from + bytes;
    layout.data = (struct snug_span){(const void *)(uintptr_t)scanned,
                                     (const void *)((uintptr_t)scanned + sizeof scanned)};
    layout.bss = (struct snug_span){&snug_heap, &snug_heap + 1};
    memset((void *)(uintptr_t)scanned, 0, sizeof scanned);
    /* So that a missed clearing shows. */
    memset((void *)(uintptr_t)layout.region.from, POISON, bytes);
    EXPECT(snug_init_with(&layout) == SNUG_OK);
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_ROOTS) {
            memset((void *)range->from, 0, range->to - range->from);
        }
    }
    add_spacer();
    call(current->prepare);
    spacers = NULL;
}

static void ignore(int a, int b, int c, int d)
{
    (void)a, (void)b, (void)c, (void)d;
}

__attribute__((noinline)) void scrub_stack(void)
{
    static void (*volatile const fill_registers)(int, int, int, int) = ignore;
    volatile uintptr_t words[SCRUBBED_WORDS];

    for (size_t i = 0; i < SCRUBBED_WORDS; i++) {
        words[i] = 0;
    }
    /* Arm compilers push argument registers as padding. */
    fill_registers((int)words[0], 0, 0, 0);
}

static __attribute__((noinline)) void check_heap(void)
{
    struct snug_damage damage;

    if (!snug_verify(&damage)) {
        sweep_fail(__FILE__, __LINE__, damage.what);
    }
    current->check();
    check_guests();
}

static __attribute__((noinline)) void run(void)
{
    stage = BEFORE;
    landed = false;
    scrub_stack();
    build_heap();
    start(&victim, suffer, victim_stack, 2);
    start_helper(&intruder, intrude, intruder_stack, 3);
    if (current->in_real_time || current->in_partner) {
        start_helper(&third, assist, third_stack, current->in_real_time ? 4 : 1);
    }
    scrub_stack();
    snug_kernel_run(NULL);
    check_heap();
    scrub_stack();
    slide_and_scribble();
    current->check();
    scrub_stack();
}

/* ---- All the runs ---- */

static bool follows(const struct landing *last)
{
    return current->sampling || landing.stage == BEFORE ||
           landing.instruction - last->instruction <= 1 ||
           probe_masks(last->pc, landing.turns != last->turns);
}

/* Returns how many instructions of `act` were interrupted. */
static uint32_t run_all(void)
{
    const uint32_t stride = snug_board_count_hz() / 1000000 * probe_instruction_ns / 1000;
    uint32_t landings = 0;
    unsigned setbacks = 0;

    delay_counts = 1;
    run();
    EXPECT(landing.stage == BEFORE);
    while (landing.stage != AFTER) {
        const struct landing last = landing;
        const uint32_t last_delay = delay_counts;

        /* The clock's phase can make a whole stride overshoot. */
        delay_counts += stride * (current->sampling ? current->sampling : 1);
        for (run(); !follows(&last) && --delay_counts > last_delay;) {
            run();
        }
        /* An earlier run can leave this one a few instructions longer. Go back, and over again. */
        if (delay_counts == last_delay) {
            EXPECT(setbacks++ < MOST_SETBACKS && "no instruction is skipped");
            delay_counts = last_delay > SETBACK * stride ? last_delay - SETBACK * stride : 1;
            run();
            continue;
        }
        if (landing.instruction != last.instruction && landing.stage == DURING) {
            landings++;
            if (current->on_landing) {
                current->on_landing(landing.pc);
            }
        }
    }
    return landings;
}

void sweep(const struct scenario *scenario)
{
    check_begin(scenario->name);
    current = scenario;
    in_collection[0] = in_collection[1] = 0;
    mood = ABSENT;
    run();
    if (!scenario->slide_only) {
        mood = ALLOCATING;
        EXPECT(run_all() > 0);
    }
    mood = SLIDING;

    const uint32_t landings = run_all();
    EXPECT(landings > 0);
    check_note("instructions", landings);
    check_end();
}
