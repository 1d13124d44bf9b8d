/* The beginning and end of an inspection, and marking that reclaims nothing. */
#include "inspect.h"

/* Complemented, since static data is scanned and a task's stack may be in the heap. */
static uintptr_t hidden_inspection;

struct snug_inspection *snug_inspection(void)
{
    return (struct snug_inspection *)~hidden_inspection;
}

/* With the windows closed, the marker follows no pointer. */
static void open_windows(bool open)
{
    SNUG_EACH_SPACE(space) {
        space->span = open ? space->end - space->base : 0;
    }
}

static void begin_marking_only(void)
{
    snug_begin_collection(SNUG_MARK_ONLY);
    snug_unmark_all();
    snug_notify(SNUG_ON_KEEP);
    snug_heap.phase = SNUG_RECLAIMING; /* features now show all that they keep */
}

void snug_mark_live(bool slide)
{
    snug_end_collection(false);
    if (slide) {
        (void)snug_collect_for(SNUG_THOROUGH, 0, 0);
    }
    begin_marking_only();
    snug_visit_roots(&snug_marker);
    snug_drain();
}

void snug_unmark_nodes(void)
{
    snug_end_collection(false);
    begin_marking_only();
    open_windows(false);
    snug_drain();
    open_windows(true);
}

void snug_mark_only(const struct snug_node *node)
{
    snug_keep(snug_space_of(node->item), node->item);
    if (node->item != node->address) {
        const struct snug_cell_hooks *const cells = snug_cell_hooks(node->item);

        (void)cells->reach(node->item, node->address, true);
        open_windows(false);
        cells->visit(node->item, &snug_marker);
        open_windows(true);
    }
}

void snug_mark_from(const struct snug_node *node)
{
    snug_mark_only(node);
    snug_visit_node(&snug_marker, node);
    snug_drain();
}

bool snug_inspect_locked(snug_output *output, snug_inspection_job *job, uintptr_t argument)
{
    struct snug_inspection inspection;
    const uint32_t rescans = snug_heap.rescans;

    inspection.output = output;
    inspection.search = NULL;
    inspection.own_stack_top = (snug_address)snug_running_task().stack.to;
    hidden_inspection = ~(uintptr_t)&inspection;
    begin_marking_only();

    const bool result = job(argument);
    snug_end_collection(false);
    snug_heap.rescans = rescans;
    return result;
}

struct inspection_call {
    snug_output *output;
    snug_inspection_job *job;
};

static void say_text(snug_output *output, const char *text)
{
    for (; *text; text++) {
        output(*text);
    }
}

static void *enter_inspection(uintptr_t context, uintptr_t argument, const void *stack_pointer)
{
    const struct inspection_call *const call = (const struct inspection_call *)context;
    const char *refusal = snug_port_in_interrupt() ? "in an interrupt\n"
                          : snug_has_started()     ? NULL
                                                   : "before snug_init\n";
    bool result = false;

    if (!refusal) {
        snug_lock();
        if (snug_is_collecting()) {
            refusal = "inside a collection\n";
        } else {
            snug_heap.stack_pointer = stack_pointer;
            result = snug_inspect_locked(call->output, call->job, argument);
        }
        snug_unlock();
    }
    if (refusal) {
        say_text(call->output, "snug: the heap cannot be inspected ");
        say_text(call->output, refusal);
    }
    return result ? &snug_heap : NULL;
}

bool snug_inspect(snug_output *output, snug_inspection_job *job, uintptr_t argument)
{
    const struct inspection_call call = {output, job};

    return output && snug_port_enter((uintptr_t)&call, argument, enter_inspection);
}
