/* All of the heap's static RAM. It is in a header for the inline allocator's sake; programs do not
 * touch it. */
#ifndef SNUG_STATE_H
#define SNUG_STATE_H

#include "snug_layout.h"

/* One region of RAM. Its tables are indexed by address, so the two that locate them are biased. */
struct snug_space {
    uintptr_t starts; /* a bit for each granule, highest first: an object or filler starts here */
    uintptr_t base;   /* the first object */
    size_t bytes;
    size_t wasted;    /* free bytes that allocation has passed over since the last collection */
    uintptr_t pages;  /* a word for each page; see snug_internal.h */
    snug_word holes;  /* fillers to allocate from, linked in address order by their first word */
    snug_word *rover; /* the link to the hole where the search for a fit goes on */
    uintptr_t held_from, held_to; /* explicitly pinned and fixed objects start in this range */
    size_t swept; /* the free bytes that the last collection found, if it did not slide */
    uintptr_t first_gap, slide_end; /* in a slide, only objects between these move */
    snug_word later_holes;          /* and the holes above those, if it stops short */
    struct snug_space *next;
    uint32_t dirty;        /* the first page with grey objects, counted from 1 */
    uint8_t forward_shift; /* where a mover's new address starts in its header */
    uint8_t kinds;         /* of memory; see snug_banks.h */
    bool was_cut;          /* a hole has been cut from since idle.c last looked */
};

/* Memory outside the heap that a collection treats specially. Opaque: the heap owns it while it
 * is registered. */
struct snug_range {
    struct snug_range *next;
    uintptr_t from, to;
    uintptr_t use;
};

/* Allocates `size` bytes under the lock, without collecting, and gives them a header; or returns
 * 0 with nothing lost. */
typedef uintptr_t snug_taker(size_t size, uintptr_t context);

/* Freed fixed blocks of one space, by size; see fixed_bins.h. */
struct snug_bins {
    snug_word heads[32];
    uint32_t map; /* a bit for each list that is not empty */
};

/* The run is counted in granules because the inline allocator leaves its bounds in the program's
 * registers. An address there would pin the survivor above the run, and in a linked queue that
 * survivor leads to every later node. */
struct snug_state {
    /* Changed with interrupts masked, or under the lock: the run, and the space's holes. */
    uintptr_t cursor, limit; /* the run, which allocation bumps through, in granules */
    struct snug_space space;

    /* Under the lock. */
    bool sliding;    /* this collection pins and moves */
    bool retrying;   /* this collection follows another in the same pause */
    bool fragmented; /* the next collection should slide */
    bool in_hook;
    bool collecting, marking;
    bool permanent;         /* the C library has blocks here, so snug_init must not forget them */
    bool has_objects;       /* see snug_has_objects */
    struct snug_bins *bins; /* the first space's; NULL before a fixed block, and in a collection */
    void (*count_bins)(size_t *free_bytes, size_t *largest_bytes); /* adds them to the holes */
    uintptr_t *mark_top;
    const struct snug_collector *collector;
    bool (*pace)(int32_t cycles); /* see snug_pace; NULL under the plain collector */
    snug_taker *take;
    /* With banks: allocates in the same kind of memory as `object`. */
    void *(*allocate_like)(uintptr_t object, size_t data_bytes, uint32_t kind);
    const struct snug_cell_hooks *cells; /* with pools */
    /* With finalisers: snug_resize has copied `object`. */
    void (*on_copy)(uintptr_t object, uintptr_t copy);
    struct snug_extension *extensions;
    bool (*out_of_memory)(size_t size_bytes);
    struct snug_range *ranges; /* sorted by `from` */
    const void *stack_top;     /* of a bare loop */
    uintptr_t spare;           /* see phases/quick.h; or 0 */
    uintptr_t unreached; /* while that marks: the map in the spare, biased like `starts`; else 0 */
    size_t unmarked_bytes; /* at the bottom of the first space, which this marking ignores */
    size_t settled_bytes, dense_bytes; /* see phases/settled.h */
    int16_t short_rounds;
    uint16_t useful_bytes; /* a sweep lists no smaller gap; it waits for a neighbour to die */
    size_t largest_space_bytes;
    size_t live_bytes, peak_live_bytes, pinned_bytes, failed_bytes;
    uint32_t pinned_objects, collections, idle_collections, slides, rescans, longest_pause;
    struct snug_range data, bss, libc_heap, region, self;
    uintptr_t mark_floor; /* always 0, so that a pop from the empty stack says so */
    uintptr_t mark_stack[SNUG_MARK_STACK_DEPTH];

    /* Survives snug_init. */
    const struct snug_scheduler *scheduler;
};

#ifdef __cplusplus
extern "C" {
#endif
extern struct snug_state snug_heap;
#ifdef __cplusplus
}
#endif

#endif
