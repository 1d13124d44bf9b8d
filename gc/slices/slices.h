/* What the files of slices share.
 *
 * A collection keeps all that was reachable at one moment, the *snapshot*, and all that is newer
 * (Yuasa, 1990). Tasks run between its slices, and see a heap at rest. While it marks or slides,
 * the heap is read-only, so each store to a new *card* of 256 bytes is heard of.
 *
 *   | maps | fixed blocks | edge |  covered by the barrier . . . . . . . . . . . . . | edge |
 *
 * A stack may be a fixed block, so the barrier starts above the last of those. The objects in the
 * *edges*, which it cannot cover, are read along with the roots.
 *
 * WHITE:  until the sweep, only a collected object that is older than the snapshot and not pinned
 *         has its bit in `unreached`. So allocation and malloc need no change.
 * CLOSED: a slice begins by closing every window. Otherwise a slot could go X, Y, X unseen, with
 * the marker reading Y. PINS:   a pinned object is marked and read at the snapshot, or when it is
 * pinned, and no pin ends before the collection does. So the barrier need not see what handlers and
 * DMA write. */
#ifndef SNUG_SLICES_SLICES_H
#define SNUG_SLICES_SLICES_H

#include "../allocate/request.h"
#include "../collect/collect.h"
#include "../heap/checks.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"
#include "../snug_slices.h"

#include "snug_barrier_port.h"

_Static_assert((int)SNUG_CARD_BYTES == (int)SNUG_BLOCK_BYTES, "a word of the map covers a card");

enum snug_stage {
    SNUG_RESTING,
    SNUG_UNMARKING, /* behind the barrier from here */
    SNUG_SNAPSHOT,
    SNUG_TRACING,
    SNUG_SWEEPING, /* with no barrier from here */
    SNUG_UNKEYING,
    SNUG_KEYING, /* behind it again from here */
    SNUG_SLIDING,
};

struct snug_opening {
    struct snug_extent open; /* empty while it is closed */
    uint32_t watched;        /* the granules of its top card that the twin has, and that matter */
};

enum {
    SNUG_CARD_WORDS = SNUG_CARD_BYTES / sizeof(snug_word),
    SNUG_LARGE_ITEMS = 4,
    SNUG_MOST_ROOTS = 16,
    SNUG_MOST_SLOTS = 16, /* that lead to an object which moves */
};

/* The open gap [above, top) of a sweep or slide, and its place in the list. */
struct snug_sweeper {
    snug_address above, top;
    struct snug_hole *previous, *below;
};

enum snug_move {
    SNUG_STAYS,
    SNUG_LEFT,  /* its place is free, and the gap is `top` less its size if it went there */
    SNUG_LATER, /* the slice is over */
};

/* What one slice of a slide works with. */
struct snug_batch {
    const struct snug_sweeper *sweeper;
    bool has_judged;  /* some object */
    bool is_in_slots; /* the roots that it is being shown are declared */

    /* All the roots that point from `floor` up to the first object of this slice. */
    snug_address floor, ceiling;
    size_t root_count;
    struct snug_root_word {
        snug_address value;
        snug_word *slot; /* NULL for a word that pins */
    } roots[SNUG_MOST_ROOTS];

    /* Of the object in hand. */
    struct snug_extent object;
    enum snug_move outcome;
    size_t cards, slot_count;
    snug_word *slots[SNUG_MOST_SLOTS];
    const snug_word *word; /* that is being looked up in its type */
};

struct snug_slices {
    struct snug_feature feature;
    uint8_t stage; /* an enum snug_stage */
    bool wants_collection, wants_slide, slide_is_next;
    uint32_t last_collection; /* snug_heap.collections after the last one in slices */
    struct snug_slice_stats done;

    /* Time, in counts of `now`; see schedule.c. */
    uint32_t (*now)(void);
    uint32_t budget, percent;
    uint32_t began, ended, rest;

    /* The barrier's handler changes these, and the marker's, between slices. */
    struct snug_barrier barrier;
    struct snug_opening windows[SNUG_MOST_WINDOWS];
    unsigned next_window;
    struct snug_range port_range;

    /* One fixed item holds a twin for each window, and then the keys. */
    snug_word *twins;
    uint16_t __attribute__((may_alias)) * keys;
    size_t cards;
    unsigned key_shift;
    snug_address fixed_end; /* no fixed item lies above it */

