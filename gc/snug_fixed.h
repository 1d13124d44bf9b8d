/* Fixed blocks: memory that never moves and is freed by hand, for DMA, stacks and libraries.
 *
 * They share the heap with collected objects, and memory that one side gives up serves the other.
 * They are packed against the bottom of each region, so that the movable space stays in one piece.
 */
#ifndef SNUG_FIXED_H
#define SNUG_FIXED_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each of these three returns a block aligned for max_align_t. A size of 0 gives a distinct block.
 * Its contents are unspecified, but keep no collected object alive.
 *
 * Returns: NULL if it does not fit even after a slide; at once if it never could, or the caller
 *          is an interrupt. The heap is then intact.
 * Cost:    constant, plus clearing if it is scanned. When memory must come from the collected
 *          objects: a search of the holes, and a slide if that makes room or a better place. */

/* A block that is scanned: its pointers keep their objects alive and in place. */
void *snug_fixed(size_t size_bytes);

/* A block that holds no pointers to collected objects, and costs a collection nothing. */
void *snug_fixed_bytes(size_t size_bytes);

/* Either of those at a multiple of `alignment`, in a bank that has all of `kinds` (see
 * snug_banks.h; 0 for any). NULL if `alignment` is not a power of two. */
void *snug_fixed_with(size_t size_bytes, size_t alignment, bool holds_pointers, uint8_t kinds);

/* For a caller who cannot wait: a pointer-free block from the first region's freed blocks, or else
 * from the headroom. While another task is using the heap, only from the headroom.
 *
 * Context: any.
 * Cost:    constant. It never collects, searches or waits. */
void *snug_try_fixed(size_t size_bytes);

/* Starts the heap if need be, as snug_malloc_start describes, and has snug_init keep it. */
void snug_malloc_adopt(void);

/* What malloc does: that, and a scanned block. `alignment` is a power of two, or 0 for the usual.
 */
void *snug_malloc_with(size_t size_bytes, size_t alignment);

/* The same for a library's allocation hook: the census, walks and snapshots call the block `name`,
 * which must outlive it. It takes one word more, and keeps its name when it is resized. */
void *snug_malloc_named(size_t size_bytes, const char *name);

/* As realloc. A fixed block stays fixed, pointer-free if it was, and in memory of its bank's
 * kinds; if it moves, the old one is freed and the new one has the usual alignment. A collected
 * object is copied to a larger one of its type, and NULL gives a scanned block.
 *
 * Returns: NULL, with `block` intact, if there is no room or snug_bad_free was called.
 * Cost:    constant, plus a copy if the free memory after it is too little. */
void *snug_fixed_resize(void *block, size_t size_bytes);

/* Frees a fixed block. Does nothing with NULL or a collected object. Any other pointer goes to
 * snug_bad_free, and the heap is not changed.
 *
 * Context: any. What an interrupt frees, or a task while another is using the heap, is released by
 *          a later call.
 * Cost:    constant. */
void snug_free(void *block);

/* The same, but first overwrites a fixed block with zeros. */
void snug_free_wiped(void *block);

/* Told of a double or wild free, with no lock held. The default calls snug_panic; define this
 * function to replace it. It may return. */
void snug_bad_free(const char *what, const void *pointer);

/* Keeps `size_bytes` of the first region back from collected objects, in one piece where pins
 * allow, so that fixed blocks of that total with their headers can still be had when those fill
 * the heap. Every collection makes it up again. 0 removes it.
 *
 * Returns: whether that much is kept now. The setting holds either way, unless the region could
 *          never meet it.
 * Cost:    a slide. */
bool snug_set_headroom(size_t size_bytes);

/* The bytes that are neither in blocks nor in the objects that the last full collection kept. */
struct snug_room {
    size_t free_bytes;
    size_t least_free_bytes; /* since snug_init or snug_reset_room; malloc in a bare loop and
                              * resizing in place count only as far as snug_room sees them */
};

/* Context: any. Cost: a step for each bank. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow" /* in C++, of the struct's constructor */
struct snug_room snug_room(void);
#pragma GCC diagnostic pop
void snug_reset_room(void);

#ifdef __cplusplus
}
#endif
#endif
