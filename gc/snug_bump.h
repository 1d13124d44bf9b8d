/* The allocator's fast path, which is inlined into the program unless it is built for size.
 *
 * It is safe under preemption because interrupts are masked from the read of the cursor until
 * the object has a header, a start bit, null slots and a pointer in a register. */
#ifndef SNUG_BUMP_H
#define SNUG_BUMP_H

#include "snug_port.h"
#include "snug_state.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The largest object that is cleared with interrupts masked. */
#define SNUG_CLEARED_MASKED_BYTES 40
/* The most data in an object whose header holds its size. */
#define SNUG_SMALL_DATA_BYTES (SNUG_LARGE_BYTES - SNUG_GRANULE_BYTES - SNUG_HEADER_BYTES)

#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define SNUG_FOR_SPEED 1
#else
#define SNUG_FOR_SPEED 0
#endif

/* Any allocation: an object of `kind` with `data_bytes` of data, cleared unless it is bytes. */
void *snug_allocate(size_t data_bytes, uint32_t kind);
/* The same, but NULL unless the object is small and memory is at hand. */
void *snug_try_allocate(size_t data_bytes, uint32_t kind);
/* The same for a small object that the run has no room for. */
void *snug_allocate_elsewhere(uint32_t header);
void *snug_bytes_elsewhere(size_t granules);
/* Gives up a run of fewer than `granules` for the next hole, and returns that one's; or 0. */
size_t snug_advance(size_t granules);

/* Takes `granules` from the run, or returns NULL. The run's start always has its bit. */
SNUG_INLINE void *snug_bump(size_t granules, uint32_t kind, bool clear)
{
    const uint32_t header = snug_small_header(granules, kind);
    const uint32_t interrupts = snug_port_mask();
    const uintptr_t end = snug_heap.cursor + granules;

    if (__builtin_expect(end > snug_heap.limit, 0)) {
        snug_port_restore(interrupts);
        return NULL;
    }

    snug_header *object = (snug_header *)(snug_heap.cursor * SNUG_GRANULE_BYTES);
    snug_heap.cursor = end;

    *(uint32_t *)(snug_heap.space.starts + end / 32 * sizeof(uint32_t)) |=
        snug_port_top_bit_right(end);
    object[-1] = header;
    if (clear) {
#pragma GCC unroll 9
        for (size_t i = 0; i < 2 * granules - 1; i++) {
            ((volatile snug_header *)object)[i] = 0;
        }
    }
    /* The compiler must hold this very value, and not work it out again later. */
    __asm__ volatile("" : "+r"(object));
    snug_port_restore(interrupts);
    if (!object) {
        __builtin_unreachable(); /* spares the caller its test */
    }
    return object;
}

/* Whether the inline paths serve a request. */
SNUG_INLINE bool snug_is_inline(size_t data_bytes, bool clear)
{
    return SNUG_FOR_SPEED && !SNUG_CHECKED &&
           (!clear || (__builtin_constant_p(data_bytes) &&
                       data_bytes <= SNUG_CLEARED_MASKED_BYTES - SNUG_HEADER_BYTES)) &&
           __builtin_expect((data_bytes / (SNUG_LARGE_BYTES / 2) | snug_port_in_interrupt()) == 0,
                            1);
}

/* snug_bump from the run, or else from the next hole. */
SNUG_INLINE void *snug_try_bump(size_t granules, uint32_t kind, bool clear)
{
    if (snug_heap.limit - snug_heap.cursor < granules) {
        (void)snug_advance(granules);
    }
    return snug_bump(granules, kind, clear);
}

SNUG_INLINE void *snug_try_inline(size_t data_bytes, uint32_t kind, bool clear)
{
    if (!snug_is_inline(data_bytes, clear)) {
        return snug_try_allocate(data_bytes, kind);
    }
    return snug_try_bump(snug_size_for(data_bytes) / SNUG_GRANULE_BYTES, kind, clear);
}

SNUG_INLINE void *snug_allocate_inline(size_t data_bytes, uint32_t kind, bool clear)
{
    const size_t granules = snug_size_for(data_bytes) / SNUG_GRANULE_BYTES;

    if (!snug_is_inline(data_bytes, clear)) {
        return snug_allocate(data_bytes, kind);
    }

    void *const object = snug_bump(granules, kind, clear);
    if (__builtin_expect(object != NULL, 1)) {
        return object;
    }
    return clear ? snug_allocate_elsewhere(snug_small_header(granules, kind))
                 : snug_bytes_elsewhere(granules);
}

/* `fixed + count * element`, or a size that no heap can serve if that would wrap. */
SNUG_INLINE size_t snug_array_bytes(size_t fixed, size_t count, size_t element)
{
    return count > (SIZE_MAX - fixed) / element ? SIZE_MAX : fixed + count * element;
}

#ifdef __cplusplus
}
#endif
#endif
