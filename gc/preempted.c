/* Pointers that a preempted task has copied only in part.
 *
 * Snug's memcpy, memmove and memset move aligned words whole, and its compiler settings keep them
 * from being open-coded by bytes. This is for code that neither has reached. A task that copies by
 * bytes holds the address of each slot in a register, or a base and an index in two. Scanning the
 * words there pins whatever they lead to, so neither slot is rewritten under it.
 *
 * Scanning the whole object would be simpler, but a task that merely held a large table would
 * then pin every entry, and the heap could not be compacted. */
#include "snug_internal.h"

enum {
    REACH_BYTES = 32 /* the longest offset of a Thumb byte load */
};

struct registers {
    const struct snug_visitor *visitor;
    const snug_word *from, *to;
};

/* Scans the word before `address` and `bytes` from it on, inside [from, to). */
static void visit_near(const struct snug_visitor *visitor, uintptr_t address, size_t bytes,
                       uintptr_t from, uintptr_t to)
{
    const uintptr_t word = address & ~(sizeof(snug_word) - 1);

    visitor->words(
        (const void *)(word > from + sizeof(snug_word) ? word - sizeof(snug_word) : from),
        (const void *)(to > word + bytes ? word + bytes : to));
}

/* A register holds `base`, which leads to the slots [from, to). */
static SNUG_UNCHECKED_READS void visit_slots(const struct registers *registers, uintptr_t base,
                                             uintptr_t from, uintptr_t to)
{
    visit_near(registers->visitor, base, REACH_BYTES, from, to);
    for (const snug_word *index = registers->from; index < registers->to; index++) {
        if (*index != 0 && base + *index - from <= to - from) {
            visit_near(registers->visitor, base + *index, 2 * sizeof(snug_word), from, to);
        }
    }
    snug_pace(8 * (int32_t)(registers->to - registers->from));
}

static void visit_around(const struct registers *registers, uintptr_t address)
{
    const uintptr_t object = snug_object_at(address);

    if (object) {
        const uint32_t header = *snug_header_of(object);
        const uint32_t kind = header & SNUG_TYPE_MASK;
        const size_t size = snug_size_of(snug_space_of(object), object, header);

        /* An untyped object has no slots, unless it is a fixed block with roots in it. */
        if (kind != SNUG_KIND_BYTES && kind != SNUG_KIND_UNTYPED) {
            visit_slots(registers, address, object, snug_words_end(object, size));
            return;
        }
    }
    for (const struct snug_range *range = snug_heap.ranges;
         range && range->from < address + REACH_BYTES && snug_pace(15); range = range->next) {
        if (range->use == SNUG_USE_ROOTS && address <= range->to) {
            visit_slots(registers, address, range->from, range->to);
        }
    }
}

SNUG_UNCHECKED_READS void snug_visit_preempted(const struct snug_visitor *visitor, const void *from,
                                               const void *to)
{
    const struct registers registers = {visitor, from, to};

    /* While slots are being rewritten, headers are not at rest and there is nothing to pin. */
    if (!snug_heap.marking) {
        return;
    }
    for (const snug_word *word = registers.from; word < registers.to && snug_pace(200); word++) {
        visit_around(&registers, *word);
    }
}
