/* Idle collection and the watchdog hook, which share the extended collector's pacer. */
#include "holes.h"
#include "snug_idle.h"
#include "snug_withhold.h"

enum {
    DEFAULT_BUDGET_BYTES = 4096
};

static struct {
    struct snug_extension extension;
    void (*feed)(void);
    bool (*work_waiting)(void);
    size_t budget_bytes;
    size_t threshold_bytes;  /* with less than this free, it is time to collect */
    uintptr_t look_again_at; /* in granules, as the run is */
    bool slide_pays;         /* the last collection left pieces that a slide could join */
} idle;

static bool must_give_way(void)
{
    return (snug_heap.scheduler && snug_heap.scheduler->task_waiting()) ||
           (idle.work_waiting && idle.work_waiting());
}

static void pacer(void)
{
    if (idle.feed && (snug_heap.collecting || snug_heap.retrying)) {
        const struct snug_withheld withheld = snug_withhold();
        const bool collecting = snug_heap.collecting;

        snug_heap.collecting = true; /* also between a sweep and its slide */
        idle.feed();
        snug_heap.collecting = collecting;
        snug_give_back(withheld);
    }
    snug_extras.giving_way = snug_extras.may_give_way && must_give_way();
}

struct holes {
    size_t total_bytes, largest_bytes;
};

/* Measures the free memory, unless the collector must give way. */
static struct holes measure_holes(void)
{
    const size_t run = snug_run_bytes();
    struct holes holes = {run, run};
    unsigned count = 0;

    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        for (uintptr_t hole = space->holes; hole; hole = next_hole(hole)) {
            if (count++ % 8 == 0 && !snug_pace(8 * 40)) {
                return holes;
            }

            const size_t size = hole_size(space, hole);

            holes.total_bytes += size;
            holes.largest_bytes = size > holes.largest_bytes ? size : holes.largest_bytes;
        }
    }
    return holes;
}

/* Walks the holes only if enough may have been allocated, so that asking often costs a sleepy chip
 * little. Runs go up through the holes, so they use no more than the distance that they cover. */
static bool is_due(void)
{
    const uintptr_t lowest_hole =
        snug_heap.space.holes ? snug_heap.space.holes : snug_space_end(&snug_heap.space);
    const uintptr_t reached = snug_heap.limit ? snug_heap.cursor : lowest_hole / SNUG_GRANULE_BYTES;
    bool may_be_due = reached >= idle.look_again_at;

    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        may_be_due |= space->was_cut;
        space->was_cut = false;
    }
    if (!may_be_due) {
        return false;
    }

    const size_t free_bytes = measure_holes().total_bytes;
    const bool due = free_bytes < idle.threshold_bytes;
    idle.look_again_at =
        due ? 0 : reached + (free_bytes - idle.threshold_bytes) / SNUG_GRANULE_BYTES + 1;
    return due;
}

static size_t left_free(void)
{
    size_t total = 0;

    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        total += space->bytes;
    }
    return total - snug_heap.live_bytes;
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    (void)visitor;
    if (event != SNUG_EVENT_END || snug_extras.giving_way) {
        return;
    }

    const struct holes holes = measure_holes();
    /* A slide that stopped short of its budget has done all that the pins allow. */
    const bool more_to_move = !snug_heap.sliding || (snug_extras.move_budget &&
                                                     snug_extras.moved_bytes >= idle.budget_bytes);
    idle.slide_pays = more_to_move && holes.largest_bytes < left_free() / 4;
    idle.threshold_bytes = holes.total_bytes / 2;
    idle.look_again_at = 0;
}

/* Under the lock. */
static void install(void)
{
    idle.extension.on = on_event;
    if (snug_extend(&idle.extension)) {
        snug_use_extended();
        snug_extras.pacer = pacer;
        idle.feed = NULL;
        idle.work_waiting = NULL;
        idle.budget_bytes = DEFAULT_BUDGET_BYTES;
        idle.slide_pays = false;
        idle.look_again_at = 0;
        idle.threshold_bytes = left_free() / 2;
    }
}

static void *step(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    bool worked = false;

    (void)a, (void)b;
    snug_lock();
    if (!snug_heap.collecting) {
        install();
        snug_extras.may_give_way = true;
        worked = idle.slide_pays || is_due();
        if (worked && !snug_extras.giving_way) {
            snug_extras.move_budget = idle.budget_bytes;
            snug_heap.collector->collect(stack_pointer, idle.slide_pays);
            snug_extras.move_budget = 0;
            snug_heap.idle_collections += !snug_extras.giving_way;
        }
        snug_extras.may_give_way = false;
        snug_extras.giving_way = false;
    }
    snug_unlock();
    return worked ? &idle : NULL;
}

bool snug_idle(void)
{
    return snug_may_call() && snug_port_enter(0, 0, step);
}

void snug_set_idle(size_t move_budget_bytes, bool (*work_waiting)(void))
{
    if (snug_may_call()) {
        snug_lock();
        install();
        idle.budget_bytes = move_budget_bytes ? move_budget_bytes : 1;
        idle.work_waiting = work_waiting;
        snug_unlock();
    }
}

void snug_on_collecting(void (*feed)(void))
{
    if (snug_may_call()) {
        snug_lock();
        install();
        idle.feed = feed;
        snug_unlock();
    }
}
