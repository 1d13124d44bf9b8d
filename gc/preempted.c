/* Pointers that a preempted task has copied only in part.
 *
 * Snug's memcpy, memmove and memset move aligned words whole, but a compiler may open-code a copy
 * byte by byte. The task then holds the addresses of both slots in registers. Scanning the words
 * around those addresses pins whatever they lead to, so neither slot is rewritten under it. */
#include "snug_internal.h"

enum {
    REACH_BYTES = 32
}; /* the longest offset of a Thumb byte load */

/* Scans the words within reach of `address`, inside [from, to). */
static void visit_near(const struct snug_visitor *visitor, uintptr_t address, uintptr_t from,
                       uintptr_t to)
{
    const uintptr_t word = address & ~(sizeof(snug_word) - 1);

    visitor->words(
        (const void *)(word > from + sizeof(snug_word) ? word - sizeof(snug_word) : from),
        (const void *)(to > word + REACH_BYTES ? word + REACH_BYTES : to));
}

static void visit_around(const struct snug_visitor *visitor, uintptr_t address)
{
    const uintptr_t object = snug_object_at(address);

    if (object) {
        const uint32_t header = *snug_header_of(object);
        const size_t size = snug_size_of(snug_space_of(object), object, header);

        if ((header & SNUG_TYPE_MASK) != SNUG_KIND_BYTES) {
            visit_near(visitor, address, object, snug_words_end(object, size));
        }
        return;
    }
    for (const struct snug_range *range = snug_heap.ranges;
         range && range->from < address + REACH_BYTES; range = range->next) {
        if (range->use == SNUG_USE_ROOTS && address <= range->to) {
            visit_near(visitor, address, range->from, range->to);
        }
    }
}

SNUG_UNCHECKED_READS void snug_visit_preempted(const struct snug_visitor *visitor, const void *from,
                                               const void *to)
{
    /* While slots are being rewritten, headers are not at rest and there is nothing to pin. */
    if (!snug_heap.marking) {
        return;
    }
    for (const snug_word *word = from; word < (const snug_word *)to; word++) {
        visit_around(visitor, *word);
    }
}
