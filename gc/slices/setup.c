/* Turning slices on, and keeping up with the rest of the heap. */
#include "slices.h"

enum {
    MOST_TOP_EDGE_BYTES = 1024,
};

struct snug_slices snug_slices;

/* The end of the last fixed item that starts below `limit`. */
static snug_address find_fixed_end(snug_address limit)
{
    snug_address end = snug_heap.space.base;

    for (snug_address item = end, next; item < limit && snug_pace(2); item = next) {
        next = snug_search_end(SNUG_SLICED_SPACE, item);
        end = snug_is_fixed(*snug_header_of(item)) ? next : end;
    }
    return end;
}

static void follow_heap(enum snug_event event)
{
    if (event == SNUG_ON_KEEP) {
        snug_keep(SNUG_SLICED_SPACE, (snug_address)snug_slices.twins);
    } else if (event == SNUG_ON_RESET) {
        snug_slices.stage = SNUG_RESTING;
        snug_pause_barrier();
        snug_barrier_remove(&snug_slices.barrier);
    } else if (event == SNUG_ON_BEGIN || snug_heap.phase == SNUG_GIVING_WAY) {
        snug_make_way();
    } else if (snug_heap.collections != snug_slices.last_collection) {
        /* After a whole collection, the next begins early. */
        snug_set_trigger(snug_heap.space.free_granules * SNUG_GRANULE_BYTES, SNUG_MAX_REGION_BYTES);
        snug_slices.fixed_end = find_fixed_end(snug_slices.fixed_end);
    }
}

static void follow_change(snug_address item)
{
    const uint32_t header = *snug_header_of(item);

    if (snug_is_fixed(header)) {
        const snug_address end = item + snug_field_bytes(header);

        snug_slices.fixed_end = end > snug_slices.fixed_end ? end : snug_slices.fixed_end;
        if (snug_slices.barrier.raised_bytes && end > snug_slices.barrier.from) {
            snug_abandon_slices();
            snug_slices.wants_collection = true;
        }
    } else if (snug_slices.stage >= SNUG_SWEEPING) {
        /* A start may appear in the item that the walk is in the middle of. */
        if ((snug_slices.stage == SNUG_SWEEPING || snug_slices.stage == SNUG_SLIDING) &&
            item < snug_slices.at && snug_end_of(SNUG_SLICED_SPACE, item) > snug_slices.at) {
            snug_slices.at = snug_slices.sweep.above;
        }
        for (size_t i = 0; i < SNUG_LARGE_ITEMS; i++) {
            if (snug_slices.slide.large[i].from == item) {
                snug_slices.slide.large[i].to = item;
            }
        }
    } else if (snug_holds_pointers(header) || snug_slices.stage != SNUG_TRACING ||
               !snug_is_reached(SNUG_SLICED_SPACE, item)) {
        snug_pause_barrier();
        snug_settle(item);
        snug_resume_barrier();
    }
}

static const char *find_conflict(snug_address fixed_end)
{
    if (SNUG_CHECKED || SNUG_WIPE) {
        return "SNUG_CHECKED and SNUG_WIPE need whole collections";
    }
    /* Its real-time tasks would wait for slices, and it may set the MPU as it switches tasks. */
    if (snug_heap.scheduler && snug_heap.scheduler->on_collection) {
        return "this kernel needs whole collections";
    }
    if (fixed_end - snug_heap.space.base > snug_heap.space.end - fixed_end) {
        return "the heap's upper half has fixed blocks: turn slices on before making them";
    }
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->cells) {
            return "pools need whole collections";
        }
        if (feature->hooks->events & SNUG_EVENT(MARKED)) {
            return "weak references and finalisers need whole collections";
        }
        if (feature->hooks->events & SNUG_EVENT(RESET) && feature->hooks->roots) {
            return "banks need whole collections";
        }
    }
    return NULL;
}

/* The lowest hole that has `bytes`, and the hole before it. */
static struct snug_hole *find_room_for_tables(size_t bytes, struct snug_hole **previous)
{
    struct snug_hole *lowest = NULL;

    snug_withdraw_run();
    for (struct snug_hole *before = NULL, *hole = snug_heap.space.holes; hole;
         before = hole, hole = hole->next) {
        if (snug_hole_extent(hole).to - (snug_address)hole > bytes) {
            lowest = hole;
            *previous = before;
        }
    }
    return lowest;
}

