/* Pass 2 of a slide: every declared slot follows its object. Nothing has moved yet. */
#ifndef SNUG_PHASES_UPDATE_H
#define SNUG_PHASES_UPDATE_H

#include "plan.h"
#include "slots.h"

SNUG_HOT void update_slot(const struct pass *pass, snug_word *slot)
{
    const struct snug_space *space = &snug_heap.space;
    uintptr_t pointer = *slot;
    uintptr_t object = pointer & ~(uintptr_t)(SNUG_GRANULE_BYTES - 1);
    const struct pass first = SNUG_FOR_SPEED ? *pass : begin_pass();
    uintptr_t base = first.base;
    uint32_t shift = first.shift;
    bool found = false;

    if (pointer - base < first.bytes) {
        found = snug_is_start(first.starts, pointer);
    } else if (EXTENDED && space->next && (space = snug_space_of(pointer))) {
        base = space->base;
        shift = space->forward_shift;
    } else {
        return;
    }
    if (SNUG_UNLIKELY(!found)) {
        pace(PACE_SEARCH);
        object = snug_find_start(space, pointer);
        if (!object) {
            return;
        }
    }

    const uint32_t header = *snug_header_of(object);
    /* A slot whose object stays is not written, so interrupts may use it meanwhile. */
    if (header & SNUG_MOVES) {
        *slot = snug_mover_target(header, base, shift) + (pointer - object);
    }
}

static void update_slots(void **from, void **to)
{
    struct pass pass = begin_pass();

    each_slot(&pass, UPDATING, (snug_word *)from, (uintptr_t)to);
}

static void ignore_words(const void *from, const void *to)
{
    (void)from, (void)to;
}

static const struct snug_visitor updater = {ignore_words, ignore_words, update_slots};

static SNUG_APART void update_object(uintptr_t object, uint32_t header, uintptr_t next)
{
    struct pass pass = begin_pass();

    if (is_cells(header)) {
        snug_cells(object)->visit(object, &updater, true);
    } else {
        each_pointer(&pass, UPDATING, object, header, snug_words_end(object, next - object));
    }
}

/* Pass 2, for the objects of one space. */
static SNUG_NOINLINE void update_fields(const struct snug_space *space)
{
    struct pass pass = begin_pass();
    struct shape shape = NO_SHAPE;
    const uint32_t own = snug_own_bits(space);
    const uintptr_t end = snug_space_end(space);

    for (uintptr_t next = space->base; next < end;) {
        uintptr_t object = next;
        uint32_t header = *snug_header_of(object);

        pace(PACE_OBJECT);
        if (SNUG_FOR_SPEED && SNUG_LIKELY(is_small_filler(header))) {
            object += snug_small_size(header);
            if (SNUG_UNLIKELY(object >= end)) {
                break;
            }
        }
        header = snug_planned_header(object, own);
        next = object + snug_planned_size(space, object, header);
        if (EXTENDED && SNUG_UNLIKELY(header & SNUG_PINNED) && object >= space->slide_end) {
            /* The other passes stop short of it. */
            count_pin(next - object);
            snug_store_flag(object, header - SNUG_PINNED, SNUG_PINNED);
        }
        if (SNUG_UNLIKELY(!snug_may_hold_pointers(header))) {
            continue;
        }
        if (SNUG_FOR_SPEED && SNUG_LIKELY(is_simple(&pass, &shape, header))) {
            each_simple(&pass, UPDATING, (snug_word *)object, &shape);
        } else {
            update_object(object, header, next);
        }
    }
}

SNUG_INLINE void update(const void *stack_pointer)
{
    snug_visit_roots(&updater, stack_pointer);
    snug_notify(SNUG_EVENT_UPDATE, &updater);
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        update_fields(space);
    }
}

#endif
