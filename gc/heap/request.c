/* Refusing a request, and the out-of-memory hook. */
#include "request.h"

enum {
    HOOK_ROUNDS = 8
};

bool snug_could_fit(const struct snug_request *request)
{
    SNUG_EACH_SPACE(space) {
        if (!(request->kinds & ~space->kinds) &&
            request->granules <= (space->end - space->base) / SNUG_GRANULE_BYTES) {
            return true;
        }
    }
    return false;
}

bool snug_ask_hook(struct snug_request *request)
{
    const unsigned round = request->failures++;
    const uint32_t interrupts = snug_port_mask();
    const bool is_busy = snug_heap.in_hook;
    snug_out_of_memory_hook *const hook =
        is_busy || round >= HOOK_ROUNDS ? NULL : snug_heap.out_of_memory;

    snug_heap.in_hook |= hook != NULL;
    snug_port_restore(interrupts);
    snug_heap.failed_bytes = request->data_bytes;
    snug_heap.failed_kinds = request->kinds;
    if (!hook) {
        return is_busy && round == 0; /* in another task, it may have made room since we looked */
    }

    const bool retry = hook(request->data_bytes);
    snug_heap.in_hook = false;
    return retry;
}

SNUG_APART void snug_on_out_of_memory(snug_out_of_memory_hook *hook)
{
    snug_heap.out_of_memory = hook;
}
