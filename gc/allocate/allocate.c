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

/* Masked: makes `granule` the start of an object, clears it, and unmasks. */
SNUG_STEP void *begin_object(intptr_t granule, uint32_t header, intptr_t cleared_granules,
                             uint32_t interrupts)
{
    volatile snug_header *object = (snug_header *)((snug_address)granule * SNUG_GRANULE_BYTES);

    object[-1] = header;

    struct snug_block *block = snug_heap.run.blocks;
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

/* The saved mask is a small number, so it serves as the header. */
SNUG_STEP void *begin_bytes(intptr_t granule, uint32_t interrupts)
{
    return begin_object(granule, SNUG_KIND_BYTES + interrupts, 0, interrupts);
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
SNUG_STEP bool take_from_next_run(size_t size, bool may_search, uint32_t interrupts,
                                  intptr_t *granule)
{
    for (const struct snug_hole *hole; SNUG_LIKELY(hole = snug_heap.run.holes);
         snug_port_admit(interrupts)) {
        /* In this order, and with no copies, it needs the fewest registers. */
        uint32_t header = (uint32_t)(uintptr_t)(snug_heap.run.holes = hole->next);

        SNUG_OPAQUE(header);
        header ^= ((const volatile struct snug_hole *)hole)->check;
        if (SNUG_UNLIKELY(header != *(volatile snug_header *)snug_header_of((snug_address)hole))) {
            snug_heap.run.holes = (struct snug_hole *)(uintptr_t)hole;
            break;
        }

        intptr_t left = (int32_t)(header - SNUG_KIND_FREE);
        SNUG_OPAQUE_PAIR(left, hole);
        __asm__ volatile("" : "+r"(size));
        left -= (intptr_t)(size / SNUG_GRANULE_BYTES);
        if (SNUG_LIKELY(left >= 0)) {
            const intptr_t limit = (intptr_t)((snug_address)hole / SNUG_GRANULE_BYTES);

            *(volatile intptr_t *)&snug_heap.run.limit = limit;
            snug_heap.run.cursor = *granule = limit + left;
            return true;
        }
        if (!may_search) {
            break;
        }
    }
    return false;
}

/* A medium request keeps the run, and is cut from the top of a later hole. */
SNUG_STEP bool take_from_later_hole(struct snug_hole *hole, intptr_t granules, intptr_t *granule)
{
    struct snug_hole *const next = hole->next;
    uint32_t header = (uint32_t)(uintptr_t)next ^ hole->check;

    if (SNUG_UNLIKELY(header != *snug_header_of((snug_address)hole))) {
        snug_heap.run.rover = NULL;
        return false;
    }
    header -= (uint32_t)granules;

    intptr_t left = (int32_t)(header - SNUG_KIND_FREE);
    SNUG_OPAQUE(left);
    if (SNUG_UNLIKELY(left < SNUG_LEAST_HOLE_GRANULES)) {
        snug_heap.run.rover = next;
        return false;
    }
    *snug_header_of((snug_address)hole) = header;
    hole->check = (uint32_t)(uintptr_t)next ^ header;
    *granule = (intptr_t)((snug_address)hole / SNUG_GRANULE_BYTES) + left;
    return true;
}

/* The entries for bytes pass on the size with its header and padding, so that one register tells
 * both the granules and what the program asked for. */
enum {
    PADDING = SNUG_HEADER_BYTES + SNUG_GRANULE_BYTES - 1
};

static SNUG_FAST void *bytes_from_later_hole(size_t padded)
{
    intptr_t granules = (intptr_t)(padded / SNUG_GRANULE_BYTES);
    intptr_t granule;

    __asm__ volatile("" : "+r"(granules)); /* or it is worked out with interrupts masked */
    for (bool has_holes = granules < SNUG_LARGE_GRANULES; has_holes;) {
        const uint32_t interrupts = snug_port_mask();
        struct snug_hole *hole = snug_heap.run.holes;

        hole = snug_heap.run.rover < hole ? snug_heap.run.rover : hole;
        has_holes = hole;
        if (SNUG_LIKELY(has_holes) && take_from_later_hole(hole, granules, &granule)) {
            return begin_bytes(granule, interrupts);
        }
        snug_port_restore(interrupts);
    }
    return snug_port_enter(padded - PADDING, SNUG_KIND_BYTES, snug_allocate_locked);
}

/* The kind takes one store, since another task may collect at any moment. */
SNUG_STEP void *finish(void *object, size_t granules, uint32_t kind)
{
    volatile snug_header *word = (snug_header *)object + 2 * granules - 2;

    SNUG_UNROLL(1)
    for (*word = 0; word != object; word -= 2) {
        word[-1] = 0, word[-2] = 0;
    }
    *(volatile snug_header *)snug_header_of((snug_address)object) = kind;
    /* Such a collection may have found it old, and as bytes it is not in the chain. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_touch((snug_address)object);
    return object;
}

SNUG_FAST void *snug_finish(void *object, size_t data_bytes, uint32_t kind)
{
    return SNUG_CHECKED || !object || kind == SNUG_KIND_BYTES
               ? object
               : finish(object, snug_granules_for(data_bytes), kind);
}

/* ---- The entries ---- */

SNUG_FAST void *snug_bytes(size_t size_bytes)
{
    intptr_t granule;

    if (SNUG_CHECKED) {
        return snug_port_enter(size_bytes, SNUG_KIND_BYTES, snug_allocate_locked);
    }
    if (SNUG_UNLIKELY(snug_port_in_interrupt() | size_bytes / SNUG_MAX_REGION_BYTES)) {
        return NULL;
    }
    size_bytes += PADDING;
    SNUG_OPAQUE(size_bytes);

    const uint32_t interrupts = snug_port_mask();
    if (take_from_run((intptr_t)(size_bytes / SNUG_GRANULE_BYTES), &granule)) {
        return begin_bytes(granule, interrupts);
    }
    /* Knowing the mask frees the register that this loop would otherwise have to save. */
    if (SNUG_LIKELY(size_bytes < SNUG_MEDIUM_GRANULES * SNUG_GRANULE_BYTES &&
                    interrupts == SNUG_PORT_UNMASKED)) {
        snug_port_admit(SNUG_PORT_UNMASKED);
        if (take_from_next_run(size_bytes, true, SNUG_PORT_UNMASKED, &granule)) {
            return begin_object(granule, snug_port_fresh_zero(), 0, SNUG_PORT_UNMASKED);
        }
        snug_port_restore(SNUG_PORT_UNMASKED);
        return snug_port_enter(size_bytes - PADDING, SNUG_KIND_BYTES, snug_allocate_locked);
    }
    snug_port_restore(interrupts);
    return bytes_from_later_hole(size_bytes);
}

/* A large request collects with no frame here, whose padding could hold the last large object. */
SNUG_FAST void *snug_allocate(size_t data_bytes, uint32_t kind)
{
    return SNUG_CHECKED || (SNUG_UNLIKELY(data_bytes >= SNUG_LARGE_GRANULES * SNUG_GRANULE_BYTES) &&
                            !snug_port_in_interrupt())
               ? snug_port_enter(data_bytes, kind, snug_allocate_locked)
               : snug_finish(snug_bytes(data_bytes), data_bytes, kind);
}

SNUG_APART void *snug_alloc(size_t size_bytes)
{
    return snug_allocate(size_bytes, SNUG_KIND_UNTYPED);
}

SNUG_APART void *snug_refs(size_t count)
{
    return snug_allocate(snug_array_bytes(0, count, sizeof(void *)), SNUG_KIND_REFS);
}

SNUG_APART void *snug_new_any(const struct snug_type *type)
{
    return snug_allocate(type->size_bytes, snug_kind_of(type));
}

SNUG_STEP uint32_t kind_of_simple(const struct snug_type *type)
{
    return snug_heap.run.kind_bias +
           ((uint32_t)(uintptr_t)type << (SNUG_KIND_SHIFT - __builtin_ctz(sizeof *type)));
}

static SNUG_FAST void *new_from_next_run(const struct snug_type *type)
{
    const size_t size = type->size_bytes + PADDING;
    const uint32_t interrupts = snug_port_mask();
    intptr_t granule;

    if (take_from_next_run(size, true, interrupts, &granule)) {
        return finish(begin_bytes(granule, interrupts), size / SNUG_GRANULE_BYTES,
                      kind_of_simple(type));
    }
    snug_port_restore(interrupts);
    return snug_new_any(type);
}

/* Masked: takes from the run, or else from the next hole, and looks no further. Interrupts get in
 * between the steps, which are too long together. */
SNUG_STEP bool take_without_search(intptr_t granules, uint32_t interrupts, intptr_t *granule)
{
    if (take_from_run(granules, granule)) {
        return true;
    }
    snug_port_admit(interrupts);
    if (!take_from_next_run((size_t)granules * SNUG_GRANULE_BYTES, false, interrupts, granule)) {
        return false;
    }
    snug_heap.run.cursor = *granule + granules;
    snug_port_admit(interrupts);
    return take_from_run(granules, granule);
}

/* One object of a simple type, small enough to clear while masked. */
SNUG_STEP void *new_simple(const struct snug_type *type, intptr_t granules)
{
    intptr_t granule;

    if (SNUG_CHECKED) {
        return snug_new_any(type);
    }
    if (SNUG_UNLIKELY(snug_port_in_interrupt())) {
        return NULL;
    }

    const uint32_t interrupts = snug_port_mask();
    if (!take_from_run(granules, &granule)) {
        snug_port_restore(interrupts);
        __asm__ volatile("" : "+r"(type));
        return new_from_next_run(type);
    }

    uint32_t kind = kind_of_simple(type);
    __asm__ volatile("" : "+r"(kind), "+r"(granule));
    return begin_object(granule, kind, granules, interrupts);
}

SNUG_STEP void *try_simple(const struct snug_type *type, intptr_t granules)
{
    uint32_t kind = kind_of_simple(type);
    intptr_t granule;

    if (SNUG_CHECKED || SNUG_UNLIKELY(!snug_heap.obtain || snug_port_in_interrupt())) {
        return snug_try_new_any(type);
    }
    __asm__ volatile("" : "+r"(kind));

    const uint32_t interrupts = snug_port_mask();
    if (take_without_search(granules, interrupts, &granule)) {
        return begin_object(granule, kind, granules, interrupts);
    }
    snug_port_restore(interrupts);
    return NULL;
}

#define DEFINE_ENTRY(granules)                                            \
    SNUG_FAST void *snug_new_##granules(const struct snug_type *type)     \
    {                                                                     \
        return new_simple(type, granules);                                \
    }                                                                     \
    SNUG_FAST void *snug_try_new_##granules(const struct snug_type *type) \
    {                                                                     \
        return try_simple(type, granules);                                \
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
    if (!take_without_search((intptr_t)granules, interrupts, &granule)) {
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
