/* Pointers that a preempted task has copied only in part.
 *
 * Snug's memcpy, memmove and memset move aligned words whole, and its compiler settings keep them
 * from being open-coded by bytes. This is for code that neither has reached. A task that copies by
 * bytes holds the address of each slot in a register, or a base and an index in two. Scanning the
 * words there pins whatever they lead to, so neither slot is rewritten under it.
 *
 * Scanning the whole object would be simpler, but a task that merely held a large table would
 * then pin every entry, and the heap could not be compacted. */
#include "pace.h"
#include "roots.h"
#include "search.h"

enum {
    REACH_BYTES = 32 /* the longest offset of a Thumb byte load */
};

struct registers {
    const struct snug_visitor *visitor;
    const snug_word *from, *to;
};

/* Scans the word before `address` and `bytes` from it on, inside [from, to). */
static void visit_around_slot(const struct snug_visitor *visitor, snug_address address,
                              size_t bytes, snug_address from, snug_address to)
{
    const snug_address word = address & ~(sizeof(snug_word) - 1);

    snug_visit_words(visitor, word > from + sizeof(snug_word) ? word - sizeof(snug_word) : from,
                     to > word + bytes ? word + bytes : to);
}

/* A register holds `base`, which leads to the slots [from, to). */
static SNUG_UNCHECKED_READS void visit_held_slots(const struct registers *registers,
                                                  snug_address base, snug_address from,
                                                  snug_address to)
{
    visit_around_slot(registers->visitor, base, REACH_BYTES, from, to);
    for (const snug_word *index = registers->from; index < registers->to; index++) {
        if (*index != 0 && base + *index - from <= to - from) {
            visit_around_slot(registers->visitor, base + *index, 2 * sizeof(snug_word), from, to);
        }
    }
    (void)snug_pace(8);
}

static void visit_around(const struct registers *registers, snug_address address)
{
    struct snug_space *const space = snug_space_of(address);
    const struct snug_extent item = space ? (struct snug_extent){snug_search_start(space, address),
                                                                 snug_search_end(space, address)}
                                          : (struct snug_extent){0, 0};

    /* An untyped object has no slots, and those of a fixed block are in a range. */
    if (space && snug_holds_pointers(*snug_header_of(item.from)) &&
        snug_kind(*snug_header_of(item.from)) != SNUG_KIND_UNTYPED) {
        visit_held_slots(registers, address, item.from, snug_words_end(item));
        return;
    }
    for (const struct snug_range *range = snug_heap.ranges;
         range && range->from < address + REACH_BYTES && snug_pace(1); range = range->next) {
        if (range->use == SNUG_USE_ROOTS && address <= range->to) {
            visit_held_slots(registers, address, range->from, range->to);
        }
    }
}

SNUG_UNCHECKED_READS void snug_visit_preempted(const struct snug_visitor *visitor,
                                               struct snug_span saved)
{
    const struct registers registers = {visitor, saved.from, saved.to};

    for (const snug_word *word = registers.from; word < registers.to && snug_pace(4); word++) {
        visit_around(&registers, *word);
    }
}
