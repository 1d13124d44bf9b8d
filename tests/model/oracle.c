/* What a collection must have done, worked out from the shadow and compared with the heap. */
#include "model.h"

#include "snug_check.h"
#include "snug_walk.h"

#include <stdlib.h>
#include <string.h>

/* A smaller gap has no room for the link that would list it. */
#define LEAST_HOLE_BYTES (2 * WORD_BYTES)

#define EACH_OBJECT(name)                                                         \
    struct object *name = world.objects; /* NOLINT(bugprone-macro-parentheses) */ \
    (name) < world.objects + world.count;                                         \
    (name)++

/* ---- Who lives, and where they went ---- */

static size_t to_trace; /* a list through `next_to_trace`, counted from 1 */

static void reach(struct object *object, uintptr_t target)
{
    if (!object->target) {
        const struct bank *const bank = bank_of(object->address);

        CHECK(target % 8 == 0 && target >= bank->base && target <= bank->end - object->size_bytes);
        object->target = target;
        object->next_to_trace = (uint16_t)to_trace;
        to_trace = (size_t)(object - world.objects) + 1;
    }
    /* Every pointer to an object agrees on where it is. */
    CHECK_EQ(target, object->target);
}

static void hold(struct object *object)
{
    if (object) {
        object->stays = true;
        reach(object, object->address);
    }
}

/* A slot shows where its object went. Its shadow follows, so that only such changes are excused. */
static void trace_word(const struct object *holder, uintptr_t address, enum role role)
{
    snug_word *const shadow = shadow_of(address);
    struct object *const object = object_at(*shadow);

    if (role == SLOT && object) {
        const uintptr_t now =
            *(const snug_word *)(holder ? address - holder->address + holder->target : address);

        reach(object, now - (*shadow - object->address));
        *shadow = now;
    } else if (role == SCANNED || role == STACKED) {
        hold(object);
    }
    if (role == STACKED) {
        hold(object_at(*shadow + SNUG_WINDOW_BYTES));
    }
}

static void trace(void)
{
    for (EACH_OBJECT(object)) {
        object->target = 0;
        object->stays = false;
    }
    for (EACH_OBJECT(object)) {
        if (object->pins || object->fixed) {
            hold(object);
        }
    }
    each_word(NULL, trace_word);
    while (to_trace) {
        const struct object *const object = &world.objects[to_trace - 1];

        to_trace = object->next_to_trace;
        each_word(object, trace_word);
    }
}

static void drop_the_dead(void)
{
    struct object *kept = world.objects;

    for (EACH_OBJECT(object)) {
        if (object->target && !object->freed) {
            *kept++ = *object;
        }
    }
    world.count = (size_t)(kept - world.objects);
}

/* ---- Where they should have gone ---- */

/* In order, each at the lowest address where it meets no object that stays. Returns the bytes
 * moved; from `budget` of them on, the rest may be left where they are. */
static size_t check_packed(const struct bank *bank, size_t moved_bytes, size_t budget)
{
    const struct object *fence = world.objects;
    uintptr_t to = bank->base;

    for (EACH_OBJECT(object)) {
        if (object->stays || bank_of(object->address) != bank) {
            continue;
        }
        if (moved_bytes >= budget) {
            CHECK_EQ(object->target, object->address);
            continue;
        }
        for (; fence < object; fence++) {
            if (fence->stays && fence->address >= to) {
                if (to + object->size_bytes <= fence->address) {
                    break;
                }
                to = fence->address + fence->size_bytes;
            }
        }
        CHECK_EQ(object->target, to);
        to += object->size_bytes;
        moved_bytes += object->target == object->address ? 0 : object->size_bytes;
    }
    return moved_bytes;
}

static void check_slide(const struct snug_stats *stats)
{
    const size_t budget = world.move_budget ? world.move_budget : SIZE_MAX;
    size_t moved_bytes = 0;
    size_t pinned_objects = 0;
    size_t pinned_bytes = 0;

    for (size_t i = 0; i < world.bank_count; i++) {
        moved_bytes = check_packed(&world.banks[i], moved_bytes, budget);
    }
    for (EACH_OBJECT(object)) {
        pinned_objects += object->stays;
        pinned_bytes += object->stays ? object->size_bytes : 0;
        tally.moved += object->target != object->address;
    }
    CHECK_EQ(stats->pinned_objects, pinned_objects);
    CHECK_EQ(stats->pinned_bytes, pinned_bytes);
    tally.stayed += (uint32_t)pinned_objects;
    tally.slides++;
    tally.bounded_slides += moved_bytes >= budget;
}

static void check_sweep(void)
{
    for (EACH_OBJECT(object)) {
        CHECK_EQ(object->target, object->address);
    }
    tally.sweeps++;
}

static void check_live_bytes(const struct snug_stats *stats)
{
    const size_t peak = world.stats.peak_live_bytes;
    size_t live_bytes = 0;

    for (EACH_OBJECT(object)) {
        live_bytes += object->size_bytes;
    }
    CHECK_EQ(stats->live_bytes, live_bytes);
    CHECK_EQ(stats->peak_live_bytes, live_bytes > peak ? live_bytes : peak);
}

/* ---- What they hold ---- */

