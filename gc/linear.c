/* The linearising compactor: LISP2's passes, with addresses given in traversal order.
 *
 * Objects of mixed sizes cannot be permuted in place in linear time. So a round moves the next
 * part of the traversal into the free memory above the survivors, and slides everything down.
 *
 *   before   | to do                  | placed | free          |
 *   moved    | to do, with holes      | placed | newly placed  |
 *   slid     | to do   | placed                | free          |
 *
 * The traversal's stack takes no memory: a waiting object has a mover's header whose address is
 * that of the next. Between rounds there is no stack, since what waited is just what the placed
 * objects, latest first, still lead to. */
#define EXTENDED 1
#include "phases/common.h"
#include "snug_linear.h"

/* Objects linked through their headers. The last leads to itself. */
struct chain {
    uintptr_t first, last;
};

struct tour {
    size_t placed_bytes;

    /* For all the rounds in one space. */
    struct snug_space *space;
    void *first, *placed; /* slots; movable objects from `placed` up are placed */

    /* For one round. */
    uintptr_t first_hole, hole; /* where objects go */
    uintptr_t to, limit;
    uintptr_t first_target;
    bool full;
    uintptr_t stack;
    uint32_t kind;            /* of the object being scanned */
    struct chain same, other; /* what it leads to */
};

/* In the caller's frame, below what a collection scans. Under the lock. */
static struct tour *tour;

static size_t size_of(const struct snug_space *space, uintptr_t object)
{
    return snug_planned_size(space, object, snug_planned_header(object, snug_own_bits(space)));
}

/* Whether an object at rest is one that the traversal places. */
static bool is_placeable(uint32_t header)
{
    return !(header & SNUG_PINNED) && snug_small_size(header) && !snug_is_free(header) &&
           !snug_is_slab(header);
}

static uintptr_t address_in(uintptr_t object)
{
    const struct snug_space *const space = tour->space;

    return snug_mover_target(*snug_header_of(object), space->base, space->forward_shift);
}

static void set_address(uintptr_t object, uintptr_t address)
{
    const struct snug_space *const space = tour->space;
    const uint32_t header = snug_planned_header(object, snug_own_bits(space));

    *snug_header_of(object) = snug_mover_header(header, address, space->base, space->forward_shift);
}

/* ---- Pass 1: the traversal ---- */

/* Has the object that `pointer` lies in wait for its turn, if it is still to do. */
static void claim(uintptr_t pointer)
{
    const struct snug_space *const space = tour->space;

    if (!snug_in_space(space, pointer)) {
        return;
    }
    pace(PACE_SEARCH);

    const uintptr_t object = snug_find_start(space, pointer);
    if (!object || (tour->placed && object >= (uintptr_t)tour->placed)) {
        return;
    }

    const uint32_t header = *snug_header_of(object);
    if ((header & SNUG_MOVES) || !is_placeable(header)) {
        return;
    }

    struct chain *const chain =
        (header & SNUG_TYPE_MASK) == tour->kind ? &tour->same : &tour->other;
    set_address(object, object);
    if (chain->first) {
        set_address(chain->last, object);
    } else {
        chain->first = object;
    }
    chain->last = object;
}

static void claim_slots(void **from, void **to)
{
    for (; from < to; from++) {
        pace(PACE_OBJECT);
        claim((uintptr_t)*from);
    }
}

/* What a scanned word leads to is pinned, and so is not placed. */
static void skip_words(const void *from, const void *to)
{
    (void)from, (void)to;
    pace(PACE_OBJECT);
}

static void push(struct chain *chain)
{
    if (chain->first) {
        set_address(chain->last, tour->stack ? tour->stack : chain->last);
        tour->stack = chain->first;
        chain->first = 0;
    }
}

static bool has_slots(uintptr_t object, uint32_t kind)
{
    if (kind < SNUG_KIND_DECLARED) {
        return kind == SNUG_KIND_REFS;
    }

    const struct snug_type *const type = snug_type_of(object, kind);
    return type->declared || !type->stride_bytes;
}

static void scan(uintptr_t object, size_t size)
{
    static const struct snug_visitor claimer = {skip_words, skip_words, claim_slots};
    const uint32_t header = *snug_header_of(object);

    tour->kind = header & SNUG_TYPE_MASK;
    if (has_slots(object, tour->kind)) {
        snug_visit_pointers(&claimer, object, header, snug_words_end(object, size));
    }
}

