/* A program's allocations, resizes and discards, and what each must return. */
#include "program.h"

#include "heap/features.h"
#include "snug_data.h"
#include "snug_reserve.h"

#include <string.h>

static bool in_hook;
static void *reserved_buffer;
static struct snug_reserve reserve = {&reserved_buffer, 1, 0, 0, 0};

/* ---- Allocating ---- */

size_t any_size(void)
{
    static const uint16_t edges[] = {256, 512, 1024, 2048, 4096, 6144, 8192};
    const struct bank *const bank = &world.banks[pick(world.bank_count)];

    switch (pick(habits.settling ? 1024 : 32)) {
    case 0:
        return pick_scale(habits.most_bytes);
    case 1:
        return habits.most_bytes > 8192 ? edges[pick(COUNT_OF(edges))] + 8 - pick(32) : 0;
    case 2:
        return one_in(8) ? bank->end - bank->base + 8 - pick(24) : 0;
    case 3:
        return one_in(4) ? (size_t)(largest_fit(0) + 1) + pick(2) - (largest_fit(0) > 0) : 0;
    default:
        return pick(habits.usual_bytes + 1);
    }
}

static size_t any_count(const struct shape *shape)
{
    return one_in(3) ? shape->single : any_size() / shape->element_bytes;
}

void check_zero(uintptr_t from, uintptr_t to)
{
    const uint8_t *const bytes = (const uint8_t *)from;

    CHECK(from >= to || (bytes[0] == 0 && memcmp(bytes, bytes + 1, to - from - 1) == 0));
}

static bool could_ever_fit(size_t data_bytes, uint8_t kinds)
{
    for (const struct bank *bank = world.banks; bank < world.banks + world.bank_count; bank++) {
        if (!(kinds & ~bank->kinds) && data_bytes + CHECKED_BYTES + 4 <= bank->end - bank->base) {
            return true;
        }
    }
    return false;
}

/* A request fails at once if it is hopeless, and otherwise only if a slide leaves no gap for it. */
static void check_refusal(size_t data_bytes, uint8_t kinds, const struct snug_stats *before)
{
    if (could_ever_fit(data_bytes, kinds)) {
        CHECK(world.stats.slides != before->slides);
        CHECK(world.hook_calls ||
              largest_fit(kinds) < (ptrdiff_t)(data_bytes + world.headroom_bytes));
        CHECK(world.hook_calls || snug_stats().failed_bytes - data_bytes < WORD_BYTES);
        tally.failures++;
    } else {
        CHECK_EQ(world.stats.collections, before->collections);
    }
}

static struct object *welcome(struct object *object)
{
    if (object->shape != SHAPE_BYTES) {
        check_zero(object->address, object->address + object->usable_bytes);
    }
    remember(object->address, object->usable_bytes);
    world.newest = object->address;
    fill(object);
    attach(object);
    return object;
}

static void allocate_by(enum way way)
{
    size_t index = pick(shape_count);

    while (!(habits.shapes >> index & 1)) {
        index = (index + 1) % shape_count;
    }
    if (way == WAY_TRY && index <= SHAPE_REFS) {
        index = SHAPE_BYTES;
    }

    const struct shape *const shape = &shapes[index];
    const bool pooled = index >= shape_count - POOLED_SHAPES;
    const size_t count = (way == WAY_TRY && index != SHAPE_BYTES) || (pooled && !one_in(16))
                             ? shape->single
                             : any_count(shape);
    const size_t data_bytes = shape->fixed_bytes + count * shape->element_bytes;
    const uint8_t kinds = way == WAY_IN_BANK ? (uint8_t)pick(4) : 0;
    const struct snug_stats before = world.stats;
    const void *const fresh = shape->allocate(count, way, kinds);

    CHECK(!settle(fresh) || way != WAY_TRY);
    if (fresh) {
        const bool cell = snug_find((uintptr_t)fresh).extent.to;

        CHECK(!cell || (pooled && count == 1 && way != WAY_IN_BANK));
        welcome(cell ? add_cell((uintptr_t)fresh, index)
                     : add_object((uintptr_t)fresh, index, data_bytes));
        CHECK(!(kinds & ~bank_of((uintptr_t)fresh)->kinds));
    } else if (way != WAY_TRY) {
        check_refusal(data_bytes, kinds, &before);
        drop_something();
    }
}

void allocate(void)
{
    allocate_by(WAY_ORDINARY);
}

void try_allocate(void)
{
    allocate_by(WAY_TRY);
}

void allocate_in_bank(void)
{
    allocate_by(WAY_IN_BANK);
}

void allocate_the_largest(void)
{
    const size_t bytes = snug_stats().largest_bytes;

    if (bytes) {
        const void *const fresh = snug_bytes(bytes);

        if (!fresh) {
            /* Where pins split the headroom, its pieces are counted as free. */
            CHECK(world.headroom_bytes && settle(NULL));
            return;
        }
        /* Only a collection hands freed fixed blocks to the collected side. */
        CHECK(!settle(fresh) || habits.features & FIXED_BLOCKS || habits.stressed);
        remember((uintptr_t)fresh, add_object((uintptr_t)fresh, SHAPE_BYTES, bytes)->usable_bytes);
    }
}

static bool on_out_of_memory(size_t size_bytes)
{
    CHECK(!in_hook && ++world.hook_calls <= 8);
    /* Until there has been a collected object, no request for a fixed block collects. */
    CHECK(settle(NULL) || !snug_heap.obtain);
    CHECK_EQ(snug_stats().failed_bytes, size_bytes);
    in_hook = true;
    drop_something();
    if (one_in(3)) {
        allocate();
    }
    if (one_in(4)) {
        collect();
    }
    in_hook = false;
    return !one_in(5);
}

