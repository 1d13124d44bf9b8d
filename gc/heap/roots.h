/* The one enumeration of roots: all that keeps objects from outside. */
#ifndef SNUG_HEAP_ROOTS_H
#define SNUG_HEAP_ROOTS_H

#include "visitor.h"

enum snug_range_use {
    SNUG_USE_SCAN,
    SNUG_USE_ROOTS,
    SNUG_USE_SKIP,
    SNUG_USE_REGION, /* skipped too, and not even the checked build may read it */
};

void snug_insert_range(struct snug_range *range, snug_address from, snug_address to,
                       enum snug_range_use use);

/* Under the lock: shows `visitor` static data, ranges, stacks and what features hold. */
void snug_visit_roots(const struct snug_visitor *visitor);

/* The part of that which tasks hold. */
void snug_visit_stacks(const struct snug_visitor *visitor);

SNUG_INLINE void snug_name_holder(const struct snug_visitor *visitor, enum snug_holder holder,
                                  const char *task)
{
    if (visitor->holder) {
        visitor->holder(holder, task);
    }
}

/* Shows `visitor` memory that is scanned, less any task's stack in it. */
void snug_visit_memory(const struct snug_visitor *visitor, snug_address from, snug_address to);

/* Shows `visitor` part of a stack, or saved registers. */
void snug_visit_stack(const struct snug_visitor *visitor, snug_address from, snug_address to);

/* Shows `visitor` a word that points to `object`. */
void snug_visit_object(const struct snug_visitor *visitor, snug_address object);

/* For a preempted task, which may be half way through copying a pointer by bytes: shows `visitor`,
 * as words, the slots near each address in its `registers`. */
void snug_visit_preempted(const struct snug_visitor *visitor, struct snug_span registers);

/* No task's stack lies between `from` and `stack`. It was looked for at `address`. */
struct snug_gap {
    snug_address address, from;
    struct snug_extent stack;
};

/* What a scheduler adds (tasks.c). A bare loop links none of it. */
struct snug_task_roots {
    bool (*visit_tasks)(const struct snug_visitor *visitor); /* false if none is running */
    void (*visit_memory)(const struct snug_visitor *visitor, snug_address from, snug_address to);
    struct snug_task_view (*running_task)(void);
};

/* The running task's name and stack. In a bare loop it has no name. */
struct snug_task_view snug_running_task(void);

/* Panics unless the caller entered the heap on `stack`. */
void snug_expect_stack(struct snug_span stack);

#endif
