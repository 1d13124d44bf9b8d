#include "tasks.h"

#include <string.h>

enum {
    STACK_BYTES = 256 + SNUG_HEAP_STACK_BYTES,
    LARGEST_HEAP_BYTES = 32768,
    LOG_EVENTS = 48,
};

struct snug_task tasks[TASK_COUNT];

SNUG_STACK(first_stack, STACK_BYTES);
SNUG_STACK(second_stack, STACK_BYTES);
SNUG_STACK(third_stack, STACK_BYTES);
SNUG_STACK(fourth_stack, STACK_BYTES);

static char log_text[LOG_EVENTS + 1];
static size_t log_length;

struct snug_task_config config_of(int index, void (*entry)(void *), uint8_t priority)
{
    static const char *const names[] = {"first", "second", "third", "fourth"};
    static uintptr_t *const stacks[] = {first_stack, second_stack, third_stack, fourth_stack};

    CHECK(index < TASK_COUNT);
    return (struct snug_task_config){
        .name = names[index],
        .entry = entry,
        .stack = stacks[index],
        .stack_bytes = sizeof first_stack,
        .priority = priority,
    };
}

static struct snug_task *start(void (*entry)(void *), uint8_t priority, void *argument,
                               bool real_time)
{
    int index = 0;

    while (index < TASK_COUNT && tasks[index].state != SNUG_TASK_UNUSED) {
        index++;
    }
    struct snug_task_config config = config_of(index, entry, priority);

    config.argument = argument;
    config.real_time = real_time;
    CHECK(snug_task_start(&tasks[index], &config));
    return &tasks[index];
}

struct snug_task *spawn(void (*entry)(void *), uint8_t priority, void *argument)
{
    return start(entry, priority, argument, false);
}

struct snug_task *spawn_real_time(void (*entry)(void *), uint8_t priority, void *argument)
{
    return start(entry, priority, argument, true);
}

void run_tasks(bool (*idle)(void))
{
    snug_kernel_run(idle);
    for (int i = 0; i < TASK_COUNT; i++) {
        CHECK(snug_task_join(&tasks[i], 0));
    }
}

void note(char event)
{
    const uint32_t state = snug_port_mask();

    CHECK(log_length < LOG_EVENTS);
    log_text[log_length++] = event;
    log_text[log_length] = '\0';
    snug_port_restore(state);
}

bool noted(const char *events)
{
    const bool same = strcmp(log_text, events) == 0;

    if (!same) {
        check_note(log_text, log_length);
    }
    return same;
}

void spin(uint32_t ticks)
{
    const uint32_t start_tick = snug_kernel_ticks();

    while (snug_kernel_ticks() - start_tick < ticks) {
    }
}

uint32_t counts_in(uint32_t microseconds)
{
    return (uint32_t)((uint64_t)snug_board_count_hz() * microseconds / 1000000U);
}

__attribute__((noinline, no_sanitize_address)) void scrub_stack(void)
{
    volatile uintptr_t words[sizeof(void *) == 8 || SNUG_STACK_GUARD_BYTES > 1024 ? 2048 : 128];

    for (size_t i = 0; i < sizeof words / sizeof words[0]; i++) {
        words[i] = 0;
    }
}

__attribute__((noinline)) uint8_t *new_parcel(uint8_t tag)
{
    CHECK(snug_bytes(24) && snug_bytes(24));

    uint8_t *const parcel = snug_bytes(PARCEL_BYTES);

    CHECK(parcel);
    return memset(parcel, tag, PARCEL_BYTES);
}

bool parcel_is(const uint8_t *parcel, uint8_t tag)
{
    return snug_size(parcel) >= PARCEL_BYTES && parcel[0] == tag && parcel[PARCEL_BYTES - 1] == tag;
}

size_t parcels_alive(void)
{
    snug_collect();
    return snug_stats().live_bytes / PARCEL_BYTES;
}

void start_fresh(void)
{
#ifdef SNUG_PORT_HOST
    static char region[LARGEST_HEAP_BYTES];
    const struct snug_layout layout = {.region = {region, region + sizeof region}};
#else
    struct snug_layout layout;

    snug_port_layout(&layout);
    /* RISC-V code holds addresses of static data rounded to 4 KiB, which would pin objects. */
    layout.region.from = (const char *)layout.region.from + 2048;
#endif
    const size_t size = (uintptr_t)layout.region.to - (uintptr_t)layout.region.from;

    CHECK_EQ(snug_init((void *)(uintptr_t)layout.region.from,
                       size < LARGEST_HEAP_BYTES ? size : LARGEST_HEAP_BYTES),
             SNUG_OK);
    log_length = 0;
    log_text[0] = '\0';
}
