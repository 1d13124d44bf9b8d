/* The roots that a scheduler's tasks and queues hold, and hiding what is dead in their memory. */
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
    const snug_address from =
        (snug_address)(task->running ? snug_heap.stack_pointer : task->stack_pointer);

    pass->saw_running |= task->running;
    if (!snug_pace(task->running ? 14 : 6)) {
        return;
    }
    if (task->running) {
        snug_expect_stack(task->stack);
    }
    snug_name_holder(pass->visitor, SNUG_HELD_BY_STACK, task->name);
    snug_visit_stack(pass->visitor, from,
                     (snug_address)(task->locals ? task->locals_from : task->stack.to));
    if (task->locals) {
        visit_locals(pass->visitor, task->locals);
    }
    if (!task->running && task->registers.from && pass->visitor->words) {
        if ((snug_address)task->registers.from != from) {
            snug_visit_stack(pass->visitor, (snug_address)task->registers.from,
                             (snug_address)task->registers.to);
        }
        snug_name_holder(pass->visitor, SNUG_HELD_BY_COPY, task->name);
        snug_visit_preempted(pass->visitor, task->registers);
    }
}

/* Whether all of `memory` lies in one range, and so can be read. */
static bool is_in_a_range(struct snug_span memory)
{
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->from <= (snug_address)memory.from &&
            (snug_address)memory.from <= (snug_address)memory.to &&
            (snug_address)memory.to <= range->to) {
            return true;
        }
    }
    return false;
}

static void visit_kernel_memory(const void *from, size_t size_bytes, void *context)
{
    const struct task_pass *const pass = context;

    if (!is_in_a_range((struct snug_span){from, (const char *)from + size_bytes})) {
        snug_visit_memory(pass->visitor, (snug_address)from, (snug_address)from + size_bytes);
    }
}

static bool visit_tasks(const struct snug_visitor *visitor)
{
    struct task_pass pass = {visitor, false};

    if (snug_heap.scheduler->list_memory) {
        snug_heap.scheduler->list_memory(visit_kernel_memory, &pass);
    }
    snug_heap.scheduler->list_tasks(visit_task, &pass);
    return pass.saw_running;
}

static SNUG_UNCHECKED_READS void visit_queue(const struct snug_visitor *visitor,
                                             const struct snug_queue_view *queue)
{
    const snug_address start = (snug_address)queue->storage.from;
    const snug_address end = (snug_address)queue->storage.to;
    const size_t held = queue->held_bytes < end - start ? queue->held_bytes : end - start;
    snug_address at =
        (snug_address)queue->oldest - start < end - start ? (snug_address)queue->oldest : start;

    if ((start | queue->item_bytes) % sizeof(snug_word) == 0) {
        const size_t first = held < end - at ? held : end - at;

        snug_visit_words(visitor, at, at + first);
        snug_visit_words(visitor, start, start + (held - first));
        return;
    }

    snug_word word = 0;

    for (size_t done = 1; done <= held && snug_pace(1); done++) {
        word = word >> 8 | (snug_word)(*(const volatile uint8_t *)at) << (8 * sizeof word - 8);
        at = at + 1 == end ? start : at + 1;
        if (done >= sizeof word && snug_space_of(word)) {
            snug_visit_object(visitor, word);
        }
    }
}

static void visit_outside_queues(const struct snug_visitor *visitor, snug_address from,
                                 snug_address to)
{
    bool (*const find)(struct snug_span, bool, struct snug_queue_view *) =
        snug_heap.scheduler->find_queue;
    /* Not `from`: the first bytes after a region may count as its own. */
    const bool in_heap = find && snug_space_of(to - 1);
    struct snug_queue_view queue;

    from = (from + sizeof(snug_word) - 1) & -sizeof(snug_word);
    while (find && from < to && snug_pace(2) &&
           find((struct snug_span){(void *)from, (void *)to}, in_heap, &queue)) {
        snug_visit_words(visitor, from, (snug_address)queue.skip.from);
        if (queue.skip.from == queue.storage.from || is_in_a_range(queue.storage)) {
            visit_queue(visitor, &queue);
        }
        from = ((snug_address)queue.skip.to + sizeof(snug_word) - 1) & -sizeof(snug_word);
    }
    snug_visit_words(visitor, from, to);
}

/* Narrows a gap, which starts as all memory, to the one around or just below `address`. */
static void narrow_gap(const struct snug_task_view *task, void *context)
{
    struct snug_gap *const gap = context;
    const snug_address from = (snug_address)task->stack.from;
    const snug_address to = (snug_address)task->stack.to;

    if (from && to <= gap->address) {
        gap->from = to > gap->from ? to : gap->from;
    } else if (from && from < gap->stack.from) {
        gap->stack = (struct snug_extent){from, to};
    }
}

/* Memory is visited in order, so a pass lists the tasks about once for each stack. */
static void visit_outside_stacks(const struct snug_visitor *visitor, snug_address from,
                                 snug_address to)
{
    struct snug_gap own = {.from = 0};
    struct snug_gap *const gap = snug_heap.gap ? snug_heap.gap : &own;

    while (from < to) {
        if (from < gap->from || from >= gap->stack.to) {
            if (!snug_pace(16)) {
                return;
            }
            *gap = (struct snug_gap){from, 0, {UINTPTR_MAX, UINTPTR_MAX}};
            snug_heap.scheduler->list_tasks(narrow_gap, gap);
        }
        visit_outside_queues(visitor, from, gap->stack.from < to ? gap->stack.from : to);
        from = gap->stack.to;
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
    struct snug_task_view task = {.stack = snug_heap.stack};

    snug_heap.scheduler->list_tasks(note_running, &task);
    return task;
}

SNUG_APART void snug_set_lock(const struct snug_scheduler *scheduler)
{
    snug_heap.open_bins = NULL;
    snug_heap.scheduler = scheduler;
    snug_heap.task_roots = NULL;
}

SNUG_APART void snug_set_scheduler(const struct snug_scheduler *scheduler)
{
    static const struct snug_task_roots roots = {visit_tasks, visit_outside_stacks, running_task};

    snug_heap.open_bins = NULL;
    snug_heap.scheduler = scheduler;
    snug_heap.task_roots = scheduler ? &roots : NULL;
}