void set_hook(void)
{
    snug_on_out_of_memory(one_in(2) ? on_out_of_memory : NULL);
}

void use_reserve(void)
{
    if (reserved_buffer) {
        object_at((uintptr_t)snug_reserve_take(&reserve))->reserved = false;
        CHECK(!snug_reserve_take(&reserve));
        return;
    }
    reserve.size_bytes = pick(habits.usual_bytes + 1);

    const bool filled = snug_reserve_fill(&reserve);
    CHECK_EQ(filled, reserved_buffer != NULL);
    settle(reserved_buffer);
    if (filled) {
        struct object *const object =
            welcome(add_object((uintptr_t)reserved_buffer, SHAPE_BYTES, reserve.size_bytes));

        object->pins = 1;
        object->reserved = true;
    }
}

void drain_reserve(void)
{
    snug_reserve_drain(&reserve);
}

/* ---- Resizing ---- */

static void check_resized(uintptr_t result, uintptr_t original, size_t data_bytes)
{
    struct object *object = object_at(original);
    const size_t kept = data_bytes < object->data_bytes ? data_bytes : object->data_bytes;

    CHECK(memcmp((const void *)result, shadow_of(original), kept) == 0);
    if (result == original && SNUG_CHECKED) {
        return; /* pinned, and left as it was */
    }
    if (result == original) {
        tally.grown_in_place += data_bytes > object->usable_bytes;
        set_size(object, data_bytes);
    } else {
        CHECK(!object->pins && !(bank_of(original)->kinds & ~bank_of(result)->kinds &
                                 (world.bank_count > 1 ? 0xFF : 0)));
        object = add_object(result, object->shape, data_bytes);
        pass_finalisers(original, result);
        tally.copied++;
    }
    if (object->shape != SHAPE_BYTES) {
        const size_t unit = shapes[object->shape].fixed_bytes ? WORD_BYTES : 1;

        check_zero(result + (kept + unit - 1) / unit * unit, result + object->usable_bytes);
    }
    remember(result, object->usable_bytes);
    attach(object);
}

void resize(void)
{
    const struct object *object = object_at(world.newest);

    object = object && one_in(2) ? object : any_object();
    if (!object || object->fixed) {
        CHECK(!object || !snug_resize((void *)object->address, 8));
        return;
    }

    if (object->shape < SHAPE_BYTES) {
        return;
    }

    const struct object was = *object;
    const struct shape *const shape = &shapes[was.shape];
    const size_t count = any_count(shape);
    /* A declared type never has less than one of itself. */
    const size_t least = was.shape > SHAPE_REFS ? shape->single : 0;
    const size_t asked_bytes =
        shape->fixed_bytes + (count > least ? count : least) * shape->element_bytes;
    /* A flexible type is resized by whole words. */
    const size_t unit = shape->fixed_bytes ? WORD_BYTES : 1;
    const size_t data_bytes = (asked_bytes + unit - 1) / unit * unit;
    const struct snug_stats before = world.stats;

    if (is_watched(was.address + data_bytes + 1, was.address + was.size_bytes)) {
        return;
    }
    if (data_bytes < was.data_bytes) {
        clear_slots_into(was.address + data_bytes + 1, was.address + was.size_bytes);
    }
    store((uintptr_t)&outside.argument, was.address);

    const void *const result =
        snug_resize((void *)was.address, shape->fixed_bytes + count * shape->element_bytes);
    settle(result);
    store((uintptr_t)&outside.argument, 0);
    if (result) {
        check_resized((uintptr_t)result, was.address, data_bytes);
        return;
    }
    CHECK(data_bytes > was.usable_bytes || SNUG_CHECKED);
    if (!was.pins) {
        check_refusal(data_bytes, world.bank_count > 1 ? bank_of(was.address)->kinds : 0, &before);
    }
}

/* Takes an array of references to be the items of a full vector, and pushes a null. */
void grow_vector(void)
{
    const struct object *const object = any_object();

    if (!object || object->shape != SHAPE_REFS || SNUG_CHECKED) {
        return;
    }

    const uintptr_t items = object->address;
    const size_t count = object->usable_bytes / WORD_BYTES;
    SNUG_VECTOR(void *) vector = {(void **)items, count, count};

    snug_on_out_of_memory(NULL); /* a vector asks for ever less, which the hook does not expect */
    store((uintptr_t)&outside.argument, items);

    const bool grew = snug_vector_push(&vector, NULL);
    settle(grew ? vector.items : NULL);
    store((uintptr_t)&outside.argument, 0);
    CHECK(vector.count == count + grew && vector.capacity >= vector.count);
    if (grew) {
        check_resized((uintptr_t)vector.items, items, vector.capacity * WORD_BYTES);
        tally.grown_vectors++;
    } else {
        CHECK_EQ(vector.items, items);
    }
}

/* ---- Discarding ---- */

void discard(void)
{
    struct object *const object = any_object();

    if (!object || object->shape == SHAPE_FINALISER) {
        return;
    }

    const uintptr_t address = object->address;
    if (object->pins || object->fixed || has_finaliser(object)) {
        CHECK(!snug_discard((void *)address));
        return;
    }
    clear_slots_into(address, address + object->size_bytes);
    CHECK(snug_discard((void *)address) && !snug_size((const void *)address));
    object->watched = 0;
    clear_weak_references(address, address + object->size_bytes);
    remove_object(object);
    CHECK(!settle(NULL));
    tally.discarded++;
}