    /* Where the stage has got to. */
    snug_address at;
    struct {
        snug_address reading; /* the rest of a long object, or 0 */
        snug_address origin;  /* of a noted block, and the objects there that are still to come */
        uint32_t starts;
        struct snug_extent sought; /* lies in one item, whose start is being looked for */
        struct snug_extent found;  /* lies in one that has been seen to */
        size_t pinned;             /* objects with pointers, which are listed in place of keys */
    } mark;
    struct {
        snug_address above;         /* the lowest start that it has passed */
        struct snug_hole *previous; /* the lowest hole above that, as far as is known */
        size_t free_bytes, listed_bytes, unused_bytes, largest_bytes;
    } sweep;
    struct {
        snug_address unslid; /* only what lies below it may still move */
        snug_address item;   /* the last start that keying passed */
        struct snug_extent large[SNUG_LARGE_ITEMS];
        unsigned tries;
    } slide;
    struct snug_batch batch;
    struct {
        const struct snug_hole *hole;
        size_t bytes, last_bytes, due_bytes;
        snug_address look_at; /* measure again when the run has come down to here */
        unsigned patience;
    } trigger;
};

extern struct snug_slices snug_slices;

#define SNUG_SLICED_SPACE (&snug_heap.space)

SNUG_INLINE bool snug_has_time(void)
{
    return snug_slices.now() - snug_slices.began < snug_slices.budget;
}

SNUG_INLINE bool snug_lies_in(struct snug_extent extent, snug_address address)
{
    return address - extent.from < extent.to - extent.from;
}

/* The bits of the block at `origin` that lie before the end of the space, and its starts there. */
SNUG_INLINE uint32_t snug_granules_in(snug_address origin)
{
    const snug_address end = snug_heap.space.end;

    return end - origin < SNUG_BLOCK_BYTES ? snug_bits_before(end) : ~0U;
}
#define SNUG_ITEMS_IN(origin) \
    (snug_block_of(SNUG_SLICED_SPACE, origin)->starts & snug_granules_in(origin))

/* Each of these does part of a stage, and returns whether that is over. */
bool snug_unmark_some(void);
bool snug_trace_some(void);
bool snug_unkey_some(void);
bool snug_key_some(void);
bool snug_slide_some(void);

/* ---- barrier.c ---- */

void snug_on_store(snug_address address);
void snug_fit_barrier(void); /* to the heap as it is now */

/* Lowers the barrier, and takes account of what was written in its windows; and raises it again if
 * the stage needs it. */
void snug_pause_barrier(void);
void snug_resume_barrier(void);

/* The granules of the card at `origin` that lie in objects with pointers. `leads` tells that of the
 * item which starts before it. */
uint32_t snug_pointer_granules(snug_address origin, bool leads);

/* ---- snapshot.c ---- */

void snug_take_snapshot(void);
void snug_settle(snug_address object); /* keeps it, and all that it points to now */

/* Shows `visitor` the roots, and as words the objects in the edges. It leaves out explicit pins.
 * Returns the last item that starts in the lower edge. */
snug_address snug_visit_uncovered(const struct snug_visitor *visitor);

/* ---- mark.c ---- */

/* Calls `found` for each word of [from, to) whose value lies in [base, base + span). */
void snug_search_words(const snug_word *from, const snug_word *to, snug_address base, size_t span,
                       void (*found)(const snug_word *word));

/* Marks the object that `*place`, an address in the space, lies in. It takes bounded time. */
void snug_shade(const snug_word *place);
void snug_shade_words(const snug_word *from, const snug_word *to);

/* Has every marked object that starts in the block of `address` traced, again if need be. */
void snug_retrace(snug_address address);

/* ---- sweep.c ---- */

typedef enum snug_move snug_mover(struct snug_sweeper *sweeper, snug_address item);

/* `move`, which may be NULL, is offered each live object that has free memory above it. */
void snug_begin_sweep(void);
bool snug_sweep_some(snug_mover *move);

/* Whether what was a hole in an earlier slice, or NULL, still is one. */
bool snug_is_hole(const struct snug_hole *hole);

/* ---- keys.c ---- */

uint16_t snug_key_of(snug_address address); /* 0 below the space */

/* The words from the first of `granules` to the last, in the card at `origin`. */
struct snug_extent snug_span_of(snug_address origin, uint32_t granules);

/* Has the key of the card that `from` lies in account for the words [from, to). */
void snug_raise_key(snug_address from, snug_address to);

/* Calls `visit` for each card whose key is at least `least`, until it returns false. It sets the
 * card's new key, which is no higher. */
void snug_visit_keyed(uint16_t least, bool (*visit)(snug_address origin, uint16_t *key));

/* ---- trigger.c ---- */

bool snug_memory_is_low(void); /* it measures some more, and tells whether a collection is due */
void snug_set_trigger(size_t free_bytes, size_t taken_bytes); /* after a collection */

/* ---- schedule.c ---- */

void snug_abandon_slices(void); /* gives up whatever is under way, but for a sweep */
void snug_make_way(void);       /* for a whole collection: the same, and finishes a sweep */
void *snug_obtain_in_slices(struct snug_request *request); /* stands in for snug_obtain */

#endif
