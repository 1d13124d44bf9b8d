/* Chooses the task to run.
 *
 * The turn goes to the most urgent task that can use the processor, either itself or through the
 * task that is in its way: a mutex's owner, or the heap lock's. That is priority inheritance, to
 * any depth, with no priority ever changed and none to put back. */
#include "kernel.h"

struct snug_kernel snug_kernel = {
    .current = &snug_kernel.main,
    .chosen = &snug_kernel.main,
    .tasks = &snug_kernel.main,
    .main = {.name = "main", .state = SNUG_TASK_LIVE},
};

static inline bool timed_out(const struct snug_wait *wait)
{
    return snug_kernel.ticks - wait->start_tick >= wait->timeout_ticks &&
           wait->timeout_ticks != SNUG_FOREVER;
}

static inline bool fulfilled(const struct snug_wait *wait)
{
    if (wait->mutex) {
        return !wait->mutex->owner;
    }
    return wait->word && *wait->word != wait->value;
}

/* The task that has to run for `task` to get on, or NULL if none can. */
static inline struct snug_task *runner_for(struct snug_task *task)
{
    /* The count ends a cycle of tasks that wait for each other. */
    for (size_t hops = 0;; hops++) {
        const struct snug_wait *const wait = task->wait;

        if (!wait || fulfilled(wait) || timed_out(wait)) {
            return task;
        }
        if (!wait->mutex || hops > snug_kernel.live_tasks) {
            return NULL;
        }
        task = wait->mutex->owner;
    }
}

/* Among equals, a turn under way goes on; after that the task that has waited longest wins. */
static inline uint32_t claim_to_turn(const struct snug_task *task)
{
    if (task == snug_kernel.chosen && !snug_kernel.turn_over) {
        return UINT32_MAX;
    }
    return snug_kernel.turns - task->last_turn;
}

static struct snug_task *choose(void)
{
    struct snug_task *chosen = &snug_kernel.main;
    struct snug_task *runner = chosen;

    for (struct snug_task *task = snug_kernel.tasks; task->priority > 0; task = task->next) {
        if (task->priority < chosen->priority) {
            break;
        }
        struct snug_task *const candidate = runner_for(task);

        if (candidate &&
            (task->priority > chosen->priority || claim_to_turn(task) > claim_to_turn(chosen))) {
            chosen = task;
            runner = candidate;
        }
    }
    chosen->last_turn = ++snug_kernel.turns;
    snug_kernel.chosen = chosen;
    snug_kernel.turn_over = false;

    /* The heap lock's owner never waits, so it can always stand in. */
    struct snug_task *const owner = snug_kernel.heap_lock.owner;

    if (runner->real_time && runner != owner) {
        return runner;
    }
    snug_kernel.heap_lock_holds_up = owner && owner != chosen;
    return owner ? owner : runner;
}

/* Catches what a hardware guard would, late, and a frame that leapt over one. */
static inline void check_stack(const struct snug_task *task)
{
    const uintptr_t *const limit = task->stack_limit;

    if (!limit) {
        return;
    }
    if ((uintptr_t)task->stack_pointer < (uintptr_t)limit || limit[-1] != SNUG_STACK_PAINT ||
        limit[-2] != SNUG_STACK_PAINT || limit[-3] != SNUG_STACK_PAINT ||
        limit[-4] != SNUG_STACK_PAINT) {
        snug_kernel_trap(snug_stack_overflow, 0, NULL, false);
    }
}

__attribute__((used)) void *snug_kernel_switch(void *stack_pointer)
{
    struct snug_task *const from = snug_kernel.current;

    from->stack_pointer = stack_pointer;
    check_stack(from);

    struct snug_task *const to = snug_kernel.running ? choose() : from;

    if (to != from) {
        snug_kernel.current = to;
        snug_port_activate(to);
        if (snug_kernel.on_switch) {
            snug_kernel.on_switch(from, to);
        }
    }
    return to->stack_pointer;
}

/* Runs below snug_port_enter, so no stale word of the kernel's own frames pins anything. */
static void *block(uintptr_t record, uintptr_t unused, const void *stack_pointer)
{
    struct snug_wait *const wait = (struct snug_wait *)record;
    struct snug_task *const task = snug_kernel.current;
    bool got;

    (void)unused;
    wait->live_from = stack_pointer;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    task->wait = wait;
    do {
        snug_port_request_switch();
        got = fulfilled(wait);
    } while (!got && !timed_out(wait));
    task->wait = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return got ? wait : NULL;
}

bool snug_kernel_wait(struct snug_wait *wait)
{
    if (timed_out(wait)) {
        return false;
    }
    const uint32_t state = snug_port_mask();

    snug_port_restore(state);
    snug_kernel_require(!snug_port_in_interrupt(), "a wait in an interrupt");
    snug_kernel_require(!snug_port_was_masked(state), "a wait with interrupts masked");
    snug_kernel_require(snug_kernel.running, "a wait outside snug_kernel_run");
    snug_kernel_require(snug_kernel.heap_lock.owner != snug_kernel.current,
                        "a wait while holding the heap lock");
    return snug_port_enter((uintptr_t)wait, 0, block) != NULL;
}

static inline void add_waiters(volatile uint16_t *waiters, int change)
{
    const uint32_t state = snug_port_mask();

    *waiters = (uint16_t)(*waiters + change);
    snug_port_restore(state);
}

bool snug_kernel_wait_counted(struct snug_wait *wait, volatile uint16_t *waiters)
{
    add_waiters(waiters, 1);
    const bool got = snug_kernel_wait(wait);

    add_waiters(waiters, -1);
    return got;
}

void snug_kernel_on_switch(snug_switch_hook *hook)
{
    snug_kernel.on_switch = hook;
}

struct snug_task *snug_task_current(void)
{
    return snug_kernel.current;
}

uint32_t snug_kernel_ticks(void)
{
    return snug_kernel.ticks;
}
