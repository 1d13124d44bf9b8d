/* What the files of fixed blocks share, and the entries for the C library's malloc and free.
 *
 * Chunks change under the lock, and not while a collection has the maps. A caller who cannot have
 * the lock leaves the work to the next one who does: see snug_catch_up. In a bare loop the lock
 * does nothing, so malloc and free skip it while snug_heap.may_skip_lock is set. */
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
    void *(*otherwise)(size_t data_bytes); /* the rest of malloc, once that has been called */
    void *(*headroom)(size_t data_bytes);  /* maps the lent blocks, and one more unless that is 0 */
    size_t held_bytes; /* in fixed items, and in the objects that the last full collection kept */
    size_t peak_bytes; /* the most of that in use */
    struct snug_bins bins; /* of the first space; a bank has its own in a block */
};

extern struct snug_block_state snug_blocks;

/* A block of `kind`, which has the kinds of memory in its lowest byte. It may collect. */
void *snug_obtain_block(size_t data_bytes, size_t alignment, uint32_t kind);

/* Meets `request` through the collector, once there are collected objects. */
void *snug_collect_for_request(struct snug_request *request);

/* malloc. `otherwise` calls snug_malloc_slowly, and does what the library does on failure. */
SNUG_INLINE void *snug_malloc_or(size_t data_bytes, void *(*otherwise)(size_t))
{
    return SNUG_LIKELY(snug_heap.may_skip_lock && !snug_port_in_interrupt())
               ? snug_take_block(data_bytes, &snug_blocks.bins)
               : otherwise(data_bytes);
}
void *snug_malloc_alone(size_t data_bytes, void *(*otherwise)(size_t));
SNUG_INLINE void *snug_malloc_slowly(size_t data_bytes, void *(*otherwise)(size_t))
{
    return snug_heap.scheduler && snug_heap.permanent
               ? snug_obtain_block(data_bytes, 1, SNUG_KIND_FIXED_SCANNED)
               : snug_malloc_alone(data_bytes, otherwise);
}

/* Lets malloc and free skip the lock, if nothing stands in the way. Taking it ends that. */
void snug_open_bins(void);

/* free: with the lock skipped, with the lock, and for any pointer in any context. */
void snug_free_carefully(snug_address block);
void snug_free_any_block(snug_address block);
SNUG_INLINE void snug_free_inline(void *block)
{
    if (SNUG_LIKELY(snug_heap.may_skip_lock && !snug_port_in_interrupt())) {
        (void)snug_join((snug_address)block, &snug_blocks.bins);
    } else {
        snug_free_carefully((snug_address)block);
    }
}

/* Under the lock: joins one deferred block. Returns false if there is none. */
bool snug_catch_up(void);

/* snug_lock, for work that leaves the holes alone and is too brief for a real-time task to
 * mind. It then catches up a little.
 * Returns false if a collection is under way. */
SNUG_INLINE bool snug_lock_briefly(void)
{
    if (snug_heap.scheduler) {
        snug_heap.scheduler->lock();
    }
    snug_heap.lock_depth++;
    snug_heap.may_skip_lock = false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_blocks.bins.clears = false;
    if (SNUG_UNLIKELY(snug_is_collecting())) {
        return false;
    }
    if (SNUG_UNLIKELY((snug_address)snug_blocks.deferred | snug_blocks.lent.to)) {
        (void)snug_catch_up();
    }
    return true;
}

SNUG_INLINE void snug_unlock_briefly(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    snug_heap.lock_depth--;
    if (snug_heap.scheduler) {
        snug_heap.scheduler->unlock();
    }
}

/* Whether a caller that may be an interrupt or a real-time task can have the lock at once. */
SNUG_INLINE bool snug_lock_is_free(void)
{
    return !(snug_heap.lock_depth | snug_heap.lock_waiters | snug_port_in_interrupt());
}

/* Under the lock: frees [from, to), which need not have a header or a start yet. */
void snug_give_back(const struct snug_space *space, snug_address from, snug_address to);

/* Under the lock: makes a block of `kind` for `data_bytes` at `from`, which has its start, and
 * gives back the rest up to `to`. */
void snug_trim(const struct snug_space *space, struct snug_extent room, size_t data_bytes,
               uint32_t kind);

/* The space of `block` if it is a fixed block in use; else NULL. Any context. */
struct snug_space *snug_space_of_block(snug_address block);

/* The header of the collected object that starts at `pointer`. If there is none, it tells
 * snug_bad_free and returns SNUG_KIND_FREE. */
uint32_t snug_expect_object(snug_address pointer);

/* The bytes in all chunks. Any context. */
size_t snug_chunk_bytes(void);

/* An interrupt may find one of the counts ahead of the other. */
SNUG_INLINE size_t snug_used_bytes(void)
{
    const size_t chunks = snug_heap.space.next
                              ? snug_chunk_bytes()
                              : snug_blocks.bins.free_granules * SNUG_GRANULE_BYTES;

    return snug_blocks.held_bytes > chunks ? snug_blocks.held_bytes - chunks : 0;
}

/* Under the lock, after memory has been taken. */
SNUG_INLINE void snug_note_peak(void)
{
    const size_t used = snug_used_bytes();

    snug_blocks.peak_bytes = used > snug_blocks.peak_bytes ? used : snug_blocks.peak_bytes;
}

/* After the first space's chunks have failed a request: if it can get memory nowhere else, and has
 * no hook to tell, notes the failure and returns true. */
bool snug_refuse_at_once(size_t data_bytes);

/* Under the lock: has collections and statistics take account of blocks. */
void snug_attach_blocks(void);

/* Under the lock: adds to the chunks from the lowest hole that has `bytes` and starts in
 * [lowest, highest]. With 0 for `highest`, that is any hole that is not far up among the objects.
 */
bool snug_grow(struct snug_space *space, size_t bytes, snug_address lowest, snug_address highest);

/* The data that a named block needs for `size_bytes`. */
SNUG_INLINE size_t snug_named_bytes(size_t size_bytes)
{
    return snug_array_bytes(2 * sizeof(char *) - 1, size_bytes, 1) & -sizeof(char *);
}

/* Names a scanned block that has room for it. The kind changes last, for a task that is looking. */
SNUG_INLINE void snug_give_name(snug_address block, const char *name)
{
    const struct snug_extent extent = snug_fixed_extent(block);

    *snug_name_slot(extent) = name;
    __atomic_signal_fence(__ATOMIC_RELEASE);
    snug_set_fixed_header(block, extent.to, SNUG_KIND_FIXED_NAMED);
}

#endif
