/* Linearising: LISP2's passes, with addresses given in the order of a traversal.
 *
 * Objects of mixed sizes cannot be permuted in place in linear time. So a *round* moves the next
 * part of the traversal into the free memory, and slides the rest up. The last slides everything.
 *
 *   before   | placed | free                | to do                |
 *   moved    | placed | newly placed | free | to do, with gaps     |
 *   slid     | placed                | free            | to do     |
 *                                    ^ boundary
 *
 * After a slide only fillers are unreached, so that bit is free to say that an object is *claimed*.
 * Its field is then the next claimed object while it waits, and its new address once it has had its
 * turn. So the traversal's stack takes no memory. Between rounds there is none, since what waited
 * is just what the placed objects, latest first, still lead to. */
#include "visit.h"

#include "../collect/collect.h"
#include "../heap/checks.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

#include "../snug_linear.h"

enum {
    UNPLACED_BYTES = 4096 /* an object of this size fills its own cache lines */
};

/* Claimed objects, linked through their fields. */
struct claims {
    snug_address first, last;
};

struct tour {
    snug_word first; /* a declared root, for as long as the call lasts */
    struct snug_linear_result *result;
    struct snug_space *space;
    struct snug_extent room; /* what is left of a filler; it starts at the boundary */
    snug_address boundary;   /* as it was when this round began */
    bool is_full;
    snug_address waiting;      /* the top of the stack, whose last object leads to itself */
    uint32_t kind;             /* of the object being read */
    struct claims same, other; /* what that leads to */
};

/* Under the lock. It lies in a frame that no collection scans. */
static struct tour *tour;

SNUG_STEP snug_address address_in_field(snug_address object)
{
    return tour->space->base + snug_field_bytes(*snug_header_of(object));
}

static void set_field_to(snug_address object, snug_address address)
{
    *snug_header_of(object) = snug_kind(*snug_header_of(object)) |
                              (uint32_t)((address - tour->space->base) / SNUG_GRANULE_BYTES);
}

/* The item that `address` lies in, if that is in the space and above the boundary; or else 0. */
SNUG_STEP snug_address item_to_do(snug_address address)
{
    if (address < tour->boundary || address >= tour->space->end) {
        return 0;
    }
    return snug_is_start(tour->space, address) ? address & -(snug_address)SNUG_GRANULE_BYTES
                                               : snug_search_start(tour->space, address);
}

SNUG_STEP bool is_claimed(snug_address item)
{
    return !snug_is_reached(tour->space, item) && !snug_is_free(*snug_header_of(item));
}

static bool is_placeable(struct snug_extent object)
{
    const uint32_t header = *snug_header_of(object.from);

    return !snug_stays(header) && !snug_is_free(header) && snug_kind(header) != SNUG_KIND_CELLS &&
           object.to - object.from < UNPLACED_BYTES;
}

/* ---- Pass 1: the traversal ---- */

static SNUG_FAST void claim_slots(snug_word *slot, snug_word *end)
{
    for (; slot < end && snug_spend(&snug_heap.credit, 6); slot++) {
        const snug_address object = item_to_do(*slot);

        if (!object || !snug_is_reached(tour->space, object)) {
            continue;
        }

        const snug_address object_end =
            snug_end_within(tour->space, object, object + UNPLACED_BYTES);
        if (object_end && is_placeable((struct snug_extent){object, object_end})) {
            struct claims *const claims =
                snug_kind(*snug_header_of(object)) == tour->kind ? &tour->same : &tour->other;

            snug_drop(tour->space, object);
            if (claims->first) {
                set_field_to(claims->last, object);
            } else {
                claims->first = object;
            }
            claims->last = object;
        }
    }
}

static void push_claims(struct claims *claims)
{
    if (claims->first) {
        set_field_to(claims->last, tour->waiting ? tour->waiting : claims->last);
        tour->waiting = claims->first;
        claims->first = 0;
    }
}

static void visit_item(const struct snug_visitor *visitor, struct snug_extent item)
{
    const uint32_t header = *snug_header_of(item.from);

    tour->kind = snug_kind(header);
    if (header - SNUG_KIND_DECLARED < snug_heap.simple_kinds) {
        const struct snug_type *const type = snug_numbered_type(snug_heap.types, header);

        (void)snug_pace((int32_t)type->last_word / 2 + 4);
        snug_visit_one(visitor, type, item.from);
    } else if (snug_holds_pointers(header)) {
        snug_visit_pointers(visitor, header, item.from, snug_data_end(item));
    }
}

