/* Allocation with no lock: down the run, or from the next hole. request.c has the rest.
 *
 *   limit          cursor
 *     | the run ... | newer objects | older objects |
 *
 * A hole keeps its header and its start while it is the run, so the heap is TILED throughout. This
 * is safe under preemption because interrupts are masked from the read of the cursor until the
 * object has a header, a start, null slots and a pointer in a register. */
#include "request.h"

#include "../heap/checks.h"
#include "../heap/holes.h"

/* How far a request may look for a hole. */
enum search {
    NEXT_HOLE,
    ANY_HOLE
};

/* Masked: makes `granule` the start of an object, clears it, and unmasks. */
SNUG_STEP void *begin_object(intptr_t granule, uint32_t header, intptr_t cleared_granules,
                             uint32_t interrupts)
{
    volatile snug_header *object = (snug_header *)((snug_address)granule * SNUG_GRANULE_BYTES);
    struct snug_block *block = snug_heap.run.blocks;

    object[-1] = header;
    SNUG_OPAQUE_PAIR(block, granule);
    block += (uintptr_t)granule / 32;
    SNUG_OPAQUE(block);
    block->starts |= snug_port_top_bit_right((size_t)granule);
    if (cleared_granules) {
        const uint32_t zero = snug_port_fresh_zero();

        SNUG_UNROLL(9)
        for (intptr_t i = 0; i < 2 * cleared_granules - 1; i++) {
            object[i] = zero;
        }
    }
    /* The compiler must hold this very value, and not work it out again later. */
    __asm__ volatile("" : "+r"(object));
    snug_port_restore(interrupts);
    return (void *)(uintptr_t)object;
}

/* These three are called masked, and return whether `*granule` is the start of enough memory. */

SNUG_STEP bool take_from_run(intptr_t granules, intptr_t *granule)
{
    intptr_t cursor = snug_heap.run.cursor;
    intptr_t limit = snug_heap.run.limit;

    SNUG_OPAQUE_PAIR(cursor, limit);
    *granule = cursor - granules;
    if (SNUG_UNLIKELY(*granule < limit)) {
        return false;
    }
    snug_heap.run.cursor = *granule;
    return true;
}

/* The next hole that fits becomes the run. Any that do not are lost until the next collection. A
 * damaged one is left for the locked search to report. */
SNUG_STEP bool take_from_next_run(intptr_t granules, enum search search, uint32_t interrupts,
                                  intptr_t *granule)
{
    do {
        snug_port_admit(interrupts);

        const struct snug_hole *hole = snug_heap.run.holes;
        if (SNUG_UNLIKELY(!hole)) {
            break;
        }

        const uint32_t header = *snug_header_of((snug_address)hole);
        if (SNUG_UNLIKELY(!snug_hole_is_sound(hole, header))) {
            break;
        }
        snug_heap.run.holes = hole->next;

        intptr_t left = (int32_t)(header - SNUG_KIND_FREE);
        SNUG_OPAQUE_PAIR(left, hole);
        left -= granules;
        if (SNUG_LIKELY(left >= 0)) {
            const intptr_t limit = (intptr_t)((snug_address)hole / SNUG_GRANULE_BYTES);

            *(volatile intptr_t *)&snug_heap.run.limit = limit;
            snug_heap.run.cursor = *granule = limit + left;
            return true;
        }
    } while (search == ANY_HOLE);
    return false;
}

/* A medium request keeps the run, and is cut from the top of a later hole. */
SNUG_STEP bool take_from_later_hole(intptr_t granules, uint32_t interrupts, intptr_t *granule)
{
    for (;;) {
        snug_port_admit(interrupts);

        struct snug_hole *hole = snug_heap.run.holes;
        hole = snug_heap.run.rover < hole ? snug_heap.run.rover : hole;
        if (SNUG_UNLIKELY(!hole)) {
            return false;
        }

        const uint32_t header = *snug_header_of((snug_address)hole);
        if (SNUG_UNLIKELY(!snug_hole_is_sound(hole, header))) {
            return false;
        }

        const intptr_t left = (int32_t)(header - SNUG_KIND_FREE) - granules;
        if (left >= SNUG_LEAST_HOLE_GRANULES) {
            snug_write_hole(hole, header - (uint32_t)granules, hole->next);
            *granule = (intptr_t)((snug_address)hole / SNUG_GRANULE_BYTES) + left;
            return true;
        }
        snug_heap.run.rover = hole->next;
    }
}

SNUG_STEP void *take_bytes(intptr_t granules)
{
    const uint32_t interrupts = snug_port_mask();
    intptr_t granule;

    if (take_from_run(granules, &granule) ||
        (granules < SNUG_MEDIUM_GRANULES
             ? take_from_next_run(granules, ANY_HOLE, interrupts, &granule)
             : granules < SNUG_LARGE_GRANULES &&
                   take_from_later_hole(granules, interrupts, &granule))) {
        void *const object = begin_object(granule, SNUG_KIND_BYTES, 0, interrupts);

        if (!object) {
            __builtin_unreachable(); /* spares the caller its test */
        }
        return object;
    }
    snug_port_restore(interrupts);
    return NULL;
}

