/* See support.h. */
#include "support.h"

#include "board.h"
#include "heap/state.h"
#include "snug_check.h"
#include "snug_scheduler.h"

#include <stdlib.h>
#include <string.h>

enum {
    HOST_MEMORY_BYTES = 33 << 20
};

SNUG_TYPE(node, struct node, next, other);

void *roots[8];
SNUG_ROOT(roots);
uintptr_t statics[4];
struct snug_range ranges[3];
struct pretence pretence;

static struct snug_layout layout;
static uintptr_t random_state; /* skipped, since it may look like an address */

char *memory(void)
{
    if (!layout.stack_top) {
        snug_port_layout(&layout);
#if ON_HOST
        layout.region.from = aligned_alloc(SNUG_PAGE_BYTES, HOST_MEMORY_BYTES);
        layout.region.to = (const char *)layout.region.from + HOST_MEMORY_BYTES;
#elif defined(__riscv)
        /* A compiler reaches a static from the nearest multiple of 4 KiB. In a register, that would
         * keep a large object nearby; see SNUG_OVERSHOOT_BYTES. */
        const uintptr_t nearest = ((uintptr_t)layout.region.from + 2048) & -(uintptr_t)4096;
        layout.region.from = (const char *)(nearest + SNUG_OVERSHOOT_BYTES);
#endif
        CHECK(layout.region.from &&
              (const char *)layout.region.to - (const char *)layout.region.from >= 8192);
    }
    return (char *)layout.region.from;
}

size_t memory_bytes(void)
{
    const char *const from = memory();

    return (size_t)((const char *)layout.region.to - from);
}

size_t at_most(size_t bytes, size_t limit)
{
    return bytes < limit ? bytes : limit;
}

/* A kernel's lock masks interrupts for a moment, and a task may be preempted on either side. */
static void lock(void)
{
    snug_port_restore(snug_port_mask());
    pretence.lock_depth++;
}

static void unlock(void)
{
    CHECK(pretence.lock_depth-- > 0);
    snug_port_restore(snug_port_mask());
}

/* The running task declares that its frames hold no pointers. */
static void list_tasks(snug_task_visitor *visit, void *context)
{
    static void *const no_locals[] = {NULL};
    const struct snug_task_view running = {.name = "test",
                                           .stack = {layout.stack_limit, layout.stack_top},
                                           .locals = no_locals,
                                           .running = true};
    const struct snug_task_view preempted = {
        .name = "other",
        .stack = {pretence.stack, pretence.stack + COUNT_OF(pretence.stack)},
        .stack_pointer = pretence.stack,
        .registers = {pretence.registers, pretence.registers + COUNT_OF(pretence.registers)}};

    if (pretence.on_visit) {
        pretence.on_visit();
    }
    visit(&running, context);
    visit(&preempted, context);
}

static void start(size_t region_bytes, bool all_static_data)
{
    static struct snug_range skipped[2];

    CHECK(region_bytes <= memory_bytes());
    CHECK_EQ(pretence.lock_depth, 0);
    memset(roots, 0, sizeof roots);
    memset(statics, 0, sizeof statics);
    memset(ranges, 0, sizeof ranges);
    memset(&pretence, 0, sizeof pretence);

    snug_set_scheduler(NULL);
    if (all_static_data) {
        CHECK_EQ(snug_init(memory(), region_bytes), SNUG_OK);
    } else {
        const struct snug_layout narrow = {.region = {memory(), memory() + region_bytes},
                                           .data = {statics, statics + COUNT_OF(statics)},
                                           .bss = {&snug_heap, &snug_heap + 1},
                                           .stack_top = layout.stack_top};

        CHECK_EQ(snug_init_with(&narrow), SNUG_OK);
    }
    CHECK(snug_add_skip(&skipped[0], &pretence, sizeof pretence));
    CHECK(snug_add_skip(&skipped[1], &random_state, sizeof random_state));
}

void start_heap_with_stack(size_t region_bytes)
{
    start(region_bytes, true);
}

void start_heap(size_t region_bytes)
{
    static const struct snug_scheduler scheduler = {
        .lock = lock, .unlock = unlock, .list_tasks = list_tasks};

    start(region_bytes, region_bytes <= 4096);
    snug_set_scheduler(&scheduler);
}

struct node *new_node(uintptr_t value)
{
    struct node *const node = snug_new(node);

    CHECK(node);
    node->value = value;
    return node;
}

NOINLINE void leave_garbage(size_t bytes)
{
    CHECK(snug_bytes(bytes));
}

size_t footprint(size_t data_bytes)
{
    return (data_bytes + 4 + 7) / 8 * 8;
}

size_t collect(void)
{
    snug_collect();
    CHECK(snug_verify(NULL));
    return snug_stats().live_bytes;
}

void turn_over(void)
{
    for (const uint32_t before = snug_stats().collections; snug_stats().collections == before;) {
        write_pattern(snug_bytes(100), 100, 0);
    }
}

NOINLINE __attribute__((no_sanitize_address)) void scrub_stack(void)
{
    volatile uintptr_t words[128];

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        words[i] = 0;
    }
}

static uint8_t pattern_at(size_t index, unsigned seed)
{
    return (uint8_t)((index + index / 7 + seed) % 7 + 1);
}

void write_pattern(void *bytes, size_t count, unsigned seed)
{
    for (size_t i = 0; i < count; i++) {
        ((uint8_t *)bytes)[i] = pattern_at(i, seed);
    }
}

bool has_pattern(const void *bytes, size_t count, unsigned seed)
{
    for (size_t i = 0; i < count; i++) {
        if (((const uint8_t *)bytes)[i] != pattern_at(i, seed)) {
            return false;
        }
    }
    return true;
}

bool is_zero(const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (((const uint8_t *)bytes)[i]) {
            return false;
        }
    }
    return true;
}

size_t random_below(size_t bound)
{
    random_state = (uint32_t)random_state * 1664525U + 1013904223U;
    return (random_state >> 8) % bound;
}

static void (*volatile pending)(void);

static void on_alarm(void)
{
    CHECK(snug_port_in_interrupt());
    pending();
    pending = NULL;
}

void in_interrupt(void (*handler)(void))
{
    pending = handler;
    snug_board_set_alarm(100, on_alarm);
    while (pending) {
    }
}

#if ON_HOST
#include <setjmp.h>
#include <signal.h>

static sigjmp_buf escape;

static void on_trap(int number)
{
    (void)number;
    siglongjmp(escape, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is synchronous */
}

void expect_trap(void (*call)(void))
{
    signal(SIGILL, on_trap);
    if (!sigsetjmp(escape, 1)) {
        call();
        check_fail(__FILE__, __LINE__, "it went on");
    }
    signal(SIGILL, SIG_DFL);
    snug_host.masked = 0;
    pretence.lock_depth = 0;
    snug_heap.lock_depth = 0;
    snug_heap.phase = SNUG_AT_REST;
}
#endif
