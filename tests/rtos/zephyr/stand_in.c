/* See kernel.h. */
#include "kernel.h"

#include "check.h"
#include "rtos/switcher.h"

#include <string.h>

/* NOLINTBEGIN(misc-unused-parameters): what the stand-in has no use for */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define EACH_THREAD(each) \
    for (struct k_thread * (each) = _kernel.threads; (each); (each) = (each)->next_thread)

extern int (*const zephyr_init)(void);
void zephyr_main(void);

struct z_kernel _kernel;
struct k_thread z_main_thread;
static struct k_thread *volatile current;
static uint32_t now, turns;

/* Zephyr forgets which thread a meta-IRQ one preempted, if an interrupt comes just as that waits.
 * Here it forgets whenever one sleeps. */
static bool has_forgotten;

/* Only a meta-IRQ thread outranks one that has locked the scheduler. */
static int rank(const struct k_thread *thread)
{
    return thread->locks && !has_forgotten
               ? 2 * K_HIGHEST_THREAD_PRIO + (thread->base.prio > K_HIGHEST_THREAD_PRIO)
               : 2 * thread->base.prio;
}

uint32_t *switcher_choose(uint32_t *context)
{
    struct k_thread *best = NULL;

    if (context) {
        memcpy(current->callee_saved.r4_to_r11, context, sizeof current->callee_saved.r4_to_r11);
        current->callee_saved.psp = (uintptr_t)(context + SWITCHER_SAVED_WORDS);
    }
    EACH_THREAD(each)
    {
        if (each->base.thread_state == _THREAD_QUEUED &&
            (!best || rank(each) < rank(best) ||
             (rank(each) == rank(best) && each->last_turn < best->last_turn))) {
            best = each;
        }
    }
    CHECK(best);
    current = best;
    has_forgotten = false;
    return memcpy((uint32_t *)best->callee_saved.psp - SWITCHER_SAVED_WORDS,
                  best->callee_saved.r4_to_r11, sizeof best->callee_saved.r4_to_r11);
}

static void reschedule(uint32_t state)
{
    if (current) {
        switcher_request();
    }
    snug_port_restore(state);
}

/* Masked. NULL stands for the tick. */
static void wake_all(const void *object)
{
    EACH_THREAD(each)
    {
        if (each->waits_for == object && (object || each->wakes_at <= now)) {
            each->base.thread_state = _THREAD_QUEUED;
        }
    }
}

static void wait_for(const void *object)
{
    current->waits_for = object;
    current->base.thread_state = 0;
    reschedule(0);
    (void)snug_port_mask();
}

static void tick(void)
{
    now++;
    wake_all(NULL);
    current->last_turn = ++turns;
    switcher_request();
}

struct k_thread *k_thread_create(struct k_thread *thread, void *stack, size_t stack_bytes,
                                 void (*entry)(void *, void *, void *), void *first, void *second,
                                 void *third, int priority, uint32_t options, uint32_t delay)
{
    const uint32_t *const context =
        switcher_first_context((char *)stack + stack_bytes, (uintptr_t)entry, (uintptr_t)first);
    const uint32_t state = snug_port_mask();

    *thread = (struct k_thread){
        .base = {_THREAD_QUEUED, (int8_t)priority},
        .callee_saved.psp = (uintptr_t)(context + SWITCHER_SAVED_WORDS),
        .stack_info = {(uintptr_t)stack, stack_bytes},
        .next_thread = _kernel.threads,
        .last_turn = ++turns,
    };
    _kernel.threads = thread;
    reschedule(state);
    return thread;
}

void k_thread_priority_set(struct k_thread *thread, int priority)
{
    thread->base.prio = (int8_t)priority;
}

void k_thread_abort(struct k_thread *thread)
{
    const uint32_t state = snug_port_mask();
    struct k_thread **link = &_kernel.threads;

    while (*link != thread) {
        link = &(*link)->next_thread;
    }
    *link = thread->next_thread;
    thread->base.thread_state = _THREAD_DEAD;
    reschedule(state);
}

