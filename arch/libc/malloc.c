/* The malloc family of newlib, newlib-nano and picolibc, on fixed blocks.
 *
 * It defines every entry to the stock allocator, so that a link which drew that in as well would
 * fail with a duplicate symbol. From an archive, link with -Wl,--require-defined=snug_malloc. */
#include "fixed/fixed.h"

#ifdef SNUG_PORT_HOST
#error "Snug replaces the malloc of newlib and picolibc only: leave this file out of host builds"
#endif

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The library makes calls of these after link-time optimisation has dropped unused functions. */
#define MALLOC_ENTRY __attribute__((used))

enum {
    PAGE_BYTES = 4096 /* what both libraries take a page to be */
};

MALLOC_ENTRY const char snug_malloc = 0;

SNUG_INLINE void *or_no_memory(void *block)
{
    if (SNUG_UNLIKELY(!block)) {
        errno = ENOMEM;
    }
    return block;
}

static bool is_power_of_two(size_t value)
{
    return value && !(value & (value - 1));
}

/* ---- What the heap calls; see heap/features.h ---- */

/* NULL while malloc has the whole heap to itself. */
static const struct sharing {
    snug_block_source *obtain;
    void *(*resize)(void *block, size_t size);
} * sharing;

MALLOC_ENTRY void snug_share_with_malloc(void)
{
    static const struct sharing ways = {snug_obtain_elsewhere, snug_fixed_resize};

    sharing = &ways;
    snug_share_blocks();
}

/* Makes all of a fresh heap one chunk. */
MALLOC_ENTRY void snug_prepare_malloc(void)
{
    struct snug_space *const space = &snug_heap.space;
    const snug_address from = snug_first_unit(space->base);
    const snug_address to = snug_last_unit(space);

    if (!SNUG_HAS_SHORT_WAYS) {
        snug_lock();
        snug_share_with_malloc();
        (void)snug_grow(space, SNUG_LEAST_CHUNK_BYTES, 1, space->end);
        snug_unlock();
        return;
    }
    SNUG_CLEAR(snug_blocks);
    if (from + SNUG_LEAST_CHUNK_BYTES <= to) {
        /* What is left at either end is of no use to a block, so it is not listed. */
        space->holes = NULL;
        snug_set_fixed_header(space->base, from, SNUG_KIND_FREE);
        snug_set_fixed_header(to, space->end, SNUG_KIND_FREE);
        snug_set_start(space, to);
        snug_start_bins(space, &snug_blocks.bins);
        snug_blocks.bins.gap.from = to;
        snug_blocks.held_bytes = to - from;
        (void)snug_lock_blocks();
        snug_give_back(space, from, to);
        snug_unlock_blocks();
    }
}

MALLOC_ENTRY void snug_count_for_malloc(struct snug_stats *stats)
{
    if (!snug_blocks.feature.hooks) {
        snug_count_chunks(stats);
    }
}

/* When the chunks have too little. */
static void *obtain_otherwise(size_t size, uint32_t kind)
{
    struct snug_request request; /* the hook needs only these three members */
    void *block = NULL;

    request.data_bytes = size;
    request.kinds = 0;
    request.failures = 0;
    while (!sharing) {
        if (size >= snug_heap.space.end - snug_heap.space.base || snug_port_in_interrupt() ||
            !snug_ask_hook(&request) || (block = snug_obtain_block(size, kind, NULL))) {
            return or_no_memory(block);
        }
    }
    return or_no_memory(sharing->obtain(size, kind | (uint32_t)request.failures << 8));
}

MALLOC_ENTRY void *snug_malloc_refused(size_t size)
{
    return obtain_otherwise(size, SNUG_KIND_FIXED_SCANNED);
}

/* ---- The family ---- */

/* Lets malloc and free skip the lock, if nothing stands in the way. snug_lock ends that. */
static SNUG_APART void *open_bins_and_allocate(size_t size)
{
    if (!snug_heap.permanent) {
        snug_malloc_adopt();
    }

    const uint32_t interrupts = snug_port_mask();
    if (SNUG_HAS_SHORT_WAYS && !snug_heap.scheduler && !snug_heap.lock_depth &&
        !snug_blocks.deferred) {
        snug_heap.open_bins = snug_heap.space.bins;
    }
    snug_port_restore(interrupts);
    return snug_heap.open_bins && !snug_port_in_interrupt()
               ? snug_take_block(size, &snug_blocks.bins)
               : snug_obtain_block(size, SNUG_KIND_FIXED_SCANNED, obtain_otherwise);
}

static SNUG_FAST void *allocate(size_t size)
{
    return SNUG_LIKELY(snug_heap.scheduler && snug_heap.permanent)
               ? snug_obtain_block(size, SNUG_KIND_FIXED_SCANNED, obtain_otherwise)
               : open_bins_and_allocate(size);
}

