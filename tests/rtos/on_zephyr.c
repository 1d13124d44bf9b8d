/* rtos.h on Zephyr. */
#include "rtos.h"

#include "check.h"
#include "checked/hide.h"
#include "snug.h"
#include "zephyr_names.h"

#include <stdlib.h>

#define PRIORITY(urgency) \
    ((urgency) == RTOS_REAL_TIME ? K_HIGHEST_THREAD_PRIO : 10 - (int)(urgency))

K_MSGQ_DEFINE(queue_0, sizeof(void *), RTOS_QUEUE_ITEMS, sizeof(void *));
K_MSGQ_DEFINE(queue_1, sizeof(void *), RTOS_QUEUE_ITEMS, sizeof(void *));
K_MSGQ_DEFINE(queue_2, sizeof(void *), RTOS_QUEUE_ITEMS, sizeof(void *));
K_MSGQ_DEFINE(queue_3, sizeof(void *), RTOS_QUEUE_ITEMS, sizeof(void *));
static struct k_msgq *const queues[RTOS_QUEUES] = {&queue_0, &queue_1, &queue_2, &queue_3};
K_MUTEX_DEFINE(the_mutex);

static struct k_thread threads[RTOS_TASKS + 1];
K_THREAD_STACK_ARRAY_DEFINE(stacks, RTOS_TASKS + 1, 2 * RTOS_STACK_BYTES);

static void call(void *entry, void *second, void *third)
{
    (void)second, (void)third;
    ((void (*)(void))(uintptr_t)entry)();
}

void rtos_start(unsigned task, const char *name, void (*entry)(void), enum rtos_priority priority)
{
    (void)k_thread_create(&threads[task], stacks[task], K_THREAD_STACK_SIZEOF(stacks[task]), call,
                          (void *)(uintptr_t)entry, NULL, NULL, PRIORITY(priority), 0, K_NO_WAIT);
    (void)k_thread_name_set(&threads[task], name);
}

void rtos_stop(unsigned task)
{
    k_thread_abort(&threads[task]);
}

void rtos_sleep(uint32_t ticks)
{
    (void)k_sleep(K_TICKS(ticks));
}

bool rtos_send(unsigned queue, void *item)
{
    return k_msgq_put(queues[queue], &item, K_NO_WAIT) == 0;
}

void *rtos_receive(unsigned queue, bool waits)
{
    void *item = NULL;

    (void)k_msgq_get(queues[queue], &item, waits ? K_FOREVER : K_NO_WAIT);
    return item;
}

void rtos_lock(void)
{
    CHECK_EQ(k_mutex_lock(&the_mutex, K_FOREVER), 0);
}

void rtos_unlock(void)
{
    CHECK_EQ(k_mutex_unlock(&the_mutex), 0);
}

static void both_allocators_are_snugs(void)
{
    char *volatile first = k_calloc(10, 10);
    char *volatile second = realloc(malloc(10), 300);

    CHECK(snug_size(first) >= 100 && first[99] == 0 && snug_size(second) >= 300);
    CHECK(!k_calloc(SIZE_MAX / 2, 4));

    const size_t free_bytes = snug_stats().free_bytes;

    k_free(first);
    free(second);
    CHECK(snug_stats().free_bytes >= free_bytes + 400);
}

static uintptr_t left_by_main;

UNSEEN void leave_a_pointer_in_a_frame(void)
{
    void *volatile frame[200];

    frame[0] = snug_bytes(40);
    left_by_main = hide(frame[0]);
    CHECK(snug_bytes(40));
}

static void main_keeps_nothing_once_it_has_ended(void)
{
    apart(snug_collect);
    CHECK_EQ(snug_size(reveal(left_by_main)), 0);
}

static volatile bool has_run;

static void note_running(void)
{
    has_run = true;
    rtos_sleep(1000);
}

static void a_collection_keeps_the_priority_and_the_scheduler_lock(void)
{
    k_sched_lock();
    rtos_start(0, "urgent", note_running, RTOS_HIGH);
    snug_collect();
    CHECK(!has_run);
    CHECK_EQ(k_thread_priority_get(k_current_get()), PRIORITY(RTOS_MIDDLE));
    k_sched_unlock();
    CHECK(has_run);
    rtos_stop(0);
}

static void after_main(void)
{
    RUN(main_keeps_nothing_once_it_has_ended);
    RUN(a_collection_keeps_the_priority_and_the_scheduler_lock);
    run_cases();
}

void zephyr_main(void);
void zephyr_main(void)
{
    RUN(both_allocators_are_snugs);
    rtos_start(RTOS_TASKS, "cases", after_main, RTOS_MIDDLE);
    CHECK(snug_bytes(40));
    leave_a_pointer_in_a_frame();
}
