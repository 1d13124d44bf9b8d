/* What a collection must have done, worked out from the shadow and compared with the heap. */
#include "model.h"

#include "snug_check.h"
#include "snug_walk.h"
#include "snug_weak.h"
#include "weak/watch.h"

#include <stdlib.h>
#include <string.h>

/* A smaller gap has no room for the link that would list it. */
#define LEAST_HOLE_BYTES 16U

#define EACH_OBJECT(name)                                                         \
    struct object *name = world.objects; /* NOLINT(bugprone-macro-parentheses) */ \
    (name) < world.objects + world.count;                                         \
    (name)++

/* ---- Who lives, and where they went ---- */

static size_t to_trace; /* a list through `next_to_trace`, counted from 1 */

static void reach(struct object *object, uintptr_t target)
{
    if (!object->target) {
        const struct bank *const bank = bank_of(object->cell ? target : object->address);

        CHECK(bank && target >= bank->base && target <= bank->end - object->size_bytes);
        CHECK(target % (object->cell ? WORD_BYTES : 8) == 0);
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

/* Where cells touch, the start of one is just past the end of another. */
static void hold_around(uintptr_t word)
{
    struct object *const below = object_at(word - 1);

    hold(object_at(word));
    if (below && touches_next(below)) {
        hold(below);
    }
}

/* A slot shows where its object went. Its shadow follows, so that only such changes are excused. */
static void trace_word(const struct object *holder, uintptr_t address, enum role role)
{
    any_word *const shadow = shadow_of(address);
    struct object *const object = object_at(*shadow);

    if (role == SLOT && object) {
        const uintptr_t now =
            *(const any_word *)(holder ? address - holder->address + holder->target : address);

        reach(object, now - (*shadow - object->address));
        *shadow = now;
    } else if (role == SCANNED || role == STACKED) {
        hold_around(*shadow);
    }
    if (role == STACKED) {
        hold_around(*shadow + SNUG_WINDOW_BYTES);
    }
}

static void trace_reached(void)
{
    while (to_trace) {
        const struct object *const object = &world.objects[to_trace - 1];

        to_trace = object->next_to_trace;
        each_word(object, trace_word);
    }
}

/* A minor collection takes these to be live, and leaves them where they are. */
static bool is_old(const struct object *object)
{
    return world.old_from && object->address >= world.old_from &&
           object->address < world.banks[0].end;
}

static void trace(void)
{
    for (EACH_OBJECT(object)) {
        object->target = 0;
        object->stays = false;
    }
    for (EACH_OBJECT(object)) {
        if (object->pins || object->fixed || is_old(object)) {
            hold(object);
        }
    }
    each_word(NULL, trace_word);
    trace_reached();
    for (EACH_OBJECT(object)) {
        object->strong = object->target;
    }
}

/* Nothing else may lead to a finaliser's object, so its new address is read from the record. */
static void revive(uint32_t collection)
{
    for (EACH_OBJECT(record)) {
        for (size_t i = 0;
             record->shape == SHAPE_FINALISER && record->watched && i < MAX_FINALISERS; i++) {
            if (record->target == (uintptr_t)outside.finalisers[i]) {
                struct object *const object = object_at(record->watched);

                if (!object->strong && !world.finalisers[i].due_since) {
                    world.finalisers[i].due_since = collection;
                }
                /* A resize may have passed the finaliser to a copy since. */
                if (object->address != outside.argument) {
                    reach(object, (uintptr_t)((const struct snug_watch *)record->target)->target);
                }
                record->watched = object->target;
            }
        }
    }
    trace_reached();
}

static void check_weak_references(void)
{
    for (EACH_OBJECT(weak)) {
        if (weak->shape == SHAPE_WEAK && weak->target) {
            const struct object *const object = object_at(weak->watched);

            if (object) {
                weak->watched =
                    object->strong ? weak->watched - object->address + object->target : 0;
                tally.cleared_weak += !object->strong;
            }
            CHECK_EQ(snug_weak_get((const struct snug_weak *)weak->target), weak->watched);
        }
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

/* In order from the top, each at the highest address where it meets no object that stays. */
static void check_packed(const struct bank *bank)
{
    size_t fences = world.count; /* those from here on have been passed */
    uintptr_t top = bank == world.banks && world.old_from ? world.old_from : bank->end;

    for (size_t i = world.count; i-- > 0;) {
        const struct object *const object = &world.objects[i];

        if (object->stays || bank_of(object->address) != bank) {
            continue;
        }
        for (; fences - 1 > i; fences--) {
            const struct object *const fence = &world.objects[fences - 1];

            if (fence->stays && fence->address < top) {
                if (top - object->size_bytes >= fence->address + fence->size_bytes) {
                    break;
                }
                top = fence->address;
            }
        }
        top -= object->size_bytes;
        CHECK_EQ(object->target, top);
    }
}

/* Slabs and chunks lie between the objects, so only their order is known. */
static void check_order(void)
{
    uintptr_t last = 0;

    for (EACH_OBJECT(object)) {
        tally.moved_cells += object->cell && object->target != object->address;
        if (!object->cell && !object->stays) {
            CHECK(object->target > last && object->target >= object->address);
            last = object->target;
        }
    }
}

static void check_slide(const struct snug_stats *stats)
{
    size_t pinned_objects = 0;
    size_t pinned_bytes = 0;

    for (size_t i = 0; i < world.bank_count; i++) {
        check_packed(&world.banks[i]);
    }
    for (EACH_OBJECT(object)) {
        const bool counts = object->stays && !is_old(object);

        pinned_objects += counts;
        pinned_bytes += counts ? object->size_bytes : 0;
        tally.moved += object->target != object->address;
    }
    CHECK_EQ(stats->pinned_objects, pinned_objects);
    CHECK_EQ(stats->pinned_bytes, pinned_bytes);
    tally.stayed += (uint32_t)pinned_objects;
    tally.slides++;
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

static void check_object(const struct object *object, uintptr_t now)
{
    if (object->shape >= SHAPE_BYTES) {
        check_contents(now, object->address, object->usable_bytes);
    }
}

static int by_address(const void *a, const void *b)
{
    return ((const struct object *)a)->address < ((const struct object *)b)->address ? -1 : 1;
}

static void adopt_new_addresses(void)
{
    for (EACH_OBJECT(object)) {
        check_object(object, object->target);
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
    size_t objects, own_blocks, total_bytes, free_bytes;
};

static bool is_slab(const struct snug_item *item)
{
    return strcmp(item->type_name, "pool") == 0;
}

static size_t count_cells(const struct snug_item *slab)
{
    size_t cells = 0;

    CHECK(world.pooled);
    for (EACH_OBJECT(object)) {
        if (object->address - (uintptr_t)slab->address < slab->size_bytes) {
            CHECK(object->cell);
            CHECK_EQ(snug_size((const void *)object->address), object->data_bytes);
            cells++;
        }
    }
    return cells;
}

static bool count_item(const struct snug_item *item, void *context)
{
    struct census *const census = context;

    census->total_bytes += item->size_bytes;
    if (item->free) {
        census->free_bytes += item->size_bytes;
    } else if (is_slab(item)) {
        census->objects += count_cells(item);
    } else if (item->address == census->fresh) {
        /* A collection may have made room for an object to grow where it is. */
        census->objects += (uintptr_t)item->address == outside.argument;
    } else if (item->fixed && !object_at((uintptr_t)item->address)) {
        census->own_blocks++;
    } else {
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
    /* The headroom is a block, and so are the bins of each later bank. */
    CHECK(census.own_blocks <= world.has_blocks * (world.bank_count - !world.headroom_bytes));
    CHECK_EQ(stats.total_bytes, census.total_bytes);
    CHECK(stats.free_bytes <= census.free_bytes && stats.largest_bytes <= stats.free_bytes);
    check_contents((uintptr_t)&outside, (uintptr_t)&outside, sizeof outside);
    check_guards();
}

void compare(const void *fresh)
{
    for (EACH_OBJECT(object)) {
        check_object(object, object->address);
    }
    take_census(fresh);
}

static bool has_new_pin;

static void note_new_pin(const struct object *holder, uintptr_t address, enum role role)
{
    const struct object *const object = object_at(*shadow_of(address));
    const struct object *const near = object_at(*shadow_of(address) + SNUG_WINDOW_BYTES);

    (void)holder;
    has_new_pin |= object && !object->stays && (role == SCANNED || role == STACKED);
    has_new_pin |= near && !near->stays && role == STACKED;
}

/* Whatever order was chosen; unless, on its way, an object came under a scanned word. */
static void check_nothing_is_left_to_slide(void)
{
    has_new_pin = false;
    each_word_anywhere(note_new_pin);
    for (size_t i = 0; !has_new_pin && i < world.bank_count; i++) {
        check_packed(&world.banks[i]);
    }
}

void follow_collection(void)
{
    const struct snug_stats stats = snug_stats();
    const bool exact = !world.inexact && !world.pooled && !world.has_blocks;

    if (stats.collections == world.stats.collections) {
        CHECK_EQ(stats.slides, world.stats.slides);
        return;
    }
    CHECK_EQ(stats.collections, world.stats.collections + 1);
    trace();
    revive(stats.collections);
    check_weak_references();
    drop_the_dead();
    if (world.old_from) {
        CHECK_EQ(stats.live_bytes, world.stats.live_bytes);
        ++*(stats.slides == world.stats.slides ? &tally.minor_sweeps : &tally.minor_slides);
    } else if (exact) {
        check_live_bytes(&stats);
    }
    if (stats.slides == world.stats.slides) {
        check_sweep();
    } else if (!world.reordering && !world.inexact && !world.idling) {
        exact ? check_slide(&stats) : check_order();
    }
    adopt_new_addresses();
    if (world.reordering && exact) {
        check_nothing_is_left_to_slide();
    }
    tally.rescans += stats.rescans - world.stats.rescans;
    world.stats = stats;
    world.collected = true;
}

bool settle(const void *fresh)
{
    CHECK_EQ(world.lock_depth, 0);
    follow_collection();
    if (!world.collected) {
        return false;
    }
    take_census(fresh);
    world.collected = false;
    return true;
}

/* ---- Free memory ---- */

/* The census has shown that the walk can be trusted. */
struct gaps {
    uint8_t kinds;
    uintptr_t from, to; /* the latest */
    size_t usable_bytes, largest_bytes;
    struct snug_item last_object;
    size_t above_objects;
    uintptr_t first_objects[4]; /* with a gap above */
};

static void close_gap(struct gaps *gaps)
{
    const size_t bytes = gaps->to - gaps->from;

    if (bytes >= LEAST_HOLE_BYTES) {
        gaps->usable_bytes += bytes;
        gaps->largest_bytes = bytes > gaps->largest_bytes ? bytes : gaps->largest_bytes;
    }
}

static bool note_gap(const struct snug_item *item, void *context)
{
    struct gaps *const gaps = context;
    const uintptr_t address = (uintptr_t)item->address;

    if (item->free && !(gaps->kinds & ~bank_of(address)->kinds)) {
        if (address != gaps->to) {
            close_gap(gaps);
            gaps->from = address;
        }
        gaps->to = address + item->size_bytes;
    }
    if (!item->free) {
        gaps->last_object = *item;
    } else if (address == (uintptr_t)gaps->last_object.address + gaps->last_object.size_bytes &&
               gaps->above_objects++ < COUNT_OF(gaps->first_objects)) {
        gaps->first_objects[gaps->above_objects - 1] = (uintptr_t)gaps->last_object.address;
    }
    return true;
}

static struct gaps measure_gaps(uint8_t kinds)
{
    struct gaps gaps = {.kinds = kinds};

    snug_walk(note_gap, &gaps);
    close_gap(&gaps);
    return gaps;
}

ptrdiff_t largest_fit(uint8_t kinds)
{
    const size_t bytes = measure_gaps(kinds).largest_bytes;

    return bytes >= 4 + CHECKED_BYTES ? (ptrdiff_t)(bytes - 4 - CHECKED_BYTES) : -1;
}

static bool check_no_dead_cells(const struct snug_item *item, void *context)
{
    (void)context;
    for (size_t offset = 0; is_slab(item) && offset < item->size_bytes; offset += WORD_BYTES) {
        const uintptr_t address = (uintptr_t)item->address + offset;

        CHECK(object_at(address) || !snug_size((const void *)address));
    }
    return true;
}

void compare_reports(void)
{
    const struct gaps gaps = measure_gaps(0);
    const struct snug_stats stats = snug_stats();
    const ptrdiff_t largest = largest_fit(0);
    /* Chunks may be aligned to 16, and leave a granule at each end of a bank. */
    const size_t unlisted_bytes = world.headroom_bytes + world.has_blocks * world.bank_count * 16;
    void *pins[COUNT_OF(gaps.first_objects)] = {0};

    CHECK(gaps.usable_bytes - stats.free_bytes <= unlisted_bytes);
    CHECK((size_t)(largest > 0 ? largest : 0) - stats.largest_bytes <= unlisted_bytes);
    CHECK(gaps.above_objects <= stats.pinned_objects || world.has_blocks);
    snug_walk(check_no_dead_cells, NULL);
    CHECK_EQ(snug_pins_in_the_way(pins, COUNT_OF(pins)), gaps.above_objects);
    for (size_t i = 0; i < COUNT_OF(pins); i++) {
        CHECK_EQ(pins[i], gaps.first_objects[i]);
    }
}
