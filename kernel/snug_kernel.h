/** @file
 * A small preemptive kernel whose tasks share Snug's heap.
 *
 * The most urgent task that is ready runs, and tasks of equal priority take turns of one tick.
 * While a task is inside the heap, only real-time tasks preempt it. It must not wait there, so
 * take a console's mutex before calling one of Snug's functions that print.
 *
 * Call snug_init() first. You supply the memory of every task, stack, mutex and queue, and leave
 * their fields alone. A timeout counts ticks. A timeout of 0 never waits, and is the only one that
 * an interrupt handler may pass. Misuse, such as waiting in a handler, ends in
 * snug_kernel_on_fault(). */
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

#ifndef SNUG_TICK_HZ
/** Ticks a second. Each costs an interrupt and one pass of the scheduler, and they never stop. */
#define SNUG_TICK_HZ 1000U
#endif

/** The timeout that never ends. */
#define SNUG_FOREVER UINT32_MAX

/** @name Tasks
 * @{ */

/** @def SNUG_HEAP_STACK_BYTES
 * The stack to add for a task that allocates, since it may run a collection. It covers every
 * feature, and depends on the processor, on optimisation and on the checked build. */
#if defined(__OPTIMIZE__) && defined(SNUG_PORT_RISCV)
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 1792U : 1280U)
#elif defined(__OPTIMIZE__) && defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB == 1
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 1408U : 1024U)
#elif defined(__OPTIMIZE__)
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 1280U : 896U)
#else
#define SNUG_HEAP_STACK_BYTES (SNUG_CHECKED ? 3072U : 2048U)
#endif

/** Defines a static stack with room for `bytes` of the task's own frames. */
#define SNUG_STACK(name, bytes)                                        \
    static uintptr_t name[SNUG_STACK_BYTES(bytes) / sizeof(uintptr_t)] \
        __attribute__((aligned(SNUG_STACK_ALIGNMENT)))

/** How to start a task. */
struct snug_task_config {
    const char *name;              /**< The name in reports. */
    void (*entry)(void *argument); /**< The task's function. The task ends when it returns. */
    void *argument;                /**< Passed to `entry`. It may be a heap pointer. */
    void *stack;                   /**< The stack, as from SNUG_STACK(). */
    size_t stack_bytes;            /**< Its size. */
    uint8_t priority;              /**< From 1 to 255. A larger number is more urgent. */
    /** Whether the task runs even during a collection. If so, it may touch only explicitly pinned
     * objects, fixed blocks and reserve buffers, like an interrupt handler. It may allocate and
     * pin while it sets itself up if it outranks every ordinary task, and it then waits for the
     * heap like any other. */
    bool real_time;
};

/** @cond INTERNAL */
enum snug_task_state {
    SNUG_TASK_UNUSED,
    SNUG_TASK_LIVE,
    SNUG_TASK_ENDED
};
/** @endcond */

/** The kernel's record of a task. Only `local` is for the program to use. */
struct snug_task {
    /** @cond INTERNAL */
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
    /** @endcond */
    void *local; /**< For the program or its C library. It starts as NULL. */
    /** @cond INTERNAL */
    /* Written by the scheduler. */
    void *stack_pointer; /* its saved registers; stale while it runs */
    uint32_t last_turn;
    /** @endcond */
};

/** Makes a task, which runs as soon as it is the most urgent and snug_kernel_run() is under way.
 *
 * `task` and the stack belong to the kernel until snug_task_join() has returned true, or until the
 * task has ended and is started again.
 *
 * @return False if `task` is still live, the stack is too small or in use, or the priority is 0.
 * @context `main` or any task. */
bool snug_task_start(struct snug_task *task, const struct snug_task_config *config);

/** Runs the tasks, and returns when all have ended.
 *
 * Meanwhile `main` is the idle task, and interrupt handlers run on its stack. When no task is
 * ready it calls `idle`, and sleeps until the next interrupt if that returns false. Pass
 * snug_idle() to collect in idle time, or NULL.
 *
 * @context `main`. */
void snug_kernel_run(bool (*idle)(void));

/** Calls snug_use_slices(), and starts a task that runs a slice at
 * each tick. That task ends when it is the last. Pass snug_slice() to snug_kernel_run() as well, to
 * use idle time.
 *
 * @param now,longest_pause,percent As for snug_use_slices().
 * @param priority Above the tasks that can keep the processor busy, and below the real-time ones.
 * @return NULL; or the reason for a refusal, and then the heap works as before. */
const char *snug_kernel_use_slices(uint32_t (*now)(void), uint32_t longest_pause, unsigned percent,
                                   uint8_t priority);

/** Ends the calling task, which must hold no mutex. */
__attribute__((noreturn)) void snug_task_exit(void);

/** Waits for `task` to end, and gives its memory back to the caller. Returns false on a timeout. */
bool snug_task_join(struct snug_task *task, uint32_t timeout_ticks);

