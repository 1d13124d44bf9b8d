/* An object's size, and resizing: in place where the memory allows, else by a copy. */
#include "request.h"

#include "../heap/checks.h"
#include "../heap/features.h"
#include "../heap/holes.h"

static struct snug_extent extent_of(snug_address object)
{
    const uint32_t header = *snug_header_of(object);

    return (struct snug_extent){object, snug_is_fixed(header)
                                            ? object + snug_field_bytes(header)
                                            : snug_end_of(snug_space_of(object), object)};
}

SNUG_APART size_t snug_size(const void *pointer)
{
    const snug_address address = (snug_address)pointer;
    const struct snug_cell found = snug_find(address);
    snug_address end = found.extent.to;

    if (found.extent.from && !end) {
        const struct snug_extent object = extent_of(found.extent.from);

        end = snug_kind(found.header) == SNUG_KIND_FIXED_NAMED
                  ? (snug_address)snug_name_slot(object)
                  : object.from + snug_data_bytes(object);
    }
    SNUG_KEEP(pointer);
    return address < end ? end - address : 0;
}

/* The data that an object of `header`'s kind needs for `data_bytes`: whole elements. */
static size_t whole_elements(snug_address object, uint32_t header, size_t data_bytes)
{
    size_t element = snug_kind(header) == SNUG_KIND_REFS ? sizeof(void *) : 1;

    if (snug_is_declared(header)) {
        const struct snug_type *const type = snug_type_of(object, header);

        if (data_bytes <= type->size_bytes) {
            return type->size_bytes;
        }
        element = type->flags & SNUG_TYPE_IS_FLEXIBLE ? sizeof(void *) : type->size_bytes;
    }
    return element == 1 ? data_bytes : (data_bytes + element - 1) / element * element;
}

/* Moves the end of `object` up to `end`, if a filler reaches that far. */
static bool grow(struct snug_space *space, struct snug_extent object, snug_address end)
{
    if (object.to == space->end || !snug_is_free(*snug_header_of(object.to))) {
        return false;
    }
    snug_withdraw_run();

    const struct snug_extent filler = {object.to, snug_end_within(space, object.to, end)};
    if ((filler.to && filler.to < end) || !snug_is_free(*snug_header_of(object.to))) {
        return false;
    }

    struct snug_hole *previous;
    if (snug_is_listed(space, object.to, &previous)) {
        snug_cut(space, previous, (struct snug_extent){object.to, end});
    } else if (snug_is_between_slices()) {
        return false;
    } else if (filler.to != end) {
        *snug_header_of(end) = SNUG_KIND_FREE;
        snug_set_start(space, end);
    }
    snug_touch(object.to);
    snug_clear_start(space, object.to);
    return true;
}

static void shrink(struct snug_space *space, struct snug_extent object, snug_address end)
{
    *snug_header_of(end) = SNUG_KIND_FREE;
    snug_set_start(space, end);
    if (object.to - end >= SNUG_MEDIUM_GRANULES * SNUG_GRANULE_BYTES && !snug_is_between_slices()) {
        (void)snug_release(space, (struct snug_extent){end, object.to});
    }
}

/* Under the lock. The checked build keeps a guard at the end of each object, so it always copies.
 */
