/* Turning slices on, and keeping up with the rest of the heap. */
#include "slices.h"

#include "../allocate/request.h"
#include "../heap/checks.h"
#include "../heap/roots.h"

enum {
    MOST_TOP_EDGE_BYTES = 1024,
    LEAST_PAUSE = 4, /* counts */
};

struct snug_slices snug_slices;

/* With no measure of what a collection in slices needs, the next begins early. */
static void expect_free_memory(size_t bytes)
{
    snug_slices.sweep.listed_bytes = snug_slices.trigger.last_bytes = bytes;
    snug_slices.sweep.unused_bytes = 0;
    snug_set_trigger();
}

static void follow_heap(enum snug_event event)
{
    if (event == SNUG_ON_KEEP) {
        snug_keep(SNUG_SLICED_SPACE, (snug_address)snug_slices.twins);
    } else if (event == SNUG_ON_RESET) {
        snug_slices.stage = SNUG_RESTING;
        snug_abandon_slices();
        snug_barrier_remove(&snug_slices.barrier);
    } else if (event == SNUG_ON_BEGIN || snug_heap.phase == SNUG_GIVING_WAY) {
        snug_make_way();
    } else if (snug_heap.collections != snug_slices.last_collection) {
        expect_free_memory(snug_heap.space.free_granules * SNUG_GRANULE_BYTES);
    }
}

static void follow_fixed_item(snug_address end)
{
    snug_slices.fixed_end = end > snug_slices.fixed_end ? end : snug_slices.fixed_end;
    snug_slices.sweep.fixed_end =
        end > snug_slices.sweep.fixed_end ? end : snug_slices.sweep.fixed_end;
    if (snug_slices.barrier.raised_bytes && end > snug_slices.barrier.from) {
        snug_abandon_slices();
        snug_slices.wants_collection = true;
    }
}

static void follow_change(snug_address item)
{
    const uint32_t header = *snug_header_of(item);

    if (snug_is_fixed(header)) {
        follow_fixed_item(item + snug_field_bytes(header));
    } else if (snug_slices.stage >= SNUG_SWEEPING) {
        /* A start may appear in the item that the walk is in the middle of. */
        if (snug_slices.stage == SNUG_SWEEPING || snug_slices.stage == SNUG_SLIDING) {
            snug_slices.at =
                item < snug_slices.at && snug_end_of(SNUG_SLICED_SPACE, item) > snug_slices.at
                    ? snug_slices.sweep.above
                    : snug_slices.at;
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

static void note_refusal(const char *reason)
{
    snug_slices.done.refused = reason;
}

static const char *find_conflict(void)
{
    if (SNUG_CHECKED || SNUG_WIPE) {
        return "SNUG_CHECKED and SNUG_WIPE need whole collections";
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

/* The end of the last fixed item; or 0 if that leaves much of the heap below it, uncovered. */
static snug_address find_fixed_end(void)
{
    const struct snug_space *const space = SNUG_SLICED_SPACE;
    snug_address end = space->base;
    size_t passed_bytes = 0;

    for (snug_address item = end, next; item != space->end; item = next) {
        next = snug_end_of(space, item);
        if (!snug_is_fixed(*snug_header_of(item))) {
            passed_bytes += next - item;
        } else {
            end = passed_bytes > (space->end - space->base) / 8 ? 0 : next;
        }
    }
    return end;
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

/* Under the lock. Every check comes before the first change. */
static const char *attach_slices(void)
{
    static const struct snug_slice_hooks slice_hooks = {follow_change, note_refusal};
    static const struct snug_hooks hooks = {.on = follow_heap,
                                            .events = SNUG_EVENT(BEGIN) | SNUG_EVENT(KEEP) |
                                                      SNUG_EVENT(END) | SNUG_EVENT(RESET),
                                            .wants_full = true,
                                            .slices = &slice_hooks};
    struct snug_space *const space = SNUG_SLICED_SPACE;
    struct snug_barrier *const barrier = &snug_slices.barrier;

    snug_expect_objects(); /* fixed blocks give up the memory that they hold in hand */

    const snug_address fixed_end = find_fixed_end();
    const char *reason =
        fixed_end ? find_conflict() : "turn slices on before making fixed blocks, such as stacks";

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
    expect_free_memory(snug_slices.trigger.bytes);
    barrier->on_store = snug_on_store;
    snug_barrier_install(barrier);
    snug_heap.obtain = snug_obtain_in_slices;
    return NULL;
}

const char *snug_use_slices(uint32_t (*now)(void), uint32_t longest_pause, unsigned percent)
{
    if (!now || longest_pause < LEAST_PAUSE || percent < 1 || percent > 100 ||
        longest_pause / percent > UINT32_MAX / 2000) {
        return "slices need a clock, a pause of at least 4 counts that it can time, and 1 to 100 "
               "percent";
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
        snug_clear((snug_address)&snug_slices, (snug_address)(&snug_slices + 1));
    }
    snug_unlock();
    return reason;
}

struct snug_slice_stats snug_slices_done(void)
{
    struct snug_slice_stats done;

    snug_copy(&done, &snug_slices.done, sizeof done);
    return done;
}
