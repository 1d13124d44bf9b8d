/* The checked build's look at every live word, once marking is over.
 *
 * A declared slot is known to be a pointer, so a bad one stops the program. Any other word may be
 * data that looks like an address by chance, so it only earns a warning. */
#include "checked.h"
#include "snug_inspect.h"

#if SNUG_CHECKED

#pragma weak snug_stack_owner

/* Replaces a pointer to a freed block, so that a use of it faults. It is not itself poison. */
#define FREED_POINTER 0xDE000000U

/* Under the lock: how far the search for hidden pointers has got in an object; 0 for roots. */
static uintptr_t searched_to;

static void suspect(uintptr_t where, uintptr_t target)
{
    const uint32_t header = *snug_header_of(target);
    const bool stays = !snug_heap.sliding || (header & SNUG_PINNED);

    if (snug_is_free(header) || ((header & SNUG_MARKED) && stays) ||
        (snug_stack_owner && snug_stack_owner((const void *)where))) {
        return;
    }
    snug_report_doubt(where % sizeof(snug_word)
                          ? "a pointer at an unaligned offset may have lost its object"
                          : "a pointer in pointer-free memory may have lost its object",
                      header, where);
}

/* Tries every offset. An aligned word that the collector scans has pinned its object. */
static SNUG_UNCHECKED_READS void search(const void *from, const void *to)
{
    uintptr_t value = 0;

    for (const uint8_t *byte = from; (uintptr_t)byte < (uintptr_t)to; byte++) {
        value = value >> 8 | (uintptr_t)*byte << 8 * (sizeof value - 1);

        const struct snug_space *const space =
            value % SNUG_GRANULE_BYTES ? NULL : snug_space_of(value);
        const uintptr_t where = (uintptr_t)(byte + 1) - sizeof value;
        if (space && where >= (uintptr_t)from && snug_is_start(space->starts, value)) {
            suspect(where, value);
        }
        snug_pace_collection(20);
    }
}

static void check_slot(snug_word *slot)
{
    const uintptr_t pointer = *slot;
    uint32_t origin;

    if (snug_dangles(pointer)) {
        origin = snug_origin_at(pointer);
        if (!(origin & SNUG_FIXED)) {
            snug_report("a declared slot points into dead space", origin, (uintptr_t)slot);
        }
        /* Harmless if the holder is garbage too, which a stale word may hide. */
        snug_report_doubt("a declared slot points to freed memory", origin, (uintptr_t)slot);
        *slot = FREED_POINTER;
    } else if (!snug_space_of(pointer) && snug_is_poison((uint32_t)pointer, &origin) &&
               (sizeof pointer == sizeof(uint32_t) ||
                snug_is_poison((uint32_t)((uint64_t)pointer >> 32), &origin))) {
        snug_report("a declared slot holds what was read from reclaimed memory", origin,
                    (uintptr_t)slot);
    }
}

static SNUG_UNCHECKED_READS void check_slots(void **from, void **to)
{
    if (searched_to && (uintptr_t)from >= searched_to) {
        search((const void *)searched_to, from);
        searched_to = (uintptr_t)to;
    }
    for (void **slot = from; slot < to; slot++) {
        check_slot((snug_word *)slot);
        snug_pace_collection(100);
    }
}

static void check_objects(const struct snug_space *space)
{
    static const struct snug_visitor fields = {snug_ignore_words, snug_ignore_words, check_slots};

    for (uintptr_t next = space->base; next < snug_space_end(space);) {
        const uintptr_t object = next;
        const uint32_t header = *snug_header_of(object);
        const size_t size = snug_size_of(space, object, header);

        if (header & SNUG_MARKED) {
            searched_to = object;
            if (snug_has_pointers(header)) {
                snug_visit_pointers(&fields, object, header, snug_words_end(object, size));
            }
            search((const void *)searched_to,
                   (const void *)(object + snug_checked_data_bytes(object, size)));
        }
        next += size;
        snug_pace_collection(100);
    }
    searched_to = 0;
}

/* Regions and the records of spaces are skipped too, but by the heap itself. */
static bool is_programs_own(const struct snug_range *range)
{
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        if (space->base - range->from < range->to - range->from ||
            (uintptr_t)space - range->from < range->to - range->from) {
            return false;
        }
    }
    return !snug_space_of(range->from);
}

void snug_checked_pointers(void)
{
    static const struct snug_visitor roots = {search, snug_ignore_words, check_slots};

    snug_visit_roots(&roots, __builtin_frame_address(0));
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_SKIP && is_programs_own(range)) {
            search((const void *)range->from, (const void *)range->to);
        }
    }
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        check_objects(space);
    }
}

#endif
