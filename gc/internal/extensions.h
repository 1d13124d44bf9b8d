/* How optional features take part in a collection. */
#ifndef SNUG_INTERNAL_EXTENSIONS_H
#define SNUG_INTERNAL_EXTENSIONS_H

#include "objects.h"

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

/* The plain collector has no code for banks, pools or pacing. A feature that needs one of those
 * installs the extended collector, which is the same source compiled with them. */
extern const struct snug_collector snug_plain_collector, snug_extended_collector;

/* Adds `extension`, under the lock, and returns true unless it is there already. snug_init drops
 * all extensions, so true also tells a feature to reset its state. */
bool snug_extend(struct snug_extension *extension);
void snug_notify(enum snug_event event, const struct snug_visitor *visitor);

/* Counts `cycles` of a feature's work in a collection. Returns false once marking is giving way. */
SNUG_HOT bool snug_pace(int32_t cycles)
{
    return !snug_heap.pace || snug_heap.pace(cycles);
}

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

#endif
