/* The declared slots of types that are too long for a bit mask, or flexible. */
#include "snug_internal.h"

struct snug_field snug_next_field(const struct snug_type *type, uint32_t offset)
{
    const uint32_t stride = type->flexible ? 0 : type->size_bytes;
    const uint32_t within = stride ? offset % stride : offset;
    struct snug_field best = {SNUG_NO_OFFSET, SNUG_NO_OFFSET};

    for (const struct snug_field *field = type->fields; field->from != SNUG_NO_OFFSET; field++) {
        /* A field that is behind us comes again in the next element, if there are elements. */
        const bool behind = field->to <= within;
        const uint32_t element = offset - within + (behind ? stride : 0);

        if ((stride || !behind) && element + field->from < best.from) {
            best.from = element + field->from;
            best.to = element + field->to;
        }
        if (field->to == SNUG_NO_OFFSET) {
            break;
        }
    }
    if (best.from < offset) {
        best.from = offset;
    }
    return best;
}
