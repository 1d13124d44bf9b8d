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

/* Any allocation: an object of `kind` with `data_bytes` of data, cleared unless it is bytes. */
void *snug_allocate(size_t data_bytes, uint32_t kind);
/* The same for a small object of `size` bytes in all, when the run has no room for it. */
void *snug_allocate_elsewhere(size_t size, uint32_t kind);
/* The same, but NULL unless the object is small and memory is at hand. */
void *snug_try_allocate(size_t data_bytes, uint32_t kind);

/* Takes `size` bytes from the run, or returns false. The run's start always has its bit. */
SNUG_INLINE bool snug_bump(size_t size, uint32_t kind, bool clear, uintptr_t *result)
{
    const uint32_t header = snug_size_field(size) + kind;
    const uint32_t interrupts = snug_port_mask();
    uintptr_t object = snug_heap.cursor;
    const uintptr_t end = object + size;

    if (__builtin_expect(end > snug_heap.limit, 0)) {
        snug_port_restore(interrupts);
        return false;
    }
    snug_heap.cursor = end;
    snug_set_start(snug_heap.space.starts, end);
    *snug_header_of(object) = header;
    if (clear) {
#pragma GCC unroll 9
        for (size_t i = 0; i < size / sizeof(snug_header) - 1; i++) {
            ((volatile snug_header *)object)[i] = 0;
        }
    }
    /* The compiler must hold this very value, and not recompute it from `end`. */
    __asm__ volatile("" : "+r"(object));
    snug_port_restore(interrupts);
    *result = object;
    return true;
}

SNUG_INLINE void *snug_allocate_inline(size_t data_bytes, uint32_t kind, bool clear)
{
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__) && !SNUG_CHECKED
    const size_t size = snug_size_for(data_bytes);
    const bool simple = clear ? __builtin_constant_p(data_bytes) &&
                                    data_bytes <= SNUG_CLEARED_MASKED_BYTES - SNUG_HEADER_BYTES
                              : data_bytes < (SNUG_SMALL_DATA_BYTES & ~0xFF);
    uintptr_t object;

    if (__builtin_expect(simple && !snug_port_in_interrupt(), 1)) {
        if (snug_bump(size, kind, clear, &object)) {
            if (!object) {
                __builtin_unreachable(); /* spares the caller its test for NULL */
            }
            return (void *)object;
        }
        return snug_allocate_elsewhere(size, kind);
    }
#else
    (void)clear;
#endif
    return snug_allocate(data_bytes, kind);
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
