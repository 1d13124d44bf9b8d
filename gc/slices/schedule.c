/* The order of the stages, the time that each slice gets, and what an allocation does that finds no
 * memory. Slices are scheduled by time, as in Metronome (Bacon, Cheng and Rajan, 2003). */
#include "slices.h"

#include "../allocate/request.h"
#include "../heap/pace.h"
#include "../heap/search.h"

enum {
    MOST_UNLISTED_GRANULES = 20,
    MOST_IDLE_LOOKS = 1 << 16, /* at a clock that has stopped */
};

static void enter_stage(enum snug_stage stage, snug_address at)
{
    snug_slices.stage = (uint8_t)stage;
    snug_slices.at = at;
}

static void come_to_rest(void)
{
    snug_slices.stage = SNUG_RESTING;
    if (snug_is_between_slices()) {
        snug_heap.effort = SNUG_FULL;
    }
}

void snug_abandon_slices(void)
{
    if (snug_slices.stage != SNUG_SWEEPING) {
        /* A store in between finds that it cannot go on. */
        if (snug_is_between_slices()) {
            snug_heap.effort = SNUG_FULL;
        }
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        come_to_rest();
        snug_pause_barrier();
    }
}

static void begin_collection(void)
{
    struct snug_space *const space = SNUG_SLICED_SPACE;

    /* Marking that was given up may have left notes, and objects grey. */
    snug_forget_searches(space);
    while (snug_heap.mark_top = snug_heap.mark_stack, snug_rescan()) {
    }
    snug_clear((snug_address)&snug_slices.mark, (snug_address)(&snug_slices.mark + 1));
    space->from = space->base;
    space->span = space->end - space->base;
    snug_slices.slide_is_next = snug_slices.wants_slide;
    snug_slices.wants_collection = snug_slices.wants_slide = false;
    snug_heap.effort = SNUG_IN_SLICES;
    snug_fit_barrier();
    enter_stage(SNUG_UNMARKING, snug_block_origin(space->base));
}

/* As snug_end_collection, and with the same rule for small gaps as the core's sweep. */
static void end_collection(void)
{
    struct snug_space *const space = SNUG_SLICED_SPACE;
    const size_t free_bytes = snug_slices.sweep.free_bytes;
    const size_t half = free_bytes / SNUG_GRANULE_BYTES / (2 * snug_slices.sweep.gaps + 1);

    come_to_rest();
    snug_set_trigger();
    snug_slices.fixed_end = snug_slices.sweep.fixed_end;
    snug_slices.done.collections++;
    snug_slices.last_collection = ++snug_heap.collections;
    snug_heap.least_hole_granules = half < SNUG_LEAST_HOLE_GRANULES ? SNUG_LEAST_HOLE_GRANULES
                                    : half < MOST_UNLISTED_GRANULES ? (uint8_t)half
                                                                    : MOST_UNLISTED_GRANULES;
    space->free_granules = free_bytes / SNUG_GRANULE_BYTES;
    snug_heap.live_bytes = space->end - space->base - free_bytes;
    snug_heap.phase = SNUG_RECLAIMING;
    snug_notify(SNUG_ON_END);
    snug_heap.phase = SNUG_AT_REST;
    if (snug_heap.live_bytes > snug_heap.peak_live_bytes) {
        snug_heap.peak_live_bytes = snug_heap.live_bytes;
    }
}

static void begin_slide(void)
{
    snug_clear((snug_address)&snug_slices.slide, (snug_address)(&snug_slices.slide + 1));
    snug_slices.slide.unslid = snug_heap.space.end;
    snug_heap.effort = SNUG_IN_SLICES;
    enter_stage(SNUG_UNKEYING, (snug_address)snug_slices.keys);
}

/* Returns whether the slice may go on. */
static bool advance_stage(void)
{
    switch (snug_slices.stage) {
    case SNUG_UNMARKING:
        if (snug_unmark_some() && snug_slices.stage == SNUG_UNMARKING) {
            snug_slices.stage = SNUG_SNAPSHOT;
            return false; /* the roots get a whole slice */
        }
        return true;
    case SNUG_SNAPSHOT:
        snug_take_snapshot();
        snug_slices.stage = SNUG_TRACING;
        return true;
    case SNUG_TRACING:
        if (snug_trace_some()) {
            snug_begin_sweep();
            snug_slices.stage = SNUG_SWEEPING;
        }
        return true;
    case SNUG_SWEEPING:
        if (snug_sweep_some(NULL)) {
            end_collection();
            if (snug_slices.slide_is_next) {
                begin_slide();
            }
        }
        return false;
    case SNUG_UNKEYING:
        if (snug_unkey_some()) {
            snug_fit_barrier();
            enter_stage(SNUG_KEYING, snug_block_origin(snug_heap.space.base));
        }
        return true;
    case SNUG_KEYING:
        if (snug_key_some()) {
            snug_begin_sweep();
            snug_heap.least_hole_granules = SNUG_LEAST_HOLE_GRANULES;
            snug_slices.stage = SNUG_SLIDING;
            return false;
        }
        return true;
    case SNUG_SLIDING:
        if (snug_slide_some()) {
            snug_slices.done.slides++;
            come_to_rest();
        }
        return false;
    default:
        return false;
    }
}

