/* Explicit pins. The count lives in the object's header, so any number of objects may be held.
 *
 * An interrupt may unpin in the middle of a collection, having stored the pointer in a queue. The
 * object is safe because all held objects are marked and pinned before any root is read. */
#include "lookup.h"

enum {
    MAX_HOLDS = 255
};

/* A collection finds held objects by a walk, from `held_from` to `held_to`. It skips the zones, of
 * up to 32 in a space, whose bit here is clear. All spaces share the bits. Under the lock. */
static uint32_t held_zones;

SNUG_INLINE unsigned zone_shift(const struct snug_space *space)
{
    return 30U - space->forward_shift;
}

SNUG_INLINE uint32_t zone_bit(const struct snug_space *space, uintptr_t object)
{
    return 1U << ((object - space->base) >> zone_shift(space));
}

/* The first start from `address` on in its block, or else the next block. */
SNUG_INLINE uintptr_t seek(const struct snug_space *space, uintptr_t address)
{
    const uint32_t starts = *snug_start_word(space->starts, address) << snug_start_index(address);

    return starts ? address + (size_t)__builtin_clz(starts) * SNUG_GRANULE_BYTES
                  : (address | (SNUG_BLOCK_BYTES - 1)) + 1;
}

/* Narrows the space's range, and adds its zones to `*zones`; unless marking gives way. */
static bool pin_held_objects(struct snug_space *space, const struct snug_visitor *visitor,
                             uint32_t *zones)
{
    const uintptr_t zone_mask = ((uintptr_t)1 << zone_shift(space)) - 1;
    uintptr_t first = 0;
    uintptr_t last = 0;

    for (uintptr_t object = space->held_from; object < space->held_to;) {
        const uint32_t zone = zone_bit(space, object);
        const uintptr_t zone_end = space->base + ((object - space->base) | zone_mask) + 1;
        const uintptr_t end = zone_end < space->held_to ? zone_end : space->held_to;

        if (!snug_pace(60)) {
            return false;
        }
        if (!(held_zones & zone)) {
            object = zone_end;
            continue;
        }
        if (!snug_is_start(space->starts, object)) {
            object = seek(space, object);
            continue;
        }
        while (object < end) {
            const uint32_t header = *snug_header_of(object);

            if (SNUG_UNLIKELY(header >> SNUG_HOLDS_SHIFT)) {
                const snug_word pointer = object;

                visitor->words(&pointer, &pointer + 1);
                first = first ? first : object;
                last = object + 1;
                *zones |= header & SNUG_FIXED ? -zone : zone;
                snug_pace(140);
            }
            object += snug_size_of(space, object, header);
            if (!snug_pace(40)) {
                return false;
            }
        }
    }
    space->held_from = first;
    space->held_to = last;
    return true;
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    uint32_t zones = 0;

    if (event != SNUG_EVENT_HOLD) {
        return;
    }
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        if (!pin_held_objects(space, visitor, &zones)) {
            return;
        }
    }
    held_zones = zones;
}

SNUG_HOT void note(struct snug_space *space, uintptr_t object, uint32_t zones)
{
    static struct snug_extension extension = {.on = on_event, .allows_short = true};

    held_zones |= zones;
    if (SNUG_UNLIKELY(!space->held_to)) {
        snug_extend(&extension);
        space->held_from = object;
    }
    if (object < space->held_from) {
        space->held_from = object;
    }
    if (object >= space->held_to) {
        space->held_to = object + 1;
    }
}

/* This takes in every zone above too: fixed blocks gather at the top, and are split upwards. */
void snug_note_held(struct snug_space *space, uintptr_t object)
{
    note(space, object, -zone_bit(space, object));
}

/* Adds `change` to the count of holds if it is now from `least` to `most`. */
SNUG_HOT bool count(uintptr_t object, int change, unsigned least, unsigned most)
{
    volatile uint8_t *const holds = snug_holds_of(object);
    const uint32_t interrupts = snug_port_mask();
    const unsigned now = *holds;
    const bool ok = now >= least && now <= most;

    if (SNUG_LIKELY(ok)) {
        *holds = (uint8_t)((int)now + change);
    }
    snug_port_restore(interrupts);
    return ok;
}

bool snug_pin(const void *pointer)
{
    const uintptr_t object = snug_look_up((uintptr_t)pointer);

    if (!object) {
        return false;
    }
    if (SNUG_UNLIKELY(snug_is_slab(*snug_header_of(object)))) {
        return snug_cells(object)->hold(object, (uintptr_t)pointer, 1);
    }
    if (SNUG_UNLIKELY(*snug_holds_of(object)) &&
        ((*snug_header_of(object) & SNUG_FIXED) || count(object, 1, 1, MAX_HOLDS - 1))) {
        return true;
    }
    if (!snug_may_call()) {
        return false;
    }
    snug_lock();

    const bool ok = SNUG_LIKELY(!snug_heap.collecting) && count(object, 1, 0, MAX_HOLDS - 1);
    if (SNUG_LIKELY(ok)) {
        struct snug_space *const space = snug_home_of(object);

        note(space, object, zone_bit(space, object));
    }
    snug_unlock();
    return ok;
}

bool snug_unpin(const void *pointer)
{
    const uintptr_t object = snug_look_up((uintptr_t)pointer);
    const uint32_t header = object ? *snug_header_of(object) : SNUG_KIND_FREE;
    const bool ok = SNUG_UNLIKELY(snug_is_slab(header))
                        ? snug_cells(object)->hold(object, (uintptr_t)pointer, -1)
                        : object && ((header & SNUG_FIXED) || count(object, -1, 1, MAX_HOLDS));

    if (SNUG_CHECKED && !ok) {
        snug_misuse("unpin without a pin", pointer);
    }
    return ok;
}
