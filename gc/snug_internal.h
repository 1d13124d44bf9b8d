/* What the heap's files share. Not for programs.
 *
 * Invariants, which docs/design.md explains:
 *   TILED   objects and fillers tile each space, and the map of starts has a bit for each, for the
 *           end of the space and for nothing else. The run is a filler that lacks its header.
 *   SWEPT   every object was kept by the last collection or is newer, so none dangles.
 *   PAGES   a large object or filler has its size in the entry of the page after its first. A
 *           large object has its offset in each later page that it covers wholly. An odd entry
 *           belongs to the list of pages with grey objects. Any other entry is stale.
 *   HOLDS   the collector stores to the header of a held object by bytes, and never to the count.
 */
#ifndef SNUG_INTERNAL_H
#define SNUG_INTERNAL_H

/* The heap's own loops run under the lock, or keep their pointers explicitly. */
#define SNUG_HEAP_SOURCE

#include "internal/extensions.h"
#include "internal/free.h"
#include "internal/movers.h"

void snug_lock(void);
void snug_unlock(void);

/* ---- Allocation (allocate.c) ---- */

/* Calls `take`, collecting, sliding and asking the out-of-memory hook until it succeeds. */
uintptr_t snug_obtain(size_t size, snug_taker *take, uintptr_t context, const void *stack_pointer);

/* Clears a new object of the kind SNUG_KIND_BYTES, if `kind` is another, and then gives it that
 * kind. Passes 0 through. */
void *snug_finish(uintptr_t object, size_t size, uint32_t kind);

/* snug_allocate and snug_try_allocate without the checked build's additions. */
void *snug_allocate_unchecked(size_t data_bytes, uint32_t kind);
void *snug_try_unchecked(size_t data_bytes, uint32_t kind);

/* Copies between two objects, which are pinned meanwhile. No pointer is ever seen in halves. */
void snug_copy(void *to, const void *from, size_t bytes);

/* Whether a collected object may have been made since snug_init. */
SNUG_INLINE bool snug_has_objects(void)
{
    return snug_heap.has_objects | snug_heap.limit;
}

/* Clears the 32-bit words [from, to). */
void snug_clear(uintptr_t from, uintptr_t to);

/* ---- Roots (roots.c), and holds (pin.c) ---- */

enum snug_range_use {
    SNUG_USE_SCAN,
    SNUG_USE_SKIP,
    SNUG_USE_ROOTS
};

void snug_insert_range(struct snug_range *range, uintptr_t from, uintptr_t to,
                       enum snug_range_use use);

/* The one enumeration of stacks, static data, ranges and declared roots. */
void snug_visit_roots(const struct snug_visitor *visitor, const void *stack_pointer);

/* Under the lock: has collections keep and pin `object` for as long as it has holds. */
void snug_note_held(struct snug_space *space, uintptr_t object);

/* ---- Wiping (wipe.c) ---- */

void snug_wipe_init(void);
/* Zeroes the bytes [from, to), which an object is giving up; `to` is aligned. */
void snug_wipe(uintptr_t from, uintptr_t to);

/* ---- The checked build (checked.c) ---- */

__attribute__((noreturn)) void snug_misuse(const char *mistake, const void *where);
void snug_checked_init(void);
/* Checks the guard of a fixed block that is being freed, and poisons it. Any context. */
void snug_checked_free(uintptr_t block);
/* Reports the mistake behind a damaged header, if it can find one. */
void snug_checked_diagnose(void);
/* Stands in for every allocation, and passes it on to `allocate`. Bits of `kind` outside
 * SNUG_TYPE_MASK are for `allocate`. It must not collect if that is snug_try_unchecked. */
typedef void *snug_allocator(size_t data_bytes, uint32_t kind);
void *snug_checked_allocate(size_t data_bytes, uint32_t kind, snug_allocator *allocate);
/* The largest request that a hole of `size` bytes can serve. */
size_t snug_checked_largest(size_t size);
/* The usable bytes of an object. */
size_t snug_checked_data_bytes(uintptr_t object, size_t size);

/* Whether the caller may use the heap. The checked build reports it if not. */
SNUG_INLINE bool snug_may_call(void)
{
    if (SNUG_CHECKED && snug_port_in_interrupt()) {
        snug_misuse("call from an interrupt", NULL);
    }
    if (SNUG_CHECKED && !snug_heap.collector) {
        snug_misuse("call before snug_init", NULL);
    }
    return !snug_port_in_interrupt() && snug_heap.collector;
}

#endif