/** Gives the rest of this turn to another task of the same priority, if one is ready.
 *
 * @context Any. */
void snug_task_yield(void);

/** Waits until the tick count has gone up by `ticks`. */
void snug_task_sleep(uint32_t ticks);

/** Waits until the tick count reaches `tick`. Returns at once if it did within the last 2^31
 * ticks. */
void snug_task_sleep_until(uint32_t tick);

/** Returns the tick count, which wraps around.
 *
 * @context Any. */
uint32_t snug_kernel_ticks(void);

/** Returns the running task, or the one that an interrupt stopped. It is never NULL.
 *
 * @context Any. */
struct snug_task *snug_task_current(void);

/** Returns how many bytes of its stack a live or ended task has never written.
 *
 * @cost Linear in that number. */
size_t snug_task_stack_unused(const struct snug_task *task);

/** Is called at each change of task, under the rules of an interrupt handler. */
typedef void snug_switch_hook(struct snug_task *from, struct snug_task *to);

/** Installs the switch hook, so that a C library can keep state for each task. NULL removes it. */
void snug_kernel_on_switch(snug_switch_hook *hook);

/** @} */
/** @name Mutexes
 * @{ */

/** A recursive mutex with priority inheritance, which is unlocked when it is all zeros. Its owner
 * runs at the priority of the most urgent task that waits for it, directly or through other
 * mutexes. */
struct snug_mutex {
    /** @privatesection */
    struct snug_task *volatile owner;
    uint16_t depth;
    volatile uint16_t waiters;
};

/** Locks `mutex`. Returns false on a timeout.
 *
 * @context A task or `main`. */
bool snug_mutex_lock(struct snug_mutex *mutex, uint32_t timeout_ticks);

/** Undoes one snug_mutex_lock(). Only the owner may call it. */
void snug_mutex_unlock(struct snug_mutex *mutex);

/** @} */
/** @name Queues
 * @{ */

/** A first-in, first-out queue of pointers. A queued object stays alive, and may move. */
struct snug_queue {
    /** @privatesection */
    /* Written with interrupts masked. */
    void **slots;
    size_t capacity, first;
    volatile uintptr_t count;
    volatile uint16_t waiters;
    struct snug_range range;
};

/** Makes an empty queue in `capacity` slots.
 *
 * Both `queue` and `slots` must be static, in a fixed block or locals of the caller. Call
 * snug_queue_destroy() before their memory is put to another use. That is optional for locals, but
 * until then their task's SNUG_LOCALS() have no effect.
 *
 * @return False if there are no slots, or if the queue or its slots lie in a collected object.
 * @context A task or `main`, after snug_init(). */
bool snug_queue_init(struct snug_queue *queue, void **slots, size_t capacity);

/** Ends the use of a queue, and drops what it holds. No task may be waiting for it. */
void snug_queue_destroy(struct snug_queue *queue);

/** Appends `item`, which may point into the heap or anywhere else.
 *
 * An interrupt handler or a real-time task may send and receive only pinned objects. It may unpin
 * one once it is sent.
 *
 * @return False if the queue stayed full, or if `item` is NULL. */
bool snug_queue_send(struct snug_queue *queue, void *item, uint32_t timeout_ticks);

/** Takes the oldest item, or returns NULL if the queue stayed empty. */
void *snug_queue_receive(struct snug_queue *queue, uint32_t timeout_ticks);

/** @} */
/** @name Waiting without pinning
 *
 * A stack pins what it points to. For the length of one wait, a task can instead list the local
 * variables that hold heap pointers. Its stack is then not scanned, the objects may move, and the
 * variables are updated.
 *
 * An allocation that waits succeeds whenever it fits, provided that every task waits with such a
 * list, all roots and types are declared, nothing is pinned explicitly, and no other static word
 * looks like a heap address (see snug_add_skip()).
 * @{ */

