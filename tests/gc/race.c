/* See race.h. */
#include "race.h"

#include "snug_check.h"

static void (*intruder)(void);
static bool is_interrupt;
static unsigned unmaskings_left;

static void at_unmasking(void)
{
    if ((is_interrupt || !pretence.lock_depth) && unmaskings_left-- == 0) {
        snug_host.pending = NULL;
        snug_host.interrupt_depth += is_interrupt;
        intruder();
        snug_host.interrupt_depth -= is_interrupt;
    }
}

/* If the call has fewer points, the intruder comes after it, and that is the last round. */
static void race(void (*prepare)(void), void (*call)(void), void (*check)(void))
{
    unsigned point = 0;

    for (bool late = false; !late; point++) {
        start_heap(8192);
        prepare();
        unmaskings_left = point;
        snug_host.pending = at_unmasking;
        call();
        late = snug_host.pending != NULL;
        if (late) {
            unmaskings_left = 0;
            at_unmasking();
        }
        CHECK(snug_verify(NULL));
        check();
    }
    CHECK(point > 1);
}

void race_an_interrupt(void (*prepare)(void), void (*call)(void), void (*handler)(void),
                       void (*check)(void))
{
    intruder = handler;
    is_interrupt = true;
    race(prepare, call, check);
}

void race_a_task(void (*prepare)(void), void (*call)(void), void (*task)(void), void (*check)(void))
{
    intruder = task;
    is_interrupt = false;
    race(prepare, call, check);
}
