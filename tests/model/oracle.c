/* What a collection must have done, worked out from the shadow and compared with the heap. */
#include "model.h"

#include "snug_weak.h"
#include "weak/watch.h"

#include <stdlib.h>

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

/* On some processors, a compiler may hold an address that far outside a large object. */
static void hold_if_spanned(uintptr_t address)
{
    struct object *const object = SNUG_OVERSHOOT_BYTES ? object_at(address) : NULL;

    if (object && address + SNUG_OVERSHOOT_BYTES < object->address + object->size_bytes) {
        hold(object);
    }
}

/* A task may be half way through changing the tag and the member of such a variant. */
static bool is_held(const struct object *object)
{
    for (size_t i = 0; i <= COUNT_OF(outside.stack); i++) {
        const uintptr_t word = *shadow_of((uintptr_t)outside.stack + i * WORD_BYTES);

        if (word - object->address + SNUG_WINDOW_BYTES < object->size_bytes + SNUG_WINDOW_BYTES) {
            return true;
        }
    }
    return object->pins;
}

/* A slot shows where its object went. Its shadow follows, so that only such changes are excused. */
static void trace_word(const struct object *holder, uintptr_t address, enum role role)
{
    any_word *const shadow = shadow_of(address);
    struct object *const object = object_at(*shadow);

    if (role == SLOT && holder && is_member(holder, address - holder->address) && is_held(holder)) {
        role = SCANNED;
        tally.held_members++;
    }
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
        hold_if_spanned(*shadow - 2 * SNUG_OVERSHOOT_BYTES);
        hold_if_spanned(*shadow + SNUG_OVERSHOOT_BYTES);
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
    uintptr_t top = bank->slid_to;

    for (size_t i = world.count; i-- > 0;) {
        const struct object *const object = &world.objects[i];

        if (object->stays || bank_of(object->address) != bank) {
            continue;
        }
        if (object->address >= bank->slid_to) {
            CHECK_EQ(object->target, object->address);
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
        pinned_objects += object->stays;
        pinned_bytes += object->stays ? object->size_bytes : 0;
        tally.moved += object->target != object->address;
    }
    if (world.was_thorough) {
        CHECK_EQ(stats->pinned_objects, pinned_objects);
        CHECK_EQ(stats->pinned_bytes, pinned_bytes);
    }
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

/* ---- Following a collection ---- */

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
    } else if (stats.slides == world.stats.slides + 1 && !world.reordering && !world.inexact &&
               !world.idling) { /* a second slide may find other pins than the first */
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
    for (size_t i = world.count; i-- > 0;) {
        if (world.objects[i].freed) {
            remove_object(&world.objects[i]);
        }
    }
    take_census(fresh);
    world.collected = false;
    return true;
}
