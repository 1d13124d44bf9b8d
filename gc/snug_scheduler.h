/* How the heap reaches a scheduler. A bare loop needs none of this; a kernel fills in one
 * `struct snug_scheduler` and installs it before its first task runs. */
#ifndef SNUG_SCHEDULER_H
#define SNUG_SCHEDULER_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What a collection does with memory outside the heap. Each call takes the range [from, to). */
struct snug_visitor {
    /* Words that may be pointers. Their objects are kept and pinned. */
    void (*words)(const void *from, const void *to);
    /* The same for a stack or saved registers, where a compiler may hold a pointer up to
     * SNUG_WINDOW_BYTES below its object. */
    void (*stack)(const void *from, const void *to);
    /* Declared slots. Their objects are kept and may move. Pass each slot once. */
    void (*slots)(void **from, void **to);
};

struct snug_scheduler {
    /* Between these, no other task that may touch a movable object runs, and any other task
     * that calls `lock` waits. They nest, leave interrupts as they find them, and are never
     * called from an interrupt. */
    void (*lock)(void);
    void (*unlock)(void);
    /* Shows `visitor` the live stack and saved registers of every task, under the lock, once or
     * twice in a collection. The caller's own stack is live from `stack_pointer` up, and its
     * registers are already there. */
    void (*visit)(const struct snug_visitor *visitor, const void *stack_pointer);
    /* The address just above the running task's stack. */
    const void *(*stack_top)(void);
    /* Whether the lock is holding up a task. Idle collection gives way when it is. */
    bool (*task_waiting)(void);
    /* The running task's name, for reports. */
    const char *(*task_name)(void);
};

/* Installs `scheduler`, or with NULL returns to a bare loop. It survives snug_init.
 *
 * Context: while only one thread of control uses the heap. */
void snug_set_scheduler(const struct snug_scheduler *scheduler);

/* For `visit`: call this too on the saved general registers of a task that was preempted, as
 * opposed to one that blocked. Such a task may be half way through copying a pointer by bytes,
 * so the slots near each address that it holds pin their objects. */
void snug_visit_preempted(const struct snug_visitor *visitor, const void *from, const void *to);

/* For `visit`: whether idle marking has given way, so that the rest of the tasks can be skipped. */
bool snug_marking_abandoned(void);

#ifdef __cplusplus
}
#endif
#endif