static bool resize_in_place(snug_address start, size_t data_bytes, uint32_t kind)
{
    struct snug_space *const space = snug_space_of(start);
    const struct snug_extent object = {start, snug_end_of(space, start)};
    const snug_address end = start + snug_granules_for(data_bytes) * SNUG_GRANULE_BYTES;
    const snug_address old_data_end = snug_data_end(object);
    const snug_address kept = start + data_bytes < old_data_end ? start + data_bytes : old_data_end;

    SNUG_ASSERT_LOCKED();
    /* Finding a hole's place in the list costs more than copying a small object. */
    const bool may_grow = end - start >= SNUG_MEDIUM_GRANULES * SNUG_GRANULE_BYTES ||
                          snug_pin_count(*snug_header_of(start));

    if (snug_is_between_slices()) {
        snug_tell_slices(start);
    }
    if (SNUG_CHECKED || snug_is_collecting() ||
        (end > object.to && !(may_grow && grow(space, object, end)))) {
        return false;
    }
    if (SNUG_WIPE) {
        snug_clear(kept, old_data_end);
    }
    /* Stale pointers in the slack would keep objects alive, and come back on growth. */
    if (kind != SNUG_KIND_BYTES) {
        snug_touch(start);
        snug_clear(kept, end - SNUG_HEADER_BYTES);
    }
    if (end < object.to) {
        shrink(space, object, end);
    }
    ((volatile uint8_t *)start)[-1] = (uint8_t)(kind >> 24); /* it may now be compound */
    return true;
}

struct resize_request {
    struct snug_request request;
    snug_address object;
};

/* A collection may free the memory after a large object, so each try looks there first. */
static void *take_in_place_or_anew(struct snug_request *request)
{
    const snug_address object = ((struct resize_request *)request)->object;

    return resize_in_place(object, request->data_bytes, request->kind) ? (void *)object
                                                                       : snug_take_object(request);
}

static void *obtain_room(uintptr_t context, uintptr_t unused, const void *stack_pointer)
{
    struct resize_request *const resize = (struct resize_request *)context;

    (void)unused;
    resize->request.stack_pointer = stack_pointer;

    void *const room = snug_meet(&resize->request);
    return (snug_address)room == resize->object
               ? room
               : snug_finish(room, resize->request.data_bytes, resize->request.kind);
}

/* The object itself if it can grow after all; else a new one in memory of the same kinds. */
static void *find_room(struct snug_cell found, size_t data_bytes, uint32_t kind)
{
    struct resize_request resize = {{data_bytes, snug_granules_for(data_bytes + SNUG_GUARD_BYTES),
                                     kind, snug_space_of(found.extent.from)->kinds, 0,
                                     found.extent.to ? snug_take_object : take_in_place_or_anew,
                                     NULL},
                                    found.extent.from};

    return resize.request.kinds || resize.request.granules >= SNUG_LARGE_GRANULES
               ? snug_port_enter((uintptr_t)&resize, 0, obtain_room)
               : snug_allocate(data_bytes, kind);
}

SNUG_APART void *snug_resize(void *pointer, size_t size_bytes)
{
    const snug_address object = (snug_address)pointer;

    if (!pointer) {
        return snug_alloc(size_bytes);
    }
    if (!snug_may_call() || size_bytes >= SNUG_MAX_REGION_BYTES) {
        return NULL;
    }

    const struct snug_cell found = snug_find(object);
    if (found.extent.from != object || snug_is_fixed(found.header)) {
        return NULL;
    }

    const uint32_t kind =
        snug_kind(found.header) | (snug_is_declared(found.header) ? SNUG_KIND_COMPOUND : 0);
    size_bytes = whole_elements(object, found.header, size_bytes);

    /* A cell cannot grow, so it becomes an ordinary array of its type. */
    snug_lock();
    const bool done = found.extent.to ? size_bytes <= found.extent.to - object
                                      : resize_in_place(object, size_bytes, kind);
    snug_unlock();
    if (done) {
        return pointer;
    }

    const size_t old_bytes = snug_size(pointer);
    if (snug_pin_count(found.header)) {
        return size_bytes <= old_bytes ? pointer : NULL;
    }

    void *const result = find_room(found, size_bytes, kind);
    SNUG_KEEP(pointer);
    if (result && result != pointer) {
        snug_copy(result, pointer, old_bytes < size_bytes ? old_bytes : size_bytes);
        SNUG_EACH_FEATURE(feature) {
            if (feature->hooks->replace) {
                (void)feature->hooks->replace(object, (snug_address)result);
            }
        }
    }
    return result;
}
