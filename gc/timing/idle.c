/* Idle collection.
 *
 * A collection is due once the program has allocated clearly more than is left. So it comes at most
 * twice as often as a full heap would bring one, and a slide is part of it and never an extra.
 * Allocation keeps no count, so that is worked out from the holes that are gone, less those that
 * were too small for their requests. Holes that allocation last had to leave do not count. */
#include "../collect/collect.h"
#include "../heap/checks.h"
#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/search.h"

#include "../snug_idle.h"

enum {
    DEFAULT_MOVE_BUDGET_BYTES = 4096,
    IDLE_BATCH = 14,         /* leaves time to give way and to switch tasks, within 2,000 cycles */
    HOLES_FOR_EACH_CALL = 8, /* what a call with nothing to do measures, on average */
};

static struct {
    struct snug_feature feature;
    bool is_stepping, gives_way;
    bool (*work_waiting)(void);
    size_t budget_bytes;
    size_t stranded_bytes; /* the holes that were left when an allocation had to collect */
    size_t supply_bytes;   /* those that the last collection left, less that and the waste since */
    snug_address searched; /* the waste from here up has been found */
    /* Nothing is measured until the run has come down to here, or after this many calls. */
    snug_address look_at;
    size_t calls_to_skip;
    uint32_t collections;
    int32_t usual_batch;
} idling;

/* The bytes in all holes, unless it has to give way. */
static SNUG_FAST size_t measure_holes(void)
{
    int32_t credit = 0;
    size_t bytes = 0;
    size_t holes = 0;

    SNUG_EACH_SPACE(space) {
        for (const struct snug_hole *hole = space->holes; hole; hole = hole->next, holes++) {
            const uint32_t header = *snug_header_of((snug_address)hole);

            if (SNUG_UNLIKELY(!snug_hole_is_sound(hole, header))) {
                snug_damaged((snug_address)hole);
            }
            bytes += snug_field_bytes(header);
            if (SNUG_UNLIKELY(--credit < 0) && (credit = snug_poll(), idling.gives_way)) {
                break;
            }
        }
    }
    idling.calls_to_skip = idling.stranded_bytes ? 0 : holes / HOLES_FOR_EACH_CALL;
    return bytes;
}

/* Where the run has come down to, in the first space. */
static snug_address run_position(void)
{
    return snug_heap.space.holes ? snug_hole_extent(snug_heap.space.holes).to
                                 : snug_heap.space.base;
}

/* The size of the filler at `item` if it has a hole's check, or no room for one; else 0. */
static size_t former_hole_bytes(snug_address item)
{
    const size_t bytes = snug_search_end(&snug_heap.space, item) - item;

    (void)snug_pace(3);
    return bytes == SNUG_GRANULE_BYTES ||
                   snug_hole_is_sound((const struct snug_hole *)item, *snug_header_of(item))
               ? bytes
               : 0;
}

/* Takes what the run has passed over out of the supply. */
static void discount_waste(snug_address position)
{
    while (idling.searched > position && !idling.gives_way) {
        const snug_address origin = snug_block_origin(idling.searched - 1);
        uint32_t starts = snug_block_of(&snug_heap.space, origin)->starts;

        (void)snug_pace(starts ? 20 : 2);
        while (starts) {
            const snug_address item = snug_take_highest(origin, &starts);

            if (item < idling.searched && snug_is_free(*snug_header_of(item)) && item >= position) {
                const size_t waste = former_hole_bytes(item);

                idling.supply_bytes -= waste < idling.supply_bytes ? waste : idling.supply_bytes;
            }
        }
        idling.searched = origin > position ? origin : position;
    }
}

/* A little under half, since neither the waste nor what a collection frees is known exactly. */
SNUG_STEP size_t due_below_bytes(void)
{
    return idling.stranded_bytes + idling.supply_bytes / 16 * 7;
}

static bool collection_is_due(void)
{
    snug_withdraw_run();

    const snug_address position = run_position();
    const size_t left = measure_holes();
    if (left < due_below_bytes()) {
        discount_waste(position);
    }

    const bool is_due = idling.gives_way || left < due_below_bytes();
    const size_t spare = left - due_below_bytes();
    idling.look_at = is_due || spare > position ? 0 : position - spare;
    idling.calls_to_skip = is_due ? 0 : idling.calls_to_skip;
    return is_due;
}

/* Raises the start of the window until a slide would move about `budget` bytes. Returns what is
 * left of that. An object moves if it lies below a dead one, or may fit above a pin. */
static size_t narrow_to_budget(struct snug_space *space, size_t budget)
{
    const snug_address top = space->from + space->span;
    snug_address above = top;
    size_t room = 0;
    bool moves = false;

    for (snug_address origin = snug_block_origin(top); budget && above > space->from;
         origin -= SNUG_BLOCK_BYTES) {
        for (uint32_t starts = snug_block_of(space, origin)->starts; starts;) {
            const snug_address item = snug_take_highest(origin, &starts);
            const size_t bytes = above - item;

            if (item >= top) {
                continue;
            }
            if (!snug_is_reached(space, item)) {
                moves = true;
                room += bytes;
            } else if (snug_stays(*snug_header_of(item))) {
                moves = false;
            } else if (moves || bytes <= room) {
                moves = true;
                budget -= bytes < budget ? bytes : budget;
            } else {
                room = 0;
            }
            above = item;
            (void)snug_pace(2);
        }
        budget = moves && budget < SNUG_BLOCK_BYTES ? 0 : budget;
        (void)snug_pace(1);
    }
    space->from = above;
    space->span = top - above;
    return budget;
}

