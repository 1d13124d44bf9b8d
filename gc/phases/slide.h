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

/* The pins that `from` has passed and `to` has not. With none, `fence` is NO_FENCE. */
struct pins {
    uintptr_t fence, last;
};
#define NO_FENCE UINTPTR_MAX

/* Or a large one, whose small size of 0 makes a step over it harmless. */
SNUG_INLINE bool is_small_filler(uint32_t header)
{
    return (header & (SNUG_TYPE_MASK | SNUG_MOVES)) == SNUG_KIND_FREE;
}

SNUG_INLINE void count_pin(size_t size)
{
    snug_heap.pinned_objects++;
    snug_heap.pinned_bytes += size;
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
    const uint32_t own = snug_own_bits(space);
    uintptr_t next = NO_FENCE;

    pace(3 * PACE_OBJECT);
    if (pin != pins->last) {
        uint32_t header;

        for (next = above; !((header = snug_planned_header(next, own)) & SNUG_PINNED);
             pace(PACE_STEP)) {
            next += snug_planned_size(space, next, header);
        }
    }
    pins->fence = next;
    return above;
}

/* Where the survivor at `from` goes, when it is pinned, in place, or too large for the gap at `to`.
 * Unmarks it if it stays. Returns `to` or a higher address, or 0 if it has become a fence. */
static SNUG_NOINLINE uintptr_t place(const struct snug_space *space, struct pins *pins,
                                     uintptr_t to, uintptr_t from)
{
    uint32_t header = *snug_header_of(from);
    const size_t size = snug_size_of(space, from, header);

    pace(PACE_OBJECT);
    if (header & SNUG_PINNED) {
        count_pin(size);
        if (to == from) {
            snug_store_flag(from, header - SNUG_PINNED, SNUG_PINNED);
        } else {
            add_pin(pins, from);
            to = 0;
        }
    } else {
        while (to + size > pins->fence) {
            to = pass_pin(space, pins);
        }
    }
    if (!to || to == from) {
        snug_store_flag(from, header - SNUG_MARKED, SNUG_MARKED);
    }
    return to;
}

SNUG_INLINE bool budget_is_spent(size_t size)
{
    if (!EXTENDED) {
        return false;
    }

    const bool spent =
        snug_extras.move_budget && snug_extras.moved_bytes >= snug_extras.move_budget;
    snug_extras.moved_bytes += spent ? 0 : size;
    return spent;
}

