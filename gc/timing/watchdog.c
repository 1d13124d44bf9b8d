/* A hook that runs throughout long work under the lock. */
#include "../heap/checks.h"
#include "../heap/features.h"
#include "../heap/pace.h"

#include "../snug_idle.h"

static struct {
    struct snug_feature feature;
    void (*feed)(void);
} watchdog;

/* In a search between collections. The heap must refuse the hook's calls here too. */
static SNUG_APART void feed_at_rest(void)
{
    if (!snug_heap.run_is_lent) {
        snug_heap.phase = SNUG_RECLAIMING;
        watchdog.feed();
        snug_heap.phase = SNUG_AT_REST;
    }
}

static SNUG_FAST void feed_watchdog(enum snug_event event)
{
    (void)event;
    if (SNUG_UNLIKELY(!watchdog.feed)) {
        return;
    }
    if (SNUG_LIKELY(snug_is_collecting())) {
        watchdog.feed();
    } else {
        feed_at_rest();
    }
}

SNUG_APART void snug_on_collecting(void (*feed)(void))
{
    static const struct snug_hooks hooks = {
        .on = feed_watchdog, .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(POLL) | SNUG_EVENT(END)};

    if (snug_may_call()) {
        snug_lock();
        (void)snug_attach(&watchdog.feature, sizeof watchdog, &hooks);
        watchdog.feed = feed;
        snug_heap.batch = snug_heap.credit = feed ? SNUG_SHORT_BATCH : SNUG_ENDLESS_BATCH;
        snug_unlock();
    }
}
