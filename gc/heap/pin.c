/* Explicit pins. The count lives in the object's header, so any number of objects may have one.
 *
 * An interrupt may unpin in the middle of a collection, having stored the pointer anywhere. So an
 * object keeps SNUG_PINNED, and stays a root, until the next collection begins. */
#include "checks.h"
#include "features.h"
#include "pace.h"
#include "roots.h"
#include "search.h"

static struct snug_feature pin_feature;

/* A space has up to 32 zones, and `pin_zones` has a bit for each that may hold a pinned object. */
static unsigned zone_shift(const struct snug_space *space)
{
    const uint32_t last = (uint32_t)(space->end - snug_block_origin(space->base));

    return 27 - snug_port_leading_zeros(last | (32 * SNUG_BLOCK_BYTES - 1));
}

/* Calls `visit` for each object that has SNUG_PINNED, and forgets the zones that have none. */
static void each_pinned(struct snug_space *space, const struct snug_visitor *visitor,
                        void (*visit)(const struct snug_visitor *, struct snug_space *,
                                      snug_address))
{
    const unsigned shift = zone_shift(space);

    for (uint32_t zones = space->pin_zones; zones; zones &= zones - 1) {
        const uint32_t zone = zones & -zones;
        snug_address origin = snug_block_origin(space->base) +
                              ((size_t)(31 - snug_port_leading_zeros(zone)) << shift);
        const snug_address zone_end = origin + ((size_t)1 << shift);
        bool has_pins = false;

        for (; origin < zone_end && origin < space->end; origin += SNUG_BLOCK_BYTES) {
            uint32_t starts = snug_block_of(space, origin)->starts;

            if (!snug_pace(starts ? 30 : 1)) {
                return;
            }
            for (; starts; starts &= starts - 1) {
                const snug_address object = snug_highest(origin, starts);

                if (object < space->end && snug_has_flag(*snug_header_of(object), SNUG_PINNED)) {
                    visit(visitor, space, object);
                    has_pins = true;
                    if (!snug_pace(8)) {
                        return;
                    }
                }
            }
        }
        space->pin_zones &= has_pins ? ~0U : ~zone;
    }
}

static void show_pinned(const struct snug_visitor *visitor, struct snug_space *space,
                        snug_address object)
{
    const uint32_t header = *snug_header_of(object);

    snug_visit_object(visitor, object);
    /* Its field has no room for a link, so the chain of old objects passes it by. */
    if (snug_heap.phase == SNUG_MARKING && object >= space->from + space->span &&
        snug_holds_pointers(header)) {
        snug_heap.saw_scanned_word = true;
        snug_visit_pointers(visitor, header, object,
                            snug_search_end(space, object) - SNUG_HEADER_BYTES);
    }
}

static void show_pins(const struct snug_visitor *visitor)
{
    snug_name_holder(visitor, SNUG_HELD_BY_PIN, NULL);
    SNUG_EACH_SPACE(space) {
        if (visitor->words) {
            each_pinned(space, visitor, show_pinned);
        }
    }
}

/* The object is as any other again. If it is old, it is missing from the chain. */
static void end_pin(snug_address object)
{
    if (snug_holds_pointers(*snug_header_of(object))) {
        snug_touch(object);
    }
    snug_clear_flag(object, SNUG_PINNED);
}

static void end_stale_pin(const struct snug_visitor *visitor, struct snug_space *space,
                          snug_address object)
{
    (void)visitor, (void)space;
    if (!snug_pin_count(*snug_header_of(object))) {
        end_pin(object);
    }
}

static void end_stale_pins(enum snug_event event)
{
    (void)event;
    if (snug_heap.has_stale_pins) {
        snug_heap.has_stale_pins = false;
        SNUG_EACH_SPACE(space) {
            each_pinned(space, NULL, end_stale_pin);
        }
        snug_heap.has_stale_pins |= snug_heap.phase == SNUG_GIVING_WAY;
    }
}

/* Adds `change` to the pins of what `address` points to in `object`, which has SNUG_PINNED. */
static bool count_pin(snug_address object, snug_address address, int change, unsigned least)
{
    volatile uint8_t *const count = (volatile uint8_t *)snug_header_of(object);

    if (snug_kind(*snug_header_of(object)) == SNUG_KIND_CELLS) {
        const int owners = snug_cell_hooks(object)->count_pin(object, address, change);

        if (owners != change) {
            return owners == 0;
        }
    }

    const uint32_t interrupts = snug_port_mask();
    const unsigned now = *count + (unsigned)change;
    const bool ok = *count >= least && now <= SNUG_PIN_COUNT;

    if (ok) {
        *count = (uint8_t)now;
    }
    snug_port_restore(interrupts);
    return ok;
}

/* Under the lock. */
static void begin_pin(snug_address object)
{
    static const struct snug_hooks hooks = {
        .on = end_stale_pins, .events = SNUG_EVENT(BEGIN), .roots = show_pins};
    struct snug_space *const space = snug_space_of(object);

    SNUG_ASSERT_LOCKED();
    if (!pin_feature.hooks) {
        (void)snug_attach(&pin_feature, sizeof pin_feature, &hooks);
    }
    if (snug_holds_pointers(*snug_header_of(object))) {
        snug_touch(object);
    }
    if (snug_is_between_slices()) {
        snug_tell_slices(object);
    }
    space->pin_zones |= 1U << ((object - snug_block_origin(space->base)) >> zone_shift(space));
    snug_set_flag(object, SNUG_PINNED);
}

SNUG_APART bool snug_pin(const void *pointer)
{
    const snug_address address = (snug_address)pointer;
    const snug_address object = snug_object_at(address);
    const uint32_t header = object ? *snug_header_of(object) : 0;

    if (!object || snug_is_fixed(header)) {
        return object != 0;
    }
    if (snug_pin_count(header) && count_pin(object, address, 1, 1)) {
        return true;
    }
    if (!snug_may_call()) {
        return false;
    }
    snug_lock();

    bool ok = !snug_is_collecting();
    if (ok) {
        begin_pin(object);
        ok = count_pin(object, address, 1, 0);
        snug_heap.has_stale_pins |= !ok;
    }
    snug_unlock();
    SNUG_KEEP(pointer);
    return ok;
}

/* With no lock held by anyone, nobody else is at work on the header or the old objects. */
static void end_pin_if_idle(snug_address object)
{
    const uint32_t interrupts = snug_port_mask();
    const uint32_t header = *snug_header_of(object);

    if (snug_heap.lock_depth || snug_is_between_slices() ||
        (header & SNUG_FIELD_MASK) != (SNUG_FLAGGED | SNUG_PINNED) ||
        (header >= SNUG_KIND_REFS && object >= snug_heap.old.from)) {
        snug_heap.has_stale_pins = true;
    } else {
        *snug_header_of(object) = snug_kind(header);
    }
    snug_port_restore(interrupts);
}

SNUG_APART bool snug_unpin(const void *pointer)
{
    const snug_address address = (snug_address)pointer;
    const snug_address object = snug_object_at(address);
    const uint32_t header = object ? *snug_header_of(object) : 0;

    if (snug_is_fixed(header)) {
        return true;
    }

    const bool ok = snug_pin_count(header) && count_pin(object, address, -1, 1);
    if (ok && !snug_pin_count(*snug_header_of(object))) {
        end_pin_if_idle(object);
    }
    if (SNUG_CHECKED && !ok) {
        snug_misuse("unpin without a pin", pointer);
    }
    SNUG_KEEP(pointer);
    return ok;
}