/* What no object has taken stays a filler. */
static void close_room(void)
{
    if (tour->room.from != tour->room.to) {
        *snug_header_of(tour->room.from) = SNUG_KIND_FREE;
        snug_set_start(tour->space, tour->room.from);
        snug_drop(tour->space, tour->room.from);
        snug_forget_searches(tour->space);
    }
}

/* The next address for `bytes`, or 0. The room goes round pins, up to the first movable object. */
static snug_address take_room(size_t bytes)
{
    for (snug_address next = tour->room.to;
         !tour->is_full && bytes > tour->room.to - tour->room.from;) {
        const struct snug_extent item = snug_item_at(tour->space, next);
        const uint32_t header = item.from < item.to ? *snug_header_of(item.from) : SNUG_KIND_BYTES;

        if (snug_is_free(header) && bytes <= item.to - item.from) {
            close_room();
            tour->room = item;
        }
        tour->is_full = !snug_is_free(header) && !snug_stays(header);
        next = item.to;
    }
    if (tour->is_full) {
        return 0;
    }
    tour->result->placed_bytes += bytes;
    tour->room.from += bytes;
    return tour->room.from - bytes;
}

/* Gives addresses to what is claimed and all that it leads to, as far as there is room. */
static void descend(void)
{
    static const struct snug_visitor claimer = {.slots = claim_slots};

    while (push_claims(&tour->same), push_claims(&tour->other), tour->waiting) {
        const struct snug_extent object = snug_item_at(tour->space, tour->waiting);
        const snug_address next = address_in_field(object.from);
        const snug_address target = take_room(object.to - object.from);

        (void)snug_pace(6);
        tour->waiting = next == object.from ? 0 : next;
        if (target) {
            set_field_to(object.from, target);
            visit_item(&claimer, object);
        } else {
            snug_keep(tour->space, object.from);
        }
    }
}

static void follow_slots(snug_word *slot, snug_word *end)
{
    for (; slot < end && !tour->is_full; slot++) {
        claim_slots(slot, slot + 1);
        descend();
    }
}

/* With this, features show what they keep, and not their weak links. */
static void ignore_words(const snug_word *from, const snug_word *to)
{
    (void)snug_pace(to - from < snug_heap.batch ? (int32_t)(to - from) : snug_heap.batch);
}

static const struct snug_visitor follower = {.words = ignore_words, .slots = follow_slots};

/* Goes on from an item that this round does not place. */
static void follow_item(struct snug_extent item)
{
    static const struct snug_visitor claimer = {.slots = claim_slots};

    visit_item(is_placeable(item) ? &claimer : &follower, item);
    descend();
}

static void traverse(void)
{
    struct snug_space *const home = snug_space_of(tour->first);

    for (struct snug_extent item = {tour->boundary, 0};
         item.from > tour->space->base && !tour->is_full && snug_pace(8);) {
        item = (struct snug_extent){snug_search_start(tour->space, item.from - 1), item.from};
        follow_item(item);
    }
    follow_slots(&tour->first, &tour->first + 1);
    if (home && !tour->is_full) {
        follow_item(snug_item_at(home, snug_search_start(home, tour->first)));
    }
    snug_visit_roots(&follower);
    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(item, space, space->base, tour->is_full ? 0 : space->end) {
            (void)snug_pace(2);
            if (space != tour->space || !is_placeable(item)) {
                follow_item(item);
            }
        }
    }
}

/* ---- Passes 2 and 3 ---- */

static SNUG_FAST void follow_claimed_objects(snug_word *slot, snug_word *end)
{
    for (; slot < end && snug_spend(&snug_heap.credit, 3); slot++) {
        const snug_address item = item_to_do(*slot);

        if (item && is_claimed(item)) {
            *slot += address_in_field(item) - item;
        }
    }
}

