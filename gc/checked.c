/* The checked build: where it joins allocation and collection.
 *
 * An allocation holds the lock throughout, or masks interrupts, so no collection finds an object
 * without its guard. */
#include "checked.h"

#if SNUG_CHECKED

struct request {
    size_t data_bytes;
    uint32_t kind;
    snug_allocator *allocate;
};

static unsigned stress_period = SNUG_STRESS;

/* Under the lock. */
static unsigned since_shake;
static void **newborn; /* a slot that no scan sees */
static snug_out_of_memory_hook *programs_hook;

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    if (event == SNUG_EVENT_BEGIN) {
        snug_checked_audit();
    } else if ((event == SNUG_EVENT_ROOTS || event == SNUG_EVENT_UPDATE) && newborn) {
        visitor->slots(newborn, newborn + 1);
    } else if (event == SNUG_EVENT_MARKED) {
        snug_checked_pointers();
    } else if (event == SNUG_EVENT_END && snug_collection_completed()) {
        snug_checked_poison();
    }
}

void snug_checked_init(void)
{
    static struct snug_extension extension = {.on = on_event};

    snug_extend(&extension);
    snug_heap.has_objects = true; /* or fixed blocks would clear the poison */
    newborn = NULL;
    snug_checked_adopt(true);
}

/* Under the lock. */
static void shake(const void *stack_pointer)
{
    snug_use_extended();

    void (*const reorder)(const void *) = snug_extras.reorder;
    snug_extras.reorder = snug_checked_displace;
    snug_heap.collector->collect(stack_pointer, true);
    snug_extras.reorder = reorder;
}

static void *shake_locked(uintptr_t a, uintptr_t b, const void *stack_pointer)
{
    (void)a, (void)b;
    snug_lock();
    if (!snug_heap.collecting) {
        shake(stack_pointer);
    }
    snug_unlock();
    return NULL;
}

void snug_checked_shake(void)
{
    if (snug_may_call()) {
        snug_port_enter(0, 0, shake_locked);
    }
}

void snug_checked_stress(unsigned period)
{
    stress_period = period;
}

static bool call_hook_unlocked(size_t size_bytes);

static void intercept_hook(void)
{
    programs_hook = snug_heap.out_of_memory;
    snug_heap.out_of_memory = programs_hook ? call_hook_unlocked : NULL;
}

/* The program's hook is promised that the allocation holds no lock. */
static bool call_hook_unlocked(size_t size_bytes)
{
    snug_out_of_memory_hook *const hook = programs_hook;

    snug_heap.out_of_memory = hook;
    snug_unlock();

    const bool retry = hook(size_bytes - GUARD_BYTES);
    snug_lock();
    intercept_hook();
    return retry;
}

static void *allocate_guarded(const struct request *request)
{
    const uint32_t as_bytes = (request->kind & ~(uint32_t)SNUG_TYPE_MASK) | SNUG_KIND_BYTES;
    void *const object = request->allocate(request->data_bytes + GUARD_BYTES, as_bytes);

    if (object) {
        snug_checked_dress((uintptr_t)object, request->data_bytes, request->kind & SNUG_TYPE_MASK);
    }
    return object;
}

/* For a caller that must not wait for the lock. */
static void *allocate_masked(const struct request *request)
{
    const uint32_t interrupts = snug_port_mask();
    void *const object = allocate_guarded(request);

    snug_port_restore(interrupts);
    return object;
}

/* The shake comes after the allocation and moves the new object too. The other way round, that
 * would often take the place that the shake had just poisoned. */
static void *allocate_locked(uintptr_t context, uintptr_t unused, const void *stack_pointer)
{
    const struct request *const request = (const struct request *)context;
    void *object = NULL;

    (void)unused;
    snug_lock();
    if (!snug_heap.collecting) {
        snug_checked_adopt(false);
        intercept_hook();
        object = allocate_guarded(request);
        snug_heap.out_of_memory = programs_hook;
    }
    if (object && stress_period && ++since_shake >= stress_period) {
        since_shake = 0;
        newborn = &object;
        shake(stack_pointer);
        newborn = NULL;
    }
    snug_unlock();
    return object;
}

void *snug_checked_allocate(size_t data_bytes, uint32_t kind, snug_allocator *allocate)
{
    const struct request request = {data_bytes, kind, allocate};

    if (snug_port_in_interrupt()) {
        snug_report("allocation in an interrupt", kind & SNUG_TYPE_MASK, 0);
    }
    if (!snug_heap.collector) {
        snug_report("allocation before snug_init", kind & SNUG_TYPE_MASK, 0);
    }
    if (data_bytes >= SIZE_MAX - GUARD_BYTES) {
        return NULL;
    }
    return allocate == snug_try_unchecked
               ? allocate_masked(&request)
               : snug_port_enter((uintptr_t)&request, 0, allocate_locked);
}

#endif