/* Splits off the part of the hole that no object will take, and returns the next hole. */
static uintptr_t leave_hole(void)
{
    const struct snug_space *const space = tour->space;
    const uintptr_t next = *(const snug_word *)tour->hole;

    if (tour->to != tour->hole && tour->to != tour->limit) {
        snug_write_header(space, tour->hole, tour->to - tour->hole, SNUG_KIND_FREE);
        snug_write_header(space, tour->to, tour->limit - tour->to, SNUG_KIND_FREE);
        snug_set_start(space->starts, tour->to);
    }
    return next;
}

static void enter_hole(uintptr_t hole)
{
    tour->hole = tour->to = tour->limit = hole;
    if (hole) {
        tour->limit += size_of(tour->space, hole);
    }
}

/* The next address for `size` bytes, or 0. */
static uintptr_t take(size_t size)
{
    while (tour->hole && size > tour->limit - tour->to) {
        enter_hole(leave_hole());
        pace(2 * PACE_OBJECT);
    }
    if (!tour->hole) {
        tour->full = true;
        return 0;
    }
    tour->first_target = tour->first_target ? tour->first_target : tour->to;
    tour->placed_bytes += size;
    tour->to += size;
    return tour->to - size;
}

/* Places what has been claimed and all that it leads to. What finds no room is put back at rest. */
static void descend(void)
{
    for (;;) {
        push(&tour->same);
        push(&tour->other);

        const uintptr_t object = tour->stack;
        if (!object) {
            return;
        }

        const uintptr_t next = address_in(object);
        const size_t size = size_of(tour->space, object);
        const uintptr_t target = take(size);
        pace(PACE_SEARCH);
        tour->stack = next == object ? 0 : next;
        if (target) {
            set_address(object, target);
            scan(object, size);
        } else {
            snug_write_header(tour->space, object, size, *snug_header_of(object) & SNUG_TYPE_MASK);
        }
    }
}

static void follow_slots(void **from, void **to)
{
    for (const snug_word *slot = (snug_word *)from; slot < (snug_word *)to && !tour->full; slot++) {
        pace(PACE_OBJECT);
        claim(*slot);
        descend();
    }
}

static const struct snug_visitor follower = {skip_words, skip_words, follow_slots};

/* Goes on from an object that this round does not place. */
static void follow_object(const struct snug_space *space, uintptr_t object)
{
    if (snug_is_slab(*snug_header_of(object))) {
        snug_heap.cells->visit(object, &follower, true);
    } else {
        scan(object, size_of(space, object));
        descend();
    }
}

static void resume(void)
{
    const struct snug_space *const space = tour->space;

    /* No placeable object lies above the first hole. */
    for (uintptr_t object = tour->first_hole ? tour->first_hole : snug_space_end(space);
         tour->placed && object > (uintptr_t)tour->placed && !tour->full;) {
        uintptr_t below = 0;

        /* In the middle of a large filler, the search finds nothing. */
        for (uintptr_t at = object - 1; !below; at -= SNUG_PAGE_BYTES) {
            below = snug_find_start(space, at);
            pace(PACE_SEARCH);
        }
        object = below;
        if (is_placeable(*snug_header_of(object))) {
            follow_object(space, object);
        }
    }
}

/* Whether a round in another space, or any round, leaves this object alone. */
static bool is_anchor(const struct snug_space *space, uintptr_t object)
{
    const uint32_t header = *snug_header_of(object);

    return !(header & SNUG_MOVES) && !snug_is_free(header) &&
           (space != tour->space || !is_placeable(header));
}

static void traverse(const void *stack_pointer)
{
    const struct snug_space *space = snug_space_of((uintptr_t)tour->first);
    /* Headers are still at rest, so this search can trust them. */
    const uintptr_t first = space ? snug_find(space, (uintptr_t)tour->first) : 0;

    resume();
    follow_slots(&tour->first, &tour->first + 1);
    if (first && is_anchor(space, first)) {
        follow_object(space, first);
    }
    snug_visit_roots(&follower, stack_pointer);
    for (space = &snug_heap.space; space; space = space->next) {
        for (uintptr_t object = space->base; object < snug_space_end(space) && !tour->full;
             object += size_of(space, object)) {
            pace(PACE_OBJECT);
            if (is_anchor(space, object)) {
                follow_object(space, object);
            }
        }
    }
}

/* The first hole with no placeable object above it, or 0. */
static uintptr_t first_clear_hole(const struct snug_space *space)
{
    uintptr_t highest = 0;
    uintptr_t hole = space->holes;

    for (uintptr_t object = space->base; object < snug_space_end(space);
         object += size_of(space, object)) {
        highest = is_placeable(*snug_header_of(object)) ? object : highest;
        pace(PACE_OBJECT);
    }
    while (hole && hole < highest) {
        hole = *(const snug_word *)hole;
        pace(PACE_WORD);
    }
    return hole;
}