MALLOC_ENTRY SNUG_FAST void *malloc(size_t size)
{
    struct snug_bins *const bins = snug_heap.open_bins;

    if (SNUG_LIKELY(bins && !snug_port_in_interrupt())) {
        return snug_take_block(size, bins);
    }
    return allocate(size);
}

MALLOC_ENTRY SNUG_FAST void free(void *block)
{
    snug_free_inline(block);
}

MALLOC_ENTRY void cfree(void *block)
{
    snug_free(block);
}

MALLOC_ENTRY void *calloc(size_t count, size_t size)
{
    size_t total;
    void *const block = malloc(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);

    return block ? memset(block, 0, total) : NULL;
}

MALLOC_ENTRY void *realloc(void *block, size_t size)
{
    if (!block) {
        return malloc(size);
    }
    if (!size) {
        free(block);
        return NULL;
    }
    return or_no_memory(sharing ? sharing->resize(block, size)
                                : snug_resize_block(block, size, obtain_otherwise));
}

MALLOC_ENTRY void *memalign(size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment)) {
        errno = EINVAL;
        return NULL;
    }
    return or_no_memory(snug_malloc_with(size, alignment));
}

MALLOC_ENTRY void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

MALLOC_ENTRY int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!is_power_of_two(alignment) || alignment < sizeof(void *)) {
        return EINVAL;
    }

    void *const block = snug_malloc_with(size, alignment);
    if (!block) {
        return ENOMEM;
    }
    *result = block;
    return 0;
}

MALLOC_ENTRY void *valloc(size_t size)
{
    return memalign(PAGE_BYTES, size);
}

MALLOC_ENTRY void *pvalloc(size_t size)
{
    const size_t pages = size / PAGE_BYTES + (size % PAGE_BYTES != 0);

    return valloc(snug_array_bytes(0, pages, PAGE_BYTES));
}

MALLOC_ENTRY size_t malloc_usable_size(void *block)
{
    return snug_size(block);
}

/* Collected objects, dead or alive, count as in use. */
MALLOC_ENTRY struct mallinfo mallinfo(void)
{
    snug_malloc_adopt();

    const struct snug_stats stats = snug_stats();
    return (struct mallinfo){
        .arena = stats.total_bytes,
        .uordblks = stats.total_bytes - stats.free_bytes,
        .fordblks = stats.free_bytes,
    };
}

MALLOC_ENTRY void malloc_stats(void)
{
    const struct mallinfo info = mallinfo();

    fprintf(stderr, "system bytes = %lu\nin use bytes = %lu\n", (unsigned long)info.arena,
            (unsigned long)info.uordblks);
}

/* There are no options, and no system to give memory back to. */
MALLOC_ENTRY int mallopt(int option, int value)
{
    (void)option, (void)value;
    return 0;
}

MALLOC_ENTRY int malloc_trim(size_t keep)
{
    (void)keep;
    return 0;
}

#ifndef __PICOLIBC__

/* newlib itself calls these, with the state whose errno they are to set. */
static void *report(struct _reent *state, void *block)
{
    if (!block) {
        state->_errno = errno;
    }
    return block;
}

MALLOC_ENTRY void *_malloc_r(struct _reent *state, size_t size)
{
    return report(state, malloc(size));
}

MALLOC_ENTRY void *_calloc_r(struct _reent *state, size_t count, size_t size)
{
    return report(state, calloc(count, size));
}

MALLOC_ENTRY void *_realloc_r(struct _reent *state, void *block, size_t size)
{
    void *const result = realloc(block, size);

    return size ? report(state, result) : result;
}

MALLOC_ENTRY void *_memalign_r(struct _reent *state, size_t alignment, size_t size)
{
    return report(state, memalign(alignment, size));
}

MALLOC_ENTRY void *_valloc_r(struct _reent *state, size_t size)
{
    return report(state, valloc(size));
}

MALLOC_ENTRY void *_pvalloc_r(struct _reent *state, size_t size)
{
    return report(state, pvalloc(size));
}

#define STATE __attribute__((unused)) struct _reent *state

MALLOC_ENTRY void _free_r(STATE, void *block)
{
    snug_free(block);
}

MALLOC_ENTRY void _cfree_r(STATE, void *block)
{
    snug_free(block);
}

MALLOC_ENTRY size_t _malloc_usable_size_r(STATE, void *block)
{
    return snug_size(block);
}

MALLOC_ENTRY struct mallinfo _mallinfo_r(STATE)
{
    return mallinfo();
}

MALLOC_ENTRY void _malloc_stats_r(STATE)
{
    malloc_stats();
}

MALLOC_ENTRY int _mallopt_r(STATE, int option, int value)
{
    return mallopt(option, value);
}

MALLOC_ENTRY int _malloc_trim_r(STATE, size_t keep)
{
    return malloc_trim(keep);
}

#endif
