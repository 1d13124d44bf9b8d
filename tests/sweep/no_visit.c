/* Hides from the heap that a task was preempted, to show that the sweep notices. Its registers are
 * still scanned, as part of its stack. */
#include "snug_scheduler.h"

void set_scheduler(const struct snug_scheduler *scheduler) __asm__("__wrap_snug_set_scheduler");
void really_set(const struct snug_scheduler *scheduler) __asm__("__real_snug_set_scheduler");

static const struct snug_scheduler *kernel;
static snug_task_visitor *heaps_visitor;

static void visit_without_registers(const struct snug_task_view *task, void *context)
{
    struct snug_task_view view = *task;

    if (view.registers.from) {
        view.stack_pointer = view.registers.from;
    }
    view.registers = (struct snug_span){NULL, NULL};
    heaps_visitor(&view, context);
}

static void list_tasks(snug_task_visitor *visit, void *context)
{
    snug_task_visitor *const outer = heaps_visitor;

    heaps_visitor = visit;
    kernel->list_tasks(visit_without_registers, context);
    heaps_visitor = outer;
}

void set_scheduler(const struct snug_scheduler *scheduler)
{
    static struct snug_scheduler changed;

    kernel = scheduler;
    if (scheduler) {
        changed = *scheduler;
        changed.list_tasks = list_tasks;
    }
    really_set(scheduler ? &changed : NULL);
}
