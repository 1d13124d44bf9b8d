/* kernel/freertos/snug_freertos.c on the stand-in. */
#include "check.h"
#include "checked/hide.h"
#include "snug_check.h"
#include "snug_inspect.h"
#include "snug_kernel.h"
#include "task.h"

#include <string.h>

enum {
    STACK_BYTES = 512 + SNUG_HEAP_STACK_BYTES,
    IDLE_STACK_BYTES = 256,
    MANY_TASKS = 40,
    FAR_BELOW_WORDS = 100,
};

struct note {
    struct note *next;
    uint32_t number;
};
SNUG_TYPE(note, struct note, next);

static StackType_t static_stack[STACK_BYTES / sizeof(StackType_t)] __attribute__((aligned(8)));

/* Hidden: what a task holds, and what it only once held. GDB's test reads these too. */
static volatile uintptr_t held, dropped;

static char said[256];
static size_t said_length;

static void listen(char byte)
{
    CHECK(said_length < sizeof said - 1);
    said[said_length++] = byte;
    said[said_length] = '\0';
}

void snug_warn(const char *what, const void *where)
{
    (void)where;
    check_fail(__FILE__, __LINE__, what);
}

UNSEEN void drop_a_note(void)
{
    volatile uintptr_t frame[FAR_BELOW_WORDS];

    frame[0] = (uintptr_t)snug_new(note);
    CHECK(snug_bytes(16)); /* so that no pointer to the next note is near this one */
    dropped = ~frame[0];
}

static void hold_a_note(void *argument)
{
    struct note *volatile note = snug_new(note);

    (void)argument;
    CHECK(note && snug_bytes(16));
    note->number = 7;
    held = hide(note);
    drop_a_note();
    park();
}

/* Where GDB's test stops. */
__attribute__((noinline)) static void with_one_note_held(void)
{
    CHECK(!snug_check_dead(listen, reveal(held)));
    CHECK(strstr(said, "stack of task \"holder\""));
    said_length = 0;
}

UNSEEN void expect_dead(void)
{
    CHECK(snug_check_dead(listen, reveal(dropped)));
}

static void try_stack(StackType_t *stack)
{
    TaskHandle_t holder = run_task("holder", hold_a_note, NULL, stack, STACK_BYTES);

    CHECK(holder);
    apart(with_one_note_held);
    apart(expect_dead);
    snug_collect();
    CHECK_EQ(snug_size(reveal(dropped)), 0);
    CHECK_EQ(((struct note *)reveal(held))->number, 7);
    CHECK(snug_verify(NULL));
    vTaskDelete(holder);
}

static void only_the_used_part_of_a_heap_stack_counts(void)
{
    try_stack(NULL);
}

static void only_the_used_part_of_a_static_stack_counts(void)
{
    try_stack(static_stack);
    memset(static_stack, 0, sizeof static_stack);
}

static void the_callers_own_pointer_keeps_nothing(void)
{
    struct note *volatile note = snug_new(note);

    CHECK(note && snug_check_dead(listen, note));
}

static void keep_argument(void *argument)
{
    void *volatile kept = argument;

    (void)kept;
    park();
}

static void more_tasks_than_static_ram_lists_keep_their_arguments(void)
{
    TaskHandle_t tasks[MANY_TASKS];
    uintptr_t notes[MANY_TASKS];

    for (uint32_t i = 0; i < MANY_TASKS; i++) {
        struct note *const note = snug_new(note);

        CHECK(note && snug_bytes(100));
        note->number = i;
        notes[i] = hide(note);
        tasks[i] = run_task("many", keep_argument, note, NULL, IDLE_STACK_BYTES);
        CHECK(tasks[i]);
    }
    for (const uint32_t until = snug_stats().collections + 3; snug_stats().collections < until;) {
        CHECK(snug_alloc(200));
    }
    snug_collect();
    for (uint32_t i = 0; i < MANY_TASKS; i++) {
        CHECK_EQ(((struct note *)reveal(notes[i]))->number, i);
        vTaskDelete(tasks[i]);
    }
    CHECK(snug_verify(NULL));
}

/* In the checked build, the address of a task that is gone would look like a hidden pointer. */
static void garbage_where_tasks_were_earns_no_warning(void)
{
    for (const uint32_t until = snug_stats().collections + 3; snug_stats().collections < until;) {
        CHECK(snug_bytes(1));
    }
}

static void statistics_follow_blocks(void)
{
    HeapStats_t before, after;

    snug_collect();
    vPortGetHeapStats(&before);

    void *const block = pvPortMalloc(1000);
    CHECK(block && xPortGetFreeHeapSize() <= before.xAvailableHeapSpaceInBytes - 1000);
    vPortFree(block);
    CHECK(!pvPortMalloc(configTOTAL_HEAP_SIZE));
    vPortGetHeapStats(&after);
    CHECK_EQ(after.xNumberOfSuccessfulAllocations, before.xNumberOfSuccessfulAllocations + 1);
    CHECK_EQ(after.xNumberOfSuccessfulFrees, before.xNumberOfSuccessfulFrees + 1);
    CHECK(xPortGetMinimumEverFreeHeapSize() <=
          configTOTAL_HEAP_SIZE - MANY_TASKS * IDLE_STACK_BYTES);
}

static void fill_the_heap(void *argument)
{
    (void)argument;
    while (snug_stats().collections < 2 || pvPortMalloc(2000)) {
        (void)snug_new(note);
    }
    park();
}

/* docs/integrating.md has programs allow this much. */
static void a_collection_keeps_to_the_kernels_figure(void)
{
    size_t unused = 0;

    CHECK(run_task("filler", fill_the_heap, NULL, static_stack, sizeof static_stack));
    while (static_stack[unused / sizeof(StackType_t)] == 0xA5A5A5A5) {
        unused += sizeof(StackType_t);
    }
    check_note("bytes of stack", sizeof static_stack - unused);
    CHECK(sizeof static_stack - unused <= SNUG_HEAP_STACK_BYTES);
}

static void run_cases(void *argument)
{
    (void)argument;
    RUN(only_the_used_part_of_a_heap_stack_counts);
    RUN(only_the_used_part_of_a_static_stack_counts);
    RUN(the_callers_own_pointer_keeps_nothing);
    RUN(more_tasks_than_static_ram_lists_keep_their_arguments);
    RUN(garbage_where_tasks_were_earns_no_warning);
    RUN(statistics_follow_blocks);
    RUN(a_collection_keeps_to_the_kernels_figure);
    park();
}

int main(void)
{
    CHECK(run_task("cases", run_cases, NULL, NULL, 8192));
    return check_summary();
}
