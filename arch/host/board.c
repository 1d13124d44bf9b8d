/* A board made of one Linux thread: a signal is its interrupt line, and its UART is stdio.
 *
 * Its clock counts the thread's own processor time, and leaps ahead when the program sleeps. So a
 * test takes no longer than its work, and a busy machine makes nothing late. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "board.h"
#include "snug_kernel_port.h"

enum {
    COUNT_HZ = 1000000,
    NANOSECONDS_PER_COUNT = 1000,
    LONGEST_STEP_COUNTS = 150,
    UART_BYTE_COUNTS = 87,    /* 115,200 baud */
    SHORTEST_WAIT_COUNTS = 30 /* leaves the program some time between signals */
};

enum {
    TICK,
    ALARM,
    UART,
    TIMER_COUNT
};

struct timer {
    snug_board_handler *handler; /* NULL when stopped */
    uint64_t due, period;
};

/* Written with interrupts masked. */
static struct timer timers[TIMER_COUNT];
static uint64_t clock_counts, counts_used;
static void (*receiver)(char byte);
static timer_t signal_timer;
static bool signal_timer_made;

/* Requests, which anything may make and only `dispatch` clears. */
static volatile bool timers_signalled;
static void (*volatile pended)(void);

extern const char program_start[] __asm__("__executable_start");
extern const char program_end[] __asm__("etext");

const char snug_board_name[] = "host";

static uint64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);

    const uint64_t used =
        (uint64_t)time.tv_sec * COUNT_HZ + (uint64_t)time.tv_nsec / NANOSECONDS_PER_COUNT;
    const uint64_t step = used - counts_used;

    /* While the tick runs, signals come often. A longer step is a page fault or the like. */
    clock_counts += timers[TICK].handler && step > LONGEST_STEP_COUNTS ? LONGEST_STEP_COUNTS : step;
    counts_used = used;
    return clock_counts;
}

/* UINT64_MAX if no timer is running. */
static uint64_t counts_to_next_timer(void)
{
    const uint64_t time = now();
    uint64_t least = UINT64_MAX;

    for (const struct timer *timer = timers; timer < timers + TIMER_COUNT; timer++) {
        const uint64_t left = timer->due > time ? timer->due - time : 0;

        if (timer->handler && left < least) {
            least = left;
        }
    }
    return least;
}

static void signal_after(uint64_t counts)
{
    if (counts == UINT64_MAX) {
        return;
    }
    counts = counts > LONGEST_STEP_COUNTS ? LONGEST_STEP_COUNTS : counts;
    counts = counts < SHORTEST_WAIT_COUNTS ? SHORTEST_WAIT_COUNTS : counts;

    const struct itimerspec when = {
        .it_value = {.tv_sec = (time_t)(counts / COUNT_HZ),
                     .tv_nsec = (long)(counts % COUNT_HZ * NANOSECONDS_PER_COUNT)},
    };

    timer_settime(signal_timer, 0, &when, NULL);
}

static void run_timers(void)
{
    const uint64_t time = now();

    for (struct timer *timer = timers; timer < timers + TIMER_COUNT; timer++) {
        snug_board_handler *const handler = timer->handler;

        if (handler && timer->due <= time) {
            /* As in hardware, periods that were missed make one interrupt between them. */
            timer->due += timer->period;
            timer->due = timer->due > time ? timer->due : time + timer->period;
            timer->handler = timer->period ? handler : NULL;
            handler();
        }
    }
    signal_after(counts_to_next_timer());
}

/* Takes every interrupt that is waiting. Handlers run masked, and so do not nest. */
static void dispatch(void)
{
    while (timers_signalled || pended) {
        (void)snug_port_mask();
        snug_host.pending = NULL;
        snug_host.interrupt_depth = 1;
        if (timers_signalled) {
            timers_signalled = false;
            run_timers();
        }
        void (*const handler)(void) = pended;

        if (handler) {
            pended = NULL;
            handler();
        }
        snug_host.interrupt_depth = 0;
        snug_host.masked = 0;
    }
    snug_host.pending = NULL;
}

static void interrupt(void)
{
    if (snug_host.masked) {
        snug_host.pending = dispatch;
    } else {
        dispatch();
    }
}

void snug_host_pend(void (*handler)(void))
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    pended = handler;
    interrupt();
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static uintptr_t interrupted_address(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__i386__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_EIP];
#elif defined(__aarch64__)
    return (uintptr_t)context->uc_mcontext.pc;
#else
#error "The host board knows x86 and AArch64"
#endif
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    const uintptr_t address = interrupted_address(context);

    (void)number, (void)info;
    timers_signalled = true;
    if (address >= (uintptr_t)program_start && address < (uintptr_t)program_end) {
        interrupt();
    } else {
        /* A shared library's locks know nothing of tasks. Try again once it has returned. */
        snug_host.pending = dispatch;
        signal_after(0);
    }
    errno = saved_errno;
}

static void make_signal_timer(void)
{
    /* The signal is blocked in its handler. A task switch there brings the next task's own mask. */
    const struct sigaction action = {
        .sa_sigaction = on_signal,
        .sa_flags = SA_SIGINFO | SA_RESTART,
    };
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};

    if (sigaction(SIGUSR1, &action, NULL) != 0 ||
        timer_create(CLOCK_MONOTONIC, &event, &signal_timer) != 0) {
        perror("snug: the host board has no timer");
        abort();
    }
    signal_timer_made = true;
}

static void set_timer(int which, uint64_t counts, uint64_t period, snug_board_handler *handler)
{
    const uint32_t state = snug_port_mask();

    if (!signal_timer_made) {
        make_signal_timer();
    }
    timers[which] = (struct timer){.handler = handler, .due = now() + counts, .period = period};
    signal_after(counts_to_next_timer());
    snug_port_restore(state);
}

void snug_port_sleep(void)
{
    const uint32_t state = snug_port_mask();
    const uint64_t counts = counts_to_next_timer();

    clock_counts += counts == UINT64_MAX ? 0 : counts;
    timers_signalled = true;
    interrupt();
    snug_port_restore(state);
}

void snug_board_start_tick(uint32_t hz, snug_board_handler *tick)
{
    const uint32_t period = hz < COUNT_HZ ? COUNT_HZ / hz : 1;

    set_timer(TICK, period, period, tick);
}

void snug_board_set_alarm(uint32_t counts, snug_board_handler *alarm)
{
    set_timer(ALARM, counts, 0, alarm);
}

uint32_t snug_board_count(void)
{
    const uint32_t state = snug_port_mask();
    const uint64_t time = now();

    snug_port_restore(state);
    return (uint32_t)time;
}

uint32_t snug_board_count_hz(void)
{
    return COUNT_HZ;
}

static void poll_input(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    char byte;

    if (poll(&input, 1, 0) <= 0) {
        return;
    }
    if (read(STDIN_FILENO, &byte, 1) == 1) {
        receiver(byte);
    } else {
        timers[UART].handler = NULL;
    }
}

void snug_board_on_receive(void (*receive)(char byte))
{
    const uint32_t state = snug_port_mask();

    receiver = receive;
    set_timer(UART, UART_BYTE_COUNTS, UART_BYTE_COUNTS, receive ? poll_input : NULL);
    snug_port_restore(state);
}

/* Through stdio, to keep its order with printf. No handler runs inside the C library. */
void snug_board_put(char byte)
{
    (void)putchar(byte);
    if (byte == '\n') {
        (void)fflush(stdout);
    }
}

void snug_board_exit(int status)
{
    (void)snug_port_mask();
    exit(status);
}