void k_thread_foreach_unlocked(void (*visit)(const struct k_thread *, void *), void *context)
{
    EACH_THREAD(each)
    {
        visit(each, context);
    }
}

struct k_thread *k_current_get(void)
{
    return current;
}

int k_sleep(uint32_t ticks)
{
    const uint32_t state = snug_port_mask();

    current->wakes_at = now + ticks;
    has_forgotten = current->base.prio == K_HIGHEST_THREAD_PRIO;
    wait_for(NULL);
    snug_port_restore(state);
    return 0;
}

void k_sched_lock(void)
{
    const uint32_t state = snug_port_mask();

    current->locks++;
    snug_port_restore(state);
}

void k_sched_unlock(void)
{
    const uint32_t state = snug_port_mask();

    current->locks--;
    reschedule(state);
}

static char *slot(const struct k_msgq *queue, uint32_t index)
{
    return queue->buffer_start +
           ((size_t)(queue->read_ptr - queue->buffer_start) + index * queue->msg_size) %
               (size_t)(queue->buffer_end - queue->buffer_start);
}

int k_msgq_put(struct k_msgq *queue, const void *message, uint32_t timeout)
{
    const uint32_t state = snug_port_mask();
    const bool is_full =
        queue->buffer_start + queue->used_msgs * queue->msg_size == queue->buffer_end;

    if (!is_full) {
        memcpy(slot(queue, queue->used_msgs++), message, queue->msg_size);
        wake_all(queue);
    }
    reschedule(state);
    return is_full;
}

int k_msgq_get(struct k_msgq *queue, void *message, uint32_t timeout)
{
    const uint32_t state = snug_port_mask();

    while (timeout && !queue->used_msgs) {
        wait_for(queue);
    }

    const bool is_empty = !queue->used_msgs;

    if (!is_empty) {
        memcpy(message, queue->read_ptr, queue->msg_size);
        queue->read_ptr = slot(queue, 1);
        queue->used_msgs--;
    }
    snug_port_restore(state);
    return is_empty;
}

int k_mutex_lock(struct k_mutex *mutex, uint32_t timeout)
{
    const uint32_t state = snug_port_mask();
    const int8_t lifted =
        (int8_t)(current->base.prio < CONFIG_PRIORITY_CEILING ? CONFIG_PRIORITY_CEILING
                                                              : current->base.prio);

    while (mutex->owner) {
        if (lifted < mutex->owner->base.prio) {
            mutex->owner->base.prio = lifted;
        }
        wait_for(mutex);
    }
    *mutex = (struct k_mutex){current, current->base.prio};
    snug_port_restore(state);
    return 0;
}

int k_mutex_unlock(struct k_mutex *mutex)
{
    const uint32_t state = snug_port_mask();

    current->base.prio = mutex->own_priority;
    mutex->owner = NULL;
    wake_all(mutex);
    reschedule(state);
    return 0;
}

/* It has no heap of its own. */
void k_free(void *block)
{
    CHECK(!block);
}

static void run_main(void *first, void *second, void *third)
{
    zephyr_main();
    k_thread_abort(&z_main_thread);
}

static void idle(void *first, void *second, void *third)
{
    for (;;) {
    }
}

int main(void)
{
    static struct k_thread idle_thread;
    static uint64_t main_stack[512], idle_stack[32];

    CHECK_EQ(zephyr_init(), 0);
    (void)k_thread_create(&z_main_thread, main_stack, sizeof main_stack, run_main, NULL, NULL, NULL,
                          0, 0, 0);
    (void)k_thread_create(&idle_thread, idle_stack, sizeof idle_stack, idle, NULL, NULL, NULL, 15,
                          0, 0);
    switcher_start(tick);
}
/* NOLINTEND(misc-unused-parameters) */
