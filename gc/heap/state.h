/* All of the core's static RAM, and the lock that guards it. */
#ifndef SNUG_HEAP_STATE_H
#define SNUG_HEAP_STATE_H

#include "map.h"

#include "../snug_scheduler.h"

enum snug_phase {
    SNUG_AT_REST,
    SNUG_MARKING,
    SNUG_GIVING_WAY, /* marking has been told to stop, and its marks will be thrown away */
    SNUG_RECLAIMING,
};

/* How hard a collection tries. */
enum snug_effort {
    SNUG_MINOR,     /* it may pass over the old objects */
    SNUG_FULL,      /* it marks everything */
    SNUG_THOROUGH,  /* and slides, and features give up the memory that they keep in hand */
    SNUG_MARK_ONLY, /* an inspection, which is sure to give way */
    SNUG_IN_SLICES, /* tasks run in between, and the heap is at rest for them; see slices/ */
};

/* What lock-free allocation takes from: a hole that it uses from the top down, and those to come.
 * The bounds count granules. They stay in the program's registers, where an address would pin. */
struct snug_run {
    intptr_t cursor, limit;
    uint32_t kind_bias; /* turns the address of a type record into its kind */
    struct snug_block *blocks;
    struct snug_hole *holes;
    struct snug_hole *rover; /* where the search for a medium hole goes on, if below the run */
};

/* The oldest objects of the first space; see collect/age.c. */
struct snug_old {
    snug_address from;  /* they lie from here to the end */
    snug_address chain; /* if there are any: the highest that holds pointers, or below `from` */
    snug_address dense; /* where the last full collection found the last useful hole */
    size_t free_granules;
    uint8_t rounds, strikes;
    bool is_untidy;
};

struct snug_bank_loops;
struct snug_request;

struct snug_state {
    /* Changed with interrupts masked. */
    struct snug_run run;

    /* Under the lock. */
    uint8_t lock_depth;
    uint8_t lock_waiters; /* tasks that have asked for the lock, and are not yet counted in that */
    uint8_t phase;        /* an enum snug_phase */
    uint8_t effort;       /* an enum snug_effort */
    uint8_t least_hole_granules;
    bool run_is_lent;      /* `run` has the holes of `run_space` */
    bool has_cells : 1;    /* some feature divides objects into cells */
    bool is_in_object : 1; /* the words that the marker is shown now are those of an object */
    bool saw_scanned_word; /* marking followed a word of an object that was not declared */
    bool has_stale_pins;   /* an object lost its last pin during a collection */
    bool in_hook;          /* the out-of-memory hook is running */
    bool permanent;        /* the heap started by itself, so snug_init must not forget it */
    uint8_t failed_kinds;
    int32_t credit, batch;         /* see pace.h */
    const struct snug_type *types; /* indexed by a header's kind */
    uint32_t simple_kinds;         /* how many from SNUG_KIND_DECLARED are in use, in place */
    union {
        snug_address *mark_top;
        uint32_t sweep_steps;
    };
    snug_address young_end, next_old; /* of this collection; see collect/age.c */
    struct snug_space space, *run_space;
    const struct snug_bank_loops *bank_loops; /* for more than one space; see collect/trace.h */
    struct snug_old old;
    struct snug_feature *features;
    /* snug_obtain and snug_allocate_locked, once there are collected objects. A program with none
     * links no collector. */
    void *(*obtain)(struct snug_request *request);
    snug_port_work *allocate;
    struct snug_bins *open_bins; /* if malloc and free may skip the lock; see fixed/fixed.h */
    snug_out_of_memory_hook *out_of_memory;
    const void *stack_pointer; /* where the running task entered the heap */
    struct snug_gap *gap;      /* during a pass over the roots: the last that was found */
    struct snug_span stack;    /* of a bare loop */
    size_t live_bytes, peak_live_bytes, pinned_bytes, failed_bytes;
    uint32_t pinned_objects, collections, slides, rescans;
    struct snug_range *ranges; /* sorted by `from` */
    struct snug_range data, bss, libc_heap, region, self;
    snug_address mark_stack[SNUG_MARK_STACK_DEPTH + 2]; /* the first entry stays 0 */

    /* These survive snug_init. */
    const struct snug_scheduler *scheduler;
    const struct snug_task_roots *task_roots;
};

extern struct snug_state snug_heap SNUG_AS_BUILT(snug_heap);

extern const struct snug_type snug_types_end[] __asm__("__stop_snug_types") __attribute__((weak));

#define SNUG_EACH_SPACE(each) \
    for (struct snug_space * (each) = &snug_heap.space; (each); (each) = (each)->next)

/* The record for a header that is not compound. `types` is snug_heap.types. */
SNUG_INLINE const struct snug_type *snug_numbered_type(const struct snug_type *types,
                                                       uint32_t header)
{
    return (const struct snug_type *)((uintptr_t)types +
                                      (header >> SNUG_KIND_SHIFT) * sizeof *types);
}

SNUG_INLINE bool snug_has_started(void)
{
    return snug_heap.space.end != 0;
}

SNUG_INLINE bool snug_is_collecting(void)
{
    return snug_heap.phase != SNUG_AT_REST;
}

/* Whether a collection in slices is under way. No filler may then be joined or listed, and no pin
 * may end. */
SNUG_INLINE bool snug_is_between_slices(void)
{
    return snug_heap.effort == SNUG_IN_SLICES;
}

/* Stops other tasks from using the heap, but for lock-free allocation. They nest. */
void snug_lock(void);
void snug_unlock(void);
#define SNUG_ASSERT_LOCKED() SNUG_ASSERT(snug_heap.lock_depth > 0)

/* Has the next collection be a full one. It is one store, since allocation calls it unlocked. */
SNUG_INLINE void snug_forget_old(void)
{
    snug_heap.old.from = snug_heap.space.end;
}

/* Call this under the lock before freeing the item at `address`, or changing its field, or its
 * pointers' extent. Any of those could break the chain of old objects. */
SNUG_INLINE void snug_touch(snug_address address)
{
    if (address >= snug_heap.old.from && address < snug_heap.space.end) {
        snug_forget_old();
    }
}

/* Calls the program's snug_malloc_start if the heap has not started, or else `fallback` unless that
 * is NULL. Returns whether there is a heap now. */
bool snug_start_by_itself(enum snug_status (*fallback)(void));

/* Clears the stack that laying out a space has used. The program's main loop is likely to lie there
 * next, and an address left in its frame would keep an object for ever. */
void snug_erase_tracks(void);

#endif
