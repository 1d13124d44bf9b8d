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
    uint32_t nothing_due_at; /* a fingerprint, or 0 */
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

/* Measures the free memory, until there is `enough` or the collector must give way. */
static struct holes measure_holes(size_t enough)
{
    const size_t run = snug_run_bytes();
    struct holes holes = {run, run};
    unsigned count = 0;

    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        for (uintptr_t hole = space->holes; hole && holes.total_bytes < enough;
             hole = next_hole(hole)) {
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

/* Changes when memory is allocated: from the run, or else from the hole at a rover. It is too
 * small a number to pass for an address in RAM. */
static uint32_t fingerprint(void)
{
    uintptr_t sum = (snug_heap.collections * 8191U + snug_heap.limit) * 8191U + snug_heap.cursor;

    /* While there is a run, the first space's rover may lie in it. */
    for (const struct snug_space *space = snug_heap.limit ? snug_heap.space.next : &snug_heap.space;
         space; space = space->next) {
        const uintptr_t hole = *space->rover;

        sum = sum * 8191U + hole * 31U + (hole ? hole_size(space, hole) : 0);
    }
    return (uint32_t)(sum << 1 | 1) & 0x00FFFFFFU;
}

/* Walks the holes only if something has changed, so that asking often costs a sleepy chip little.
 */
static bool is_due(void)
{
    const uint32_t now = fingerprint();

    if (now == idle.nothing_due_at) {
        return false;
    }

    const bool due = measure_holes(idle.threshold_bytes).total_bytes < idle.threshold_bytes;
    idle.nothing_due_at = due ? 0 : now;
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

    const struct holes holes = measure_holes(SIZE_MAX);
    /* A slide that stopped short of its budget has done all that the pins allow. */
    const bool more_to_move = !snug_heap.sliding || (snug_extras.move_budget &&
                                                     snug_extras.moved_bytes >= idle.budget_bytes);
    idle.slide_pays = more_to_move && holes.largest_bytes < left_free() / 4;
    idle.threshold_bytes = holes.total_bytes / 2;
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
        idle.nothing_due_at = 0;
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
