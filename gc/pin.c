/* Explicit pins. The count lives in the object's header, so any number of objects may be held.
 *
 * An interrupt may unpin in the middle of a collection, having stored the pointer in a queue. The
 * object is safe because all held objects are marked and pinned before any root is read. */
#include "snug_internal.h"

enum {
    MAX_HOLDS = 255
};

static void pin_held_objects(struct snug_space *space, const struct snug_visitor *visitor)
{
    uintptr_t first = 0;
    uintptr_t last = 0;

    uintptr_t object = space->held_from;

    /* The first held object may have been freed since, and merged with the one below. */
    while (object < space->held_to && !snug_is_start(space->starts, object)) {
        object += *snug_start_word(space->starts, object)
                      ? SNUG_GRANULE_BYTES
                      : SNUG_BLOCK_BYTES - object % SNUG_BLOCK_BYTES;
        if (!snug_pace(20)) {
            return;
        }
    }
    while (object < space->held_to) {
        const uint32_t header = *snug_header_of(object);

        if (header >> SNUG_HOLDS_SHIFT) {
            const snug_word pointer = object;

            visitor->words(&pointer, &pointer + 1);
            first = first ? first : object;
            last = object + 1;
        }
        object += snug_size_of(space, object, header);
        if (!snug_pace(header >> SNUG_HOLDS_SHIFT ? 180 : 40)) {
            return;
        }
    }
    space->held_from = first;
    space->held_to = last;
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    if (event != SNUG_EVENT_HOLD) {
        return;
    }
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        pin_held_objects(space, visitor);
    }
}

void snug_note_held(struct snug_space *space, uintptr_t object)
{
    static struct snug_extension extension = {.on = on_event};

    if (!space->held_to) {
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

/* Adds `change` to the count of holds if it is now from `least` to `most`. */
static bool count(uintptr_t object, int change, unsigned least, unsigned most)
{
    volatile uint8_t *const holds = snug_holds_of(object);
    const uint32_t interrupts = snug_port_mask();
    const unsigned now = *holds;
    const bool ok = now >= least && now <= most;

    if (ok) {
        *holds = (uint8_t)((int)now + change);
    }
    snug_port_restore(interrupts);
    return ok;
}

bool snug_pin(const void *pointer)
{
    const uintptr_t object = snug_object_at((uintptr_t)pointer);

    if (!object) {
        return false;
    }
    if (snug_is_slab(*snug_header_of(object))) {
        return snug_cells(object)->hold(object, (uintptr_t)pointer, 1);
    }
    if ((*snug_header_of(object) & SNUG_FIXED) || count(object, 1, 1, MAX_HOLDS - 1)) {
        return true;
    }
    if (!snug_may_call()) {
        return false;
    }
    snug_lock();

    const bool ok = !snug_heap.collecting && count(object, 1, 0, MAX_HOLDS - 1);
    if (ok) {
        snug_note_held(snug_space_of(object), object);
    }
    snug_unlock();
    return ok;
}

bool snug_unpin(const void *pointer)
{
    const uintptr_t object = snug_object_at((uintptr_t)pointer);
    const uint32_t header = object ? *snug_header_of(object) : SNUG_KIND_FREE;
    const bool ok = snug_is_slab(header)
                        ? snug_cells(object)->hold(object, (uintptr_t)pointer, -1)
                        : object && ((header & SNUG_FIXED) || count(object, -1, 1, MAX_HOLDS));

    if (SNUG_CHECKED && !ok) {
        snug_misuse("unpin without a pin", pointer);
    }
    return ok;
}
