/* Timing pauses with the program's clock. */
#include "../heap/checks.h"
#include "../heap/features.h"

#include "../snug_idle.h"

static struct {
    struct snug_feature feature;
    uint32_t (*now)(void);
    uint32_t began, ended; /* the last collection */
    uint32_t pause, longest;
    uint64_t collecting, elapsed; /* each fades by an eighth at every collection */
    bool is_running;
} stopwatch;

static void time_collection(enum snug_event event)
{
    if (!stopwatch.now || snug_heap.effort == SNUG_MARK_ONLY) {
        return;
    }

    const uint32_t now = stopwatch.now();
    if (event == SNUG_ON_BEGIN) {
        /* One request may collect several times. That is one pause, which ends with the lock. */
        stopwatch.pause = snug_heap.run.blocks || !snug_heap.obtain
                              ? 0
                              : stopwatch.pause + (now - stopwatch.ended);
        stopwatch.began = now;
        stopwatch.is_running = true;
    } else if (stopwatch.is_running) {
        const uint32_t taken = now - stopwatch.began;

        stopwatch.is_running = false;
        stopwatch.pause += taken;
        stopwatch.longest =
            stopwatch.pause > stopwatch.longest ? stopwatch.pause : stopwatch.longest;
        stopwatch.collecting += taken - stopwatch.collecting / 8;
        stopwatch.elapsed += (uint32_t)(now - stopwatch.ended) - stopwatch.elapsed / 8;
        stopwatch.ended = now;
        snug_heap.run.blocks = NULL; /* until snug_unlock lends the run */
    }
}

static void count_pauses(struct snug_stats *stats)
{
    uint64_t collecting = stopwatch.collecting;
    uint64_t elapsed = stopwatch.elapsed + (stopwatch.now ? stopwatch.now() - stopwatch.ended : 0);

    /* Small enough to divide in one word. */
    for (; (elapsed | collecting) > UINT32_MAX / 1000; elapsed /= 2) {
        collecting /= 2;
    }
    stats->longest_pause = stopwatch.longest;
    stats->collecting_permille =
        (uint16_t)(elapsed ? (uint32_t)collecting * 1000 / (uint32_t)elapsed : 0);
}

SNUG_APART void snug_time_pauses(uint32_t (*now)(void))
{
    static const struct snug_hooks hooks = {.on = time_collection,
                                            .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(END),
                                            .count = count_pauses};

    if (snug_may_call()) {
        snug_lock();
        (void)snug_attach(&stopwatch.feature, sizeof stopwatch, &hooks);
        stopwatch.now = now;
        stopwatch.ended = now ? now() : 0;
        stopwatch.is_running = false;
        snug_unlock();
    }
}
