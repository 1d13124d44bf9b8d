/* The marker's inner loops. The core builds them for one space, and banks build them for many. */
#ifndef SNUG_COLLECT_TRACE_H
#define SNUG_COLLECT_TRACE_H

#include "reach.h"

/* Where tracing has got to: `object` has still to have its words from `i` down read. */
struct snug_place {
    snug_address object;
    intptr_t i;
    uint32_t slots; /* as in a type record */
};

/* The maps for an object, or for an address that may be marked; or NULL. */
SNUG_STEP struct snug_block *blocks_for(struct window window, snug_address address, bool is_object)
{
    if (!window.is_of_all) {
        return window.blocks;
    }
    SNUG_EACH_SPACE(space) {
        if (SNUG_LIKELY(is_object ? snug_in_space(space, address)
                                  : snug_in_window(space, address))) {
            return space->blocks;
        }
    }
    return NULL;
}

/* Marks what `at` points to in the window, and pushes it. Returns false, with `i` at the word,
 * if one points into an item or overfills the stack. */
SNUG_STEP SNUG_UNCHECKED_READS bool trace_words(struct snug_place *at, struct window window,
                                                snug_address **top)
{
    snug_address word;

    do {
        if (!next_pointer(at->object, &at->i, &word, window.from, window.span)) {
            break;
        }

        struct snug_block *const blocks = blocks_for(window, word, false);
        if (window.is_of_all && !blocks) {
            continue;
        }
        if (SNUG_UNLIKELY((int32_t)(at->slots << at->i) >= 0)) {
            __asm__ volatile("" : "+r"(at->slots)); /* or this test is made for every object */
            if (!(at->slots & SNUG_SCANS_OTHER_WORDS)) {
                continue;
            }
            snug_heap.saw_scanned_word = true;
        }

        const enum reach reach = reach_start(blocks, &word);
        if (reach == NOTHING_NEW) {
            continue;
        }
        if (SNUG_UNLIKELY(reach == INSIDE)) {
            return false;
        }
        *++*top = word;
        if (SNUG_UNLIKELY(*top > STACK_FULL)) {
            return false;
        }
    } while (--at->i >= 0);
    return true;
}

/* Readies `at` for an object of a simple type, and returns false for any other. It trusts a header
 * to name a type: a damaged one can cost no more reads than there is credit. */
SNUG_STEP bool shape_by_type(const struct snug_type *types, struct snug_place *at, uint32_t header)
{
    if (SNUG_UNLIKELY((int32_t)header < (int32_t)SNUG_KIND_DECLARED) ||
        (SNUG_ASSERTS && header - SNUG_KIND_DECLARED >= snug_heap.simple_kinds)) {
        return false;
    }
    types = snug_numbered_type(types, header);
    SNUG_OPAQUE(types);
    at->i = types->last_word;
    at->slots = (uint32_t)types->slots;
    return true;
}

/* The slots of as many objects of a simple type, side by side, as one word has bits for. */
SNUG_STEP uint32_t slots_of_array(const struct snug_type *type)
{
    uint32_t slots = (uint32_t)type->slots & ~SNUG_SCANS_OTHER_WORDS;

    for (size_t words = type->size_bytes / sizeof(snug_word); words - 1 < 31; words *= 2) {
        slots |= slots >> words;
    }
    return (slots & ~SNUG_SCANS_OTHER_WORDS) | (type->slots & SNUG_SCANS_OTHER_WORDS);
}

