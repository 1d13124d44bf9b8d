/* The heap's port for a Linux host; see snug_port.h. Blocks from the host's malloc are not
 * scanned, and only the thread that calls snug_init may use the heap. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT: for pthread_getattr_np */
#endif
#include "snug_port.h"

#ifdef SNUG_PORT_HOST
#include <link.h>
#include <pthread.h>
#include <stdio.h>

extern char data_start[] __asm__("__data_start");
extern char data_end[] __asm__("_edata");
extern char bss_end[] __asm__("_end");

struct snug_host snug_host;

/* AddressSanitizer would otherwise keep locals in memory of its own, which no scan sees. */
const char *asan_options(void) __asm__("__asan_default_options");
__attribute__((weak, used)) const char *asan_options(void)
{
    return "detect_stack_use_after_return=0";
}

void snug_port_layout(struct snug_layout *layout)
{
    static _Thread_local const char *stack_limit, *stack_top;
    pthread_attr_t attributes;

    /* Asked once, since for the main thread the answer comes from reading /proc. */
    if (!stack_top && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *stack = NULL;
        size_t stack_bytes = 0;

        pthread_attr_getstack(&attributes, &stack, &stack_bytes);
        pthread_attr_destroy(&attributes);
        stack_limit = stack;
        stack_top = stack_limit + stack_bytes;
    }
    *layout = (struct snug_layout){.data = {data_start, data_end},
                                   .bss = {data_end, bss_end},
                                   .stack_top = stack_top,
                                   .stack_limit = stack_limit};
}

/* The program itself comes first. */
static int find_thread_data(struct dl_phdr_info *program, size_t size, void *result)
{
    const char *const from = program->dlpi_tls_data;

    (void)size;
    for (size_t i = 0; from && i < program->dlpi_phnum; i++) {
        if (program->dlpi_phdr[i].p_type == PT_TLS) {
            *(struct snug_span *)result =
                (struct snug_span){from, from + program->dlpi_phdr[i].p_memsz};
        }
    }
    return 1;
}

struct snug_span snug_port_thread_data(void)
{
    struct snug_span span = {NULL, NULL};

    dl_iterate_phdr(find_thread_data, &span);
    return span;
}

void snug_port_say(const char *what, const void *where)
{
    (void)fprintf(stderr, "snug: %s at %p\n", what, where);
}

struct snug_span snug_port_libc_heap(void)
{
    return (struct snug_span){NULL, NULL};
}

static __attribute__((noinline, no_sanitize_address)) void *call(uintptr_t a, uintptr_t b,
                                                                 snug_port_work *work)
{
    void *result = work(a, b, (const char *)__builtin_frame_address(0));

    __asm__ volatile("" : "+r"(result) : : "memory"); /* no tail call */
    return result;
}

__attribute__((noinline, no_sanitize_address)) void *snug_port_enter(uintptr_t a, uintptr_t b,
                                                                     snug_port_work *work)
{
    __builtin_unwind_init();
    __asm__ volatile("" : "+r"(work) : : "memory");

    void *result = call(a, b, work);
    __asm__ volatile("" : "+r"(result) : : "memory");
    return result;
}

#include "../no_barrier.c" /* NOLINT(bugprone-suspicious-include): one unit for the port */

#endif
