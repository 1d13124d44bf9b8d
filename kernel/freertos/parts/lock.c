/* The heap's lock. With the switch hook, its owner runs in the turn of every task that is not a
 * real-time one, whatever priorities are set or inherited. Without, the scheduler is suspended. */
#include "snug_scheduler.h"

extern struct tskTaskControlBlock *volatile pxCurrentTCB;

/* StaticTask_t mirrors a task's fields in every version and configuration. */
struct __attribute__((may_alias)) task_fields {
    StaticTask_t mirror;
};
#define FIELD(task, dummy) (((struct task_fields *)(task))->mirror.dummy)
#define STATE_ITEM(task) ((ListItem_t *)(void *)((char *)(task) + offsetof(StaticTask_t, xDummy3)))
#define EVENT_ITEM(task) (STATE_ITEM(task) + 1)
#define LIST_OF(item) ((List_t *)listLIST_ITEM_CONTAINER(item))
/* The address of the stack's last word. The kernel only reports it, and so its low bit can mark a
 * real-time task for exactly as long as the task exists. */
#define STACK_END(task) ((uintptr_t)FIELD(task, pxDummy8))

static volatile struct {
    TaskHandle_t owner, waiter; /* the waiter is a real-time task that wants the lock */
    uint32_t switches;
    uint8_t depth;
    bool has_hook, needs_hook, has_suspended, holds_up;
} gate;

void snug_freertos_real_time(TaskHandle_t task)
{
    task = task ? task : pxCurrentTCB;
    FIELD(task, pxDummy8) = (void *)(STACK_END(task) | 1);
    gate.needs_hook = true;
}

__attribute__((used)) void snug_freertos_switched_in(void)
{
    struct tskTaskControlBlock *const chosen = pxCurrentTCB, *const owner = gate.owner;

    gate.has_hook = true;
    gate.switches++;
    gate.holds_up = owner && chosen != owner && (!(STACK_END(chosen) & 1) || chosen == gate.waiter);
    if (gate.holds_up) {
        if (LIST_OF(EVENT_ITEM(owner))) {
            snug_panic("a task blocked under the heap's lock", owner);
        }
        /* It keeps its place in the round robin. */
        LIST_OF(STATE_ITEM(chosen))->pxIndex = STATE_ITEM(chosen)->pxPrevious;
        pxCurrentTCB = owner;
    }
}

/* Whether the caller could lose the processor. If not, the kernel's calls are best avoided: they
 * unmask interrupts that the program masked, or leave them masked until the scheduler starts. */
static bool may_switch(void)
{
    const uint32_t before = snug_port_mask();
    const uint32_t masked = snug_port_mask();

    snug_port_restore(before);
    return before != masked && xTaskGetSchedulerState() == taskSCHEDULER_RUNNING;
}

static bool try_to_own(TaskHandle_t self)
{
    const uint32_t state = snug_port_mask();
    const bool is_free = !gate.owner;

    gate.owner = is_free ? self : gate.owner;
    snug_port_restore(state);
    return is_free;
}

static void lock(void)
{
    struct tskTaskControlBlock *const self = pxCurrentTCB;

    if (gate.owner != self || !gate.depth) {
        if (!gate.has_hook && may_switch()) {
            if (gate.needs_hook) {
                snug_panic("define traceTASK_SWITCHED_IN: see snug_freertos.h", NULL);
            }
            vTaskSuspendAll();
            gate.has_suspended = true;
        }
        while (!try_to_own(self)) {
            const uint32_t switches = gate.switches;

            gate.waiter = self;
            taskYIELD();
            gate.waiter = NULL;
            if (gate.switches == switches) {
                snug_panic("a real-time task used the heap where it cannot wait", self);
            }
        }
    }
    gate.depth++;
}

static void unlock(void)
{
    if (--gate.depth == 0) {
        gate.owner = NULL;
        if (gate.has_suspended) {
            gate.has_suspended = false;
            (void)xTaskResumeAll();
        } else if (gate.holds_up) {
            taskYIELD();
        }
    }
}

static bool task_waiting(void)
{
    return gate.holds_up;
}