static void rewrite_all_slots(void)
{
    static const struct snug_visitor rewriter = {.slots = follow_claimed_objects};

    snug_visit_roots(&rewriter);
    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(item, space, space->base, space->end) {
            visit_item(&rewriter, item);
        }
    }
}

/* Every claimed object lies above every new address. The old one stays unreached, and so is dead.
 */
static void move_claimed_objects(void)
{
    snug_forget_searches(tour->space);
    SNUG_EACH_ITEM(item, tour->space, tour->room.to, tour->space->end) {
        if (is_claimed(item.from)) {
            const snug_address target = address_in_field(item.from);

            for (size_t done = 0, part; (part = snug_data_end(item) - item.from - done);
                 done += part) {
                part = part < SNUG_BLOCK_BYTES ? part : SNUG_BLOCK_BYTES;
                snug_copy((void *)(target + done), (const void *)(item.from + done), part);
                (void)snug_pace(6 + (int32_t)part / 16);
            }
            *snug_header_of(target) = snug_kind(*snug_header_of(item.from));
            snug_set_start(tour->space, target);
        }
    }
}

/* ---- Rounds ---- */

/* It also clears the marks of starts that a sweep has joined, since objects will be put there. */
static void open_all_windows(void)
{
    SNUG_EACH_SPACE(space) {
        snug_open_window(space);
        for (struct snug_block *block = snug_block_of(space, space->base);
             block <= snug_block_of(space, space->end) && snug_pace(2); block++) {
            block->unreached &= block->starts;
        }
    }
}

/* A window must start with a block, so the placed objects in that block are pinned. */
static void keep_placed_objects_down(void)
{
    struct snug_space *const space = tour->space;
    const snug_address origin = snug_block_origin(tour->room.from);

    space->from = snug_lowest(origin, snug_block_of(space, origin)->starts);
    space->span = space->end - space->from;
    SNUG_EACH_ITEM(item, space, space->from, tour->room.from) {
        if (snug_is_reached(space, item.from) && !snug_is_fixed(*snug_header_of(item.from))) {
            snug_set_flag(item.from, SNUG_PINNED_NOW);
        }
    }
}

/* Returns whether another round should follow. */
static bool run_round(bool is_last)
{
    tour->boundary = tour->room.to = tour->room.from;
    tour->is_full = false;
    open_all_windows();
    snug_find_pins();
    traverse();
    close_room();
    rewrite_all_slots();
    move_claimed_objects();
    SNUG_EACH_SPACE(space) {
        snug_unpin_items(space, space->base, space->end);
    }

    const bool goes_on = tour->is_full && tour->room.from != tour->boundary && !is_last;
    if (goes_on) {
        keep_placed_objects_down();
    }
    snug_slide();
    tour->result->rounds++;
    return goes_on;
}

static void linearise_spaces(void)
{
    snug_slide();
    tour->result->complete = true;
    SNUG_EACH_SPACE(space) {
        tour->space = space;
        tour->room.from = space->base;
        for (unsigned round = 1; run_round(round == SNUG_LINEAR_ROUNDS); round++) {
        }
        tour->result->complete &= !tour->is_full;
    }
}

static void *linearise_locked(uintptr_t first, uintptr_t result, const void *stack_pointer)
{
    struct tour this_tour;
    struct snug_range root;

    snug_clear((snug_address)&this_tour, (snug_address)(&this_tour + 1));
    this_tour.first = first;
    this_tour.result = (struct snug_linear_result *)result;
    snug_lock();
    if (!snug_is_collecting()) {
        tour = &this_tour;
        snug_insert_range(&root, (snug_address)&tour->first, (snug_address)(&tour->first + 1),
                          SNUG_USE_ROOTS);
        snug_heap.stack_pointer = stack_pointer;
        snug_begin_collection(SNUG_THOROUGH);

        const bool is_marked = snug_mark();
        if (is_marked) {
            linearise_spaces();
        }
        snug_remove_range(&root);
        tour = NULL;
        snug_end_collection(is_marked);
    }
    snug_unlock();
    return NULL;
}

SNUG_APART struct snug_linear_result snug_linearise(const void *first)
{
    struct snug_linear_result result = {0, 0, false};

    if (snug_may_call()) {
        (void)snug_port_enter((uintptr_t)first, (uintptr_t)&result, linearise_locked);
    }
    return result;
}
