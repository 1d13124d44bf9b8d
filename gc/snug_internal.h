/* The heap's state, and what its files share. Not for programs.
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
#ifndef SNUG_COMPILER_FLAGS_SET
#define SNUG_COMPILER_FLAGS_SET
#endif

#include "snug.h"
#include "snug_scheduler.h"

#define SNUG_NOINLINE __attribute__((noinline))
/* In a build for speed, SNUG_HOT inlines a step of an inner loop, and SNUG_APART keeps a rare case
 * out of one, which spares it registers. A build for size leaves both to the compiler. */
#if SNUG_FOR_SPEED
#define SNUG_HOT SNUG_INLINE
#define SNUG_APART __attribute__((noinline, unused))
#else
#define SNUG_HOT static __attribute__((unused))
#define SNUG_APART __attribute__((unused))
#endif
/* Hides where a value came from, or GCC would keep several copies of a loop's pointer. */
#define SNUG_OPAQUE(value) __asm__("" : "+r"(value))
/* For code that reads whole stacks and data segments. */
#define SNUG_UNCHECKED_READS __attribute__((no_sanitize_address))
#define SNUG_LIKELY(x) __builtin_expect(!!(x), 1)
#define SNUG_UNLIKELY(x) __builtin_expect(!!(x), 0)

/* ---- State ---- */

enum snug_range_use {
    SNUG_USE_SCAN,
    SNUG_USE_SKIP,
    SNUG_USE_ROOTS
};

/* A collection tells optional features of each step, under the lock. */
enum snug_event {
    SNUG_EVENT_BEGIN,  /* the run is sealed, and nothing is marked yet */
    SNUG_EVENT_HOLD,   /* pin what interrupts may use, before any root is read */
    SNUG_EVENT_ROOTS,  /* show the visitor further roots to mark */
    SNUG_EVENT_MARKED, /* all that is reachable is marked; the visitor and `drain` mark more */
    SNUG_EVENT_UPDATE, /* show the visitor further slots to rewrite; nothing has moved yet */
    SNUG_EVENT_END,    /* the heap is at rest; also sent when marking gave way */
};

struct snug_extension {
    struct snug_extension *next;
    void (*on)(enum snug_event event, const struct snug_visitor *visitor);
    bool allows_short; /* does not mind dead objects being kept for a time */
};

struct snug_collector {
    /* One collection, under the lock. */
    void (*collect)(const void *stack_pointer, bool slide);
    /* Marks all that the objects marked so far lead to. */
    void (*drain)(void);
    const struct snug_visitor *marker;
};

extern const struct snug_type snug_types_end[] __asm__("__stop_snug_types") __attribute__((weak));

/* The plain collector has no code for banks, pools or pacing. A feature that needs one of those
 * installs the extended collector, which is the same source compiled with them. */
extern const struct snug_collector snug_plain_collector, snug_extended_collector;

void snug_lock(void);
void snug_unlock(void);

/* Adds `extension`, under the lock, and returns true unless it is there already. snug_init drops
 * all extensions, so true also tells a feature to reset its state. */
bool snug_extend(struct snug_extension *extension);
void snug_notify(enum snug_event event, const struct snug_visitor *visitor);

/* Counts `cycles` of a feature's work in a collection. Returns false once marking is giving way. */
SNUG_HOT bool snug_pace(int32_t cycles)
{
    return !snug_heap.pace || snug_heap.pace(cycles);
}

/* ---- Objects ---- */

__attribute__((noreturn)) void snug_damaged(uintptr_t where);

SNUG_INLINE uint32_t *snug_page_entry(const struct snug_space *space, uintptr_t address)
{
    return (uint32_t *)(space->pages + address / SNUG_PAGE_BYTES * sizeof(uint32_t));
}

SNUG_INLINE bool snug_in_space(const struct snug_space *space, uintptr_t address)
{
    return address - space->base < space->bytes;
}

SNUG_INLINE uintptr_t snug_space_end(const struct snug_space *space)
{
    return space->base + space->bytes;
}

SNUG_INLINE bool snug_is_start(uintptr_t starts, uintptr_t address)
{
    return (int32_t)(*snug_start_word(starts, address) << snug_start_index(address)) < 0;
}

SNUG_INLINE bool snug_is_free(uint32_t header)
{
    return (header & SNUG_TYPE_MASK) == SNUG_KIND_FREE;
}

SNUG_INLINE bool snug_may_hold_pointers(uint32_t header)
{
    return header & (SNUG_TYPE_MASK & ~SNUG_KIND_FREE); /* neither bytes nor a filler */
}

