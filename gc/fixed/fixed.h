/* What the files of fixed blocks share with each other, and with the C library's malloc.
 *
 * Chunks change under the lock, and not while a collection has the maps. A caller who cannot have
 * the lock leaves the work to the next one who does: see snug_catch_up. In a bare loop the lock
 * does nothing, so malloc and free skip it while snug_heap.open_bins is set. */
#ifndef SNUG_FIXED_FIXED_H
#define SNUG_FIXED_FIXED_H

#include "chunks.h"

#include "../heap/features.h"
#include "../heap/request.h"
#include "../snug_fixed.h"

/* These builds do more with each block than the short ways do. */
enum {
    SNUG_HAS_SHORT_WAYS = SNUG_CHECKED + SNUG_WIPE == 0
};

struct snug_block_state {
    struct snug_feature feature;

    /* Changed with interrupts masked. */
    struct snug_chunk *deferred; /* blocks that are freed, but not joined */
    struct snug_extent lent;     /* blocks of the headroom that are not in the map yet */

    /* Under the lock. */
    void *(*headroom)(size_t data_bytes); /* maps the lent blocks, and one more unless that is 0 */
    size_t held_bytes; /* in fixed items, and in the objects that the last full collection kept */
    size_t peak_bytes; /* the most of that in use */
    struct snug_bins bins; /* of the first space; a bank has its own in a block */
};

extern struct snug_block_state snug_blocks;

/* ---- The lock ---- */

/* Under the lock: joins one deferred block. Returns false if there is none. */
bool snug_catch_up(void);

/* snug_lock, for work that leaves the holes alone and is too brief for a real-time task to mind.
 * Returns false if a collection is under way. */
SNUG_INLINE bool snug_lock_briefly(void)
{
    if (SNUG_LIKELY(snug_heap.scheduler)) {
        snug_heap.scheduler->lock();
    }
    snug_heap.lock_depth++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return !snug_is_collecting();
}

SNUG_INLINE void snug_unlock_briefly(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_heap.lock_depth--;
    if (SNUG_LIKELY(snug_heap.scheduler)) {
        snug_heap.scheduler->unlock();
    }
}

/* The same out of line, where flash matters more than time. The first also catches up a little. */
bool snug_lock_blocks(void);
void snug_unlock_blocks(void);

/* Whether a caller that may be an interrupt or a real-time task can have the lock at once. */
SNUG_INLINE bool snug_lock_is_free(void)
{
    return !(snug_heap.lock_depth | snug_heap.lock_waiters | snug_port_in_interrupt());
}

/* ---- Blocks ---- */

/* Gives a block of `kind`, which has the kinds of memory in its lowest byte. */
typedef void *snug_block_source(size_t data_bytes, uint32_t kind);

/* Takes from the chunks of the first space, or else asks `otherwise` unless that is NULL. */
void *snug_obtain_block(size_t data_bytes, uint32_t kind, snug_block_source *otherwise);

/* Tries everywhere, and may collect. The second byte of `kind` counts the failures so far. */
snug_block_source snug_obtain_elsewhere;

/* snug_fixed_resize, for a pointer that is not NULL or a collected object. */
void *snug_resize_block(void *pointer, size_t size_bytes, snug_block_source *otherwise);

/* free: for any pointer in any context; with the lock; and with the lock skipped if it may be. */
void snug_free_any_block(snug_address block);
void snug_free_carefully(snug_address block);
SNUG_INLINE void snug_free_inline(void *block)
{
    struct snug_bins *const bins = snug_heap.open_bins;

    if (SNUG_LIKELY(bins && !snug_port_in_interrupt())) {
        (void)snug_join((snug_address)block, bins);
    } else {
        snug_free_carefully((snug_address)block);
    }
}

/* Under the lock: frees [from, to), which need not have a header or a start yet. */
void snug_give_back(const struct snug_space *space, snug_address from, snug_address to);

/* Under the lock: makes a block of `kind` for `data_bytes` at the bottom of `room`, which has its
 * start, and gives back the rest. */
void snug_trim(const struct snug_space *space, struct snug_extent room, size_t data_bytes,
               uint32_t kind);

/* The space of `block` if it is a fixed block in use; else NULL. Any context. */
struct snug_space *snug_space_of_block(snug_address block);

/* The header of the collected object that starts at `pointer`. If there is none, it tells
 * snug_bad_free and returns SNUG_KIND_FREE. */
uint32_t snug_expect_object(snug_address pointer);

/* The data that a named block needs for `size_bytes`. */
SNUG_INLINE size_t snug_named_bytes(size_t size_bytes)
{
    return snug_array_bytes(2 * sizeof(char *) - 1, size_bytes, 1) & -sizeof(char *);
}

/* Names a scanned block that has room for it. The kind changes last, for a task that is looking. */
SNUG_INLINE void snug_give_name(snug_address block, const char *name)
{
    *snug_name_slot(snug_fixed_extent(block)) = name;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    *snug_header_of(block) += SNUG_KIND_FIXED_NAMED - SNUG_KIND_FIXED_SCANNED;
}

/* ---- Counting ---- */

/* The bytes in all chunks. Any context. */
size_t snug_chunk_bytes(void);

/* An interrupt may find one of the counts ahead of the other. */
SNUG_INLINE size_t snug_used_bytes(void)
{
    const size_t chunks = SNUG_UNLIKELY(snug_heap.space.next)
                              ? snug_chunk_bytes()
                              : snug_blocks.bins.free_granules * SNUG_GRANULE_BYTES;

    return snug_blocks.held_bytes > chunks ? snug_blocks.held_bytes - chunks : 0;
}

/* Under the lock, after memory has been taken. */
SNUG_INLINE void snug_note_peak(void)
{
    const size_t used = snug_used_bytes();

    if (SNUG_UNLIKELY(used > snug_blocks.peak_bytes)) {
        snug_blocks.peak_bytes = used;
    }
}

/* Under the lock: adds the chunks to `stats`. */
void snug_count_chunks(struct snug_stats *stats);

/* ---- Sharing a space with objects ---- */

/* Under the lock: gives `space` the cleared `bins`. */
SNUG_INLINE void snug_start_bins(struct snug_space *space, struct snug_bins *bins)
{
    bins->gap = (struct snug_extent){space->base, space->end};
    bins->base = snug_first_unit(space->base);
    bins->units = (space->end - bins->base) / SNUG_UNIT_BYTES;
    bins->blocks = space->blocks;
    __atomic_signal_fence(__ATOMIC_RELEASE); /* an interrupt may follow the link */
    space->bins = bins;
}

/* Under the lock: has collections and statistics take account of blocks. */
void snug_share_blocks(void);

/* Under the lock: adds to the chunks from the lowest hole that gives one of `bytes` and starts in
 * [lowest, highest]. With 0 for `highest`, that is any hole that is not far up among the objects.
 */
bool snug_grow(struct snug_space *space, size_t bytes, snug_address lowest, snug_address highest);

#endif
