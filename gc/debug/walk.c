/* Walks over a heap at rest. */
#include "shared.h"

#include "../heap/checks.h"
#include "../heap/holes.h"
#include "../heap/search.h"
#include "../snug_walk.h"

const char *snug_kind_name(uint32_t header)
{
    static const char *const built_in[] = {"bytes", "free", "refs", "untyped", "pool"};

    header = snug_plain_kind(header);
    if (!snug_is_declared(header)) {
        return built_in[header >> SNUG_KIND_SHIFT];
    }

    const struct snug_type *const type =
        snug_first_type + ((header - SNUG_KIND_DECLARED) >> SNUG_KIND_SHIFT);
    return (uintptr_t)type < (uintptr_t)snug_types_end ? type->name : NULL;
}

const char *snug_item_name(struct snug_extent item)
{
    const uint32_t header = *snug_header_of(item.from);
    const char *const name =
        snug_kind(header) == SNUG_KIND_FIXED_NAMED ? *snug_name_slot(item) : NULL;

    return name ? name : snug_kind_name(header);
}

static void walk_items(bool (*visit)(const struct snug_item *, void *), void *context)
{
    snug_withdraw_run();
    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(extent, space, space->base, space->end) {
            const uint32_t header = *snug_header_of(extent.from);
            const struct snug_item item = {
                .address = (const void *)extent.from,
                .size_bytes = extent.to - extent.from,
                .type_name = snug_item_name(extent),
                .pins = snug_pin_count(header),
                .free = snug_is_unused(header),
                .fixed = snug_is_fixed(header) && !snug_is_unused(header),
            };

            if (!item.type_name) {
                snug_damaged(extent.from);
            }
            if (!visit(&item, context)) {
                return;
            }
        }
    }
}

SNUG_APART void snug_walk(bool (*visit)(const struct snug_item *item, void *context), void *context)
{
    if (snug_may_call()) {
        snug_lock();
        if (!snug_is_collecting()) {
            walk_items(visit, context);
        }
        snug_unlock();
    }
}

struct pins_below_gaps {
    void **pins;
    size_t capacity, count;
    struct snug_extent last_object;
};

static bool note_pin_below_gap(const struct snug_item *item, void *context)
{
    struct pins_below_gaps *const found = context;
    const snug_address address = (snug_address)item->address;

    if (!item->free) {
        found->last_object = (struct snug_extent){address, address + item->size_bytes};
    } else if (address == found->last_object.to) {
        if (found->count < found->capacity) {
            found->pins[found->count] = (void *)found->last_object.from;
        }
        found->count++;
    }
    return true;
}

SNUG_APART size_t snug_pins_in_the_way(void **pins, size_t capacity)
{
    struct pins_below_gaps found = {pins, capacity, 0, {0, 0}};

    snug_walk(note_pin_below_gap, &found);
    return found.count;
}
