/* Growing a vector. */
#include "../allocate/request.h"

#include "../detail/data.h"

static bool move_to_capacity(struct snug_vector *vector, size_t capacity, size_t item_bytes,
                             uint32_t kind)
{
    const size_t bytes = snug_array_bytes(0, capacity, item_bytes);
    char *const items =
        vector->items ? snug_resize(vector->items, bytes) : snug_allocate(bytes, kind);

    if (items) {
        vector->items = items;
        vector->capacity = capacity;
    }
    SNUG_KEEP(items);
    return items != NULL;
}

/* By half as much again; in a heap with no room for that, by a little or by no more than it must.
 */
static SNUG_APART bool grow_vector(struct snug_vector *vector, size_t count, size_t item_bytes,
                                   uint32_t kind)
{
    if (count >= SNUG_MAX_REGION_BYTES) {
        return false;
    }

    const size_t needed = vector->count + count;
    const size_t spare = vector->count / 2 + (item_bytes <= 16 ? 16 / item_bytes : 0);

    return move_to_capacity(vector, needed + spare, item_bytes, kind) ||
           (spare >= 16 && move_to_capacity(vector, needed + spare / 8, item_bytes, kind)) ||
           (spare && move_to_capacity(vector, needed, item_bytes, kind));
}

void *snug_vector_extend(struct snug_vector *vector, size_t count, size_t item_bytes, uint32_t kind)
{
    if (SNUG_UNLIKELY(count > vector->capacity - vector->count || !vector->items) &&
        !grow_vector(vector, count, item_bytes, kind)) {
        return NULL;
    }

    /* The array stays put from here, so that the result cannot be out of date. */
    char *const items = vector->items;
    char *first = items + vector->count * item_bytes;

    vector->count += count;
    SNUG_OPAQUE(first);
    SNUG_KEEP(items);
    return first;
}
