/* Everything outside the objects that can hold a pointer to one. */
#include "roots.h"
#include "features.h"
#include "pace.h"

void snug_insert_range(struct snug_range *range, snug_address from, snug_address to,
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
        snug_insert_range(&snug_heap.libc_heap, (snug_address)span.from, 0, SNUG_USE_SCAN);
    }
    snug_heap.libc_heap.to = (snug_address)span.to;
}

static snug_address higher(snug_address a, snug_address b)
{
    return a > b ? a : b;
}

void snug_visit_memory(const struct snug_visitor *visitor, snug_address from, snug_address to)
{
    if (visitor->words) {
        (snug_heap.task_roots ? snug_heap.task_roots->visit_memory : snug_visit_words)(visitor,
                                                                                       from, to);
    }
}

/* One pass up through the sorted ranges, so that no word is visited twice however they overlap. */
static void visit_ranges(const struct snug_visitor *visitor)
{
    snug_address done = 0;       /* below this, words are scanned or excused */
    snug_address scan_to = 0;    /* the ranges so far ask for a scan up to here */
    snug_address slots_done = 0; /* below this, declared slots are visited */

    for (const struct snug_range *range = snug_heap.ranges;; range = range->next) {
        const snug_address stop = range && range->from < scan_to ? range->from : scan_to;

        if (done < stop) {
            snug_visit_memory(visitor, done, stop);
        }
        if (!range || !snug_pace(3)) {
            return;
        }
        if (range->use == SNUG_USE_SCAN) {
            /* From the word that the range starts in, which the scan above left if it ran on. */
            done = higher(done, range->from & -sizeof(snug_word));
            scan_to = higher(scan_to, range->to);
            continue;
        }
        done = higher(done, range->to);
        if (range->use == SNUG_USE_ROOTS) {
            snug_visit_slots(visitor, higher(range->from, slots_done), range->to);
            slots_done = higher(slots_done, range->to);
        }
    }
}

void snug_visit_object(const struct snug_visitor *visitor, snug_address object)
{
    const snug_word pointer = object;

    if (visitor->words) {
        visitor->words(&pointer, &pointer + 1);
    }
}

static void visit_near(const struct snug_visitor *visitor, const snug_word *word,
                       snug_address object)
{
    (void)snug_pace(4);
    if (visitor->near) {
        visitor->near(word, object & -(snug_address)SNUG_GRANULE_BYTES);
    } else {
        snug_visit_object(visitor, object);
    }
}

/* Whether one item of `space` covers the SNUG_OVERSHOOT_BYTES from `address`, and the next. */
static inline bool is_spanned(const struct snug_space *space, snug_address address)
{
    const snug_address last = address + SNUG_OVERSHOOT_BYTES;

    return snug_in_space(space, address) && snug_in_space(space, last) && snug_pace(4) &&
           snug_end_within(space, address, last) - 1 >= last;
}

/* A compiler may hold a value just outside an object in place of a pointer to it; see
 * snug_compiler.h. */
static SNUG_FAST SNUG_UNCHECKED_READS void visit_near_misses(const struct snug_visitor *visitor,
                                                             const struct snug_space *space,
                                                             const snug_word *word,
                                                             const snug_word *end)
{
    const snug_address lowest = space->base - SNUG_WINDOW_BYTES;
    const size_t span = space->end - space->base;

    for (; word < end; word++) {
        if (SNUG_LIKELY(*word - lowest >= span)) {
            /* It points nowhere near. */
        } else if (snug_is_start(space, *word + SNUG_WINDOW_BYTES) ||
                   (snug_heap.has_cells && !snug_is_start(space, *word))) { /* a cell has none */
            visit_near(visitor, word, *word + SNUG_WINDOW_BYTES);
        }
        if (SNUG_OVERSHOOT_BYTES && is_spanned(space, *word - 2 * SNUG_OVERSHOOT_BYTES)) {
            visit_near(visitor, word, *word - SNUG_OVERSHOOT_BYTES);
        }
        if (SNUG_OVERSHOOT_BYTES && is_spanned(space, *word + SNUG_OVERSHOOT_BYTES)) {
            visit_near(visitor, word, *word + SNUG_OVERSHOOT_BYTES);
        }
    }
}