/** A list of local variables, made by SNUG_LOCALS(), #SNUG_NO_LOCALS or #SNUG_ANY_LOCALS. */
struct snug_locals {
    void *const *addresses; /**< The variables' addresses, ending with NULL. */
};
#ifdef __cplusplus
/** @cond INTERNAL */
extern "C++" {
template <size_t count> struct snug_local_list {
    void *addresses[count + 1]; /* NOLINT(misc-non-private-member-variables-in-classes) */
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
/** @endcond */
#define SNUG_LOCALS(...) snug_list_locals(__VA_ARGS__)
#define SNUG_NO_LOCALS snug_list_locals()
#define SNUG_ANY_LOCALS (snug_locals{nullptr})
#else
/** Promises that these local variables are the only heap pointers that the task will use after the
 * call, in this function or in any of its callers.
 *
 * A pointer that is left out goes stale. The checked build exposes that by moving every object at
 * the first eight such waits, and then ever more rarely. */
#define SNUG_LOCALS(...) \
    ((struct snug_locals){(void *const[]){SNUG_EACH(SNUG_LOCAL_ADDRESS, 0, __VA_ARGS__) NULL}})

/** Promises that the task will use none of its heap pointers after the call. */
#define SNUG_NO_LOCALS ((struct snug_locals){(void *const[]){NULL}})
/** Promises nothing, so the stack is scanned and pins what it points to. */
#define SNUG_ANY_LOCALS ((struct snug_locals){NULL})

/** @cond INTERNAL */
#define SNUG_LOCAL_ADDRESS(unused, variable)                                                 \
    ((void)sizeof(struct {                                                                   \
         _Static_assert(SNUG_IS_POINTER(variable), "a local must be a pointer: " #variable); \
         char member;                                                                        \
     }),                                                                                     \
     &(variable)),
/** @endcond */
#endif

/** Like snug_kernel_run(), with a list of the locals of `main`. */
void snug_kernel_run_holding(bool (*idle)(void), struct snug_locals locals);

/** Like snug_task_sleep(), with a list of locals. */
void snug_task_sleep_holding(uint32_t ticks, struct snug_locals locals);

/** Like snug_queue_receive(), with a list of locals. */
void *snug_queue_receive_holding(struct snug_queue *queue, uint32_t timeout_ticks,
                                 struct snug_locals locals);

/** Like snug_new(), but waits for pins to clear or for memory to come free.
 *
 * It compacts the heap under `locals`, and again after 1, 2, 4 and so on up to 32 ticks. Only the
 * last try calls the out-of-memory hook.
 *
 * @return NULL after the timeout, or at once if the object could never fit.
 * @context An ordinary task. */
#define snug_new_waiting(name, timeout_ticks, locals) \
    ((snug_ctype_##name *)snug_allocate_waiting(      \
        sizeof(snug_ctype_##name), snug_kind_of(&snug_type_##name), (timeout_ticks), (locals)))

/** Like snug_alloc(), but waits as snug_new_waiting() does. */
#define snug_alloc_waiting(size_bytes, timeout_ticks, locals) \
    snug_allocate_waiting((size_bytes), SNUG_KIND_UNTYPED, (timeout_ticks), (locals))

/** Like snug_bytes(), but waits as snug_new_waiting() does. */
#define snug_bytes_waiting(size_bytes, timeout_ticks, locals) \
    snug_allocate_waiting((size_bytes), SNUG_KIND_BYTES, (timeout_ticks), (locals))

/** Like snug_refs(), but waits as snug_new_waiting() does. */
#define snug_refs_waiting(count, timeout_ticks, locals)                                 \
    snug_allocate_waiting(snug_array_bytes(0, (count), sizeof(void *)), SNUG_KIND_REFS, \
                          (timeout_ticks), (locals))

/** @cond INTERNAL */
void *snug_allocate_waiting(size_t data_bytes, uint32_t kind, uint32_t timeout_ticks,
                            struct snug_locals locals);
/** @endcond */

/** @} */
/** @name Faults
 *
 * The kernel reports processor faults and stack overflows. It also reports a wait in an interrupt
 * handler, with interrupts masked or inside the heap, an unlock by a task other than the owner, and
 * a task that ends while it holds a mutex.
 *
 * Each stack ends in a guard. Where there is hardware for it, that stops the first write to the
 * guard. Each switch also checks a pattern in the guard, and the stack pointer, which finds an
 * overflow only afterwards. A frame that is larger than the guard can leap over it.
 *
 * | Core | Guard | Bytes | The kernel takes over |
 * |---|---|---|---|
 * | Cortex-M0 | the pattern | 32 | PendSV, HardFault |
 * | Cortex-M3, M4, M7 | MPU | 64, or 128 with floating point | those, and MPU regions 6 and 7 |
 * | Cortex-M33 | PSPLIM, MSPLIM | 64, or 128 with floating point | PendSV, HardFault |
 * | RV32 | PMP | 128 | mtvec, mscratch, mstatus.MPRV, the software interrupt, PMP entries 0 to 3 |
 * @{ */

/** A description of a fault. */
struct snug_fault {
    const char *what;  /**< What happened. */
    const char *task;  /**< The name of the task at fault. */
    bool in_interrupt; /**< Whether a handler had interrupted that task. */
    uintptr_t pc;      /**< The address of the instruction, or 0 if it is not known. */
};

/** The exit status after a fault. */
#define SNUG_FAULT_STATUS 71

/** Is called with interrupts masked, after the fault has been printed on the UART. The default is
 * `snug_board_exit(SNUG_FAULT_STATUS)`. Define this function to log or reset instead. It must not
 * return. */
__attribute__((noreturn)) void snug_kernel_on_fault(const struct snug_fault *fault);

/** @} */

#ifdef __cplusplus
}
#endif
#endif