/* Under the lock. A refusal leaves the heap as its first allocation would. */
static const char *attach_slices(void)
{
    static const struct snug_slice_hooks slice_hooks = {follow_change, &snug_slices.done.refused};
    static const struct snug_hooks hooks = {.on = follow_heap,
                                            .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(KEEP) |
                                                      SNUG_EVENT(END) | SNUG_EVENT(RESET),
                                            .wants_full = true,
                                            .slices = &slice_hooks};
    struct snug_space *const space = SNUG_SLICED_SPACE;
    struct snug_barrier *const barrier = &snug_slices.barrier;

    snug_expect_objects(); /* fixed blocks give up the memory that they hold in hand */

    const snug_address fixed_end = find_fixed_end(space->end);
    const char *reason = find_conflict(fixed_end);

    if (reason ||
        (reason = snug_barrier_choose(barrier, fixed_end, space->end - SNUG_HEADER_BYTES))) {
        return reason;
    }

    const size_t cards = space->end / SNUG_CARD_BYTES - space->base / SNUG_CARD_BYTES + 1;
    const size_t twin_bytes = (size_t)barrier->windows * SNUG_CARD_BYTES;
    const size_t bytes =
        snug_granules_for(twin_bytes + 2 * cards * sizeof(uint16_t)) * SNUG_GRANULE_BYTES;
    struct snug_hole *previous = NULL;
    const snug_address tables = (snug_address)find_room_for_tables(bytes, &previous);

    if (!tables) {
        return "the heap has no room for the tables of slices";
    }
    snug_slices.fixed_end = tables + bytes > fixed_end ? tables + bytes : fixed_end;
    snug_fit_barrier();
    if (barrier->from == barrier->to || space->end - barrier->to > MOST_TOP_EDGE_BYTES) {
        return "the MPU cannot cover the heap: end the region at a multiple of an eighth of its "
               "size, with that rounded up to a power of two";
    }

    (void)snug_attach(&snug_slices.feature, sizeof snug_slices, &hooks);
    snug_insert_range(&snug_slices.port_range, (snug_address)barrier->own.from,
                      (snug_address)barrier->own.to, SNUG_USE_SKIP);
    snug_cut(space, previous, (struct snug_extent){tables, tables + bytes});
    *snug_header_of(tables) = SNUG_KIND_FIXED_BYTES + (uint32_t)(bytes / SNUG_GRANULE_BYTES);
    snug_slices.twins = (snug_word *)tables;
    snug_slices.keys = (uint16_t *)(tables + twin_bytes);
    snug_slices.cards = cards;
    while ((space->end - space->base) >> snug_slices.key_shift >= UINT16_MAX) {
        snug_slices.key_shift++;
    }
    (void)snug_memory_is_low();
    snug_set_trigger(snug_slices.trigger.bytes, SNUG_MAX_REGION_BYTES);
    barrier->on_store = snug_on_store;
    snug_barrier_install(barrier);
    snug_heap.obtain = snug_obtain_in_slices;
    return NULL;
}

SNUG_APART const char *snug_use_slices(uint32_t (*now)(void), uint32_t longest_pause,
                                       unsigned percent)
{
    if (!now || longest_pause < 4 || longest_pause > 1 << 24 || percent < 1 || percent > 100) {
        return "slices need a clock, a pause of 4 to 2^24 counts, and 1 to 100 percent";
    }
    if (!snug_may_call()) {
        return "call snug_use_slices from a task, after snug_init";
    }
    snug_lock();

    const char *const reason = snug_is_collecting()        ? "a collection is under way"
                               : snug_slices.feature.hooks ? NULL
                                                           : attach_slices();
    if (!reason) {
        /* The rest is for the step that passes the deadline, and for switching tasks. */
        snug_slices.budget = longest_pause - longest_pause / 5;
        snug_slices.percent = percent;
        snug_slices.now = now;
    } else if (!snug_slices.feature.hooks) {
        SNUG_CLEAR(snug_slices);
    }
    snug_unlock();
    return reason;
}

struct snug_slice_stats snug_slices_done(void)
{
    return snug_slices.done;
}
