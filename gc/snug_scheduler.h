/** @file
 * Connecting the heap to a kernel. A bare loop needs none of this, nor does a kernel that already
 * has an adapter.
 *
 * The kernel gives the heap a lock, and lists its tasks when asked. The heap scans the part of
 * each stack that is in use, ignores the rest, and names the task in its reports. */
#ifndef SNUG_SCHEDULER_H
#define SNUG_SCHEDULER_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** One task, as the heap needs to see it. */
struct snug_task_view {
    /** The task's name, for reports. */
    const char *name;
    /** The whole stack. `from` is NULL if the kernel does not know where it ends. */
    struct snug_span stack;
    /** The stack is in use from here up. The heap finds this itself for the running task. */
    const void *stack_pointer;
    /** The saved registers of a task that was preempted, or that has some outside its stack. */
    struct snug_span registers;
    /** NULL, or the addresses of the local variables that are the only heap pointers in the frames
     * from `locals_from` up. The list ends with NULL. The variables are updated, and those frames
     * are not scanned. */
    void *const *locals;
    /** The lowest address of the frames that `locals` describes. */
    const void *locals_from;
    /** Whether this is the task that is calling the heap, or whose interrupt is. */
    bool running;
};

/** The function that snug_scheduler::list_tasks calls for each task. */
typedef void snug_task_visitor(const struct snug_task_view *task, void *context);

/** A ring of messages that the kernel has copied. */
struct snug_queue_view {
    /** The ring's memory. */
    struct snug_span storage;
    /** The oldest message. The end of `storage` stands for its start. */
    const void *oldest;
    /** The bytes that have not been received. */
    size_t held_bytes;
    /** The size of a message. Unless this and `storage` are aligned, a pointer may lie at any
     * offset. */
    size_t item_bytes;
    /** The part of the searched memory that needs no other scan. The search goes on from its
     * end. */
    struct snug_span skip;
};

/** The function that snug_scheduler::list_memory calls for each piece of memory. */
typedef void snug_memory_visitor(const void *from, size_t size_bytes, void *context);

/** What a kernel supplies. All but `lock` and `unlock` are called under the lock. */
struct snug_scheduler {
    /** Stops all other tasks except real-time ones, which wait if they call this. Calls nest, leave
     * the interrupt mask as it is, and never come from an interrupt handler. */
    void (*lock)(void);
    /** Undoes one `lock`. */
    void (*unlock)(void);
    /** Calls `visit` for every task, including the running one. If none is running, the caller must
     * be on the stack of `main`. To name the running task, a report of the checked build also calls
     * this without the lock, even in an interrupt handler. It then needs no other task. */
    void (*list_tasks)(snug_task_visitor *visit, void *context);
    /** Optional. Tells whether the lock is holding up a task, so that snug_idle() can give way. */
    bool (*task_waiting)(void);
    /** Optional. Is called as a collection begins and ends, so that a lock which stops every task
     * can let the real-time ones run in between. */
    void (*on_collection)(bool begins);
    /** Optional. Describes the first queue in `memory`, which is about to be scanned, so that the
     * queue keeps only what it holds. `in_heap` is true for a fixed block. Returns false if there
     * is no queue. */
    bool (*find_queue)(struct snug_span memory, bool in_heap, struct snug_queue_view *queue);
    /** Optional. Calls `visit` for each of the kernel's pools that may lie outside static data. */
    void (*list_memory)(snug_memory_visitor *visit, void *context);
};

/** Installs `scheduler`, or with NULL returns to a bare loop. The setting survives snug_init().
 *
 * @context While only one task uses the heap. */
void snug_set_scheduler(const struct snug_scheduler *scheduler);

/** Installs only the lock of `scheduler`, so that a program with only fixed blocks links nothing
 * that lists tasks. A kernel that calls this must define snug_tasks_needed(). */
void snug_set_lock(const struct snug_scheduler *scheduler);

/** Is called under the lock, after snug_set_lock(), before the heap first looks at tasks. The
 * kernel defines it to call snug_set_scheduler(). */
void snug_tasks_needed(void);

/** Returns the `registers` of a preempted task, for a kernel that saves them all from the stack
 * pointer up. The span may include a few more words. */
static inline struct snug_span snug_registers_on_stack(const struct snug_task_view *task)
{
#if defined(SNUG_PORT_CORTEX_M) && !defined(__ARM_FP) && !defined(__ARM_FEATURE_MVE)
    const ptrdiff_t words = 20;
#else
    const ptrdiff_t words = 40;
#endif
    const uintptr_t *const from = (const uintptr_t *)task->stack_pointer;
    const ptrdiff_t left = (const uintptr_t *)task->stack.to - from;
    const struct snug_span registers = {from, from + (left < words ? left : words)};

    return registers;
}

#ifdef __cplusplus
}
#endif
#endif
