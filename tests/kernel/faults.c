/* Commits the fault that FAULT names. The test's pattern judges the report. */
#include "kernel.h"
#include "tasks.h"

static struct snug_mutex mutex;
static volatile bool descending = true;

/* NOLINTNEXTLINE(misc-no-recursion): it is meant to run out of stack */
__attribute__((noinline)) static void descend(bool yielding)
{
    volatile uintptr_t frame[4] = {1, 2, 3, 4};

    if (yielding) {
        snug_task_yield();
    }
    if (descending) {
        descend(yielding);
    }
    (void)frame[0];
}

/* With no switch on the way down, only hardware can stop this. */
void overflow_masked(void)
{
    (void)snug_port_mask();
    descend(false);
}

void overflow_yielding(void)
{
    descend(true);
}

void bad_instruction(void)
{
    __builtin_trap();
}

static void sleep_a_tick(void)
{
    snug_task_sleep(1);
}

void wait_in_interrupt(void)
{
    snug_board_set_alarm(1, sleep_a_tick);
    spin(5);
}

void wait_masked(void)
{
    (void)snug_port_mask();
    sleep_a_tick();
}

void wait_under_heap_lock(void)
{
    snug_kernel_lock_heap();
    sleep_a_tick();
}

void unlock_unowned(void)
{
    snug_mutex_unlock(&mutex);
}

void end_holding(void)
{
    CHECK(snug_mutex_lock(&mutex, 0));
}

void declare_static(void)
{
    static void *not_local;

    snug_task_sleep_holding(1, SNUG_LOCALS(not_local));
}

/* The object stays alive, so only the move can show that `hidden` was not declared. */
void declare_falsely(void)
{
    uint8_t *declared = new_parcel(1);
    volatile uint8_t *const hidden = declared;

    snug_task_sleep_holding(1, SNUG_LOCALS(declared));
    hidden[PARCEL_BYTES - 1] = 2;
    snug_collect();
}

#ifdef DECLARE_AN_INTEGER
void declare_an_integer(uintptr_t number)
{
    snug_task_sleep_holding(1, SNUG_LOCALS(number));
}
#endif

static void innocent(void *unused)
{
    (void)unused;
    snug_task_sleep(50);
}

static void guilty(void *unused)
{
    (void)unused;
    sleep_a_tick();
    FAULT();
}

int main(void)
{
    start_fresh();
    spawn(innocent, HIGH, NULL);
    spawn(guilty, LOW, NULL);
    run_tasks(NULL);
    return 0;
}
