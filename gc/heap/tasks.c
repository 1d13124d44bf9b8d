/* The roots that a scheduler's tasks hold, and hiding the parts of their stacks that are dead. */
#include "pace.h"
#include "roots.h"

static void visit_locals(const struct snug_visitor *visitor, void *const *addresses)
{
    for (size_t i = 0; addresses[i]; i++) {
        size_t first = 0;

        /* A variable that is named twice is still rewritten once. */
        while (addresses[first] != addresses[i]) {
            first++;
        }
        if (first == i) {
            snug_visit_slots(visitor, (snug_address)addresses[i],
                             (snug_address)addresses[i] + sizeof(snug_word));
        }
    }
}

struct task_pass {
    const struct snug_visitor *visitor;
    bool saw_running;
};

static void visit_task(const struct snug_task_view *task, void *context)
{
    struct task_pass *const pass = context;
    const void *const from = task->running ? snug_heap.stack_pointer : task->stack_pointer;

    if (task->running) {
        snug_expect_stack(task->stack);
        pass->saw_running = true;
    }
    if (!snug_pace(4)) {
        return;
    }
    snug_name_holder(pass->visitor, SNUG_HELD_BY_STACK, task->name);
    snug_visit_stack(pass->visitor, (snug_address)from,
                     (snug_address)(task->locals ? task->locals_from : task->stack.to));
    if (task->locals) {
        visit_locals(pass->visitor, task->locals);
    }
    if (!task->running && task->registers.from && pass->visitor->words) {
        snug_visit_stack(pass->visitor, (snug_address)task->registers.from,
                         (snug_address)task->registers.to);
        snug_name_holder(pass->visitor, SNUG_HELD_BY_COPY, task->name);
        snug_visit_preempted(pass->visitor, task->registers);
    }
}

static void visit_tasks(const struct snug_visitor *visitor)
{
    struct task_pass pass = {visitor, false};

    snug_heap.scheduler->list_tasks(visit_task, &pass);
    if (!pass.saw_running) {
        snug_expect_stack((struct snug_span){NULL, NULL});
    }
}

/* The lowest stack that overlaps `within`, cut to it; or an empty one at its end. */
struct stack_search {
    struct snug_extent within, found;
};

static void find_stack(const struct snug_task_view *task, void *context)
{
    struct stack_search *const search = context;
    const snug_address from = (snug_address)task->stack.from;
    const snug_address to = (snug_address)task->stack.to;

    if (from && from < search->found.from && to > search->within.from) {
        search->found = (struct snug_extent){from, to};
    }
}

static void visit_outside_stacks(const struct snug_visitor *visitor, snug_address from,
                                 snug_address to)
{
    while (from < to && snug_pace(8)) {
        struct stack_search search = {{from, to}, {to, to}};

        snug_heap.scheduler->list_tasks(find_stack, &search);
        snug_visit_words(visitor, from, search.found.from);
        from = search.found.to;
    }
}

static void note_running(const struct snug_task_view *task, void *context)
{
    if (task->running) {
        *(struct snug_task_view *)context = *task;
    }
}

static struct snug_task_view running_task(void)
{
    struct snug_task_view task = {.name = NULL};

    snug_heap.scheduler->list_tasks(note_running, &task);
    return task;
}

void snug_set_scheduler(const struct snug_scheduler *scheduler)
{
    static const struct snug_task_roots roots = {visit_tasks, visit_outside_stacks, running_task};

    snug_heap.scheduler = scheduler;
    snug_heap.task_roots = scheduler ? &roots : NULL;
}
