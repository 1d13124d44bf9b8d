/* A small preemptive kernel whose tasks share Snug's heap.
 *
 * The most urgent task that can run does, and equals take turns of one tick. Call snug_init
 * first. The caller supplies every task, stack, mutex and queue, and leaves their fields alone.
 * A call that only a bug can cause, such as waiting in an interrupt, ends in a fault report. */
#ifndef SNUG_KERNEL_H
#define SNUG_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "snug.h"
#include "snug_kernel_port.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Ticks a second. Each costs an interrupt and one pass of the scheduler. */
#ifndef SNUG_TICK_HZ
#define SNUG_TICK_HZ 1000U
#endif

/* A timeout counts ticks. 0 never waits, and is the only one that an interrupt may pass. */
#define SNUG_FOREVER UINT32_MAX

/* ---- Tasks ---- */

/* The stack that an allocation takes when it waits and collects. */
#if defined(__OPTIMIZE__) && defined(SNUG_PORT_RISCV)
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 1792U : 1280U)
#elif defined(__OPTIMIZE__) && defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 1408U : 1024U)
#elif defined(__OPTIMIZE__)
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 1280U : 896U)
#else
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 3072U : 2048U)
#endif

/* Defines a static stack with room for `bytes` of the task's own frames. */
#define SNUG_STACK(name, bytes)                                        \
    static uintptr_t name[SNUG_STACK_BYTES(bytes) / sizeof(uintptr_t)] \
        __attribute__((aligned(SNUG_STACK_ALIGNMENT)))

struct snug_task_config {
    const char *name;
    void (*entry)(void *argument); /* the task ends when this returns */
    void *argument;                /* may be a heap pointer */
    void *stack;
    size_t stack_bytes;
    uint8_t priority; /* 1 to 255; the larger is the more urgent */
    /* Runs even during a collection. In return it touches only explicitly pinned, fixed and
     * reserve objects, as an interrupt handler does. */
    bool real_time;
};

enum snug_task_state {
    SNUG_TASK_UNUSED,
    SNUG_TASK_LIVE,
    SNUG_TASK_ENDED
};

struct snug_task {
    /* Written under the heap lock. */
    struct snug_task *next; /* all tasks, most urgent first; `main` is the last */
    const char *name;
    uintptr_t *stack_limit, *stack_top; /* frames lie in [limit, top); the guard is below */
    uint8_t priority;
    bool real_time;
    uint8_t local_queues; /* whose slots lie on its stack; stays at 255 */
    /* Written by the task itself. */
    uint16_t mutexes_held;
    volatile uintptr_t state;        /* an enum snug_task_state */
    struct snug_wait *volatile wait; /* NULL unless it is in a call that waits */
    void *local;                     /* for the program or its C library; starts NULL */
    /* Written by the scheduler. */
    void *stack_pointer; /* its saved registers; stale while it runs */
    uint32_t last_turn;
};

/* Makes a task, which runs as soon as it is the most urgent and snug_kernel_run is under way.
 * `task` and the stack belong to the kernel until snug_task_join has returned true, or until
 * `task`, having ended, is started again.
 *
 * Returns: false if `task` is still live, the stack is too small or in use, or the priority is 0.
 * Context: `main` or any task. */
bool snug_task_start(struct snug_task *task, const struct snug_task_config *config);

/* Runs the tasks, and returns when all have ended. Meanwhile `main` is the idle task, and its
 * stack serves the interrupt handlers. When no task can run it calls `idle`, and sleeps until the
 * next interrupt if that returns false. Pass snug_idle to collect in idle time, or NULL.
 *
 * Context: `main`. */
void snug_kernel_run(bool (*idle)(void));

/* Ends the calling task, which must hold no mutex. */
__attribute__((noreturn)) void snug_task_exit(void);

/* Waits for `task` to end, and gives its memory back to the caller. False on a timeout. */
bool snug_task_join(struct snug_task *task, uint32_t timeout_ticks);

/* Gives the rest of this turn to another task of the same priority, if one can run. */
void snug_task_yield(void);

/* Waits until the tick count has gone up by `ticks`. */
void snug_task_sleep(uint32_t ticks);

/* Waits until the tick count reaches `tick`; not at all if it did within the last 2^31 ticks. */
void snug_task_sleep_until(uint32_t tick);

/* The tick count, which wraps. Any context. */
uint32_t snug_kernel_ticks(void);

/* The running task, or the one that an interrupt stopped. Any context; never NULL. */
struct snug_task *snug_task_current(void);

/* The bytes of its stack that a live or ended task has never written. Cost: that many. */
size_t snug_task_stack_unused(const struct snug_task *task);

/* Calls `hook` at each change of task, as an interrupt would, so that a C library can swap its
 * state. NULL removes it. */
typedef void snug_switch_hook(struct snug_task *from, struct snug_task *to);
void snug_kernel_on_switch(snug_switch_hook *hook);

/* ---- Mutexes ---- */

/* All zeros is an unlocked mutex. Its owner may lock it again, and runs at the priority of the
 * most urgent task that waits for it, directly or through other mutexes. */
struct snug_mutex {
    struct snug_task *volatile owner;
    uint16_t depth;
    volatile uint16_t waiters;
};

/* False on a timeout. Context: a task or `main`. */
bool snug_mutex_lock(struct snug_mutex *mutex, uint32_t timeout_ticks);
void snug_mutex_unlock(struct snug_mutex *mutex);