/* The size in a header at rest, in granules; 0 for a large object. */
SNUG_INLINE size_t snug_granules(uint32_t header)
{
    return (header & SNUG_SIZE_MASK) >> SNUG_SIZE_SHIFT;
}

SNUG_INLINE size_t snug_small_size(uint32_t header)
{
    return snug_granules(header) * SNUG_GRANULE_BYTES;
}

/* The size of a large object or filler. A word follows the last page's entry. */
SNUG_INLINE size_t snug_read_large_size(const struct snug_space *space, uintptr_t object)
{
    const size_t size = snug_page_entry(space, object)[1];

    if (SNUG_UNLIKELY(size < SNUG_LARGE_BYTES || size > snug_space_end(space) - object)) {
        snug_damaged(object);
    }
    return size & ~(size_t)(SNUG_GRANULE_BYTES - 1);
}

size_t snug_large_size(const struct snug_space *space, uintptr_t object);

/* The distance to the next start. It may be 0 if that is more than `most`. */
SNUG_INLINE size_t snug_size_by_map(const struct snug_space *space, uintptr_t object, size_t most)
{
    uintptr_t first = object + SNUG_GRANULE_BYTES; /* what the highest bit stands for */
    const uint32_t *word = snug_start_word(space->starts, first);

    for (uint32_t starts = *word << snug_start_index(first); first - object <= most;
         starts = *++word) {
        if (starts) {
            return first + (size_t)__builtin_clz(starts) * SNUG_GRANULE_BYTES - object;
        }
        first = (first | (SNUG_BLOCK_BYTES - 1)) + 1;
    }
    return 0;
}

/* The size of an object or filler at rest. */
SNUG_INLINE size_t snug_size_of(const struct snug_space *space, uintptr_t object, uint32_t header)
{
    size_t granules = snug_granules(header);

    if (SNUG_UNLIKELY(!granules)) {
        granules = snug_large_size(space, object) / SNUG_GRANULE_BYTES;
    }
    return granules * SNUG_GRANULE_BYTES;
}

/* The end of the whole words of an object's data. */
SNUG_INLINE uintptr_t snug_words_end(uintptr_t object, size_t size)
{
    return object + size - sizeof(snug_word);
}

/* Stores the byte of `header` that holds `flag`, and no other (HOLDS). */
SNUG_INLINE void snug_store_flag(uintptr_t object, uint32_t header, uint32_t flag)
{
    const unsigned byte = flag > 0xFF ? 2 : 0;

    ((uint8_t *)snug_header_of(object))[byte] = (uint8_t)(header >> 8 * byte);
}

SNUG_INLINE volatile uint8_t *snug_holds_of(uintptr_t object)
{
    return (volatile uint8_t *)snug_header_of(object) + SNUG_HOLDS_SHIFT / 8;
}

/* The descriptor for a header whose type is SNUG_KIND_DECLARED or later. */
SNUG_INLINE const struct snug_type *snug_type_of(uintptr_t object, uint32_t header)
{
    const uintptr_t type =
        (uintptr_t)snug_first_type + ((header & SNUG_TYPE_MASK) - SNUG_KIND_DECLARED) *
                                         (sizeof(struct snug_type) >> SNUG_TYPE_SHIFT);

    if (SNUG_UNLIKELY(type >= (uintptr_t)snug_types_end)) {
        snug_damaged(object);
    }
    return (const struct snug_type *)type;
}

const char *snug_type_name(uintptr_t object, uint32_t header);

/* Shows `visitor` the declared slots and scanned words of the object or cell at [object, end),
 * whose type is in `header` and is not bytes, free or a slab. */
void snug_visit_pointers(const struct snug_visitor *visitor, uintptr_t object, uint32_t header,
                         uintptr_t end);

/* From SNUG_EVENT_MARKED: whether marking reached the object or cell with `header`. */
SNUG_INLINE bool snug_is_reached(uintptr_t object, uint32_t header)
{
    return snug_heap.unreached ? !snug_is_start(snug_heap.unreached, object) : header & SNUG_MARKED;
}

/* ---- Spaces (space.c) ---- */

/* Lays out an empty space, whose tables take the start of `region`. */
enum snug_status snug_check_region(struct snug_span region);
void snug_format_space(struct snug_space *space, struct snug_span region);

/* The space that holds `address`, or NULL. */
struct snug_space *snug_space_of(uintptr_t address);

