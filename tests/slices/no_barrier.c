/* For the controls, which must fail: the barrier is never raised. */
#include "snug_barrier_port.h"

void leave_barrier_down(struct snug_barrier *barrier) __asm__("__wrap_snug_barrier_raise");
void leave_barrier_down(struct snug_barrier *barrier)
{
    (void)barrier;
}
