/* What a program writes: pointers, near misses and plain data, each where the rules allow it. */
#include "program.h"

enum {
    DENSE_WORDS = 64
};

/* ---- Values ---- */

struct object *any_object(void)
{
    return world.count ? &world.objects[pick(world.count)] : NULL;
}

/* To its start, with a tag, just past its end, or anywhere between. */
uintptr_t pointer_into(const struct object *object)
{
    const size_t limit = object->data_bytes - touches_next(object);

    switch (pick(8)) {
    case 0:
        return object->address + limit;
    case 1:
        return object->address + pick(limit + 1);
    case 2:
        return object->address + pick(4) % (limit + 1);
    default:
        return object->address;
    }
}

static uintptr_t any_pointer(void)
{
    const struct object *const object = any_object();

    if (!object || one_in(16)) {
        return one_in(2) ? 0 : (uintptr_t)&habits + pick(8);
    }
    return pointer_into(object);
}

/* Also free memory, headers, the heap's tables and the edges of a region. */
uintptr_t any_address(void)
{
    const struct bank *const bank = &world.banks[pick(world.bank_count)];
    const struct object *const object = any_object();

    switch (pick(8)) {
    case 0:
    case 1:
        return bank->region + pick(bank->region_end - bank->region);
    case 2:
        return (one_in(2) ? bank->base : bank->end) + pick(24) - 12;
    case 3:
        return object ? object->address - pick(16) : 0;
    default:
        return any_pointer();
    }
}

/* No run of these bytes is an address on any board. */
static uintptr_t plain_data(void)
{
    return (uintptr_t)(noise() * 0x100000001ULL & 0x0707070707070707ULL);
}

static bool may_pin(void)
{
    return habits.pinning_odds && one_in(habits.pinning_odds);
}

static uintptr_t value_for(enum role role)
{
    if (role == SLOT) {
        return one_in(4) ? 0 : any_pointer();
    }
    return (role == IGNORED ? one_in(2) : may_pin()) ? any_address() : plain_data();
}

/* ---- Stores ---- */

struct place {
    uintptr_t address;
    enum role role;
    bool is_member;
};

/* The first collection to meet a variant scans its members too. Where cells touch, that would keep
 * the cell before this one, and the model cannot tell where such a cell goes. */
static void store_at(struct place place, uintptr_t value)
{
    const struct object *const object = place.is_member ? object_at(value) : NULL;

    store(place.address, value + (object && value == object->address && touches_next(object)));
}

static struct place place_outside(void)
{
    uintptr_t address = (uintptr_t)&outside + pick(sizeof outside / WORD_BYTES) * WORD_BYTES;

    if (address < (uintptr_t)&outside.root || address == (uintptr_t)&outside.argument ||
        one_in(2)) {
        address = (uintptr_t)&outside.roots[pick(COUNT_OF(outside.roots))];
    }
    return (struct place){address, role_outside(address), false};
}

static struct place place_in(const struct object *object)
{
    const size_t words =
        object && object->shape >= SHAPE_BYTES ? object->data_bytes / WORD_BYTES : 0;

    if (!words) {
        return place_outside();
    }

    size_t offset = (one_in(8) ? words - 1 : pick(words)) * WORD_BYTES;
    if (role_in(object, offset) == TAG) {
        /* The program changes the tag, and then stores to the member. */
        store(object->address + offset + 2 * WORD_BYTES, 0);
        store(object->address + offset, plain_data());
        offset += 2 * WORD_BYTES;
    }
    return (struct place){object->address + offset, role_in(object, offset),
                          is_member(object, offset)};
}

void store_anywhere(void)
{
    const struct place place = one_in(8) ? place_outside() : place_in(any_object());

    store_at(place, value_for(place.role));
}

void drop_something(void)
{
    store(place_outside().address, 0);
}

/* Every word near either end, and a sample of those between. */
void fill(const struct object *object)
{
    const size_t words = object->data_bytes / WORD_BYTES;

    for (size_t i = 0; i < words; i += i < DENSE_WORDS || words - i < DENSE_WORDS
                                           ? 1
                                           : 1 + noise() % (words / DENSE_WORDS)) {
        if (role_in(object, i * WORD_BYTES) != SLOT) {
            store(object->address + i * WORD_BYTES, plain_data());
        }
    }
    for (size_t i = words * WORD_BYTES; i < object->data_bytes; i++) {
        ((uint8_t *)object->address)[i] = (uint8_t)plain_data();
        remember(object->address + i, 1);
    }
    for (size_t i = words ? pick_scale(words < DENSE_WORDS ? words : DENSE_WORDS) : 0; i > 0; i--) {
        const struct place place = place_in(object);

        if (one_in(habits.linking_odds)) {
            store_at(place, value_for(place.role));
        }
    }
}

/* An object that was reachable when last anyone looked, if one is soon found. */
static const struct object *likely_survivor(void)
{
    const struct object *object = any_object();

    for (int tries = 4; object && !object->target && tries > 0; tries--) {
        object = any_object();
    }
    return object;
}

/* Makes `object` reachable, most of the time. It takes over what the slot held, if it can, so that
 * the graph grows. */
void attach(struct object *object)
{
    CHECK(object);
    for (int tries = one_in(habits.keeping_odds) ? 8 : 0; tries > 0; tries--) {
        const struct object *const holder = tries == 1 ? NULL : likely_survivor();
        const struct place place = place_in(holder);
        const struct place own = place_in(object);
        const uintptr_t old = *shadow_of(place.address);

        if (holder == object || place.role == IGNORED ||
            (place.role == SLOT ? old && own.role != SLOT && holder : !may_pin())) {
            continue;
        }
        if (place.role == SLOT && own.role == SLOT && old) {
            store_at(own, old);
        }
        store_at(place, pointer_into(object));
        object->target = holder ? holder->target : object->address;
        return;
    }
}

static uintptr_t cut_from, cut_to;

static void clear_slot_into_cut(const struct object *holder, uintptr_t address, enum role role)
{
    (void)holder;
    if (role == SLOT && *shadow_of(address) >= cut_from && *shadow_of(address) < cut_to) {
        store(address, 0);
    }
}

void clear_slots_into(uintptr_t from, uintptr_t to)
{
    cut_from = from;
    cut_to = to;
    each_word_anywhere(clear_slot_into_cut);
}
