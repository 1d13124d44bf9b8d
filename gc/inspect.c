/* The beginning and end of an inspection, and marking outside a collection. */
#include "inspect.h"
#include "watch.h"

/* Complemented, since static data is scanned and a task's stack may be in the heap. */
static uintptr_t hidden_inspection;

struct snug_inspection *snug_inspection(void)
{
    return (struct snug_inspection *)~hidden_inspection;
}

__attribute__((weak)) void snug_on_inspection(bool begins)
{
    (void)begins;
}

static bool refuse(snug_output *output, const char *when)
{
    for (const char *text = "snug: the heap cannot be inspected "; *text; text++) {
        output(*text);
    }
    for (; *when; when++) {
        output(*when);
    }
    return false;
}

bool snug_inspect_begin(struct snug_inspection *inspection, uintptr_t output,
                        const void *stack_pointer)
{
    inspection->output = (snug_output *)output;
    inspection->stack_pointer = stack_pointer;
    if (!output) {
        return false;
    }
    if (snug_port_in_interrupt()) {
        return refuse(inspection->output, "in an interrupt\n");
    }
    if (!snug_heap.collector) {
        return refuse(inspection->output, "before snug_init\n");
    }
    snug_lock();
    if (snug_heap.collecting) {
        snug_unlock();
        return refuse(inspection->output, "inside a collection\n");
    }
    hidden_inspection = ~(uintptr_t)inspection;
    snug_seal();
    inspection->sliding = snug_heap.sliding;
    snug_heap.collecting = snug_heap.marking = snug_heap.sliding = true;

    /* An output function that allocates gets NULL. */
    inspection->holes = snug_heap.space.holes;
    inspection->bins = snug_heap.bins;
    snug_heap.bins = NULL;
    snug_heap.space.holes = 0;
    snug_heap.space.rover = &snug_heap.space.holes;

    snug_clear_marks(); /* left by a marking that gave way */
    snug_on_inspection(true);
    return true;
}

void snug_inspect_end(void)
{
    const struct snug_inspection *const inspection = snug_inspection();

    snug_on_inspection(false);
    snug_clear_marks();
    snug_heap.space.holes = inspection->holes;
    snug_heap.bins = inspection->bins;
    snug_heap.sliding = inspection->sliding;
    snug_heap.collecting = snug_heap.marking = false;
    snug_unlock();
}

/* Leaves the statistics to real collections. */
static void drain(void)
{
    const uint32_t rescans = snug_heap.rescans;

    snug_heap.collector->drain();
    snug_heap.rescans = rescans;
}

void snug_visit_finalisers(const struct snug_visitor *visitor)
{
    /* Without this hook, the lists are those of an earlier heap. */
    for (unsigned list = SNUG_WAITING_LIST; snug_heap.on_copy && list <= SNUG_DUE_LIST; list++) {
        for (struct snug_watch *watch = snug_first_watch((enum snug_watch_list)list); watch;
             watch = snug_next_watch(watch)) {
            void *slots[] = {watch, list == SNUG_DUE_LIST ? snug_watch_target(watch) : NULL};

            visitor->slots(slots, slots + 2);
        }
    }
}

/* In place of SNUG_EVENT_HOLD, which narrows the range of held objects. Freed fixed blocks rely on
 * that range until a collection empties their bins. */
static void mark_if_held(const struct snug_node *node, void *context)
{
    /* A slab's own address stands for its held cells. */
    const snug_word pointer = node->slab ? node->slab : node->address;

    (void)context;
    if (node->header >> SNUG_HOLDS_SHIFT) {
        snug_heap.collector->marker->words(&pointer, &pointer + 1);
    }
}

void snug_mark_live(void)
{
    const struct snug_visitor *const marker = snug_heap.collector->marker;

    snug_heap.mark_top = snug_heap.mark_stack;
    snug_each_node(mark_if_held, NULL);
    snug_visit_roots(marker, snug_inspection()->stack_pointer);
    snug_notify(SNUG_EVENT_ROOTS, marker);
    snug_visit_finalisers(marker);
    drain();
}

void snug_mark_from(const struct snug_node *node)
{
    void *slot = (void *)node->address;

    snug_heap.mark_top = snug_heap.mark_stack;
    snug_heap.collector->marker->slots(&slot, &slot + 1);
    drain();
}
