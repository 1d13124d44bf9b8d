/* What the files of fixed blocks share: the bins, where small freed blocks wait to be used again.
 *
 * A fixed block is an object that is always held. A small freed one is a filler that is marked
 * BINNED, and is linked by its first word on the list for its size. Neighbours are joined later,
 * many at a time, since most blocks are taken again first. A large freed block is a hole at once.
 *
 * A block in the first space's bins starts in its range of held objects, so it needs no noting when
 * taken. A collection rewrites every filler, so it empties the bins and their memory becomes holes.
 * Everything here is under the lock. */
#ifndef SNUG_FIXED_BINS_H
#define SNUG_FIXED_BINS_H

#include "lookup.h"
#include "snug_fixed.h"

enum {
    BINNED = SNUG_KIND_FREE | 1 << SNUG_FLAGS_SHIFT,
    /* A fixed block's count of holds. */
    IN_USE = 1,
    FREED_LATE = 2, /* by an interrupt, or during a collection */
    FIXED_BITS = SNUG_FIXED | IN_USE << SNUG_HOLDS_SHIFT,

    LEAST_BLOCK_BYTES = SNUG_LINKED_HOLE_BYTES,
    /* Each size below this has its own list. From here on, a doubling of the size has four. */
    EXACT_BYTES = 128,
    LAST_BIN_BYTES = 2048,
    BINS = sizeof snug_heap.bins->heads / sizeof(snug_word),

    /* A request is a header's type field, and above it these. */
    ALIGNMENT_SHIFT = 10, /* log2 of the alignment, or 0 */
    MEMORY_SHIFT = 16,    /* the kinds of memory */
};

struct snug_fixed_state {
    struct snug_bins bins; /* the first space's */
    int32_t patience;      /* bytes that the bins may gain before a join is worth its walk */
    uintptr_t late_frees;  /* linked by their first words; changed with interrupts masked */
    size_t cleared_bytes;  /* at the top of the first space, since snug_init */
    uintptr_t large_hole;  /* a hint: where the bins were last filled; negated, to pin nothing */
    size_t held_from, held_last; /* the first space's range as a collection began, from its base */
    uintptr_t headroom;          /* a filler that is on no list, or 0 */
    /* NULL unless a headroom is set. `slid` says that no slide would make a larger hole. */
    void (*keep_headroom)(bool slid);
};
extern struct snug_fixed_state snug_fixed_state;

/* From the first space's bins, whose address is at hand. */
SNUG_INLINE int32_t *patience_of(struct snug_bins *bins)
{
    return &((struct snug_fixed_state *)bins)->patience;
}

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

    return (int)LEAST_BLOCK_BYTES > (int)SNUG_GRANULE_BYTES && size < LEAST_BLOCK_BYTES
               ? LEAST_BLOCK_BYTES
               : size;
}

/* The list for a size below SNUG_LARGE_BYTES. */
SNUG_HOT unsigned bin_for(size_t size)
{
    if (size < SNUG_GRANULE_BYTES) {
        __builtin_unreachable();
    }
    if (SNUG_LIKELY(size < EXACT_BYTES)) {
        return (unsigned)size / SNUG_GRANULE_BYTES - 1;
    }

    const unsigned shift = 29 - (unsigned)__builtin_clz((unsigned)size);
    const unsigned bin = 4 * shift + (unsigned)(size >> shift) - 9;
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

SNUG_HOT size_t size_of_block(uintptr_t block)
{
    return snug_size_of(snug_home_of(block), block, *snug_header_of(block));
}

/* Bins the small free memory at `block`, which has its start bit. */
SNUG_HOT void put_in_bin(struct snug_bins *bins, uintptr_t block, size_t size)
{
    const unsigned bin = bin_for(size);
    snug_word *const head = head_of(bins, bin);

    *snug_header_of(block) = snug_size_field(size) + BINNED;
    *next_of(block) = *head;
    *head = block;
    bins->map |= 1U << bin;
}

/* The size of a listed block. A write after free or an overrun could have reached its header or
 * the link to it, and trusting either would hand out memory that is not free. */
SNUG_HOT size_t binned_size(const struct snug_space *space, uintptr_t block)
{
    if (SNUG_UNLIKELY(!snug_in_space(space, block))) {
        snug_damaged(block);
    }

    const uint32_t granules = snug_filler_granules(block, BINNED);
    if (SNUG_UNLIKELY(granules - 1 >= SNUG_LARGE_BYTES / SNUG_GRANULE_BYTES - 1 ||
                      block - space->base + granules * SNUG_GRANULE_BYTES > space->bytes)) {
        snug_damaged(block);
    }
    return (size_t)granules * SNUG_GRANULE_BYTES;
}

/* Unlists the first block of the list `bin`. */
SNUG_HOT void drop_head(struct snug_bins *bins, unsigned bin, uintptr_t block)
{
    const uintptr_t next = *next_of(block);

    *head_of(bins, bin) = next;
    if (SNUG_UNLIKELY(!next)) {
        bins->map &= ~(1U << bin);
    }
}

/* The rarer last steps of an allocation: clearing, and being noted as held first. Each returns
 * `block`. */
void *snug_fixed_clear(uintptr_t block, size_t size);
void *snug_fixed_hold(uintptr_t block, size_t size, uint32_t kind);

/* Memory is cleared when it first leaves the holes, so it can have no stale pointer to a collected
 * object until the program has made one. */
SNUG_HOT void *clear_if_scanned(uintptr_t block, size_t size, uint32_t kind)
{
    return kind != SNUG_KIND_BYTES && SNUG_UNLIKELY(snug_has_objects())
               ? snug_fixed_clear(block, size)
               : (void *)block;
}

/* The same as put_in_bin, for memory that may lie outside the range of held objects. */
SNUG_HOT void add_to_bins(struct snug_space *space, struct snug_bins *bins, uintptr_t block,
                          size_t size)
{
    put_in_bin(bins, block, size);
    snug_note_held(space, block);
}

/* ---- fixed.c ---- */

/* Allocates for a `request`. */
void *snug_fixed_allocate(size_t data_bytes, uint32_t request);

/* What is wrong with freeing `address`; NULL for a fixed block in use or a collected object. */
const char *snug_fixed_mistake(uintptr_t address);

/* ---- fixed_release.c ---- */

struct snug_bins *snug_bins_of(struct snug_space *space);

/* Lists the free memory at `block`, which has its start bit: in a bin, or as a hole if large. */
void snug_fixed_give(struct snug_space *space, uintptr_t block, size_t size);

/* Frees a fixed block in any space. */
void snug_fixed_release(uintptr_t block);

/* The first has `block` wait, from any context, for the second. */
void snug_fixed_release_later(uintptr_t block);
void snug_fixed_release_waiting(void);

/* Joins all neighbouring free memory, and lists it afresh. With `keep_bins`, what is small and was
 * at least partly binned goes to the bins again; the rest becomes holes. */
void snug_fixed_join(bool keep_bins);

/* ---- fixed_supply.c ---- */

/* All of an allocation, for when the first space's bins have nothing at hand. Takes the lock. */
void *snug_fixed_obtain(uintptr_t size, uintptr_t request, const void *stack_pointer);

/* Starts to follow collections, unless it has since snug_init. */
void snug_fixed_install(void);

/* ---- fixed_adopt.c ---- */

void snug_fixed_adopt(void);

/* For a library that keeps pointers to its blocks: starts the heap if need be, and has snug_init
 * keep it from now on. */
SNUG_INLINE void adopt_heap(void)
{
    if (SNUG_UNLIKELY(!snug_heap.permanent)) {
        snug_fixed_adopt();
    }
}

#endif
