/* What the files of fixed blocks share: the bins, where freed blocks wait for the next request.
 *
 * A fixed block is an object that is always held. A freed one is a filler that is marked BINNED,
 * and is on the list for its size instead of among the holes:
 *
 *   | header | next block | the word that leads here | ... | own address |
 *
 * Invariant: no two binned blocks are neighbours. A collection rewrites every filler, so it empties
 * the bins and their memory becomes holes. Everything here is under the lock. */
#ifndef SNUG_FIXED_BINS_H
#define SNUG_FIXED_BINS_H

#include "snug_fixed.h"
#include "snug_internal.h"

enum {
    BINNED = SNUG_KIND_FREE | 1 << SNUG_FLAGS_SHIFT,
    /* A fixed block's count of holds. */
    IN_USE = 1,
    FREED_LATE = 2, /* by an interrupt, or during a collection */
    FIXED_BITS = SNUG_FIXED | IN_USE << SNUG_HOLDS_SHIFT,

    LEAST_BLOCK_BYTES = 2 * sizeof(snug_word) + 2 * sizeof(snug_header),
    /* Each size below this has its own list. From here on, a doubling of the size has two. */
    EXACT_BYTES = 128,
    BINS = sizeof snug_heap.bins->heads / sizeof snug_heap.bins->heads[0],

    /* A request is a header's type field, and above it these. */
    ALIGNMENT_SHIFT = 10, /* log2 of the alignment, or 0 */
    MEMORY_SHIFT = 16,    /* the kinds of memory */
};

/* A step of malloc or free: inlined, unless the build is for size. */
#if defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define BIN_STEP SNUG_INLINE
#else
#define BIN_STEP static inline __attribute__((unused))
#endif

SNUG_INLINE snug_word *head_of(struct snug_bins *bins, size_t bin)
{
    return (snug_word *)bins->heads + bin;
}

SNUG_INLINE snug_word *next_of(uintptr_t block)
{
    return (snug_word *)block;
}

SNUG_INLINE size_t block_size_for(size_t data_bytes)
{
    const size_t size = snug_size_for(data_bytes);

    return size < LEAST_BLOCK_BYTES ? LEAST_BLOCK_BYTES : size;
}

BIN_STEP unsigned bin_for(size_t size)
{
    if (size < EXACT_BYTES) {
        return (unsigned)size / SNUG_GRANULE_BYTES - 2;
    }

    const unsigned log = 31 - (unsigned)__builtin_clz((unsigned)size);
    const unsigned bin = 2 * log + (unsigned)(size >> (log - 1)) - 2;
    return bin < BINS ? bin : BINS - 1;
}

SNUG_INLINE bool is_binned(uint32_t header)
{
    return (header & ~(uint32_t)SNUG_SIZE_MASK) == BINNED;
}

SNUG_INLINE bool is_in_use(uint32_t header)
{
    return header / SNUG_FIXED == FIXED_BITS / SNUG_FIXED;
}

/* Whether `address`, which is in `space`, starts something that has a header. */
SNUG_INLINE bool has_header(const struct snug_space *space, uintptr_t address)
{
    return address % SNUG_GRANULE_BYTES == 0 && snug_is_start(space->starts, address) &&
           (SNUG_LIKELY(address != snug_heap.cursor) || address == snug_heap.limit);
}

/* The size of the binned block at `address`, which ends something in `space`; or 0. */
SNUG_INLINE size_t binned_size_at(const struct snug_space *space, uintptr_t address)
{
    if (address == snug_space_end(space) || !is_binned(*snug_header_of(address))) {
        return 0;
    }
    return snug_size_of(space, address, *snug_header_of(address));
}

/* Where a block of `size` goes in the free memory [from, to): as high as it can, unless that would
 * leave too little below it to bin. 0 if it does not fit. */
SNUG_INLINE uintptr_t place_in(uintptr_t from, uintptr_t to, size_t size, size_t alignment)
{
    const uintptr_t block = (to - size) & -alignment;

    if (to - from < size) {
        return 0;
    }
    if (block >= from + LEAST_BLOCK_BYTES) {
        return block;
    }
    return from & (alignment - 1) ? 0 : from;
}

/* ---- fixed.c ---- */

/* Bins the free memory at `block`, which has its start bit, and joins it to binned neighbours. */
void snug_bin(const struct snug_space *space, struct snug_bins *bins, uintptr_t block, size_t size);

/* Takes `block` off its list. */
void snug_unbin(struct snug_bins *bins, uintptr_t block);

/* Makes a fixed block of `kind` from any binned block that fits, or returns 0. */
uintptr_t snug_take_binned(struct snug_space *space, struct snug_bins *bins, size_t size,
                           size_t alignment, uint32_t kind);

/* Allocates for a `request`. */
void *snug_fixed_allocate(size_t data_bytes, uint32_t request);

/* What is wrong with freeing `address`; NULL for a fixed block in use or a collected object. */
const char *snug_fixed_mistake(uintptr_t address);

/* ---- fixed_supply.c ---- */

struct snug_bins *snug_bins_of(struct snug_space *space);

/* Frees a fixed block in any space. */
void snug_fixed_release(uintptr_t block);

/* Has `block` released once the heap is at rest. Any context. */
void snug_fixed_release_later(uintptr_t block);

/* All of an allocation, for when the first space's bins have nothing at hand. Takes the lock. */
void *snug_fixed_obtain(uintptr_t size, uintptr_t request, const void *stack_pointer);

/* Bins the highest `size` bytes that a hole has in one piece, or returns false. */
bool snug_claim_piece(struct snug_space *space, size_t size);

/* Bins the highest `size` bytes of the holes, whatever lies between them. */
void snug_claim_highest(struct snug_space *space, size_t size);

/* Starts to follow collections, unless it has since snug_init. */
void snug_fixed_install(void);

/* What collected objects cannot have of the first space's bins. */
extern size_t snug_headroom_bytes;

#endif
