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

/* A ring of messages that the kernel has copied. */
struct snug_queue_view {
    struct snug_span storage;
    const void *oldest; /* the end of `storage` stands for its start */
    size_t held_bytes;
    size_t item_bytes; /* unless this and `storage` are aligned, a pointer may lie at any offset */
    /* The part of the memory searched that needs no other scan. The search goes on from its end. */
    struct snug_span skip;
};

typedef void snug_memory_visitor(const void *from, size_t size_bytes, void *context);

struct snug_scheduler {
    /* Between these, no other task runs except real-time ones, and a task that calls `lock` waits.
     * They nest, leave interrupts as they find them, and are never called from an interrupt. */
    void (*lock)(void);
    void (*unlock)(void);
    /* Calls `visit` for every task, the running one included. If none is running, the caller must
     * be on the stack of `main`. Called under the lock, as are all that follow. */
    void (*list_tasks)(snug_task_visitor *visit, void *context);
    /* Optional: whether the lock is holding up a task. Idle collection gives way when it is. */
    bool (*task_waiting)(void);
    /* Optional: called as a collection begins and ends. A lock that stops every task can let the
     * real-time ones run in between. */
    void (*on_collection)(bool begins);
    /* Optional: describes the first queue in `memory`, which is about to be scanned, so that it
     * keeps only what it holds. `in_heap` is true of a fixed block. False if there is none. */
    bool (*find_queue)(struct snug_span memory, bool in_heap, struct snug_queue_view *queue);
    /* Optional: calls `visit` for each pool of the kernel's that may lie outside static data. */
    void (*list_memory)(snug_memory_visitor *visit, void *context);
};

/* Installs `scheduler`, or with NULL returns to a bare loop. It survives snug_init.
 *
 * Context: while only one thread of control uses the heap. */
void snug_set_scheduler(const struct snug_scheduler *scheduler);

/* For a kernel whose programs may use only fixed blocks, and should then link nothing that lists
 * tasks: installs just the lock of `scheduler`. The kernel also defines snug_tasks_needed, which
 * the heap calls under that lock before it first looks at tasks, and which installs the rest. */
void snug_set_lock(const struct snug_scheduler *scheduler);
void snug_tasks_needed(void);

/* The `registers` of a preempted task, for a kernel that saves them all from its stack pointer up.
 * It may include a few words more. */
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
