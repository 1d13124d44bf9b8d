/* What the files of fixed blocks share, and the entry for the C library's malloc.
 *
 * Chunks change under the lock, and never in the middle of a collection. Whoever cannot wait for
 * that leaves the work to the next caller who holds it: see snug_catch_up. */
#ifndef SNUG_FIXED_FIXED_H
#define SNUG_FIXED_FIXED_H

#include "chunks.h"

#include "../heap/features.h"
#include "../heap/request.h"
#include "../snug_fixed.h"

struct snug_block_state {
    struct snug_feature feature;

    /* Changed with interrupts masked. */
    struct snug_chunk *deferred; /* blocks that are freed, but not joined */
    struct snug_extent lent;     /* blocks of the headroom that are not in the map yet */

    /* Under the lock. */
    const struct snug_headroom_hooks *headroom;
    size_t used_bytes;     /* by blocks, and by what else the last full collection kept */
    size_t held_bytes;     /* that, and the chunks */
    size_t peak_bytes;     /* of `used_bytes` */
    struct snug_bins bins; /* of the first space; a bank has its own in a block */
};

extern struct snug_block_state snug_blocks;

struct snug_headroom_hooks {
    void (*settle)(void);             /* puts the lent blocks in the map */
    void *(*take)(size_t data_bytes); /* lends a block, and settles */
};

/* In a bare loop that has used malloc and has nothing to catch up on, the lock would do nothing. */
SNUG_INLINE bool snug_may_skip_lock(void)
{
    const uint32_t gate = snug_heap.lock_depth | (uint32_t)snug_heap.skips_lock << 8;

    return !SNUG_CHECKED && !SNUG_WIPE && (gate | snug_port_in_interrupt() << 16) == 1 << 8;
}

/* malloc. `otherwise` is snug_malloc_with, and whatever the library does on failure. */
SNUG_INLINE void *snug_malloc_or(size_t data_bytes, void *(*otherwise)(size_t))
{
    return SNUG_LIKELY(snug_may_skip_lock())
               ? snug_take_block(data_bytes, otherwise, &snug_heap.space)
               : otherwise(data_bytes);
}

/* A block of `kind`, which has the kinds of memory in its lowest byte. It may collect. */
void *snug_obtain_block(size_t data_bytes, size_t alignment, uint32_t kind);

/* Under the lock: makes [from, to) one block of `kind`, and gives back all of it but the part for
 * `data_bytes` at `block`. */
void snug_trim(const struct snug_space *space, struct snug_extent whole, struct snug_extent block,
               uint32_t kind);

/* Under the lock: joins one deferred block. Returns false if there is none. */
bool snug_catch_up(void);

/* The space of `block` if it is a fixed block in use; else NULL. Any context. */
struct snug_space *snug_space_of_block(snug_address block);

/* Whether `pointer` is the start of a collected object. If not, it tells snug_bad_free. */
bool snug_expect_object(const void *pointer);

/* Under the lock: has collections and statistics take account of blocks. */
void snug_attach_blocks(void);

/* Under the lock: adds to the chunks from the lowest hole that has `bytes`. Returns false if there
 * is none, or if it lies far up among the objects and `anywhere` is false. */
bool snug_grow(struct snug_space *space, size_t bytes, bool anywhere);

/* The same, from a hole just after the block that ends at `end` and any chunk that follows it. */
bool snug_grow_after(struct snug_space *space, snug_address end);

/* The data that a named block needs for `size_bytes`. */
SNUG_INLINE size_t snug_named_bytes(size_t size_bytes)
{
    return snug_array_bytes(2 * sizeof(char *) - 1, size_bytes, 1) & -sizeof(char *);
}

/* Names a scanned block that has room for it. The kind changes last, for a task that is looking. */
SNUG_INLINE void *snug_give_name(void *block, const char *name)
{
    *snug_name_slot(snug_fixed_extent((snug_address)block)) = name;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    *snug_header_of((snug_address)block) += SNUG_KIND_FIXED_NAMED - SNUG_KIND_FIXED_SCANNED;
    return block;
}

#endif
