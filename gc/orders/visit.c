/* The pointers of one object of a declared type. */
#include "visit.h"

#include "../heap/pace.h"

SNUG_FAST SNUG_UNCHECKED_READS void snug_visit_one(const struct snug_visitor *visitor,
                                                   const struct snug_type *type,
                                                   snug_address object)
{
    const snug_address from = snug_heap.space.next ? 1 : snug_heap.space.base;
    const size_t span = snug_heap.space.next ? SIZE_MAX : snug_heap.space.end - from;
    const snug_word *const last = (const snug_word *)object + type->last_word;
    uint32_t slots = (uint32_t)type->slots;

    if (SNUG_UNLIKELY(type->visit)) {
        type->visit(type, visitor, object, object + type->size_bytes);
        return;
    }
    for (snug_word *word = (snug_word *)object; word <= last; word++, slots <<= 1) {
        if (*word - from >= span) {
            continue;
        }
        (void)snug_spend(&snug_heap.credit, 8);
        if ((int32_t)slots < 0) {
            if (visitor->slots) {
                visitor->slots(word, word + 1);
            }
        } else if (type->slots & SNUG_SCANS_OTHER_WORDS && visitor->words) {
            visitor->words(word, word + 1);
        }
    }
}
