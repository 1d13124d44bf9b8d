/* Reserves. A buffer's pin, not its slot, is what keeps it: a collection sees pins before any
 * root, so a handler may carry the pointer anywhere while one is under way. */
#include "../heap/prelude.h"

#include "../snug_reserve.h"

static bool try_add(struct snug_reserve *reserve, void *buffer)
{
    const uint32_t state = snug_port_mask();
    const size_t count = reserve->count;
    const bool added = count < reserve->capacity;

    if (added) {
        reserve->buffers[count] = buffer;
        reserve->count = count + 1;
    }
    snug_port_restore(state);
    return added;
}

SNUG_APART bool snug_reserve_fill(struct snug_reserve *reserve)
{
    /* Bounded, so that a handler which takes as fast as this fills cannot keep the task here. */
    for (size_t i = 0; i < reserve->capacity && reserve->count < reserve->capacity; i++) {
        void *const buffer = snug_bytes(reserve->size_bytes);

        if (!buffer || !snug_pin(buffer)) {
            return false;
        }
        if (!try_add(reserve, buffer)) {
            (void)snug_unpin(buffer); /* another task filled the last place */
        }
    }
    return true;
}

SNUG_APART void *snug_reserve_take(struct snug_reserve *reserve)
{
    void *buffer = NULL;
    const uint32_t state = snug_port_mask();
    const size_t count = reserve->count;

    if (count > 0) {
        buffer = reserve->buffers[count - 1];
        reserve->buffers[count - 1] = NULL;
        reserve->count = count - 1;
    } else {
        reserve->misses++;
    }
    snug_port_restore(state);
    return buffer;
}

SNUG_APART void snug_reserve_drain(struct snug_reserve *reserve)
{
    while (reserve->count > 0) {
        const void *const buffer = snug_reserve_take(reserve);

        if (buffer) {
            (void)snug_unpin(buffer);
        }
    }
}