/* ---- Pass 3 ---- */

static void move(const struct snug_space *space, uintptr_t object, size_t size)
{
    const uintptr_t target = address_in(object);
    volatile snug_header *const to = (snug_header *)target;

    for (size_t i = 0; i < size / sizeof(snug_header) - 1; i++) {
        to[i] = ((const snug_header *)object)[i];
        pace(PACE_WORD);
    }
    snug_write_header(space, target, size, *snug_header_of(object) & SNUG_TYPE_MASK);
    snug_set_start(space->starts, target);
    snug_write_header(space, object, size, SNUG_KIND_FREE);
}

/* Moves the movers, and marks all objects for the slide. Every mover lies below every target. */
static void move_and_mark(const struct snug_space *space)
{
    for (uintptr_t object = space->base; object < snug_space_end(space);) {
        const uint32_t header = *snug_header_of(object);
        const size_t size = size_of(space, object);

        pace(PACE_OBJECT);
        if (header & SNUG_MOVES) {
            move(space, object, size);
        } else if (!snug_is_free(header)) {
            snug_store_flag(object, header | SNUG_MARKED, SNUG_MARKED);
        }
        object += size;
    }
}

/* ---- Rounds ---- */

/* A stale word may pin the first placed object where it landed. The others would slide below it and
 * pass for unplaced, so the next that can move takes over as the boundary. */
static void keep_boundary_movable(void)
{
    const uintptr_t end = snug_space_end(tour->space);
    uintptr_t object = tour->placed ? (uintptr_t)tour->placed : end;

    while (object < end && !is_placeable(*snug_header_of(object))) {
        object += size_of(tour->space, object);
        pace(PACE_OBJECT);
    }
    tour->placed = object < end ? (void *)object : NULL;
}

static void reorder(const void *stack_pointer)
{
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        snug_extended_sweep(space);
    }
    keep_boundary_movable();
    tour->first_hole = first_clear_hole(tour->space);
    tour->first_target = 0;
    tour->full = false;
    enter_hole(tour->first_hole);
    traverse(stack_pointer);
    if (tour->hole) {
        leave_hole();
    }
    if (tour->first_target) {
        snug_extended_update(stack_pointer);
        tour->placed = tour->placed ? tour->placed : (void *)tour->first_target;
    }
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        move_and_mark(space);
    }
    snug_heap.live_bytes = 0;
    snug_extended_slide(stack_pointer);
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    if (tour && (event == SNUG_EVENT_ROOTS || event == SNUG_EVENT_UPDATE)) {
        visitor->slots(&tour->first, &tour->first + 1);
        visitor->slots(&tour->placed, &tour->placed + 1);
    }
}

/* Returns the rounds that it took. The first may do no more than gather the free memory. */
static unsigned linearise_space(struct snug_space *space, const void *stack_pointer)
{
    unsigned rounds = 0;

    tour->space = space;
    tour->placed = NULL;
    do {
        snug_heap.collector->collect(stack_pointer, true);
        snug_heap.retrying = true;
    } while (++rounds < SNUG_LINEAR_ROUNDS && tour->full && (tour->first_target || rounds == 1));
    return rounds;
}

static void *linearise(uintptr_t first, uintptr_t answer, const void *stack_pointer)
{
    static struct snug_extension extension = {.on = on_event};
    struct snug_linear_result *const result = (struct snug_linear_result *)answer;
    struct tour this_tour;

    snug_clear((uintptr_t)&this_tour, (uintptr_t)(&this_tour + 1));
    this_tour.first = (void *)first;
    snug_lock();
    if (!snug_heap.collecting) {
        snug_use_extended();
        snug_extend(&extension);

        void (*const earlier)(const void *) = snug_extras.reorder;
        snug_extras.reorder = reorder;
        tour = &this_tour;
        result->complete = true;
        for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
            result->rounds += linearise_space(space, stack_pointer);
            result->complete &= !this_tour.full;
        }
        result->placed_bytes = this_tour.placed_bytes;
        tour = NULL;
        snug_extras.reorder = earlier;
        snug_heap.retrying = false;
    }
    snug_unlock();
    return NULL;
}

struct snug_linear_result snug_linearise(const void *first)
{
    struct snug_linear_result result;

    snug_clear((uintptr_t)&result, (uintptr_t)(&result + 1));
    if (snug_may_call()) {
        snug_port_enter((uintptr_t)first, (uintptr_t)&result, linearise);
    }
    return result;
}
