/* The life of a task, and of `main` as the idle task.
 *
 * A stack is painted whenever it changes hands, so no stale pointer outlives its task. The list
 * of tasks changes by one store at a time, so the scheduler may read it at any moment. */
#include "board.h"
#include "kernel.h"

static uintptr_t *guard_of(const struct snug_task *task)
{
    return task->stack_limit - SNUG_STACK_GUARD_BYTES / sizeof(uintptr_t);
}

static uintptr_t *limit_above(const void *bottom)
{
    const uintptr_t slack = -(uintptr_t)bottom % SNUG_STACK_ALIGNMENT;

    return (uintptr_t *)((uintptr_t)bottom + slack + SNUG_STACK_GUARD_BYTES);
}

static void paint(uintptr_t *from, const uintptr_t *to)
{
    for (; from < to; from++) {
        *from = SNUG_STACK_PAINT;
    }
}

void snug_kernel_adopt_main(void)
{
    struct snug_task *const task = &snug_kernel.main;

    if (task->stack_top) {
        return;
    }
    const struct snug_span stack = snug_port_adopt_main();

    task->stack_top = (uintptr_t *)(uintptr_t)stack.to;
    if (stack.from) {
        task->stack_limit = limit_above(stack.from);
        paint(guard_of(task), task->stack_limit);
    }
    snug_port_activate(task);
    snug_kernel_install_scheduler();
}

/* Under the heap lock: forgets `task` if it has ended. False if it is still live. */
static bool reap(struct snug_task *task)
{
    struct snug_task *volatile *link = &snug_kernel.tasks;

    while (*link && *link != task) {
        link = &(*link)->next;
    }
    if (!*link) {
        return true;
    }
    if (task->state == SNUG_TASK_LIVE) {
        return false;
    }
    *link = task->next;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    task->state = SNUG_TASK_UNUSED;
    snug_port_release_stack(task);
    paint(guard_of(task), task->stack_top);
    return true;
}

/* A stack may be a local of `main`, whose frames outlast snug_kernel_run. */
static bool stack_in_use(const uintptr_t *limit, const uintptr_t *top)
{
    for (const struct snug_task *task = snug_kernel.tasks; task->next; task = task->next) {
        if ((uintptr_t)limit < (uintptr_t)task->stack_top &&
            (uintptr_t)task->stack_limit < (uintptr_t)top) {
            return true;
        }
    }
    return false;
}

static void enlist(struct snug_task *task)
{
    struct snug_task *volatile *link = &snug_kernel.tasks;

    while ((*link)->priority >= task->priority) {
        link = &(*link)->next;
    }
    task->next = *link;
    snug_kernel.live_tasks++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    *link = task;
}

static bool start_locked(struct snug_task *task, const struct snug_task_config *config)
{
    const uintptr_t end = (uintptr_t)config->stack + config->stack_bytes;
    uintptr_t *const limit = limit_above(config->stack);
    uintptr_t *const top = (uintptr_t *)(end - end % 16);

    if (!reap(task) || stack_in_use(limit, top)) {
        return false;
    }
    *task = (struct snug_task){
        .name = config->name ? config->name : "unnamed",
        .stack_limit = limit,
        .stack_top = top,
        .priority = config->priority,
        .real_time = config->real_time,
        .state = SNUG_TASK_LIVE,
        .last_turn = snug_kernel.turns - 1,
    };
    paint(guard_of(task), top);
    task->stack_pointer = snug_port_first_context(task, config->entry, config->argument);
    enlist(task);
    return true;
}

bool snug_task_start(struct snug_task *task, const struct snug_task_config *config)
{
    if (!config->entry || !config->stack || config->priority == 0 ||
        config->stack_bytes < SNUG_STACK_BYTES(0) + SNUG_STACK_ALIGNMENT ||
        config->stack_bytes > UINTPTR_MAX - (uintptr_t)config->stack) {
        return false;
    }
    snug_kernel_adopt_main();
    snug_kernel_lock_heap();
    const bool started = start_locked(task, config);

    snug_kernel_unlock_heap();
    snug_port_request_switch();
    return started;
}