/* A region may be a local array, so the stack is visited in the parts between regions. */
void snug_visit_stack(const struct snug_visitor *visitor, snug_address from, snug_address to)
{
    while (from = (from + sizeof(snug_word) - 1) & -sizeof(snug_word),
           visitor->words && from < to) {
        const snug_address most = from + (snug_address)snug_heap.batch * sizeof(snug_word);
        snug_address stop = to - from < most - from ? to : most;
        snug_address next = stop;

        SNUG_EACH_SPACE(space) {
            const snug_address region = (snug_address)snug_block_of(space, space->base);

            if (region - from < stop - from) {
                stop = region;
                next = space->end - SNUG_HEADER_BYTES;
            }
        }
        stop &= -sizeof(snug_word);
        snug_visit_words(visitor, from, stop);
        SNUG_EACH_SPACE(space) {
            if (!snug_pace((int32_t)((stop - from) / 8))) {
                return;
            }
            visit_near_misses(visitor, space, (const snug_word *)from, (const snug_word *)stop);
        }
        from = next;
    }
}

#pragma weak snug_tasks_needed

static const struct snug_task_roots *task_roots(void)
{
    if (snug_tasks_needed && snug_heap.scheduler && !snug_heap.task_roots) {
        snug_tasks_needed();
    }
    return snug_heap.task_roots;
}

struct snug_task_view snug_running_task(void)
{
    return task_roots() ? snug_heap.task_roots->running_task()
                        : (struct snug_task_view){.stack = snug_heap.stack};
}

/* Where a stack's lower end is not known, its frames at least cross no edge of static data or of a
 * region, unless they hold all of it. */
void snug_expect_stack(struct snug_span stack)
{
    const snug_address pointer = (snug_address)snug_heap.stack_pointer;
    const snug_address top = (snug_address)stack.to;
    bool is_known = pointer >= (snug_address)stack.from && pointer <= top &&
                    (snug_address)&snug_heap - pointer >= top - pointer;

    for (const struct snug_range *range = snug_heap.ranges; range && is_known;
         range = range->next) {
        is_known = range->to <= pointer || range->to >= top || range->from > pointer;
    }
    if (!is_known) {
        snug_panic(
            "unknown stack or core: use one core, and list every task; see snug_set_scheduler",
            snug_heap.stack_pointer);
    }
}

SNUG_STEP void visit_stacks(const struct snug_visitor *visitor, const struct snug_task_roots *tasks)
{
    if (!tasks || !tasks->visit_tasks(visitor)) {
        snug_expect_stack(snug_heap.stack);
        snug_name_holder(visitor, SNUG_HELD_BY_STACK, NULL);
        snug_visit_stack(visitor, (snug_address)snug_heap.stack_pointer,
                         (snug_address)snug_heap.stack.to);
    }
}

void snug_visit_stacks(const struct snug_visitor *visitor)
{
    visit_stacks(visitor, task_roots());
}

void snug_visit_roots(const struct snug_visitor *visitor)
{
    const struct snug_task_roots *const tasks = task_roots();
    struct snug_gap gap;

    SNUG_ASSERT_LOCKED();
    if (!snug_pace(14)) {
        return;
    }
    gap.address = gap.from = gap.stack.from = gap.stack.to = 0;
    snug_heap.gap = &gap;
    follow_libc_heap();
    snug_name_holder(visitor, SNUG_HELD_BY_STATIC, NULL);
    visit_ranges(visitor);
    if (snug_pace(16)) {
        visit_stacks(visitor, tasks);
    }
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->roots && snug_pace(2)) {
            snug_name_holder(visitor, SNUG_HELD_BY_FEATURE, NULL);
            feature->hooks->roots(visitor);
        }
    }
    snug_heap.gap = NULL;
}
