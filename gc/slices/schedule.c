/* The order of the stages, the time that each slice gets, and what an allocation does that finds no
 * memory. Slices are scheduled by time, as in Metronome (Bacon, Cheng and Rajan, 2003). */
#include "slices.h"

enum {
    MOST_IDLE_LOOKS = 1 << 16, /* at a clock that has stopped */
};

/* A store in between finds that it cannot go on. */
static void come_to_rest(void)
{
    if (snug_is_between_slices()) {
        snug_heap.effort = SNUG_FULL;
    }
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_slices.stage = SNUG_RESTING;
}

void snug_abandon_slices(void)
{
    if (snug_slices.stage != SNUG_SWEEPING) {
        come_to_rest();
        snug_pause_barrier();
    }
}

/* For a stage that goes up the heap behind the barrier. */
static void begin_pass(enum snug_stage stage)
{
    snug_fit_barrier();
    snug_slices.stage = (uint8_t)stage;
    snug_slices.at = snug_block_origin(snug_heap.space.base);
}

static void begin_collection(void)
{
    /* Marking that was given up may have left notes, and objects grey. */
    snug_forget_searches(SNUG_SLICED_SPACE);
    while (snug_heap.mark_top = snug_heap.mark_stack, snug_rescan()) {
    }
    SNUG_CLEAR(snug_slices.mark);
    snug_slices.slide_is_next = snug_slices.wants_slide;
    snug_slices.wants_collection = snug_slices.wants_slide = false;
    snug_heap.effort = SNUG_IN_SLICES;
    snug_open_window(SNUG_SLICED_SPACE);
    begin_pass(SNUG_UNMARKING);
}

static void end_collection(void)
{
    const size_t before = snug_slices.trigger.last_bytes, unused = snug_slices.sweep.unused_bytes;

    come_to_rest();
    snug_heap.space.free_granules = snug_slices.sweep.free_bytes / SNUG_GRANULE_BYTES;
    snug_slices.last_collection = snug_heap.collections + 1;
    snug_tell_scheduler(true);
    snug_end_collection(true); /* which keeps the statistics, and tells the other features */
    snug_set_trigger(snug_slices.sweep.listed_bytes, before > unused ? before - unused : 0);
    snug_slices.done.collections++;
    if (snug_slices.slide_is_next) {
        SNUG_CLEAR(snug_slices.slide);
        snug_slices.slide.unslid = snug_heap.space.end;
        snug_slices.at = (snug_address)snug_slices.keys;
        snug_slices.stage = SNUG_UNKEYING;
        snug_heap.effort = SNUG_IN_SLICES;
    }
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
        }
        return false;
    case SNUG_UNKEYING:
        if (snug_unkey_some()) {
            begin_pass(SNUG_KEYING);
        }
        return true;
    case SNUG_KEYING:
        if (snug_key_some()) {
            snug_begin_sweep();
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
        return false; /* the collection was given up */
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

SNUG_INLINE bool has_work(void)
{
    return snug_slices.stage != SNUG_RESTING || snug_slices.wants_collection;
}

static bool is_due(void)
{
    const snug_address cursor = (snug_address)snug_heap.run.cursor * SNUG_GRANULE_BYTES;
    const bool can_wait = !has_work() && cursor - 1 >= snug_slices.trigger.look_at;
    const unsigned patience = can_wait ? snug_slices.trigger.patience : 0;

    return (snug_slices.now() - snug_slices.ended) >> patience >= snug_slices.rest;
}

/* Under the lock. A slide gives way to a collection that is due. */
static void run_slice(void)
{
    snug_slices.began = snug_slices.now();
    snug_withdraw_run(); /* or a real-time task could make an object with the barrier down */
    snug_pause_barrier();

    const bool rests = snug_slices.stage == SNUG_RESTING;
    const bool measures =
        rests || (snug_slices.stage > SNUG_SWEEPING && snug_slices.done.slices % 16 == 0);
    if (measures && (snug_memory_is_low() || (rests && snug_slices.wants_collection))) {
        begin_collection();
    }

    const bool works = snug_slices.stage != SNUG_RESTING;
    /* A slice that slides needs all its time. */
    while (works && !(measures && snug_slices.stage == SNUG_SLIDING) && advance_stage() &&
           snug_has_time()) {
    }
    snug_slices.ended = snug_slices.now();

    const uint32_t taken = snug_slices.ended - snug_slices.began, percent = snug_slices.percent;
    snug_slices.rest = (works ? taken : snug_slices.budget) * (100 - percent) / percent;
    snug_slices.done.slices += works;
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

SNUG_APART bool snug_slice(void)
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
    snug_slices.wants_slide = snug_slices.wants_collection = snug_slices.now != NULL;
}

/* A search of the holes is slow, so after the first it waits for a sweep to find one that fits. */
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

        snug_retrace((snug_address)object);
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

    snug_slices.trigger.look_at += request->granules * SNUG_GRANULE_BYTES;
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
