/* The one way for an optional feature to join the heap. */
#ifndef SNUG_HEAP_FEATURES_H
#define SNUG_HEAP_FEATURES_H

#include "visitor.h"

/* Features hear of these under the lock, but for the last. */
enum snug_event {
    SNUG_ON_BEGIN,   /* a collection begins; the maps are not ready, and the heap is at rest */
    SNUG_ON_KEEP,    /* the maps are ready, and nothing is marked: keep your fixed items */
    SNUG_ON_MARKED,  /* all that the roots lead to is marked; a feature may mark more */
    SNUG_ON_SETTLE,  /* no more will be marked; a feature may unmark what it no longer needs */
    SNUG_ON_PINNED,  /* a slide has found its pins; a feature may rearrange, or narrow a window */
    SNUG_ON_END,     /* the holes are listed, or marking gave way; the phase tells which */
    SNUG_ON_POLL,    /* see pace.h; it sets `batch` to hear this, and may set SNUG_GIVING_WAY */
    SNUG_ON_RESET,   /* snug_init is about to forget the heap */
    SNUG_ON_OBJECTS, /* the first collected object is about to be made */
    SNUG_ON_RESUME,  /* an allocation that collected is about to return; no lock is held */
    SNUG_EVENTS
};

/* One object in a SNUG_KIND_CELLS object, which is divided as its feature sees fit. */
struct snug_cell {
    struct snug_extent extent; /* all zero if there is none; `to` is the end of its data */
    uint32_t header;           /* as it would be for an object */
    bool reached;              /* from SNUG_ON_MARKED on */
};

struct snug_cell_hooks {
    /* Marking found `address`, in a declared slot or not. Returns whether the cells of `owner`
     * must be traced again. */
    bool (*reach)(snug_address owner, snug_address address, bool declared);
    /* Shows the visitor the cells in use; the marker, only those that it has still to trace. */
    void (*visit)(snug_address owner, const struct snug_visitor *visitor);
    /* The cell in use that `address` lies in. Any context. */
    struct snug_cell (*find)(snug_address owner, snug_address address);
    /* Counts a pin of that cell if `change` is 1, or one fewer if it is -1. Returns the change to
     * make to the owner's count; or `-change`, with nothing changed, to refuse. Masked. */
    int (*count_pin)(snug_address owner, snug_address address, int change);
    /* Frees the cell at `address`. */
    void (*discard)(snug_address owner, snug_address address);
};

struct snug_slice_hooks {
    /* Under the lock: `item` is about to be pinned, resized or discarded, or has become fixed. */
    void (*change)(snug_address item);
    const char **refused; /* the last feature that was */
};

/* Any member may be NULL. */
struct snug_hooks {
    void (*on)(enum snug_event event);
    uint16_t events; /* a bit for each that `on` is to hear */
    bool wants_full; /* no collection may pass over old objects */
    /* Shows the visitor the feature's own pointers. Every pass over the roots calls it. */
    void (*roots)(const struct snug_visitor *visitor);
    /* Adds what the feature knows to the statistics, whose sizes still count headers. */
    void (*count)(struct snug_stats *stats);
    /* snug_resize has made `copy`; or if that is 0, snug_discard is about to free `object`, and
     * false refuses that. */
    bool (*replace)(snug_address object, snug_address copy);
    const struct snug_cell_hooks *cells;
    const struct snug_slice_hooks *slices;
};
#define SNUG_EVENT(name) (1U << SNUG_ON_##name)

/* The first member of a feature's static state. */
struct snug_feature {
    struct snug_feature *next;
    const struct snug_hooks *hooks; /* NULL while it is not attached */
    struct snug_range self;
};

/* Under the lock: unless `feature` is attached already, attaches it and returns true. No scan then
 * reads the `state_bytes` that it starts, and the next snug_init clears them. */
bool snug_attach(struct snug_feature *feature, size_t state_bytes, const struct snug_hooks *hooks);

#define SNUG_EACH_FEATURE(each) \
    for (const struct snug_feature *(each) = snug_heap.features; (each); (each) = (each)->next)

/* The C library's malloc defines these. snug_init calls the first, and malloc takes the whole heap.
 * It is not a feature until the second is called, so malloc alone links no code to share the heap,
 * nor any for snug_stats, which calls the third. */
void snug_prepare_malloc(void) __attribute__((weak));
void snug_share_with_malloc(void) __attribute__((weak));
void snug_count_for_malloc(struct snug_stats *stats) __attribute__((weak));

/* Under the lock, before a collection, the first object or a bank. */
SNUG_INLINE void snug_expect_sharing(void)
{
    if (snug_share_with_malloc) {
        snug_share_with_malloc();
    }
}

void snug_notify(enum snug_event event);

/* These do nothing unless the program collects in slices. The second returns whether it does. */
void snug_tell_slices(snug_address item);
bool snug_slices_refuse(const char *reason);

/* The hooks for an object of the kind SNUG_KIND_CELLS. */
const struct snug_cell_hooks *snug_cell_hooks(snug_address owner);

/* The object, cell or fixed block that `address` lies in, with `to` as 0 unless it is a cell. */
struct snug_cell snug_find(snug_address address);

#endif
