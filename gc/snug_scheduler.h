/* How the heap works under a kernel. A bare loop needs none of this.
 *
 * The kernel gives the heap a lock, and lists its tasks when asked. The heap does the rest: it
 * scans the part of each stack that is in use, ignores the part that is not, and names the task in
 * its reports. */
#ifndef SNUG_SCHEDULER_H
#define SNUG_SCHEDULER_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One task, as the heap needs to see it. */
struct snug_task_view {
    const char *name;
    /* The whole stack. `from` is NULL if the kernel does not know where it ends. */
    struct snug_span stack;
    /* The stack is in use from here up. The heap knows this for the running task. */
    const void *stack_pointer;
    /* The saved registers of a task that was preempted, or that has some outside its stack. */
    struct snug_span registers;
    /* If not NULL: the addresses of local variables, ending with NULL, that are the only pointers
     * in the frames from `locals_from` up. They are rewritten, and those frames are not scanned. */
    void *const *locals;
    const void *locals_from;
    bool running;
};

typedef void snug_task_visitor(const struct snug_task_view *task, void *context);

struct snug_scheduler {
    /* Between these, no other task runs except real-time ones, and a task that calls `lock` waits.
     * They nest, leave interrupts as they find them, and are never called from an interrupt. */
    void (*lock)(void);
    void (*unlock)(void);
    /* Calls `visit` for every task, the running one included. Called under the lock. */
    void (*list_tasks)(snug_task_visitor *visit, void *context);
    /* Optional: whether the lock is holding up a task. Idle collection gives way when it is. */
    bool (*task_waiting)(void);
    /* Optional: called under the lock as a collection begins and ends. A lock that stops every
     * task can let the real-time ones run in between. */
    void (*on_collection)(bool begins);
};

/* Installs `scheduler`, or with NULL returns to a bare loop. It survives snug_init.
 *
 * Context: while only one thread of control uses the heap. */
void snug_set_scheduler(const struct snug_scheduler *scheduler);

#ifdef __cplusplus
}
#endif
#endif
