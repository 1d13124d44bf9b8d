/* Finds the pointers in an object of any kind. */
#include "features.h"
#include "pace.h"

void snug_visit_words(const struct snug_visitor *visitor, snug_address from, snug_address to)
{
    from = (from + sizeof(snug_word) - 1) & -sizeof(snug_word);
    to &= -sizeof(snug_word);
    if (visitor->words && from < to) {
        visitor->words((const snug_word *)from, (const snug_word *)to);
    }
}

void snug_visit_slots(const struct snug_visitor *visitor, snug_address from, snug_address to)
{
    to &= -sizeof(snug_word);
    if (visitor->slots && from < to) {
        visitor->slots((snug_word *)from, (snug_word *)to);
    }
}

/* One object or an array of a simple type, as runs of slots and of other words by turns. */
static void visit_simple(const struct snug_type *type, const struct snug_visitor *visitor,
                         snug_address from, snug_address to)
{
    for (; to - from >= type->size_bytes && snug_pace(1); from += type->size_bytes) {
        uint32_t slots = (uint32_t)type->slots & ~SNUG_SCANS_OTHER_WORDS;

        for (snug_address at = from, end = from + type->size_bytes; at < end && snug_pace(2);) {
            const bool declared = slots >> 31;
            const uint32_t words = snug_port_leading_zeros((declared ? ~slots : slots) | 1);
            const snug_address next = slots ? at + words * sizeof(snug_word) : end;

            if (declared) {
                snug_visit_slots(visitor, at, next);
            } else if (type->slots & SNUG_SCANS_OTHER_WORDS) {
                snug_visit_words(visitor, at, next);
            }
            slots <<= words;
            at = next;
        }
    }
}

void snug_visit_pointers(const struct snug_visitor *visitor, uint32_t header, snug_address from,
                         snug_address to)
{
    const uint32_t kind = snug_kind(header);

    if (snug_is_declared(header)) {
        const struct snug_type *const type = snug_type_of(from, header);
        const bool is_one = !(header & SNUG_KIND_COMPOUND) && to - from > type->size_bytes;

        (type->visit ? type->visit : visit_simple)(type, visitor, from,
                                                   is_one ? from + type->size_bytes : to);
    } else if (kind == SNUG_KIND_REFS) {
        snug_visit_slots(visitor, from, to);
    } else if (kind == SNUG_KIND_UNTYPED) {
        snug_visit_words(visitor, from, to);
    } else if (kind == SNUG_KIND_CELLS) {
        snug_cell_hooks(from)->visit(from, visitor);
    }
}

/* The first declared slots at or after `offset` in one element; or an empty field at `size`. */
static struct snug_field next_field(const struct snug_field *field, uint32_t offset, uint32_t size)
{
    struct snug_field best = {size, size};

    for (;; field++) {
        if (field->to > offset && field->from < best.from) {
            best.from = field->from > offset ? field->from : offset;
            best.to = field->to < size ? field->to : size;
        }
        if (field->to == SNUG_NO_OFFSET) {
            return best;
        }
    }
}

void snug_visit_fields(const struct snug_type *type, const struct snug_visitor *visitor,
                       snug_address from, snug_address to)
{
    const uint32_t size =
        (uint32_t)(type->flags & SNUG_TYPE_IS_FLEXIBLE ? to - from : type->size_bytes);

    for (; size && to - from >= size && snug_pace(1); from += size) {
        for (uint32_t offset = 0; offset < size && snug_pace(12);) {
            const struct snug_field field = next_field(type->layout, offset, size);

            if (!(type->flags & SNUG_TYPE_IS_EXACT)) {
                snug_visit_words(visitor, from + offset, from + field.from);
            }
            snug_visit_slots(visitor, from + field.from, from + field.to);
            offset = field.to;
        }
    }
}
