/* Allocation under the lock: a hole, a collection, a full one, a slide, the hook and then NULL. */
#include "request.h"

#include "../collect/collect.h"
#include "../heap/checks.h"
#include "../heap/holes.h"

/* Under the lock. */
SNUG_STEP void *take_or_collect(struct snug_request *request)
{
    void *object = request->take(request);

    SNUG_ASSERT_LOCKED();
    for (unsigned effort = SNUG_MINOR; !object && effort <= SNUG_THOROUGH;) {
        const bool slid =
            snug_collect_for((enum snug_effort)effort, request->granules, request->kinds);

        /* With no feature to give anything up, a full collection that slid was thorough. */
        effort = snug_heap.effort + 1U + (snug_heap.effort && slid && !snug_heap.features);
        object = request->take(request);
    }
    return object;
}

void *snug_obtain(struct snug_request *request)
{
    void *object = NULL;

    /* A hook that runs inside a collection cannot start another. */
    while (snug_could_fit(request)) {
        snug_lock();

        const bool is_nested = snug_is_collecting();
        const uint32_t collections = snug_heap.collections;
        if (!is_nested) {
            snug_expect_objects();
            snug_heap.stack_pointer = request->stack_pointer;
            object = take_or_collect(request);
            if (SNUG_CHECKED) {
                object = snug_checked_allocated(object);
            }
        }
        snug_unlock();
        if (object && collections != snug_heap.collections && snug_heap.features) {
            SNUG_KEEP(object);
            snug_notify(SNUG_ON_RESUME);
        }
        if (object || is_nested || !snug_ask_hook(request)) {
            break;
        }
    }
    return object;
}

void *snug_take_object(struct snug_request *request)
{
    SNUG_EACH_SPACE(space) {
        /* A large object goes at the bottom of its hole, where it has room to grow. Slices need
         * the bottom of the space clear, since their barrier cannot cover it. */
        const bool from_top =
            request->granules < SNUG_LARGE_GRANULES || snug_heap.obtain != snug_obtain;
        const snug_address object =
            request->kinds & ~space->kinds ? 0 : snug_take(space, request->granules, from_top);

        if (object) {
            if (!request->kinds && request->granules < SNUG_MEDIUM_GRANULES) {
                snug_heap.run_space = space;
            }
            if (SNUG_CHECKED) {
                snug_checked_dress(object, request->data_bytes, request->kind);
            }
            return (void *)object;
        }
    }
    return NULL;
}

void *snug_allocate_locked(uintptr_t data_bytes, uintptr_t kind_and_kinds,
                           const void *stack_pointer)
{
    struct snug_request request = {
        .data_bytes = data_bytes,
        .granules = snug_granules_for(data_bytes) + SNUG_GUARD_BYTES / SNUG_GRANULE_BYTES,
        .kind = snug_kind((uint32_t)kind_and_kinds),
        .kinds = (uint8_t)kind_and_kinds,
        .take = snug_take_object,
        .stack_pointer = stack_pointer,
    };

    if (!snug_has_started() && !snug_port_in_interrupt()) {
        (void)snug_start_by_itself(NULL);
    }
    if (SNUG_CHECKED) {
        snug_checked_request(request.kind);
    }
    return snug_finish(snug_meet(&request), data_bytes, request.kind);
}

static void *collect_locked(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    (void)a, (void)b;
    if (snug_may_call()) {
        snug_lock();
        if (!snug_is_collecting()) {
            snug_heap.stack_pointer = stack_pointer;
            (void)snug_collect_for(SNUG_THOROUGH, 0, 0);
        }
        snug_unlock();
    }
    return NULL;
}

SNUG_APART void snug_collect(void)
{
    (void)snug_port_enter(0, 0, collect_locked);
}
