/* Theorems about the heap's own inline functions, for Frama-C's WP on a 32-bit target.
 *
 * Each function calls the real code, which Frama-C inlines, and its contract is the theorem. Every
 * operation on the way also gets the goal that it neither overflows, wraps nor shifts too far. */
#include "bits.h"
#include "snug_internal.h"

/*@ requires data_bytes <= SNUG_MAX_REGION_BYTES;
    ensures aligned: \result % SNUG_GRANULE_BYTES == 0;
    ensures fits: \result >= data_bytes + SNUG_HEADER_BYTES;
    ensures least: \result < data_bytes + SNUG_HEADER_BYTES + SNUG_GRANULE_BYTES; */
size_t size_is_the_least_that_fits(size_t data_bytes)
{
    return snug_size_for(data_bytes);
}

/*@ requires element > 0;
    ensures \result == \min(fixed + count * element, SIZE_MAX); */
size_t array_size_saturates(size_t fixed, size_t count, size_t element)
{
    return snug_array_bytes(fixed, count, element);
}

/* `low` is any type and mark, and `high` any flags and pins. */
/*@ requires size < SNUG_LARGE_BYTES && size % SNUG_GRANULE_BYTES == 0;
    requires low < 1 << SNUG_SIZE_SHIFT && high < 1 << (32 - SNUG_FLAGS_SHIFT);
    ensures size: \result == size; */
size_t header_keeps_its_size(size_t size, uint32_t low, uint32_t high)
{
    const uint32_t header = snug_size_field(size) + low + high * (1U << SNUG_FLAGS_SHIFT);

    /*@ assert low: header % (1 << SNUG_SIZE_SHIFT) == low; */
    /*@ assert high: header / (1 << SNUG_FLAGS_SHIFT) == high; */
    return snug_small_size(header);
}

/* SHIFT is a space's `forward_shift`, which leaves room for any offset in that space. Below the
 * address, a mover has its own bit, its type, and its size or 0. */
/*@ requires base <= target && (target - base) % SNUG_GRANULE_BYTES == 0;
    requires (target - base) / SNUG_GRANULE_BYTES < 1 << (32 - SHIFT);
    ensures address: \result == target; */
uintptr_t mover_round_trips(uint32_t header, uintptr_t target, uintptr_t base)
{
    const uint32_t mover = snug_mover_header(header, target, base, SHIFT);

    /*@ assert address: mover / (1 << SHIFT) == (target - base) / SNUG_GRANULE_BYTES; */
    /*@ assert rest: \let sized = header % (1 << SNUG_FLAGS_SHIFT);
                     \let kept = sized < 1 << SHIFT ? sized : header % (1 << SNUG_SIZE_SHIFT);
                     mover % (1 << SHIFT) == kept - header % 2 + SNUG_MOVES; */
    return snug_mover_target(mover, base, SHIFT);
}

/* Not a theorem: the offset may be one too large. If this were proved, so would anything be. */
/*@ requires base <= target && (target - base) % SNUG_GRANULE_BYTES == 0;
    requires (target - base) / SNUG_GRANULE_BYTES <= 1 << (32 - SHIFT);
    ensures address: \result == target; */
uintptr_t falsehood(uintptr_t target, uintptr_t base)
{
    return snug_mover_target(snug_mover_header(0, target, base, SHIFT), base, SHIFT);
}
