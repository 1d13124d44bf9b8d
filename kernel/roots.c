/* The kernel as the heap sees it: a lock, and the live part of every task's stack. */
#include "kernel.h"
#include "snug_inspect.h"
#include "snug_scheduler.h"

static void visit_locals(const struct snug_visitor *visitor, void *const *addresses)
{
    for (size_t i = 0; addresses[i]; i++) {
        size_t first = 0;

        /* A variable that is named twice is still rewritten once. */
        while (addresses[first] != addresses[i]) {
            first++;
        }
        if (first == i) {
            visitor->slots(addresses[i], (void **)addresses[i] + 1);
        }
    }
}

static void visit_task(const struct snug_visitor *visitor, const struct snug_task *task,
                       const void *stack_pointer)
{
    const void *top = task->stack_top;
    /* One consistent view, because a real-time task may run at any moment. */
    const uint32_t state = snug_port_mask();
    const struct snug_wait *const wait = task->wait;
    void *const *const locals = wait ? wait->locals : NULL;
    const void *from = wait ? wait->live_from : NULL;
    const void *const context = task->stack_pointer;

    snug_port_restore(state);
    if (task == &snug_kernel.main) {
        from = from ? from : snug_kernel.main_live_from;
        if (snug_kernel.main_locals) {
            visit_locals(visitor, snug_kernel.main_locals);
            top = snug_kernel.main_declared_from;
        }
    }
    if (task == snug_kernel.current) {
        from = stack_pointer;
    }
    if (locals) {
        /* A real-time task can only have declared that it has none. */
        if (!task->real_time) {
            visit_locals(visitor, locals);
        }
    } else if (from) {
        visitor->stack(from, top);
    } else {
        snug_port_visit_context(visitor, context, top);
    }
}

static void visit(const struct snug_visitor *visitor, const void *stack_pointer)
{
    for (const struct snug_task *task = snug_kernel.tasks; task && !snug_marking_abandoned();
         task = task->next) {
        visit_task(visitor, task, stack_pointer);
    }
}

static const void *stack_top(void)
{
    return snug_kernel.current->stack_top;
}

static bool task_waiting(void)
{
    return snug_kernel.heap_lock_holds_up;
}

static const char *task_name(void)
{
    return snug_kernel.current->name;
}

/* `main` comes last, so a stack that is one of its locals goes to the task that runs on it. */
const char *snug_stack_owner(const void *address)
{
    for (const struct snug_task *task = snug_kernel.tasks; task; task = task->next) {
        /* Where `main` has no known limit, its live frames lie above the heap's or its context. */
        const void *const lowest =
            task == snug_kernel.current ? __builtin_frame_address(0) : task->stack_pointer;

        if ((uintptr_t)address >= (uintptr_t)(task->stack_limit ? task->stack_limit : lowest) &&
            (uintptr_t)address < (uintptr_t)task->stack_top) {
            return task->name;
        }
    }
    return NULL;
}

void snug_kernel_install_scheduler(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = snug_kernel_lock_heap,
        .unlock = snug_kernel_unlock_heap,
        .visit = visit,
        .stack_top = stack_top,
        .task_waiting = task_waiting,
        .task_name = task_name,
    };

    snug_set_scheduler(&scheduler);
}
