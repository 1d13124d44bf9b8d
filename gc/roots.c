/* Everything outside the heap that can hold a pointer into it. */
#include "snug_internal.h"

void snug_insert_range(struct snug_range *range, uintptr_t from, uintptr_t to,
                       enum snug_range_use use)
{
    struct snug_range **link = &snug_heap.ranges;

    while (*link && (*link)->from < from) {
        link = &(*link)->next;
    }
    range->from = from;
    range->to = to;
    range->use = use;
    range->next = *link;
    *link = range;
}

/* The C library's heap has no address until its first allocation, and grows after it. */
static void follow_libc_heap(void)
{
    const struct snug_span span = snug_port_libc_heap();

    if (span.from && !snug_heap.libc_heap.from) {
        snug_insert_range(&snug_heap.libc_heap, (uintptr_t)span.from, 0, SNUG_USE_SCAN);
    }
    snug_heap.libc_heap.to = (uintptr_t)span.to;
}

static uintptr_t higher(uintptr_t a, uintptr_t b)
{
    return a > b ? a : b;
}

/* One pass up through the sorted ranges, so that no word is visited twice however they overlap. */
static void visit_ranges(const struct snug_visitor *visitor)
{
    uintptr_t done = 0;       /* below this, words are scanned or excused */
    uintptr_t scan_to = 0;    /* the ranges so far ask for a scan up to here */
    uintptr_t slots_done = 0; /* below this, declared slots are visited */

    for (const struct snug_range *range = snug_heap.ranges;; range = range->next) {
        const uintptr_t stop = range && range->from < scan_to ? range->from : scan_to;

        if (done < stop) {
            visitor->words((const void *)done, (const void *)stop);
        }
        if (!range || !snug_pace(40)) {
            return;
        }
        if (range->use == SNUG_USE_SCAN) {
            /* From the word that the range starts in, which the scan above left if it ran on. */
            done = higher(done, range->from & ~(sizeof(snug_word) - 1));
            scan_to = higher(scan_to, range->to);
            continue;
        }
        done = higher(done, range->to);
        if (range->use == SNUG_USE_ROOTS && range->to > slots_done) {
            visitor->slots((void **)higher(range->from, slots_done), (void **)range->to);
            slots_done = range->to;
        }
    }
}

bool snug_marking_abandoned(void)
{
    return !snug_pace(0);
}

void snug_visit_roots(const struct snug_visitor *visitor, const void *stack_pointer)
{
    follow_libc_heap();
    visit_ranges(visitor);
    if (snug_marking_abandoned()) {
        return;
    }
    if (snug_heap.scheduler) {
        snug_heap.scheduler->visit(visitor, stack_pointer);
    } else {
        visitor->stack(stack_pointer, snug_heap.stack_top);
    }
}