/* The object that `address` lies in, whatever state its header is in. For an address in free
 * memory the result is a filler, 0 or an object that does not reach it. Constant time. */
uintptr_t snug_find_start(const struct snug_space *space, uintptr_t address);

/* The object at rest that `address`, which is in `space`, lies in; or 0. */
uintptr_t snug_find(const struct snug_space *space, uintptr_t address);

/* The same for any address. */
uintptr_t snug_object_at(uintptr_t address);

/* Makes PAGES hold for a large object, or for a large filler if it is not `used`. */
void snug_write_pages(const struct snug_space *space, uintptr_t object, size_t size, bool used);

/* Gives `object` a header of `bits` and `size`, and its pages their entries. A filler has the
 * bits SNUG_KIND_FREE. The map of starts is the caller's to keep. */
SNUG_HOT void snug_write_header(const struct snug_space *space, uintptr_t object, size_t size,
                                uint32_t bits)
{
    if (SNUG_LIKELY(size < SNUG_LARGE_BYTES)) {
        *snug_header_of(object) = snug_size_field(size) + bits;
    } else {
        *snug_header_of(object) = bits;
        snug_write_pages(space, object, size, !snug_is_free(bits));
    }
}

/* ---- Movers ---- */

/* The header of an object that is to move to `target`. It keeps its size only if there is room. */
SNUG_INLINE uint32_t snug_mover_header(uint32_t header, uintptr_t target, uintptr_t base,
                                       uint32_t shift)
{
    uint32_t kept = (header | SNUG_MOVES) & ((1U << SNUG_FLAGS_SHIFT) - 1);

    if (SNUG_UNLIKELY(kept >> shift)) {
        kept &= (1U << SNUG_SIZE_SHIFT) - 1;
    }
    return kept | (uint32_t)(target - base) << (shift - 3);
}

SNUG_INLINE uintptr_t snug_mover_target(uint32_t header, uintptr_t base, uint32_t shift)
{
    return base + (uintptr_t)(header >> shift) * SNUG_GRANULE_BYTES;
}

/* The size of any object by the map of starts, for a mover that lost its own. */
size_t snug_measure(const struct snug_space *space, uintptr_t object);

/* The bits of a mover's header that are not its new address. */
SNUG_INLINE uint32_t snug_own_bits(const struct snug_space *space)
{
    return (1U << space->forward_shift) - 1;
}

/* A header between the plan and the move, less any new address. */
SNUG_INLINE uint32_t snug_planned_header(uintptr_t object, uint32_t own_bits)
{
    const uint32_t header = *snug_header_of(object);

    return header & SNUG_MOVES ? header & own_bits : header;
}

/* The size of an object with such a header. */
SNUG_HOT size_t snug_planned_size(const struct snug_space *space, uintptr_t object, uint32_t header)
{
    size_t granules = snug_granules(header);

    if (SNUG_UNLIKELY(!granules)) {

        granules =
            (header & SNUG_MOVES ? snug_measure(space, object) : snug_large_size(space, object)) /
            SNUG_GRANULE_BYTES;
    }
    return granules * SNUG_GRANULE_BYTES;
}

/* ---- Holes (holes.c) ---- */

/* The least filler that can hold a link. */
#define SNUG_LINKED_HOLE_BYTES (2 * sizeof(snug_word))

/* A hole costs more to visit than it gives if the next request is unlikely to fit. So the least
 * that a sweep lists follows the size of the requests that start collections, between these bounds.
 */
enum {
    SNUG_LEAST_USEFUL_BYTES = 16,
    SNUG_MOST_USEFUL_BYTES = 288
};

/* The run is [start, end); it is empty when they are equal, and their value then means nothing.
 * Read both under the lock, or with interrupts masked. */
SNUG_INLINE uintptr_t snug_run_start(void)
{
    return snug_heap.cursor * SNUG_GRANULE_BYTES;
}

SNUG_INLINE uintptr_t snug_run_end(void)
{
    return snug_heap.limit * SNUG_GRANULE_BYTES;
}

SNUG_INLINE size_t snug_run_bytes(void)
{
    return (snug_heap.limit - snug_heap.cursor) * SNUG_GRANULE_BYTES;
}

/* Under the lock: ends the run, so that TILED holds without exception, and puts what is left of
 * it back at the head of the holes. */
void snug_seal(void);

/* Under the lock: a taker for any one space, and the one for the heap's first space. */
uintptr_t snug_take_from(struct snug_space *space, size_t size, uint32_t bits);
uintptr_t snug_take(size_t size, uintptr_t bits);