/* The same for a short reference array, untyped object, or array of a simple type. */
SNUG_STEP bool shape_by_map(struct window window, struct snug_place *at, uint32_t header)
{
    if (SNUG_LIKELY(header - SNUG_KIND_REFS < SNUG_KIND_CELLS - SNUG_KIND_REFS)) {
        at->slots = header < SNUG_KIND_UNTYPED ? ~0U : SNUG_SCANS_OTHER_WORDS;
    } else if ((header ^= SNUG_KIND_COMPOUND) - SNUG_KIND_DECLARED < snug_heap.simple_kinds &&
               !snug_numbered_type(snug_heap.types, header)->visit) {
        at->slots = slots_of_array(snug_numbered_type(snug_heap.types, header));
    } else {
        return false;
    }

    const struct snug_block *const block =
        &blocks_for(window, at->object, true)[at->object / SNUG_BLOCK_BYTES];
    const uint32_t index = at->object / SNUG_GRANULE_BYTES % 32;
    const uint32_t later = block[0].starts << 1 << index | block[1].starts >> (31 - index);
    const uint32_t bytes = (snug_port_leading_zeros(later | 1) + 1) * SNUG_GRANULE_BYTES;

    at->i = (intptr_t)(bytes / sizeof(snug_word)) - 2;
    return (uintptr_t)at->i < SNUG_SIMPLE_WORDS - 1;
}

enum {
    OBJECT_STEPS = 3, /* beside one for each word after the first */
    MOST_STEPS = SNUG_SIMPLE_WORDS + OBJECT_STEPS,
};

/* The inner loop, which calls nothing so that it has every register. It stops before an object that
 * needs more than it can do or afford; or at a word that does, which `*stopped` then tells. Returns
 * the credit that is left, which has wrapped if it ran out. */
SNUG_STEP SNUG_UNCHECKED_READS uintptr_t trace_stack(struct window window,
                                                     struct snug_place *stopped, uintptr_t credit)
{
    const struct snug_type *const types = snug_heap.types;
    snug_address *top = snug_heap.mark_top;

    for (struct snug_place at; (at.object = *top);) {
        const uint32_t header = *snug_header_of(at.object);

        if (!(shape_by_type(types, &at, header) || shape_by_map(window, &at, header)) ||
            SNUG_UNLIKELY(
                __builtin_sub_overflow(credit, (uintptr_t)at.i + OBJECT_STEPS, &credit))) {
            break;
        }
        top--;
        if (!trace_words(&at, window, &top)) {
            *stopped = at;
            break;
        }
    }
    snug_heap.mark_top = top;
    return credit;
}

/* Whether the words [object, end) may point into either window. It reads by fours, and so may see a
 * few below the object too. */
SNUG_STEP SNUG_UNCHECKED_READS bool may_point_into(snug_address object, snug_address end,
                                                   struct window first, struct window others,
                                                   int32_t *credit)
{
    do {
        const struct snug_port_four four = snug_port_read_four_down(&end);

        *credit -= 1 + others.is_of_all;
        if (any_in_window(four, first) || (others.is_of_all && any_in_window(four, others))) {
            return true;
        }
    } while (SNUG_UNLIKELY(end > object));
    return false;
}

/* In a minor collection: pushes the next old objects that may lead to young ones, and returns the
 * credit that is left. */
SNUG_STEP SNUG_UNCHECKED_READS int32_t push_some_old(struct window young, struct window others,
                                                     int32_t credit)
{
    const snug_address young_end = snug_heap.young_end;
    snug_address *top = snug_heap.mark_top;
    snug_address old = snug_heap.next_old;

    do {
        const uint32_t header = *snug_header_of(old);
        const size_t words = header % (1 << SNUG_LINK_SHIFT);

        if (SNUG_UNLIKELY(!words) ||
            may_point_into(old, old + words * sizeof(snug_word), young, others, &credit)) {
            *++top = old;
            if (SNUG_UNLIKELY(top >= STACK_MOSTLY_FULL)) {
                old = snug_next_in_chain(old, header);
                break;
            }
        }
        old = snug_next_in_chain(old, header);
    } while (SNUG_LIKELY(credit > 0) && (intptr_t)(old - young_end) >= 0);
    snug_heap.mark_top = top;
    snug_heap.next_old = old;
    return credit;
}

struct snug_bank_loops {
    uintptr_t (*trace)(struct snug_place *stopped, uintptr_t credit);
    int32_t (*push_old)(int32_t credit);
};

#endif
