/* The kernel as the heap sees it: a lock, and a list of tasks. */
#include "kernel.h"
#include "snug_scheduler.h"

static void describe(const struct snug_task *task, struct snug_task_view *view)
{
    /* One consistent view, because a real-time task may run at any moment. */
    const uint32_t state = snug_port_mask();
    const struct snug_wait *const wait = task->wait;
    void *const *const locals = wait ? wait->locals : NULL;
    const void *const live_from = wait ? wait->live_from : NULL;
    const void *const context = task->stack_pointer;

    snug_port_restore(state);
    view->name = task->name;
    view->stack.from =
        task->stack_limit ? (const char *)task->stack_limit - SNUG_STACK_GUARD_BYTES : NULL;
    view->stack.to = task->stack_top;
    view->stack_pointer = live_from;
    view->registers = (struct snug_span){NULL, NULL};
    view->locals = locals;
    view->locals_from = NULL;
    view->running = task == snug_kernel.current;
    if (task == &snug_kernel.main && !locals) {
        view->stack_pointer = live_from ? live_from : snug_kernel.main_live_from;
        view->locals = snug_kernel.main_locals;
        view->locals_from = snug_kernel.main_declared_from;
    }
    if (task->state == SNUG_TASK_ENDED) {
        view->stack_pointer = task->stack_top;
    } else if (!view->running && !view->stack_pointer) {
        snug_port_describe_context(context, view);
    }
    /* A real-time task can only have declared that it has none, and may overwrite that list. */
    if (view->locals && task->real_time && !task->local_queues) {
        view->stack_pointer = task->stack_top;
    }
    if (task->real_time || task->local_queues) {
        view->locals = NULL;
    }
}

static void list_tasks(snug_task_visitor *visit, void *context)
{
    for (const struct snug_task *task = snug_kernel.tasks; task; task = task->next) {
        struct snug_task_view view;

        describe(task, &view);
        visit(&view, context);
    }
}

static bool task_waiting(void)
{
    return snug_kernel.heap_lock_holds_up;
}

void snug_kernel_install_scheduler(void)
{
    static const struct snug_scheduler scheduler = {
        .lock = snug_kernel_lock_heap,
        .unlock = snug_kernel_unlock_heap,
        .list_tasks = list_tasks,
        .task_waiting = task_waiting,
    };

    snug_set_scheduler(&scheduler);
}
