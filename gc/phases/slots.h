/* The one enumeration of an object's slots, so that marking and updating cannot disagree.
 *
 * A pass supplies its own `on_slot` and `on_word`, which return false to stop early. */
#ifndef SNUG_PHASES_SLOTS_H
#define SNUG_PHASES_SLOTS_H

#include "common.h"

/* The first space's bounds and a pass's own state, copied so that they stay in registers. */
struct pass {
    uintptr_t base, starts;
    size_t bytes;
    uintptr_t *top; /* marking */
    uint32_t shift; /* updating */
};

enum pass_name {
    MARKING,
    UPDATING
};

SNUG_INLINE struct pass begin_pass(void)
{
    return (struct pass){snug_heap.space.base, snug_heap.space.starts, snug_heap.space.bytes,
                         snug_heap.mark_top, snug_heap.space.forward_shift};
}

/* What each pass does with a declared slot, and what marking does with any other word. */
SNUG_HOT void mark_slot(struct pass *pass, uintptr_t pointer);
SNUG_HOT void mark_word(struct pass *pass, uintptr_t word);
SNUG_HOT void update_slot(const struct pass *pass, snug_word *slot);

SNUG_INLINE void on_slot(struct pass *pass, enum pass_name name, snug_word *slot)
{
    if (name == MARKING) {
        mark_slot(pass, *slot);
    } else {
        update_slot(pass, slot);
    }
}

SNUG_INLINE void each_slot(struct pass *pass, enum pass_name name, snug_word *slot, uintptr_t end)
{
    for (; (uintptr_t)slot < end && pace(PACE_OBJECT); slot++) {
        on_slot(pass, name, slot);
    }
}

SNUG_INLINE SNUG_UNCHECKED_READS void each_word(struct pass *pass, const snug_word *word,
                                                uintptr_t end)
{
    for (; (uintptr_t)word < end && pace(PACE_WORD); word++) {
        mark_word(pass, *word);
    }
}

/* An object or array of a type that bit masks describe. */
SNUG_INLINE void each_by_mask(struct pass *pass, enum pass_name name, const struct snug_type *type,
                              uintptr_t element, uintptr_t end)
{
    for (; element + type->stride_bytes <= end && pace(PACE_OBJECT);
         element += type->stride_bytes) {
        snug_word *slot = (snug_word *)element;

        for (uint32_t bits = type->declared; bits && pace(PACE_OBJECT); bits >>= 1, slot++) {
            if (bits & 1) {
                on_slot(pass, name, slot);
            }
        }
        slot = (snug_word *)element;
        for (uint32_t bits = name == MARKING ? type->scanned : 0; bits && pace(PACE_WORD);
             bits >>= 1, slot++) {
            if (bits & 1) {
                mark_word(pass, *slot);
            }
        }
    }
}

/* Visits the object at [object, end), which is not bytes, a filler or a slab. */
SNUG_INLINE void each_pointer(struct pass *pass, enum pass_name name, uintptr_t object,
                              uint32_t header, uintptr_t end)
{
    const uint32_t kind = header & SNUG_TYPE_MASK;
    const struct snug_type *type = NULL;

    if (kind >= SNUG_KIND_DECLARED) {
        type = snug_type_of(object, header);
        if (SNUG_LIKELY(type->stride_bytes)) {
            each_by_mask(pass, name, type, object, end);
            return;
        }
    }
    /* Anything else is runs of scanned words and runs of slots, by turns. */
    for (uintptr_t at = object; at < end && pace(PACE_SEARCH);) {
        uintptr_t from = kind == SNUG_KIND_REFS ? object : end;
        uintptr_t to = end;

        if (type) {
            const struct snug_field field = type->next_field(type, (uint32_t)(at - object));

            from = field.from < end - object ? object + field.from : end;
            to = field.to < end - object ? object + field.to : end;
        }
        if (name == MARKING && !(type && type->exact)) {
            each_word(pass, (const snug_word *)at, from);
        }
        each_slot(pass, name, (snug_word *)from, to);
        at = to;
    }
}

#endif
