/* Walks over a heap at rest. */
#include "snug_internal.h"
#include "snug_walk.h"

const char *snug_type_name(uintptr_t object, uint32_t header)
{
    static const char *const built_in[] = {"bytes", "free", "refs", "untyped", "pool"};
    const uint32_t kind = header & SNUG_TYPE_MASK;

    return kind < SNUG_KIND_DECLARED ? built_in[kind >> SNUG_TYPE_SHIFT]
                                     : snug_type_of(object, header)->name;
}

static bool walk_space(const struct snug_space *space,
                       bool (*visit)(const struct snug_item *, void *), void *context)
{
    for (uintptr_t object = space->base; object < snug_space_end(space);) {
        const uint32_t header = *snug_header_of(object);
        const bool fixed = header & SNUG_FIXED;
        const struct snug_item item = {
            .address = (const void *)object,
            .size_bytes = snug_size_of(space, object, header),
            .type_name = snug_type_name(object, header),
            .pins = fixed ? 0 : header >> SNUG_HOLDS_SHIFT,
            .free = snug_is_free(header),
            .fixed = fixed,
        };

        if (!visit(&item, context)) {
            return false;
        }
        object += item.size_bytes;
    }
    return true;
}

void snug_walk(bool (*visit)(const struct snug_item *item, void *context), void *context)
{
    if (!snug_may_call()) {
        return;
    }
    snug_lock();
    if (!snug_heap.collecting) {
        snug_seal();
        for (const struct snug_space *space = &snug_heap.space;
             space && walk_space(space, visit, context); space = space->next) {
        }
    }
    snug_unlock();
}

struct pin_search {
    void **pins;
    size_t capacity, count;
    uintptr_t gap_end;
};

static bool note_pin(const struct snug_item *item, void *context)
{
    struct pin_search *const search = context;

    if (item->free) {
        search->gap_end = (uintptr_t)item->address + item->size_bytes;
    } else if ((uintptr_t)item->address == search->gap_end) {
        if (search->count < search->capacity) {
            search->pins[search->count] = (void *)search->gap_end;
        }
        search->count++;
    }
    return true;
}

size_t snug_pins_in_the_way(void **pins, size_t capacity)
{
    struct pin_search search = {pins, capacity, 0, 0};

    snug_walk(note_pin, &search);
    return search.count;
}
