/* The LISP2 compactor: plan each survivor's address, rewrite the slots, and move.
 *
 * Survivors keep their order. They fill the space below a pinned object until one does not fit,
 * and go on above it.
 *
 *   base          to       fence                    from              end
 *    | live, packed |  gap  | pinned | vacated or pinned | not yet visited |
 */
#ifndef SNUG_PHASES_SLIDE_H
#define SNUG_PHASES_SLIDE_H

#include "slots.h"
#include "sweep.h"

/* The pins that `from` has passed and `to` has not. With none, `fence` is the end of the space. */
struct pins {
    uintptr_t fence, last;
};

SNUG_INLINE uint32_t mover_size_mask(const struct snug_space *space)
{
    return SNUG_SIZE_MASK & ((1U << space->forward_shift) - 1);
}

/* The size of any object between the plan and its move. */
SNUG_HOT size_t planned_size(const struct snug_space *space, uintptr_t object, uint32_t header,
                             uint32_t size_mask)
{
    return header & SNUG_MOVES ? snug_mover_size(space, object, header, size_mask)
                               : snug_size_of(space, object, header);
}

SNUG_INLINE void add_pin(struct pins *pins, uintptr_t object)
{
    pins->last = object;
    if (object < pins->fence) {
        pins->fence = object;
    }
}

/* Puts the fence at the next pin, and returns the end of the one that it was at. Nothing above a
 * pin is overwritten before this has read it. */
static SNUG_NOINLINE uintptr_t pass_pin(const struct snug_space *space, struct pins *pins)
{
    const uintptr_t pin = pins->fence;
    const uintptr_t above = pin + snug_size_of(space, pin, *snug_header_of(pin));
    uintptr_t next = snug_space_end(space);

    if (pin != pins->last) {
        for (next = above;; pace(PACE_WORD)) {
            const uint32_t header = *snug_header_of(next);

            if ((header & (SNUG_MOVES | SNUG_PINNED)) == SNUG_PINNED) {
                break;
            }
            next += planned_size(space, next, header, mover_size_mask(space));
        }
    }
    pins->fence = next;
    return above;
}

/* Pass 1. Makes each dead run a filler and gives each mover its address. Returns the first filler,
 * below which nothing moves; or the end. */
static SNUG_NOINLINE uintptr_t plan(const struct snug_space *space)
{
    const uintptr_t base = space->base;
    const uintptr_t end = snug_space_end(space);
    const uint32_t shift = space->forward_shift;
    struct pins pins = {end, 0};
    uintptr_t first_gap = end;
    uintptr_t from = base;
    uintptr_t to = base;

    while (from < end) {
        uint32_t header = *snug_header_of(from);

        pace(PACE_OBJECT);
        if (!(header & SNUG_MARKED)) {
            const uintptr_t dead = from;

            from = skip_dead(space, dead, &header, end);
            snug_write_header(space, dead, from - dead, SNUG_KIND_FREE);
            first_gap = dead < first_gap ? dead : first_gap;
            continue;
        }

        const size_t size = snug_size_of(space, from, header);
        if (SNUG_UNLIKELY(size > end - from)) {
            snug_damaged(from);
        }
        if (SNUG_UNLIKELY(header & SNUG_PINNED)) {
            snug_heap.pinned_objects++;
            snug_heap.pinned_bytes += size;
        } else if (EXTENDED && snug_extras.move_budget &&
                   snug_extras.moved_bytes >= snug_extras.move_budget) {
            header |= SNUG_PINNED;
        } else {
            while (SNUG_UNLIKELY(to + size > pins.fence)) {
                to = pass_pin(space, &pins);
            }
            if (SNUG_LIKELY(to != from)) {
                *snug_header_of(from) = snug_mover_header(header, to, base, shift);
                if (EXTENDED) {
                    snug_extras.moved_bytes += size;
                }
                to += size;
                from += size;
                continue;
            }
        }
        /* It stays. Only with a gap below it does it need to be a fence. */
        if (to == from) {
            header &= ~(uint32_t)SNUG_PINNED;
            to += size;
        } else {
            add_pin(&pins, from);
        }
        snug_store_flag(from, header, SNUG_PINNED);
        snug_store_flag(from, header - SNUG_MARKED, SNUG_MARKED);
        from += size;
    }
    return first_gap;
}

