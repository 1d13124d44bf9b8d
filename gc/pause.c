/* Timing pauses with the program's clock. */
#include "snug_idle.h"
#include "snug_internal.h"

static uint32_t (*clock)(void);
static uint32_t started;

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    (void)visitor;
    if (clock && event == SNUG_EVENT_BEGIN && !snug_heap.retrying) {
        started = clock();
    } else if (clock && event == SNUG_EVENT_END) {
        const uint32_t pause = clock() - started;

        if (pause > snug_heap.longest_pause) {
            snug_heap.longest_pause = pause;
        }
    }
}

void snug_time_pauses(uint32_t (*now)(void))
{
    static struct snug_extension extension = {.on = on_event, .allows_short = true};

    if (snug_may_call()) {
        snug_lock();
        snug_extend(&extension);
        clock = now;
        snug_unlock();
    }
}