static SNUG_APART void follow_phases(enum snug_event event)
{
    if (event == SNUG_ON_END) {
        idling.is_stepping = false;

        const size_t bytes = measure_holes();
        idling.stranded_bytes = idling.stranded_bytes < bytes ? idling.stranded_bytes : 0;
        idling.supply_bytes = bytes - idling.stranded_bytes;
        idling.searched = run_position();
        idling.calls_to_skip = 0;
    } else if (event == SNUG_ON_SETTLE) {
        idling.stranded_bytes = 0;
        if (idling.is_stepping) {
            snug_heap.batch = idling.usual_batch; /* it is too late to give way */
        } else if (snug_heap.effort != SNUG_THOROUGH) {
            idling.stranded_bytes = measure_holes();
        }
    } else if (event == SNUG_ON_PINNED && idling.is_stepping) {
        size_t budget = idling.budget_bytes;

        SNUG_EACH_SPACE(space) {
            budget = narrow_to_budget(space, budget);
        }
    }
}

static SNUG_FAST void follow_collection(enum snug_event event)
{
    const struct snug_scheduler *const scheduler = snug_heap.scheduler;

    if (snug_heap.phase == SNUG_RECLAIMING) {
        follow_phases(event);
    } else if (event == SNUG_ON_POLL && idling.is_stepping &&
               ((scheduler && scheduler->task_waiting && scheduler->task_waiting()) ||
                (idling.work_waiting && idling.work_waiting()))) {
        idling.gives_way = true;
        snug_heap.phase = snug_is_collecting() ? SNUG_GIVING_WAY : SNUG_AT_REST;
    }
}

static void count_idle(struct snug_stats *stats)
{
    stats->idle_collections = idling.collections;
}

static void lock_for_idle(void)
{
    static const struct snug_hooks hooks = {.on = follow_collection,
                                            .events = SNUG_EVENT(SETTLE) | SNUG_EVENT(PINNED) |
                                                      SNUG_EVENT(END) | SNUG_EVENT(POLL),
                                            .count = count_idle};

    snug_lock();
    if (snug_attach(&idling.feature, sizeof idling, &hooks)) {
        idling.budget_bytes = DEFAULT_MOVE_BUDGET_BYTES;
        idling.supply_bytes = 0 - snug_heap.live_bytes;
        SNUG_EACH_SPACE(space) {
            idling.supply_bytes += space->end - space->base;
        }
    }
}

/* The hole that spares a slide. Free memory is in pieces if none is a quarter of it, or if an
 * eighth of it was of no use to allocation. */
SNUG_STEP size_t wanted_granules(void)
{
    const size_t most = snug_heap.space.free_granules / 8 * 7;
    const size_t supply = idling.supply_bytes / SNUG_GRANULE_BYTES;

    return supply < most ? most : supply / 4;
}

static void *idle_step(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    bool is_due = false;

    (void)a, (void)b;
    lock_for_idle();
    if (!snug_is_collecting()) {
        idling.usual_batch = snug_heap.batch;
        snug_heap.batch = snug_heap.credit = IDLE_BATCH;
        idling.is_stepping = true;
        is_due = collection_is_due();
        if (is_due && !idling.gives_way) {
            snug_heap.stack_pointer = stack_pointer;
            (void)snug_collect_gathering(SNUG_MINOR, wanted_granules(), 0, SIZE_MAX);
            idling.collections += !idling.gives_way;
        }
        idling.is_stepping = idling.gives_way = false;
        snug_heap.batch = idling.usual_batch;
    }
    snug_unlock();
    return is_due ? &idling : NULL;
}

/* What a chip that wakes for every tick pays. A race only makes it look sooner or later. */
static bool is_too_soon(void)
{
    const uint32_t interrupts = snug_port_mask();
    const snug_address hole = (snug_address)snug_heap.run.holes;
    const uint32_t header = hole ? *snug_header_of(hole) : 0;
    const size_t granules = (size_t)(snug_heap.run.cursor - snug_heap.run.limit);

    snug_port_restore(interrupts);

    const size_t calls_to_skip = idling.calls_to_skip;
    if (calls_to_skip && hole > idling.look_at) {
        idling.calls_to_skip = calls_to_skip - 1;
        return true;
    }
    return idling.feature.hooks &&
           granules * SNUG_GRANULE_BYTES + snug_field_bytes(header) >= due_below_bytes();
}

SNUG_APART bool snug_idle(void)
{
    return snug_may_call() && !is_too_soon() && snug_port_enter(0, 0, idle_step);
}

SNUG_APART void snug_set_idle(size_t move_budget_bytes, bool (*work_waiting)(void))
{
    if (snug_may_call()) {
        lock_for_idle();
        idling.budget_bytes = move_budget_bytes ? move_budget_bytes : 1;
        idling.work_waiting = work_waiting;
        snug_unlock();
    }
}