static void check_contents(uintptr_t now, uintptr_t before, size_t bytes)
{
    const uint8_t *const actual = (const uint8_t *)now;
    const uint8_t *const expected = (const uint8_t *)shadow_of(before);

    if (memcmp(actual, expected, bytes) != 0) {
        size_t offset = 0;

        while (actual[offset] == expected[offset]) {
            offset++;
        }
        check_note("address", now);
        check_note("offset", offset);
        CHECK_EQ(actual[offset], expected[offset]);
    }
}

static int by_address(const void *a, const void *b)
{
    return ((const struct object *)a)->address < ((const struct object *)b)->address ? -1 : 1;
}

static void adopt_new_addresses(void)
{
    for (EACH_OBJECT(object)) {
        check_contents(object->target, object->address, object->usable_bytes);
    }
    for (EACH_OBJECT(object)) {
        if (object->address != object->target) {
            object->address = object->target;
            remember(object->address, object->usable_bytes);
        }
    }
    qsort(world.objects, world.count, sizeof *world.objects, by_address);
}

/* ---- The heap's own account ---- */

struct census {
    const void *fresh;
    size_t objects, total_bytes, free_bytes;
};

static bool count_item(const struct snug_item *item, void *context)
{
    struct census *const census = context;

    census->total_bytes += item->size_bytes;
    if (item->free) {
        census->free_bytes += item->size_bytes;
    } else if (item->address != census->fresh) {
        const struct object *const object = object_at((uintptr_t)item->address);

        CHECK(object); /* or else a dead one was kept */
        CHECK_EQ(item->address, object->address);
        CHECK_EQ(item->size_bytes, object->size_bytes);
        CHECK_EQ(item->pins, object->pins);
        CHECK_EQ(item->fixed, object->fixed);
        CHECK(strcmp(item->type_name, shapes[object->shape].name) == 0);
        census->objects++;
    }
    return true;
}

static void verify(void)
{
    struct snug_damage damage;

    if (!snug_verify(&damage)) {
        check_fail(__FILE__, __LINE__, damage.what);
    }
}

static void take_census(const void *fresh)
{
    struct census census = {.fresh = fresh};
    const struct snug_stats stats = snug_stats();

    verify();
    snug_walk(count_item, &census);
    CHECK_EQ(census.objects, world.count);
    CHECK_EQ(stats.total_bytes, census.total_bytes);
    CHECK(stats.free_bytes <= census.free_bytes && stats.largest_bytes <= stats.free_bytes);
    check_contents((uintptr_t)&outside, (uintptr_t)&outside, sizeof outside);
    check_guards();
}

void compare(const void *fresh)
{
    for (EACH_OBJECT(object)) {
        check_contents(object->address, object->address, object->usable_bytes);
    }
    take_census(fresh);
}

bool settle(const void *fresh)
{
    const struct snug_stats stats = snug_stats();

    CHECK_EQ(world.lock_depth, 0);
    if (stats.collections == world.stats.collections) {
        CHECK_EQ(stats.slides, world.stats.slides);
        return false;
    }
    trace();
    drop_the_dead();
    if (stats.slides == world.stats.slides) {
        check_sweep();
    } else if (!world.inexact) {
        check_slide(&stats);
    }
    if (!world.inexact) {
        check_live_bytes(&stats);
    }
    adopt_new_addresses();
    take_census(fresh);
    tally.rescans += stats.rescans - world.stats.rescans;
    world.stats = stats;
    return true;
}

/* ---- Free memory ---- */

struct gaps {
    size_t usable_bytes, largest_bytes;
    size_t below_objects;
    uintptr_t first_objects[4]; /* with a gap below */
};

static void add_gap(struct gaps *gaps, size_t bytes)
{
    if (bytes >= LEAST_HOLE_BYTES) {
        gaps->usable_bytes += bytes;
        gaps->largest_bytes = bytes > gaps->largest_bytes ? bytes : gaps->largest_bytes;
    }
}

static struct gaps measure_gaps(uint8_t kinds)
{
    struct gaps gaps = {0};

    for (const struct bank *bank = world.banks; bank < world.banks + world.bank_count; bank++) {
        uintptr_t at = bank->base;

        if (kinds & ~bank->kinds) {
            continue;
        }
        for (EACH_OBJECT(object)) {
            if (bank_of(object->address) != bank) {
                continue;
            }
            add_gap(&gaps, object->address - at);
            if (object->address != at && gaps.below_objects++ < COUNT_OF(gaps.first_objects)) {
                gaps.first_objects[gaps.below_objects - 1] = object->address;
            }
            at = object->address + object->size_bytes;
        }
        add_gap(&gaps, bank->end - at);
    }
    return gaps;
}

ptrdiff_t largest_fit(uint8_t kinds)
{
    const size_t bytes = measure_gaps(kinds).largest_bytes;

    return bytes ? (ptrdiff_t)bytes - 4 : -1;
}

void compare_reports(void)
{
    const struct gaps gaps = measure_gaps(0);
    const struct snug_stats stats = snug_stats();
    void *pins[COUNT_OF(gaps.first_objects)] = {0};

    CHECK(gaps.usable_bytes - stats.free_bytes <= world.headroom_bytes);
    CHECK((gaps.largest_bytes ? gaps.largest_bytes - 4 : 0) - stats.largest_bytes <=
          world.headroom_bytes);
    CHECK_EQ(snug_pins_in_the_way(pins, COUNT_OF(pins)), gaps.below_objects);
    for (size_t i = 0; i < COUNT_OF(pins); i++) {
        CHECK_EQ(pins[i], gaps.first_objects[i]);
    }
}
