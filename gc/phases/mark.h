/* Marking, depth first, with a bounded stack.
 *
 * An object that the stack has no room for is left grey, and its block is noted in the page table.
 * Pages with such blocks form a list, so a rescan reads only blocks that have work in them and
 * the total stays linear in any address order.
 *
 *   entry of a listed page   | next page, from 1 : 23 | a bit for each block : 8 | 1 |
 */
#ifndef SNUG_PHASES_MARK_H
#define SNUG_PHASES_MARK_H

#include "slots.h"

enum {
    LISTED = 1,
    BLOCKS_PER_PAGE = SNUG_PAGE_BYTES / SNUG_BLOCK_BYTES,
    BLOCK_BITS = ((1 << BLOCKS_PER_PAGE) - 1) << 1,
    NEXT_PAGE_SHIFT = BLOCKS_PER_PAGE + 1,
};

#define MARK_STACK ((uintptr_t *)((char *)&snug_heap + offsetof(struct snug_state, mark_stack)))
#define MARK_STACK_END (MARK_STACK + SNUG_MARK_STACK_DEPTH)

static SNUG_NOINLINE void leave_grey(uintptr_t object)
{
    struct snug_space *const space = space_of(object);
    uint32_t *const entry = snug_page_entry(space, object);

    snug_store_flag(object, *snug_header_of(object) | SNUG_GREY, SNUG_GREY);
    if (!(*entry & LISTED)) {
        *entry = space->dirty << NEXT_PAGE_SHIFT | LISTED;
        space->dirty = (uint32_t)(entry - snug_page_entry(space, space->base)) + 1;
    }
    *entry |= 2U << (object / SNUG_BLOCK_BYTES % BLOCKS_PER_PAGE);
}

/* Moves the grey objects of one listed block to the empty stack, and returns its new top. */
static SNUG_NOINLINE uintptr_t *rescan(struct snug_space *space)
{
    const uintptr_t page = (space->base / SNUG_PAGE_BYTES + space->dirty - 1) * SNUG_PAGE_BYTES;
    uint32_t *const entry = snug_page_entry(space, page);
    const unsigned index = (unsigned)__builtin_ctz(*entry >> 1);
    const uintptr_t block = page + (uintptr_t)index * SNUG_BLOCK_BYTES;
    uintptr_t *top = MARK_STACK;

    snug_heap.rescans++;
    for (uint32_t starts = *snug_start_word(space->starts, block); starts; starts &= starts - 1) {
        const uintptr_t object = block + (uintptr_t)(31 - __builtin_ctz(starts)) * 8;
        const uint32_t header = object < snug_space_end(space) ? *snug_header_of(object) : 0;

        if (header & SNUG_GREY) {
            if (top == MARK_STACK_END) {
                return top;
            }
            snug_store_flag(object, header - SNUG_GREY, SNUG_GREY);
            *top++ = object;
        }
        if (!pace(PACE_OBJECT)) {
            return top;
        }
    }
    *entry -= 2U << index;
    if (!(*entry & BLOCK_BITS)) {
        space->dirty = *entry >> NEXT_PAGE_SHIFT;
        *entry = 0;
    }
    return top;
}

SNUG_INLINE void push(struct pass *pass, uintptr_t object)
{
    if (SNUG_LIKELY(pass->top != MARK_STACK_END)) {
        *pass->top++ = object;
    } else {
        leave_grey(object);
    }
}

/* The object that `pointer` lies in, when that takes a search; or 0. */
static SNUG_NOINLINE uintptr_t search(uintptr_t pointer)
{
    const struct snug_space *const space = space_of(pointer);

    return space && pace(PACE_SEARCH) ? snug_find(space, pointer) : 0;
}

SNUG_INLINE void reach(struct pass *pass, uintptr_t pointer, bool pin)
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
    _Static_assert(SNUG_KIND_BYTES == 0, "unmarked bytes have no low bits");
    if (SNUG_LIKELY(!(header << (32 - SNUG_SIZE_SHIFT)))) {
        snug_store_flag(object, header + SNUG_MARKED, SNUG_MARKED);
    } else if (is_cells(header)
                   ? snug_cells(object)->reach(object, pointer, pin)
                   : SNUG_LIKELY(!(header & SNUG_MARKED) && header << (32 - SNUG_SIZE_SHIFT) !=
                                                                (uint32_t)SNUG_KIND_FREE
                                                                    << (32 - SNUG_SIZE_SHIFT))) {
        snug_store_flag(object, header | SNUG_MARKED, SNUG_MARKED);
        push(pass, object);
    }
}