void snug_task_exit(void)
{
    static void *const no_locals[] = {NULL};
    struct snug_task *const task = snug_kernel.current;
    struct snug_wait never = {.timeout_ticks = SNUG_FOREVER, .locals = no_locals};

    snug_kernel_require(task != &snug_kernel.main && !snug_port_in_interrupt(),
                        "snug_task_exit outside a task");
    snug_kernel_require(task->mutexes_held == 0, "a task ended while holding a lock");

    /* The lock orders this with snug_task_start. The mask makes it all one step, because the
     * task may be reaped as soon as it has ended, and must not run again. */
    snug_kernel_lock_heap();
    const uint32_t state = snug_port_mask();

    snug_kernel_require(!snug_port_was_masked(state), "a task ended with interrupts masked");
    snug_kernel.live_tasks--;
    snug_kernel.heap_lock.owner = NULL;
    task->wait = &never;
    task->state = SNUG_TASK_ENDED;
    snug_port_restore(state);
    for (;;) {
        snug_port_request_switch();
    }
}

bool snug_task_join(struct snug_task *task, uint32_t timeout_ticks)
{
    struct snug_wait wait = {
        .word = &task->state,
        .value = SNUG_TASK_LIVE,
        .start_tick = snug_kernel.ticks,
        .timeout_ticks = timeout_ticks,
    };

    snug_kernel_require(task != snug_kernel.current, "a task joined itself");
    if (task->state == SNUG_TASK_LIVE && !snug_kernel_wait(&wait)) {
        return false;
    }
    snug_kernel_lock_heap();
    const bool reaped = reap(task);

    snug_kernel_unlock_heap();
    return reaped;
}

void snug_task_yield(void)
{
    if (snug_kernel.running) {
        snug_kernel.turn_over = true;
        snug_port_request_switch();
    }
}

void snug_task_sleep(uint32_t ticks)
{
    struct snug_wait wait = {.start_tick = snug_kernel.ticks, .timeout_ticks = ticks};

    (void)snug_kernel_wait(&wait);
}

void snug_task_sleep_until(uint32_t tick)
{
    const uint32_t now = snug_kernel.ticks;
    struct snug_wait wait = {.start_tick = now, .timeout_ticks = tick - now};

    if (wait.timeout_ticks <= INT32_MAX) {
        (void)snug_kernel_wait(&wait);
    }
}

__attribute__((no_sanitize_address)) size_t snug_task_stack_unused(const struct snug_task *task)
{
    const uintptr_t *word = task->stack_limit;

    if (!word) {
        return 0;
    }
    while (word < task->stack_top && *word == SNUG_STACK_PAINT) {
        word++;
    }
    return (size_t)(word - task->stack_limit) * sizeof *word;
}

static void tick(void)
{
    snug_kernel.ticks++;
    snug_task_yield();
}

/* While it sleeps, only the frames of snug_kernel_run's callers hold pointers. */
static void *idle_until_all_end(uintptr_t hook, uintptr_t locals, const void *stack_pointer)
{
    bool (*const idle)(void) = (bool (*)(void))hook;

    snug_kernel.main_declared_from = stack_pointer;
    snug_kernel.main_locals = (void *const *)locals;
    snug_kernel.main_live_from = stack_pointer;
    snug_kernel.running = true;
    snug_port_request_switch();
    while (snug_kernel.live_tasks > 0) {
        snug_kernel.main_live_from = NULL;
        const bool busy = idle && idle();

        snug_kernel.main_live_from = stack_pointer;
        if (!busy) {
            snug_port_sleep();
        }
    }
    snug_kernel.running = false;
    snug_kernel.main_live_from = NULL;
    snug_kernel.main_locals = NULL;
    return NULL;
}

void snug_kernel_run_with(bool (*idle)(void), void *const *locals)
{
    snug_kernel_require(!snug_kernel.running && !snug_port_in_interrupt(),
                        "snug_kernel_run outside main");
    snug_kernel_adopt_main();
    snug_board_start_tick(SNUG_TICK_HZ, tick);
    (void)snug_port_enter((uintptr_t)idle, (uintptr_t)locals, idle_until_all_end);
}

void snug_kernel_run(bool (*idle)(void))
{
    snug_kernel_run_with(idle, NULL);
}
