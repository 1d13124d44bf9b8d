/* Theorems about the heap's own inline functions, for Frama-C's WP on a 32-bit target.
 *
 * Each function calls the real code, which Frama-C inlines, and its contract is the theorem. Every
 * operation on the way also gets the goal that it neither overflows, wraps nor shifts too far. */
#include "bits.h"
#include "heap/object.h"

/* For any size at all, so a request of SIZE_MAX bytes cannot come out small. */
/*@ ensures fits: \result * SNUG_GRANULE_BYTES >= data_bytes + SNUG_HEADER_BYTES;
    ensures least: (\result - 1) * SNUG_GRANULE_BYTES < data_bytes + SNUG_HEADER_BYTES; */
size_t size_is_the_least_that_fits(size_t data_bytes)
{
    return snug_granules_for(data_bytes);
}

/*@ requires element > 0;
    ensures \result == \min(fixed + count * element, SIZE_MAX); */
size_t array_size_saturates(size_t fixed, size_t count, size_t element)
{
    return snug_array_bytes(fixed, count, element);
}

/* A distance to slide, a link or a size comes back whole, and is never taken for flags. */
/*@ requires kind < 1024 && granules < SNUG_FLAGGED;
    ensures bytes: \result == granules * SNUG_GRANULE_BYTES; */
size_t field_round_trips(uint32_t kind, uint32_t granules)
{
    const uint32_t header = kind * (SNUG_FIELD_MASK + 1) + granules;
    const uint32_t its_kind = snug_kind(header);
    const bool is_flagged = snug_is_flagged(header);

    /*@ assert kind: its_kind == kind * 0x400000; */
    /*@ assert plain: is_flagged == 0; */
    (void)its_kind, (void)is_flagged;
    return snug_field_bytes(header);
}

/*@ requires kind < 1024 && flags < 256 && pins < 256;
    ensures pins: \result == pins; */
unsigned flagged_header_keeps_its_pins(uint32_t kind, uint32_t flags, uint32_t pins)
{
    const uint32_t header = kind * (SNUG_FIELD_MASK + 1) + SNUG_FLAGGED + flags * 256 + pins;
    const uint32_t its_kind = snug_kind(header);

    /*@ assert kind: its_kind == kind * 0x400000; */
    (void)its_kind;
    return snug_pin_count(header);
}

/* Not a theorem: the field may be one too large. If this were proved, so would anything be. */
/*@ requires granules <= SNUG_FLAGGED;
    ensures plain: \result == 0; */
bool falsehood(uint32_t granules)
{
    return snug_is_flagged(granules);
}
