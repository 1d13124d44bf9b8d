/** @file
 * Fixed blocks: memory that never moves and is freed by hand, for DMA, stacks and libraries.
 *
 * They share the heap with collected objects, and memory that one side gives up serves the other.
 * They gather at the bottom of each region, so that the movable space stays in one piece. */
#ifndef SNUG_FIXED_H
#define SNUG_FIXED_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Allocates a scanned block, whose pointers keep their objects alive and in place.
 *
 * The block is aligned for `max_align_t`, and a size of 0 gives a distinct block. Its contents are
 * unspecified, but they keep no collected object alive.
 *
 * @return NULL if it does not fit even after a compaction. It returns NULL at once if it could
 *     never fit, or if the caller is an interrupt handler. A failure leaves the heap intact.
 * @cost Constant, plus clearing. When the memory must come from the collected objects, it searches
 *     the holes, and compacts if that makes room or a better place. */
void *snug_fixed(size_t size_bytes);

/** Like snug_fixed(), for a block that holds no pointers to collected objects. It is never cleared
 * or scanned. */
void *snug_fixed_bytes(size_t size_bytes);

/** Like snug_fixed() or snug_fixed_bytes(), at a multiple of `alignment`, in a bank that has all of
 * `kinds`. Kinds are described in snug_banks.h, and 0 accepts any bank.
 *
 * @return NULL also if `alignment` is not a power of two. */
void *snug_fixed_with(size_t size_bytes, size_t alignment, bool holds_pointers, uint8_t kinds);

/** Allocates a pointer-free block for a caller that cannot wait. It comes from the first region's
 * freed blocks, or else from the headroom. In an interrupt handler, or while another task is using
 * the heap, it comes only from the headroom.
 *
 * @context Any.
 * @cost Constant. It never collects, searches or waits. */
void *snug_try_fixed(size_t size_bytes);

/** Starts the heap if necessary, as snug_malloc_start() describes, and makes snug_init() keep
 * it. */
void snug_malloc_adopt(void);

/** Does what malloc does: calls snug_malloc_adopt(), and allocates a scanned block. `alignment` is
 * a power of two, or 0 for the usual alignment. */
void *snug_malloc_with(size_t size_bytes, size_t alignment);

/** Like snug_malloc_with(), for a library's allocation hook. The census, walks and snapshots call
 * the block `name`, a string that must outlive it. The block takes one word more, and keeps its
 * name when it is resized. */
void *snug_malloc_named(size_t size_bytes, const char *name);

/** Resizes a block, as realloc does.
 *
 * A fixed block stays fixed, stays pointer-free if it was, and stays in memory of its bank's
 * kinds. If it moves, the old block is freed and the new one has the usual alignment. A collected
 * object is copied to a larger one of its type, and NULL gives a scanned block.
 *
 * @return NULL, with `block` intact, if there is no room or snug_bad_free() was called.
 * @cost Constant, plus a copy if too little free memory follows the block. */
void *snug_fixed_resize(void *block, size_t size_bytes);

/** Frees a fixed block, and does nothing with NULL or a collected object. Any other pointer goes to
 * snug_bad_free(), and the heap is not changed. First remove any range that is registered in the
 * block.
 *
 * @context Any. If an interrupt handler calls it, or another task is using the heap, a later call
 *     releases the memory.
 * @cost Constant. */
void snug_free(void *block);

/** Like snug_free(), but first overwrites a fixed block with zeros. */
void snug_free_wiped(void *block);

/** Is called, with no lock held, for a double free or a pointer that is not a block. The default
 * calls snug_panic(). Define this function to replace it. It may return. */
void snug_bad_free(const char *what, const void *pointer);

/** Keeps `size_bytes` of the first region back from collected objects.
 *
 * Fixed blocks of that total size, with their headers, can then still be allocated when objects
 * have filled the heap. The headroom is in one piece where pins allow, and every collection
 * restores it. 0 removes it.
 *
 * @return Whether that much is kept now. The setting holds either way, unless the region could
 *     never meet it.
 * @cost A compaction. */
bool snug_set_headroom(size_t size_bytes);

/** The bytes that are neither in blocks nor in the objects that the last full collection kept. */
struct snug_room {
    size_t free_bytes; /**< The present figure. */
    /** The lowest figure since snug_init() or snug_reset_room(). The effects of malloc in a bare
     * loop, and of resizing in place, count only when snug_room() is called. */
    size_t least_free_bytes;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* in C++, of the struct's constructor */
/** Returns the free memory, counting garbage as free.
 *
 * @context Any.
 * @cost A step for each bank. */
struct snug_room snug_room(void);
#pragma GCC diagnostic pop
/** Restarts `least_free_bytes` from the present figure. */
void snug_reset_room(void);

#ifdef __cplusplus
}
#endif
#endif
