/* A stand-in for Zephyr on Cortex-M3: the names that Snug's module and tests rely on. Its threads
 * preempt each other, share time and block, and those of the top priorities are meta-IRQs. */
#ifndef SNUG_TESTS_ZEPHYR_KERNEL_H
#define SNUG_TESTS_ZEPHYR_KERNEL_H

#include "snug_port.h"

#define CONFIG_NUM_METAIRQ_PRIORITIES 2
#define CONFIG_PRIORITY_CEILING (-1)
#define CONFIG_ISR_STACK_SIZE 2048
#define CONFIG_SNUG_HEAP_BYTES 65536
#define CONFIG_SNUG_MALLOC 1
#define CONFIG_SNUG_K_MALLOC 1

#define K_HIGHEST_THREAD_PRIO (-16)
#define K_KERNEL_STACK_RESERVED 0
#define K_NO_WAIT 0U
#define K_FOREVER UINT32_MAX
#define K_TICKS(ticks) (ticks)
#define _THREAD_DEAD 0x08
#define _THREAD_QUEUED 0x80
#define __noinit

struct k_thread {
    struct {
        uint8_t thread_state;
        int8_t prio;
    } base;
    struct {
        uint32_t r4_to_r11[8], psp;
    } callee_saved;
    struct {
        uintptr_t start;
        size_t size;
    } stack_info;
    struct k_thread *next_thread;
    const char *name;
    const void *waits_for;
    uint32_t wakes_at, last_turn, locks;
};

struct k_msgq {
    size_t msg_size;
    uint32_t used_msgs;
    char *buffer_start, *buffer_end, *read_ptr;
    struct k_msgq *next;
};

struct k_mutex {
    struct k_thread *owner;
    int8_t own_priority;
};

extern struct z_kernel {
    struct k_thread *threads;
    struct k_msgq *queues;
} _kernel;

/* NOLINTBEGIN(bugprone-macro-parentheses): declarators */
#define K_THREAD_STACK_ARRAY_DEFINE(name, count, bytes) static uint64_t name[count][(bytes) / 8]
#define K_THREAD_STACK_SIZEOF(stack) sizeof(stack)
#define K_MUTEX_DEFINE(name) static struct k_mutex name
#define K_MSGQ_DEFINE(name, bytes, count, alignment)                                      \
    static char name##_storage[(bytes) * (count)] __attribute__((aligned(alignment)));    \
    static struct k_msgq name;                                                            \
    __attribute__((constructor)) static void name##_init(void)                            \
    {                                                                                     \
        char *const at = name##_storage;                                                  \
        name = (struct k_msgq){bytes, 0, at, at + (bytes) * (count), at, _kernel.queues}; \
        _kernel.queues = &name;                                                           \
    }                                                                                     \
    struct k_msgq
#define STRUCT_SECTION_FOREACH(type, each) \
    for (struct type *each = _kernel.queues; each; each = each->next)
#define SYS_INIT(function, level, priority) int (*const zephyr_init)(void) = function
/* NOLINTEND(bugprone-macro-parentheses) */

#define irq_lock snug_port_mask
#define irq_unlock snug_port_restore
#define arch_irq_unlocked(key) ((key) == 0)
#define k_is_in_isr() (snug_port_in_interrupt() != 0)
#define k_is_pre_kernel() (!k_current_get())
#define k_thread_priority_get(thread) ((int)(thread)->base.prio)
#define k_thread_name_get(thread) ((thread)->name)
#define k_thread_name_set(thread, text) ((thread)->name = (text))

struct k_thread *k_thread_create(struct k_thread *thread, void *stack, size_t stack_bytes,
                                 void (*entry)(void *, void *, void *), void *first, void *second,
                                 void *third, int priority, uint32_t options, uint32_t delay);
void k_thread_priority_set(struct k_thread *thread, int priority);
void k_thread_abort(struct k_thread *thread);
void k_thread_foreach_unlocked(void (*visit)(const struct k_thread *, void *), void *context);
struct k_thread *k_current_get(void);
int k_sleep(uint32_t ticks);
void k_sched_lock(void);
void k_sched_unlock(void);

int k_msgq_put(struct k_msgq *queue, const void *message, uint32_t timeout);
int k_msgq_get(struct k_msgq *queue, void *message, uint32_t timeout);
int k_mutex_lock(struct k_mutex *mutex, uint32_t timeout);
int k_mutex_unlock(struct k_mutex *mutex);

void *k_calloc(size_t count, size_t size);
void k_free(void *block);

#endif