/* Whether there are quick collections. The checked build reads the marks in headers. */
#define SNUG_KEEPS_SPARE (SNUG_CHECKED ? 0 : SNUG_FOR_SPEED)

/* The spare of phases/quick.h: a header, and whole groups of 32 bytes for the map and a word more.
 */
SNUG_INLINE size_t snug_spare_size(const struct snug_space *space)
{
    return (space->bytes / (8 * SNUG_BLOCK_BYTES) + 2) * 32 + SNUG_GRANULE_BYTES;
}

/* The map says whether it is whole, so no damaged
 * header can have the sweep write into the copy that it is reading. */
SNUG_INLINE bool snug_has_spare(void)
{
    const struct snug_space *const space = &snug_heap.space;
    const uintptr_t spare = snug_heap.spare;
    const size_t size = snug_spare_size(space);

    return spare && snug_is_start(space->starts, spare) && snug_is_free(*snug_header_of(spare)) &&
           snug_size_by_map(space, spare, size) == size;
}

/* Cuts a spare from the lowest hole, if one is wanted and that has eight times the room. */
void snug_keep_spare(void);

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

void snug_insert_range(struct snug_range *range, uintptr_t from, uintptr_t to,
                       enum snug_range_use use);

/* The one enumeration of stacks, static data, ranges and declared roots. */
void snug_visit_roots(const struct snug_visitor *visitor, const void *stack_pointer);

/* Under the lock: has collections keep and pin `object` for as long as it has holds. */
void snug_note_held(struct snug_space *space, uintptr_t object);

/* ---- Pacing and pools, which only the extended collector looks at ---- */

/* A cell as if it were an object. Its header has its type, SNUG_MARKED and one hold if pinned. */
struct snug_cell {
    uintptr_t start;
    uint32_t size_bytes, header;
};

struct snug_cell_hooks {
    /* Marking found `address` in `slab`. Returns whether the slab has new cells to trace. */
    bool (*reach)(uintptr_t slab, uintptr_t address, bool pin);
    /* Shows `visitor` the cells that are still to trace; or, if `updating`, all live cells. */
    void (*visit)(uintptr_t slab, const struct snug_visitor *visitor, bool updating);
    /* Marking is over: frees dead cells and unmarks empty slabs; before a slide, packs the rest. */
    void (*settle)(const void *stack_pointer);
    /* The cell in use that `address` lies in; all zero if there is none. Any context. */
    struct snug_cell (*find)(uintptr_t slab, uintptr_t address);
    /* snug_pin if `change` is 1, and snug_unpin if it is -1. */
    bool (*hold)(uintptr_t slab, uintptr_t address, int change);
    /* Under the lock: takes back cells set aside for allocation, and clears all marks of cells. */
    void (*rest)(void);
};

SNUG_INLINE bool snug_is_slab(uint32_t header)
{
    return (header & SNUG_TYPE_MASK) == SNUG_KIND_CELLS;
}

/* The hooks for `slab`, whose header cannot be right if there are no pools. */
SNUG_INLINE const struct snug_cell_hooks *snug_cells(uintptr_t slab)
{
    if (SNUG_UNLIKELY(!snug_heap.cells)) {
        snug_damaged(slab);
    }
    return snug_heap.cells;
}

struct snug_extras {
    void (*pacer)(void); /* called at bounded intervals; sets `giving_way` if it may */
    int32_t countdown;
    bool may_give_way, giving_way;
    bool stale_marks;   /* marking gave way, and its marks are still in the headers */
    size_t move_budget; /* if not 0, a slide moves about this many bytes and stops */
    size_t moved_bytes; /* by the last slide */
    /* If set, takes the place of a slide's three passes. */
    void (*reorder)(const void *stack_pointer);
};
extern struct snug_extras snug_extras;

/* Under the lock: installs the extended collector, with empty extras unless it is in place. */
void snug_use_extended(void);

/* The extended collector's passes, for a feature that sets `reorder`. When it is called, marking
 * is over and stayers have SNUG_PINNED. It must leave each space at rest, as either of the first
 * two does, and add what is live to `live_bytes`. */
void snug_extended_slide(const void *stack_pointer);
void snug_extended_sweep(struct snug_space *space); /* clears SNUG_MARKED, not SNUG_PINNED */
/* Rewrites roots and fields. Needs dead objects made fillers, SNUG_MARKED cleared, and movers
 * given snug_mover_header. */
void snug_extended_update(const void *stack_pointer);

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