void snug_make_way(void)
{
    if (snug_slices.stage == SNUG_SWEEPING) {
        /* SWEPT: a dead object may already point to free memory. */
        snug_withdraw_run();
        do {
            (void)snug_poll();
            snug_slices.began = snug_slices.now();
        } while (!snug_sweep_some(NULL));
        come_to_rest();
    }
    snug_abandon_slices();
}

static bool has_work(void)
{
    return snug_slices.stage != SNUG_RESTING || snug_slices.wants_collection;
}

static bool is_due(void)
{
    return snug_slices.now() - snug_slices.ended >= snug_slices.rest;
}

/* The time that tasks are owed after `taken` counts of work. */
static uint32_t rest_after(uint32_t taken)
{
    const uint32_t percent = snug_slices.percent;

    return taken / percent * (100 - percent) + taken % percent * (100 - percent) / percent;
}

/* Under the lock. A slide gives way to a collection that is due. */
static void run_slice(void)
{
    snug_slices.began = snug_slices.now();
    snug_withdraw_run(); /* or a real-time task could make an object with the barrier down */
    snug_pause_barrier();
    if (snug_slices.stage == SNUG_RESTING || snug_slices.stage > SNUG_SWEEPING) {
        if (snug_memory_is_low() ||
            (snug_slices.stage == SNUG_RESTING && snug_slices.wants_collection)) {
            begin_collection();
        }
    }
    if (snug_slices.stage == SNUG_RESTING) {
        snug_slices.ended = snug_slices.now();
        snug_slices.rest = rest_after(snug_slices.budget) << snug_slices.trigger.patience;
        return;
    }
    while (advance_stage() && snug_has_time()) {
    }
    snug_slices.ended = snug_slices.now();

    const uint32_t taken = snug_slices.ended - snug_slices.began;
    snug_slices.rest = rest_after(taken);
    snug_slices.done.slices++;
    snug_slices.done.longest = taken > snug_slices.done.longest ? taken : snug_slices.done.longest;
    snug_resume_barrier();
}

static void *slice_if_due(uintptr_t is_forced, uintptr_t unused, const void *stack_pointer)
{
    (void)unused;
    snug_lock();
    if (!snug_is_collecting() && (is_forced || is_due())) {
        snug_heap.stack_pointer = stack_pointer;
        run_slice();
    }
    snug_unlock();
    return NULL;
}

bool snug_slice(void)
{
    if (!snug_slices.now || snug_port_in_interrupt()) {
        return false;
    }
    if (is_due()) {
        (void)snug_port_enter(false, 0, slice_if_due);
    }
    return has_work();
}

void snug_collect_in_slices(void)
{
    if (snug_slices.now) {
        snug_slices.wants_slide = snug_slices.wants_collection = true;
    }
}

/* A search of the holes takes long, so after the first it waits for a sweep to find one that fits.
 */
static void *try_to_take(struct snug_request *request, bool is_first)
{
    void *object = NULL;

    snug_lock();
    if (!snug_is_collecting() &&
        (is_first || snug_slices.sweep.largest_bytes >= request->granules * SNUG_GRANULE_BYTES)) {
        object = request->take(request);
        snug_slices.sweep.largest_bytes = object ? snug_slices.sweep.largest_bytes : 0;
    }
    /* The barrier may have closed its header's window before it had a start. */
    if (object && (snug_slices.stage == SNUG_UNMARKING || snug_slices.stage == SNUG_SNAPSHOT)) {
        const uint32_t interrupts = snug_port_mask();

        snug_note_block((snug_address)object);
        snug_port_restore(interrupts);
    }
    snug_unlock();
    return object;
}

/* The caller runs the slices itself, and other tasks run in between. It sees out what is under way,
 * and then one collection with a slide. */
static void *wait_for_slices(struct snug_request *request)
{
    void *object = NULL;

    snug_slices.done.waits++;
    for (int round = 0; round < 2 && !object; round++) {
        const uint32_t collections = snug_slices.done.collections;

        if (round) {
            snug_collect_in_slices();
        }
        /* Other tasks may keep slices busy for ever. */
        while (!object && has_work() && snug_slices.done.collections - collections < 2) {
            for (int looks = 0; !is_due() && looks < MOST_IDLE_LOOKS; looks++) {
            }
            (void)slice_if_due(true, 0, request->stack_pointer);
            object = try_to_take(request, false);
        }
        object = object ? object : try_to_take(request, true);
    }
    /* The sweep was enough. */
    if (object && snug_slices.stage <= SNUG_SWEEPING) {
        snug_slices.slide_is_next = false;
    }
    return object;
}

void *snug_obtain_in_slices(struct snug_request *request)
{
    if (!snug_could_fit(request)) {
        return NULL;
    }

    const uint32_t collections = snug_heap.collections;
    void *object = try_to_take(request, true);

    /* In a bare loop, or under the lock, no other task could run meanwhile. */
    if (!object && snug_heap.scheduler && !snug_heap.lock_depth) {
        object = wait_for_slices(request);
    }
    if (!object) {
        snug_slices.done.stalls += !snug_is_collecting();
        return snug_obtain(request);
    }
    if (collections != snug_heap.collections) {
        SNUG_KEEP(object);
        snug_notify(SNUG_ON_RESUME);
    }
    return object;
}
