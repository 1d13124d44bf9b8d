/* The barrier of a processor that can have none; see snug_barrier_port.h. */
#include "snug_barrier_port.h"

const char *snug_barrier_choose(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    (void)barrier, (void)from, (void)to;
    return "this processor has no MPU that slices can use";
}

/* After that refusal, nothing calls the rest. */

void snug_barrier_install(struct snug_barrier *barrier)
{
    (void)barrier;
}

void snug_barrier_remove(struct snug_barrier *barrier)
{
    (void)barrier;
}

void snug_barrier_fit(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    (void)barrier, (void)from, (void)to;
}

void snug_barrier_raise(struct snug_barrier *barrier)
{
    (void)barrier;
}

void snug_barrier_lower(struct snug_barrier *barrier)
{
    (void)barrier;
}

uintptr_t snug_barrier_open(struct snug_barrier *barrier, unsigned window, uintptr_t from,
                            uintptr_t to)
{
    (void)barrier, (void)window, (void)from;
    return to;
}