SNUG_HOT void mark_slot(struct pass *pass, uintptr_t pointer)
{
    reach(pass, pointer, false);
}

SNUG_HOT void mark_word(struct pass *pass, uintptr_t word)
{
    reach(pass, word, true);
}

static void mark_slots(void **from, void **to)
{
    struct pass pass = begin_pass();

    each_slot(&pass, MARKING, (snug_word *)from, (uintptr_t)to);
    snug_heap.mark_top = pass.top;
}

/* A range's ragged ends cannot hold a whole, aligned pointer. */
SNUG_INLINE const snug_word *word_up(const void *address)
{
    return (const snug_word *)(((uintptr_t)address + sizeof(snug_word) - 1) & -sizeof(snug_word));
}

SNUG_INLINE uintptr_t word_down(const void *address)
{
    return (uintptr_t)address & -sizeof(snug_word);
}

static SNUG_UNCHECKED_READS void mark_words(const void *from, const void *to)
{
    struct pass pass = begin_pass();

    each_word(&pass, MARKING, word_up(from), word_down(to));
    snug_heap.mark_top = pass.top;
}

static SNUG_UNCHECKED_READS void mark_stack(const void *from, const void *to)
{
    _Static_assert((int)SNUG_WINDOW_BYTES <= (int)SNUG_GRANULE_BYTES,
                   "the window spans one object at most");
    struct pass pass = begin_pass();

    for (const snug_word *word = word_up(from);
         (uintptr_t)word < word_down(to) && pace(2 * PACE_WORD); word++) {
        word = skip_others(word, word_down(to), pass.base - SNUG_WINDOW_BYTES,
                           pass.bytes + SNUG_WINDOW_BYTES);

        const uintptr_t above = *word + SNUG_WINDOW_BYTES;
        if (EXTENDED || SNUG_UNLIKELY(above - pass.base < pass.bytes + SNUG_WINDOW_BYTES)) {
            mark_word(&pass, above - SNUG_WINDOW_BYTES);
            if (EXTENDED || (above - pass.base < pass.bytes && snug_is_start(pass.starts, above))) {
                mark_word(&pass, above);
            }
        }
    }
    snug_heap.mark_top = pass.top;
}

static const struct snug_visitor marker = {mark_words, mark_stack, mark_slots};

/* Any object. Takes the top of the stack, and returns it. */
static SNUG_NOINLINE SNUG_UNCHECKED_READS uintptr_t *trace(uintptr_t *top, uintptr_t object)
{
    const uint32_t header = *snug_header_of(object);
    struct pass pass = begin_pass();

    if (is_cells(header)) {
        snug_heap.mark_top = top;
        snug_cells(object)->visit(object, &marker, false);
        return snug_heap.mark_top;
    }
    pass.top = top;
    each_pointer(&pass, MARKING, object, header,
                 snug_words_end(object, snug_size_of(space_of(object), object, header)));
    return pass.top;
}

static SNUG_NOINLINE void empty_stack(uintptr_t *top)
{
    struct pass pass = begin_pass();
    struct shape shape = NO_SHAPE;

    pass.top = top;
    for (uintptr_t object; (object = *--pass.top) && pace(2 * PACE_OBJECT);) {
        if (is_simple(&shape, MARKING, *snug_header_of(object))) {
            each_simple(&pass, MARKING, (snug_word *)object, shape.slots);
        } else {
            pass.top = trace(pass.top, object);
        }
    }
}

static void drain(void)
{
    empty_stack(snug_heap.mark_top);
    snug_heap.mark_top = MARK_STACK;
    for (struct snug_space *space = &snug_heap.space; space && pace(PACE_OBJECT);) {
        if (space->dirty) {
            empty_stack(rescan(space));
            space = &snug_heap.space;
        } else {
            space = next_space(space);
        }
    }
}

/* No object is traced until every root is read; pin.c relies on that order. */
SNUG_INLINE void mark(const void *stack_pointer)
{
    snug_heap.mark_top = MARK_STACK;
    snug_heap.marking = true;
    snug_notify(SNUG_EVENT_HOLD, &marker);
    snug_visit_roots(&marker, stack_pointer);
    if (pace(0)) {
        snug_notify(SNUG_EVENT_ROOTS, &marker);
        drain();
    }
}

#endif
