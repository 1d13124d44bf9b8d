/* Marking one pointer's object, in its header or in the map of quick.h; and the same for roots. */
#ifndef SNUG_PHASES_REACH_H
#define SNUG_PHASES_REACH_H

#include "grey.h"
#include "slots.h"

/* The object that `pointer` lies in, when that takes a search; or 0. */
static SNUG_APART uintptr_t search(uintptr_t pointer)
{
    const struct snug_space *const space = space_of(pointer);

    return space && pace(PACE_SEARCH) ? snug_find(space, pointer) : 0;
}

/* The type and the mark alone, which are 0 for unmarked bytes. */
SNUG_INLINE uint32_t low_bits(uint32_t header)
{
    _Static_assert(SNUG_KIND_BYTES == 0, "bytes have no low bits");
    return header << (32 - SNUG_SIZE_SHIFT);
}

SNUG_INLINE void reach_in_header(struct pass *pass, uintptr_t pointer, bool pin)
{
    const bool inside = pointer - pass->base < pass->bytes;
    uintptr_t object = pointer & ~(uintptr_t)(SNUG_GRANULE_BYTES - 1);

    if (!inside && !(EXTENDED && pointer && snug_heap.space.next)) {
        return;
    }
    if (SNUG_UNLIKELY(!inside || !snug_is_start(pass->starts, pointer))) {
        object = search(pointer);
        if (!object) {
            return;
        }
    }

    const uint32_t header = *snug_header_of(object);
    if (pin && snug_heap.sliding && !snug_is_free(header)) {
        snug_store_flag(object, header | SNUG_PINNED, SNUG_PINNED);
    }
    if (SNUG_FOR_SPEED && SNUG_LIKELY(!low_bits(header))) {
        snug_store_flag(object, header + SNUG_MARKED, SNUG_MARKED);
    } else if (is_cells(header) ? snug_cells(object)->reach(object, pointer, pin)
                                : SNUG_LIKELY(!(header & SNUG_MARKED) &&
                                              low_bits(header) != low_bits(SNUG_KIND_FREE))) {
        snug_store_flag(object, header | SNUG_MARKED, SNUG_MARKED);
        if (low_bits(header)) {
            push(&pass->top, object);
        }
    }
}

/* Clears the bit for `address` in the map of unreached objects, and returns whether it was set. */
SNUG_INLINE bool strike(uintptr_t unreached, uintptr_t address)
{
    uint32_t *const word = snug_start_word(unreached, address);
    const uint32_t bit = snug_start_bit(address);

    if (SNUG_UNLIKELY(!(*word & bit))) {
        return false;
    }
    *word -= bit;
    return true;
}

/* This takes a filler for an object, and `trace` puts that right. */
SNUG_INLINE void reach_in_map(struct pass *pass, uintptr_t pointer)
{
    uintptr_t object = pointer & ~(uintptr_t)(SNUG_GRANULE_BYTES - 1);

    if (pointer - pass->base >= pass->bytes) {
        return;
    }
    if (!strike(pass->unreached, pointer) &&
        (snug_is_start(snug_heap.space.starts, pointer) || !(object = search(pointer)) ||
         !strike(pass->unreached, object))) {
        return;
    }
    if (SNUG_UNLIKELY(low_bits(*snug_header_of(object)))) {
        push(&pass->top, object);
    }
}

SNUG_INLINE void reach(struct pass *pass, uintptr_t pointer, bool pin)
{
    if (QUICK && pass->quick) {
        reach_in_map(pass, pointer);
    } else {
        reach_in_header(pass, pointer, pin);
    }
}

SNUG_INLINE struct pass begin_marking(bool quick)
{
    struct pass pass = begin_pass();

    pass.quick = quick;
    return pass;
}

/* The same as a call. A build for size makes no other, so its passes hold nothing. */
static SNUG_NOINLINE void reach_apart(uintptr_t pointer, bool pin)
{
    struct pass pass = begin_marking(is_quick());

    reach(&pass, pointer, pin);
    snug_heap.mark_top = pass.top;
}

SNUG_INLINE void end_marking(const struct pass *pass)
{
    if (SNUG_FOR_SPEED) {
        snug_heap.mark_top = pass->top;
    }
}

SNUG_INLINE void mark_slot(struct pass *pass, uintptr_t pointer)
{
    SNUG_FOR_SPEED ? reach(pass, pointer, false) : reach_apart(pointer, false);
}

SNUG_INLINE void mark_word(struct pass *pass, uintptr_t word)
{
    SNUG_FOR_SPEED ? reach(pass, word, true) : reach_apart(word, true);
}

/* ---- Roots ---- */

static void mark_slots(void **from, void **to)
{
    struct pass pass = begin_marking(is_quick());

    each_slot(&pass, MARKING, (snug_word *)from, (uintptr_t)to);
    end_marking(&pass);
}

/* A scanned word also keeps an object that starts up to `window` bytes above it. */
static SNUG_APART void reach_near(uintptr_t value, size_t window)
{
    _Static_assert((int)SNUG_WINDOW_BYTES <= (int)SNUG_GRANULE_BYTES,
                   "the window spans one object at most");

    pace(PACE_OBJECT);
    reach_apart(value, true);
    if (window && (EXTENDED || snug_is_start(snug_heap.space.starts, value + window))) {
        reach_apart(value + window, true);
    }
}

static SNUG_UNCHECKED_READS void scan(const void *from, const void *to, size_t window)
{
    const struct snug_space *const space = &snug_heap.space;
    const uintptr_t low = space->base - window;
    const size_t span = space->bytes + window;
    /* A range's ragged ends cannot hold a whole, aligned pointer. */
    const snug_word *word =
        (const snug_word *)(((uintptr_t)from + sizeof *word - 1) & -sizeof *word);
    const uintptr_t end = (uintptr_t)to & -sizeof *word;

    for (; QUICK && (uintptr_t)(word + 8) <= end; word += 8) {
        SNUG_OPAQUE(word);
        REPEAT(i, 8)
        {
            const uintptr_t value = word[i];

            if (SNUG_UNLIKELY(value - low < span)) {
                reach_near(value, window);
            }
        }
    }
    for (; (uintptr_t)word < end && pace(PACE_WORD); word++) {
        const uintptr_t value = *word;

        if (SNUG_UNLIKELY(value - low < span || (EXTENDED && value && space->next))) {
            reach_near(value, window);
        }
    }
}

static void mark_words(const void *from, const void *to)
{
    scan(from, to, 0);
}

static void reach_if_spanned(uintptr_t from, uintptr_t to)
{
    const uintptr_t object = snug_object_at(from);

    if (object && object == snug_object_at(to)) {
        reach_apart(object, true);
    }
}

static void mark_stack(const void *from, const void *to)
{
    const size_t far = SNUG_OVERSHOOT_BYTES;

    scan(from, to, SNUG_WINDOW_BYTES);
    for (const snug_word *word = from; far != 0 && word < (const snug_word *)to && pace(PACE_WORD);
         word++) {
        reach_if_spanned(*word - 2 * far, *word - far);
        reach_if_spanned(*word + far, *word + 2 * far);
    }
}

static const struct snug_visitor marker = {mark_words, mark_stack, mark_slots};

#endif