/* The kind takes one store, since another task may collect at any moment. */
SNUG_STEP void *finish(void *object, size_t granules, uint32_t kind)
{
    volatile snug_header *word = (snug_header *)object + 2 * granules - 2;

    if (SNUG_UNLIKELY(granules > 12)) {
        snug_clear((snug_address)object, (snug_address)(word + 1));
    } else {
        SNUG_UNROLL(1)
        for (*word = 0; word != object; word -= 2) {
            word[-1] = 0, word[-2] = 0;
        }
    }
    *(volatile snug_header *)snug_header_of((snug_address)object) = kind;
    /* Such a collection may have found it old, and as bytes it is not in the chain. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_touch((snug_address)object);
    return object;
}

void *snug_finish(void *object, size_t data_bytes, uint32_t kind)
{
    return SNUG_CHECKED || !object || kind == SNUG_KIND_BYTES
               ? object
               : finish(object, snug_granules_for(data_bytes), kind);
}

/* ---- The entries ---- */

SNUG_FAST void *snug_bytes(size_t size_bytes)
{
    if (!SNUG_CHECKED && SNUG_UNLIKELY(snug_port_in_interrupt())) {
        return NULL;
    }

    void *const object = SNUG_CHECKED ? NULL : take_bytes((intptr_t)snug_granules_for(size_bytes));
    return object ? object : snug_port_enter(size_bytes, SNUG_KIND_BYTES, snug_allocate_locked);
}

SNUG_FAST void *snug_allocate(size_t data_bytes, uint32_t kind)
{
    if (!SNUG_CHECKED && SNUG_UNLIKELY(snug_port_in_interrupt())) {
        return NULL;
    }

    const size_t granules = snug_granules_for(data_bytes);
    void *const object = SNUG_CHECKED ? NULL : take_bytes((intptr_t)granules);
    if (!object) {
        return snug_port_enter(data_bytes, kind, snug_allocate_locked);
    }
    return kind == SNUG_KIND_BYTES ? object : finish(object, granules, kind);
}

void *snug_alloc(size_t size_bytes)
{
    return snug_allocate(size_bytes, SNUG_KIND_UNTYPED);
}

void *snug_refs(size_t count)
{
    return snug_allocate(snug_array_bytes(0, count, sizeof(void *)), SNUG_KIND_REFS);
}

void *snug_new_any(const struct snug_type *type)
{
    return snug_allocate(type->size_bytes, snug_kind_of(type));
}

/* One object of a simple type, small enough to clear while masked. */
SNUG_STEP void *take_simple(const struct snug_type *type, intptr_t granules)
{
    const uint32_t interrupts = snug_port_mask();
    intptr_t granule;

    if (take_from_run(granules, &granule) ||
        take_from_next_run(granules, ANY_HOLE, interrupts, &granule)) {
        uint32_t kind =
            snug_heap.run.kind_bias +
            (uint32_t)(uintptr_t)type * (uint32_t)((1U << SNUG_KIND_SHIFT) / sizeof *type);

        SNUG_OPAQUE_PAIR(kind, granule);

        void *const object = begin_object(granule, kind, granules, interrupts);
        if (!object) {
            __builtin_unreachable();
        }
        return object;
    }
    snug_port_restore(interrupts);
    return NULL;
}

#define DEFINE_ENTRY(granules)                                                       \
    SNUG_FAST void *snug_new_##granules(const struct snug_type *type)                \
    {                                                                                \
        void *const object = SNUG_CHECKED || SNUG_UNLIKELY(snug_port_in_interrupt()) \
                                 ? NULL                                              \
                                 : take_simple(type, granules);                      \
                                                                                     \
        return object ? object : snug_new_any(type);                                 \
    }

DEFINE_ENTRY(2)
DEFINE_ENTRY(3)
DEFINE_ENTRY(4)
DEFINE_ENTRY(5)

/* The run is first lent when the program first allocates. */
static SNUG_APART bool lend_first_run(uint32_t kind)
{
    if (!snug_has_started() && !snug_port_in_interrupt()) {
        (void)snug_start_by_itself(NULL);
    }
    if (SNUG_CHECKED) {
        snug_checked_request(kind);
    }
    if (snug_heap.obtain || !snug_has_started() || snug_heap.lock_depth) {
        return false;
    }
    snug_lock();
    snug_expect_objects();
    snug_unlock();
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, at the first allocation */
SNUG_FAST void *snug_try_allocate(size_t data_bytes, uint32_t kind)
{
    const size_t granules = snug_granules_for(data_bytes + SNUG_GUARD_BYTES);
    intptr_t granule;

    if (SNUG_CHECKED) {
        (void)lend_first_run(kind);
    }
    if (SNUG_UNLIKELY(data_bytes > SNUG_SMALL_DATA_BYTES || snug_port_in_interrupt())) {
        return NULL;
    }

    const uint32_t interrupts = snug_port_mask();
    if (!take_from_run((intptr_t)granules, &granule) &&
        !take_from_next_run((intptr_t)granules, NEXT_HOLE, interrupts, &granule)) {
        snug_port_restore(interrupts);
        return !snug_heap.obtain && lend_first_run(kind) ? snug_try_allocate(data_bytes, kind)
                                                         : NULL;
    }

    /* The checked build stays masked until the object has its guard. */
    void *const object =
        begin_object(granule, SNUG_KIND_BYTES, 0, SNUG_CHECKED ? snug_port_mask() : interrupts);
    if (SNUG_CHECKED) {
        snug_checked_dress((snug_address)object, data_bytes, kind);
        snug_port_restore(interrupts);
    }
    return SNUG_CHECKED || kind == SNUG_KIND_BYTES ? object : finish(object, granules, kind);
}

void *snug_try_new_any(const struct snug_type *type)
{
    return snug_try_allocate(type->size_bytes, snug_kind_of(type));
}