SNUG_HOT void update_slot(const struct pass *pass, snug_word *slot)
{
    const struct snug_space *space = &snug_heap.space;
    uintptr_t pointer = *slot;
    uintptr_t object = pointer & ~(uintptr_t)(SNUG_GRANULE_BYTES - 1);
    uintptr_t base = pass->base;
    uint32_t shift = pass->shift;
    bool found = false;

    if (pointer - base < pass->bytes) {
        found = snug_is_start(pass->starts, pointer);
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

/* Pass 2, for the objects of one space. */
static SNUG_NOINLINE void update_fields(const struct snug_space *space)
{
    struct pass pass = begin_pass();
    const uint32_t size_mask = mover_size_mask(space);
    const uintptr_t end = snug_space_end(space);

    for (uintptr_t next = space->base; next < end;) {
        const uintptr_t object = next;
        const uint32_t header = *snug_header_of(object);
        const size_t size = planned_size(space, object, header, size_mask);

        pace(PACE_OBJECT);
        next += size;
        if (is_cells(header)) {
            snug_heap.cells->visit(object, &updater, true);
        } else if ((header & SNUG_TYPE_MASK) > SNUG_KIND_FREE) {
            each_pointer(&pass, UPDATING, object, header, snug_words_end(object, size));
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

/* Rebuilds the map of starts behind the moves, a word at a time. A word is stored once it is
 * whole, so the bit of a pinned object is never clear, and those of later movers are intact. */
struct map_writer {
    uint32_t *word;
    uint32_t bits;
};

SNUG_HOT void write_start(struct map_writer *writer, uintptr_t starts, uintptr_t object)
{
    const uint32_t *const word = snug_start_word(starts, object);

    while (SNUG_UNLIKELY(writer->word != word)) {
        *(volatile uint32_t *)writer->word++ = writer->bits;
        writer->bits = 0;
        pace(PACE_WORD);
    }
    writer->bits |= snug_start_bit(object);
}

/* The same for an object that stays, whose inner words are clear already. */
SNUG_HOT void keep_start(struct map_writer *writer, uintptr_t starts, uintptr_t object,
                         uintptr_t end)
{
    write_start(writer, starts, object);
    if (snug_start_word(starts, end) != writer->word) {
        *writer->word = writer->bits;
        writer->word = snug_start_word(starts, end);
        writer->bits = 0;
    }
}

/* Copies an object's data to a lower address, whole words at a time. */
SNUG_INLINE void copy_down(uintptr_t to, uintptr_t from, size_t size)
{
    volatile snug_header *target = (volatile snug_header *)to;
    const snug_header *source = (const snug_header *)from;
    const snug_header *const last = (const snug_header *)(from + size) - 2;

#ifndef __OPTIMIZE_SIZE__
    if (SNUG_UNLIKELY(size > 32)) {
        for (; source + 8 <= last; source += 8, target += 8) {
#pragma GCC unroll 4
            for (int i = 0; i < 8; i += 2) {
                const uint32_t low = source[i];
                const uint32_t high = source[i + 1];

                target[i] = low;
                target[i + 1] = high;
            }
            pace(PACE_OBJECT);
        }
    }
#endif
    for (; source != last; source += 2, target += 2) {
        const uint32_t low = source[0];
        const uint32_t high = source[1];

        target[0] = low;
        target[1] = high;
        pace(PACE_WORD);
    }
    *target = *source;
}

/* Pass 3, from the first gap. The gaps that are left become the holes. */
static SNUG_NOINLINE void move(struct snug_space *space, uintptr_t first_gap)
{
    const uintptr_t end = snug_space_end(space);
    const uintptr_t starts = space->starts;
    const uint32_t size_mask = mover_size_mask(space);
    struct map_writer writer = {snug_start_word(starts, first_gap), 0};
    struct pins pins = {end, 0};
    snug_word *link = &space->holes;
    size_t free_bytes = 0;
    uintptr_t to = first_gap;

    writer.bits = *writer.word & ~(0xFFFFFFFFU >> snug_start_index(first_gap));
    for (uintptr_t from = first_gap;;) {
        /* The end of the space acts as a last object, which stays. */
        const uint32_t header = from < end ? *snug_header_of(from) : SNUG_KIND_BYTES;
        uintptr_t target = from;
        size_t size = 0;

        pace(PACE_OBJECT);
        if (header & SNUG_MOVES) {
            size = snug_mover_size(space, from, header, size_mask);
            target = snug_mover_target(header, space->base, space->forward_shift);
        } else if (from < end) {
            size = snug_size_of(space, from, header);
            if (SNUG_LIKELY(snug_is_free(header)) || (header & SNUG_PINNED)) {
                if (SNUG_UNLIKELY(header & SNUG_PINNED)) {
                    add_pin(&pins, from);
                }
                from += size;
                continue;
            }
        }
        while (SNUG_UNLIKELY(to != target)) {
            const uintptr_t fence = pins.fence;
            const uintptr_t above = fence < end ? pass_pin(space, &pins) : end;

            if (to != fence) {
                snug_write_header(space, to, fence - to, SNUG_KIND_FREE);
                write_start(&writer, starts, to);
                free_bytes += fence - to;
            }
            if (fence - to >= SNUG_LINKED_HOLE_BYTES) {
                *link = to;
                link = (snug_word *)to;
            }
            if (fence < end) {
                snug_store_flag(fence, *snug_header_of(fence) - SNUG_PINNED, SNUG_PINNED);
                keep_start(&writer, starts, fence, above);
            }
            to = above;
        }
        if (SNUG_LIKELY(header & SNUG_MOVES)) {
            copy_down(to, from, size);
            snug_write_header(space, to, size, header & SNUG_TYPE_MASK);
            write_start(&writer, starts, to);
        } else if (from < end) {
            keep_start(&writer, starts, from, from + size);
        } else {
            break;
        }
        to += size;
        from += size;
    }
    write_start(&writer, starts, end);
    *writer.word = writer.bits;
    *link = 0;
    space->swept = 0;
    snug_heap.live_bytes += space->bytes - free_bytes;
}

SNUG_INLINE void slide(const void *stack_pointer)
{
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        space->first_gap = plan(space);
    }
    update(stack_pointer);
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        move(space, space->first_gap);
    }
}

#endif