/* ---- Queues ---- */

/* First in, first out. A queued object stays alive, and may move. */
struct snug_queue {
    /* Written with interrupts masked. */
    void **slots;
    size_t capacity, first;
    volatile uintptr_t count;
    volatile uint16_t waiters;
    struct snug_range range;
};

/* Makes an empty queue in `capacity` slots. Both `queue` and `slots` are static, in a fixed block
 * or locals of the caller. Call snug_queue_destroy before their memory is put to another use.
 * Locals need not, but until then their task's declarations of locals have no effect.
 *
 * Returns: false if there are no slots, or either lies in a movable object.
 * Context: a task or `main`, after snug_init. */
bool snug_queue_init(struct snug_queue *queue, void **slots, size_t capacity);

/* Drops what is queued. No task may be waiting. */
void snug_queue_destroy(struct snug_queue *queue);

/* Appends `item`, which points to the heap or anywhere else. An interrupt or a real-time task
 * sends and receives only pinned objects, and may unpin one once it is sent.
 *
 * Returns: false if the queue stayed full, or `item` is NULL. */
bool snug_queue_send(struct snug_queue *queue, void *item, uint32_t timeout_ticks);

/* Takes the oldest item, or returns NULL if the queue stayed empty. */
void *snug_queue_receive(struct snug_queue *queue, uint32_t timeout_ticks);

/* ---- Waiting without pinning ---- */

/* A promise, for the length of one call, that these local variables are the only heap pointers
 * that the task will use afterwards, in this function or its callers. Its stack is then not
 * scanned: the objects may move, and the variables are rewritten. */
struct snug_locals {
    void *const *addresses; /* ends with NULL */
};
#ifdef __cplusplus
extern "C++" {
template <size_t count> struct snug_local_list {
    void *addresses[count + 1];
    operator snug_locals() const
    {
        return {addresses};
    }
};

/* Each must be a pointer. The list lasts until the end of the call that it is passed to. */
template <typename... Target>
inline snug_local_list<sizeof...(Target)> snug_list_locals(Target *volatile &...variables)
{
    return {{(void *)(uintptr_t)&variables..., nullptr}};
}
}
#define SNUG_LOCALS(...) snug_list_locals(__VA_ARGS__)
#define SNUG_NO_LOCALS snug_list_locals()
#define SNUG_ANY_LOCALS (snug_locals{nullptr})
#else
#define SNUG_LOCALS(...) \
    ((struct snug_locals){(void *const[]){SNUG_EACH(SNUG_LOCAL_ADDRESS, 0, __VA_ARGS__) NULL}})
#define SNUG_NO_LOCALS ((struct snug_locals){(void *const[]){NULL}})
/* No promise: the stack is scanned, and pins what it points to. */
#define SNUG_ANY_LOCALS ((struct snug_locals){NULL})

#define SNUG_LOCAL_ADDRESS(unused, variable)                                                 \
    ((void)sizeof(struct {                                                                   \
         _Static_assert(SNUG_IS_POINTER(variable), "a local must be a pointer: " #variable); \
         char member;                                                                        \
     }),                                                                                     \
     &(variable)),
#endif

void snug_kernel_run_holding(bool (*idle)(void), struct snug_locals locals);
void snug_task_sleep_holding(uint32_t ticks, struct snug_locals locals);
void *snug_queue_receive_holding(struct snug_queue *queue, uint32_t timeout_ticks,
                                 struct snug_locals locals);

/* Allocations that wait for pins to clear or memory to come free. They slide the heap under
 * `locals`, and again after 1, 2, 4 ... 32 ticks. Only the last try calls the out-of-memory hook.
 *
 * Returns: NULL after the timeout; at once if the object could never fit.
 * Context: an ordinary task. */
#define snug_new_waiting(name, timeout_ticks, locals) \
    ((snug_ctype_##name *)snug_allocate_waiting(      \
        sizeof(snug_ctype_##name), snug_kind_of(&snug_type_##name), (timeout_ticks), (locals)))
#define snug_alloc_waiting(size_bytes, timeout_ticks, locals) \
    snug_allocate_waiting((size_bytes), SNUG_KIND_UNTYPED, (timeout_ticks), (locals))
#define snug_bytes_waiting(size_bytes, timeout_ticks, locals) \
    snug_allocate_waiting((size_bytes), SNUG_KIND_BYTES, (timeout_ticks), (locals))
#define snug_refs_waiting(count, timeout_ticks, locals)                                 \
    snug_allocate_waiting(snug_array_bytes(0, (count), sizeof(void *)), SNUG_KIND_REFS, \
                          (timeout_ticks), (locals))
void *snug_allocate_waiting(size_t data_bytes, uint32_t kind, uint32_t timeout_ticks,
                            struct snug_locals locals);

/* ---- Faults ---- */

struct snug_fault {
    const char *what;
    const char *task; /* the name of the task at fault */
    bool in_interrupt;
    uintptr_t pc; /* 0 where it is not known */
};

/* Runs with interrupts masked, after the fault has been printed on the UART. The default is
 * snug_board_exit(SNUG_FAULT_STATUS); define your own to log or reset. It must not return. */
#define SNUG_FAULT_STATUS 71
__attribute__((noreturn)) void snug_kernel_on_fault(const struct snug_fault *fault);

#ifdef __cplusplus
}
#endif
#endif