/* Pass 1. Makes each dead run a filler and gives each mover its address. */
static SNUG_NOINLINE void plan(struct snug_space *space)
{
    const uintptr_t base = space->base;
    const uint32_t shift = space->forward_shift;
    struct walk walk = begin_walk(space, base);
    struct pins pins = {NO_FENCE, 0};

    while (SNUG_FOR_SPEED && (walk.header & (SNUG_MARKED | SNUG_PINNED)) == SNUG_MARKED &&
           unmark_and_step(&walk)) {
    }
    space->first_gap = walk.end;
    for (uintptr_t to = walk.object; walk.object != walk.end;) {
        if (!(walk.header & SNUG_MARKED)) {
            const uintptr_t dead = walk.object;

            skip_dead(&walk);
            write_filler(space, dead, walk.object - dead);
            if (SNUG_UNLIKELY(to == dead) && dead < space->first_gap) {
                space->first_gap = dead;
            }
            if (SNUG_UNLIKELY(walk.object == walk.end)) {
                break;
            }
        }

        const size_t size = size_here(&walk);
        if (SNUG_UNLIKELY((walk.header & SNUG_PINNED) || to == walk.object ||
                          to + size > pins.fence)) {
            const uintptr_t target = place(space, &pins, to, walk.object);

            if (!target || target == walk.object) {
                to = target ? target + size : to;
                step(&walk, size);
                continue;
            }
            to = target;
        }
        if (budget_is_spent(size)) {
            break;
        }
        *snug_header_of(walk.object) = snug_mover_header(walk.header, to, base, shift);
        to += size;
        step(&walk, size);
    }
    space->slide_end = walk.object;
    space->first_gap = space->first_gap < walk.object ? space->first_gap : walk.object;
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
        if (SNUG_LIKELY(is_simple(&shape, UPDATING, header))) {
            each_simple(&pass, UPDATING, (snug_word *)object, shape.slots);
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

/* Rebuilds the map of starts behind the moves, a word at a time. A word is stored once it is
 * whole, so the bit of a pinned object is never clear, and those of later movers are intact. */
struct map_writer {
    uint32_t *word;
    uint32_t bits;
};

SNUG_HOT void write_start(struct map_writer *writer, uintptr_t starts, uintptr_t object)
{
    uint32_t *const word = snug_start_word(starts, object);

    if (SNUG_UNLIKELY(writer->word != word)) {
        *writer->word = writer->bits;
        if (writer->word + 1 != word) {
            clear_map(writer->word + 1, word);
        }
        *writer = (struct map_writer){word, 0};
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

/* Copies as many of `words` as make whole groups of 8, and returns how many. The stores are
 * volatile, or the compiler would call memmove. */
static SNUG_NOINLINE __attribute__((unused)) size_t copy_long(volatile snug_header *to,
                                                              const snug_header *from, size_t words)
{
    const snug_header *const end = from + words / 8 * 8;

    do {
#pragma GCC unroll 4
        for (int i = 0; i < 8; i += 2) {
            const uint32_t low = from[i];
            const uint32_t high = from[i + 1];

            to[i] = low;
            to[i + 1] = high;
        }
        from += 8;
        to += 8;
        __asm__("" : "+r"(to)); /* or GCC spends an instruction on each address */
        pace(PACE_STEP);
    } while (from != end);
    return words / 8 * 8;
}

/* Copies an object's data to a lower address. */
SNUG_INLINE void copy_down(uintptr_t to, uintptr_t from, size_t size)
{
    volatile snug_header *target = (volatile snug_header *)to;
    const snug_header *source = (const snug_header *)from;
    const snug_header *const last = snug_header_of(from + size) - 1;

    if (SNUG_FOR_SPEED && SNUG_UNLIKELY(size > 48)) {
        const size_t words = copy_long(target, source, (size_t)(last - source));

        source += words;
        target += words;
    }
    *target = *source;
    while (source != last) {
        *++target = *++source;
        *++target = *++source;
        pace(PACE_WORD);
    }
}

/* The state of pass 3. */
struct mover {
    struct snug_space *space;
    uintptr_t to;
    struct map_writer writer;
    struct pins pins;
    snug_word *link;
};

/* Takes `to` up to `target`, over the pins between. The gaps below them become holes. */
static SNUG_NOINLINE void leave_gaps(struct mover *mover, uintptr_t target)
{
    struct snug_space *const space = mover->space;

    while (mover->to != target) {
        const uintptr_t to = mover->to;
        const bool pinned = mover->pins.fence < target;
        const uintptr_t fence = pinned ? mover->pins.fence : target;
        const uintptr_t above = pinned ? pass_pin(space, &mover->pins) : target;

        if (to > fence || target > snug_space_end(space)) {
            snug_damaged(to);
        }
        if (to != fence) {
            snug_write_header(space, to, fence - to, SNUG_KIND_FREE);
            write_start(&mover->writer, space->starts, to);
            snug_heap.live_bytes -= fence - to;
        }
        if (fence - to >= SNUG_LINKED_HOLE_BYTES) {
            *mover->link = to;
            mover->link = (snug_word *)to;
        }
        if (pinned) {
            snug_store_flag(fence, *snug_header_of(fence) - SNUG_PINNED, SNUG_PINNED);
            keep_start(&mover->writer, space->starts, fence, above);
        }
        mover->to = above;
    }
}

/* Pass 3 for any object or filler. Returns its size. */
SNUG_INLINE size_t settle(struct mover *mover, uintptr_t from)
{
    const struct snug_space *const space = mover->space;
    const uint32_t header = *snug_header_of(from);
    const size_t size =
        snug_planned_size(space, from, snug_planned_header(from, snug_own_bits(space)));

    pace(PACE_OBJECT);
    if (header & SNUG_MOVES) {
        const uintptr_t target = snug_mover_target(header, space->base, space->forward_shift);

        leave_gaps(mover, target);
        copy_down(target, from, size);
        snug_write_header(space, target, size, header & SNUG_TYPE_MASK);
        write_start(&mover->writer, space->starts, target);
        mover->to += size;
    } else if (header & SNUG_PINNED) {
        add_pin(&mover->pins, from);
    } else if (!snug_is_free(header)) {
        leave_gaps(mover, from);
        keep_start(&mover->writer, space->starts, from, from + size);
        mover->to += size;
    }
    return size;
}

/* The usual case of `settle`, for as long as it lasts: small movers, each of which goes next to the
 * last. Returns the new `from`. */
static SNUG_NOINLINE uintptr_t settle_small(struct mover *mover, uintptr_t from)
{
    const struct snug_space *const space = mover->space;
    const uintptr_t end = space->slide_end;
    const uintptr_t starts = space->starts;
    const uintptr_t fence = mover->pins.fence;
    const uint32_t own = snug_own_bits(space);
    struct map_writer writer = mover->writer;
    uintptr_t to = mover->to;

    while (from < end) {
        uint32_t header = *snug_header_of(from);

        pace(PACE_OBJECT);
        if (SNUG_LIKELY(is_small_filler(header))) {
            from += snug_small_size(header);
            if (SNUG_UNLIKELY(from >= end)) {
                break;
            }
            header = *snug_header_of(from);
        }

        const size_t size = snug_small_size(header & own);
        if (SNUG_UNLIKELY(!(header & SNUG_MOVES) || !size || to + size > fence)) {
            break;
        }
        *snug_header_of(to) = (header & own) - SNUG_MOVES;
        write_start(&writer, starts, to);
        copy_down(to, from, size);
        to += size;
        from += size;
    }
    mover->writer = writer;
    mover->to = to;
    return from;
}

/* Pass 3. `later_holes` are those above the slide's end. */
static SNUG_NOINLINE void move(struct snug_space *space, uintptr_t later_holes)
{
    const uintptr_t end = space->slide_end;
    uintptr_t from = space->first_gap;
    snug_word first = 0;
    struct mover mover = {
        space, from, {snug_start_word(space->starts, from), 0}, {NO_FENCE, 0}, &first};
    struct map_writer *const writer = &mover.writer;

    snug_heap.live_bytes += end - space->base;
    writer->bits = *writer->word & ~(0xFFFFFFFFU >> snug_start_index(from));
    while ((from = SNUG_FOR_SPEED ? settle_small(&mover, from) : from) < end) {
        from += settle(&mover, from);
    }
    leave_gaps(&mover, end);
    write_start(writer, space->starts, end);
    *writer->word = writer->bits | (*writer->word & 0xFFFFFFFFU >> snug_start_index(end));
    *mover.link = later_holes;
    space->holes = first;
    space->swept = 0;
    space->wasted = 0;
}

/* Sweeps what a bounded slide leaves where it is. */
SNUG_INLINE uintptr_t sweep_the_rest(struct snug_space *space)
{
    if (!EXTENDED || space->slide_end == snug_space_end(space)) {
        return 0;
    }
    return sweep_from(space, space->slide_end);
}

SNUG_INLINE void slide(const void *stack_pointer)
{
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        plan(space);
        if (EXTENDED) {
            space->later_holes = sweep_the_rest(space);
        }
    }
    update(stack_pointer);
    for (struct snug_space *space = &snug_heap.space; space; space = next_space(space)) {
        move(space, EXTENDED ? space->later_holes : 0);
    }
}

#endif
