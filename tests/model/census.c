/* The heap at rest, as its walks and statistics tell of it, compared with the model. */
#include "model.h"

#include "snug_check.h"
#include "snug_walk.h"

#include <string.h>

/* A smaller gap has no room for the link that would list it. */
#define LEAST_HOLE_BYTES 16U

/* ---- What the objects hold ---- */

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

void check_object(const struct object *object, uintptr_t now)
{
    if (object->shape >= SHAPE_BYTES) {
        check_contents(now, object->address, object->usable_bytes);
    }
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

void take_census(const void *fresh)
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
