/* Tasks as fibres of one Linux thread.
 *
 * A task is switched out inside snug_host_switch, which the board calls like an interrupt
 * handler. Everything that the task holds is then on its stack above that function's context:
 * for a preempted task, that includes the registers in the signal's frame. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include <errno.h>
#include <ucontext.h>

#include "snug_kernel.h"
#include "snug_scheduler.h"

/* These are NULL unless AddressSanitizer is linked in. */
__attribute__((weak)) void
start_fibre_switch(void **fake_stack, const void *bottom,
                   size_t size) __asm__("__sanitizer_start_switch_fiber");
__attribute__((weak)) void
finish_fibre_switch(void *fake_stack, const void **bottom,
                    size_t *size) __asm__("__sanitizer_finish_switch_fiber");
__attribute__((weak)) void unpoison(const void *from,
                                    size_t size) __asm__("__asan_unpoison_memory_region");

struct context {
    ucontext_t registers;
    const void *stack_bottom; /* the fibre's stack, as the sanitizer knows it */
    size_t stack_bytes;
    void (*entry)(void *); /* these two serve a task's first run only */
    void *argument;
};

/* The two ends of the switch that is under way. */
static struct context *leaving, *entering;

static void finish_switch(void *fake_stack)
{
    if (finish_fibre_switch) {
        finish_fibre_switch(fake_stack, &leaving->stack_bottom, &leaving->stack_bytes);
    }
}

/* Uninstrumented, so that `context` lies on the real stack. */
__attribute__((no_sanitize_address)) void snug_host_switch(void)
{
    struct context context = {0};
    struct context *const next = snug_kernel_switch(&context);
    const int saved_errno = errno;
    void *fake_stack = NULL;
    volatile bool resumed = false;

    if (next == &context) {
        return;
    }
    getcontext(&context.registers);
    if (!resumed) {
        resumed = true;
        leaving = &context;
        entering = next;
        if (start_fibre_switch) {
            start_fibre_switch(&fake_stack, next->stack_bottom, next->stack_bytes);
        }
        setcontext(&next->registers);
    }
    finish_switch(fake_stack);
    leaving = NULL;
    errno = saved_errno;
}

static void begin_task(void)
{
    void (*const entry)(void *) = entering->entry;
    void *const argument = entering->argument;

    finish_switch(NULL);
    *entering = (struct context){0};
    /* Leave the handler that switched here, as the board does for a task that resumes. */
    snug_host.interrupt_depth = 0;
    snug_port_restore(0);
    entry(argument);
    snug_task_exit();
}

void *snug_port_first_context(const struct snug_task *task, void (*entry)(void *), void *argument)
{
    struct context *const context = (struct context *)task->stack_top - 1;
    char *const bottom = (char *)task->stack_limit - SNUG_STACK_GUARD_BYTES;

    *context = (struct context){
        .stack_bottom = bottom,
        .stack_bytes = (size_t)((char *)task->stack_top - bottom),
        .entry = entry,
        .argument = argument,
    };
    getcontext(&context->registers);
    context->registers.uc_stack = (stack_t){
        .ss_sp = bottom,
        .ss_size = (size_t)((char *)context - bottom),
    };
    makecontext(&context->registers, begin_task, 0);
    return context;
}

struct snug_span snug_port_adopt_main(void)
{
    struct snug_layout layout;

    snug_port_layout(&layout);
    return (struct snug_span){NULL, layout.stack_top};
}

void snug_port_release_stack(const struct snug_task *task)
{
    const char *const bottom = (char *)task->stack_limit - SNUG_STACK_GUARD_BYTES;

    if (unpoison) {
        unpoison(bottom, (size_t)((char *)task->stack_top - bottom));
    }
}

void snug_port_activate(const struct snug_task *task)
{
    (void)task;
}

/* The board never switches tasks inside the C library, so no pointer is found half copied. */
void snug_port_describe_context(const void *context, struct snug_task_view *view)
{
    view->stack_pointer = context;
}
