/* Sliding one object at a time. Its pointers are found, rewritten and the object moved within one
 * slice, so tasks only ever see a whole heap, and a slide can stop for good at any time.
 *
 * An object stays put if it is pinned, or would take too long: it is large, or many cards point to
 * it. A whole slide can still move those. */
#include "slices.h"

enum {
    MOST_BYTES = 4096, /* of an object that moves; a quarter of that if it holds pointers */
    MOST_CARDS = 8,    /* that point to it, or too near it for their keys to tell */
    MOST_TRIES = 64,   /* slices, in case tasks keep raising keys */
    ROOTS_REACH_BYTES = 8192,
    OWNER_REACH_BYTES = 4096 + SNUG_BLOCK_BYTES,
};

static struct snug_batch *const sliding = &snug_slices.batch;

/* If there are too many, it drops the lowest. */
static SNUG_UNCHECKED_READS void add_root(const snug_word *word)
{
    struct snug_root_word root = {*word,
                                  sliding->is_in_slots ? (snug_word *)(snug_address)word : NULL};
    struct snug_root_word *place = &sliding->roots[sliding->root_count];

    if (sliding->root_count < SNUG_MOST_ROOTS) {
        sliding->root_count++;
    } else {
        struct snug_root_word *const end = place;

        place = &root;
        for (struct snug_root_word *each = sliding->roots; each < end; each++) {
            place = each->value < place->value ? each : place;
        }
        sliding->floor = place->value < sliding->floor ? sliding->floor : place->value + 1;
    }
    *place = root;
}

static void find_root_words(const snug_word *from, const snug_word *to)
{
    snug_search_words(from, to, sliding->floor, sliding->ceiling - sliding->floor, add_root);
}

static void find_root_slots(snug_word *from, snug_word *to)
{
    sliding->is_in_slots = true;
    find_root_words(from, to);
    sliding->is_in_slots = false;
}

static void add_slot(snug_word *slot)
{
    if (!slot || sliding->slot_count == SNUG_MOST_SLOTS) {
        sliding->outcome = SNUG_STAYS;
    } else {
        sliding->slots[sliding->slot_count++] = slot;
    }
}

static void judge_word(const snug_word *from, const snug_word *to)
{
    if (from <= sliding->word && sliding->word < to) {
        add_slot(NULL);
    }
}

static void judge_slot(snug_word *from, snug_word *to)
{
    if (from <= sliding->word && sliding->word < to) {
        add_slot(from + (sliding->word - from));
    }
}

/* The header of the item that `address` lies in, and its start. If that is too far to look for, the
 * item counts as untyped. */
static uint32_t find_owner(snug_address address, snug_address *owner)
{
    const struct snug_sweeper *const at = sliding->sweeper;

    if ((address >= at->above && address < at->top) ||
        (at->previous && snug_lies_in(snug_hole_extent(snug_heap.space.holes), address))) {
        return SNUG_KIND_FREE;
    }
    for (size_t i = 0; i < SNUG_LARGE_ITEMS; i++) {
        if (snug_lies_in(snug_slices.slide.large[i], address)) {
            return *snug_header_of(*owner = snug_slices.slide.large[i].from);
        }
    }
    *owner = snug_start_within(SNUG_SLICED_SPACE, address,
                               address > OWNER_REACH_BYTES ? address - OWNER_REACH_BYTES : 0);
    return *owner ? *snug_header_of(*owner) : SNUG_KIND_UNTYPED;
}

/* Asks the type of the object that holds `word` about that one word. A variant's tag may be ahead
 * of its member, so there every word pins. */
static SNUG_APART void judge_pointer(const snug_word *word)
{
    static const struct snug_visitor judge = {.words = judge_word, .slots = judge_slot};
    snug_address from = (snug_address)word, to = (snug_address)(word + 1), owner = 0;
    uint32_t header = find_owner(from, &owner);

    if (!snug_holds_pointers(header) ||
        (to % SNUG_GRANULE_BYTES == 0 && snug_is_start(SNUG_SLICED_SPACE, to))) {
        return; /* the second is the next header */
    }
    if (snug_is_declared(header)) {
        const struct snug_type *const type = snug_type_of(owner, header);

        if (type->visit && type->visit != snug_visit_fields) {
            header = SNUG_KIND_UNTYPED;
        } else if (type->flags & SNUG_TYPE_IS_FLEXIBLE) {
            from = owner;
        } else {
            from -= (from - owner) % type->size_bytes;
            to = from + type->size_bytes;
        }
    }
    sliding->word = word;
    snug_visit_pointers(&judge, header, from, to);
}

/* Judges the words of `granules` that lead to the object, and returns the highest below it. */
static SNUG_FAST snug_address search_granules(snug_address origin, uint32_t granules)
{
    const struct snug_extent object = sliding->object, words = snug_span_of(origin, granules);
    snug_address floor = snug_heap.space.base;

    for (const snug_word *word = (snug_word *)words.from; word < (snug_word *)words.to; word++) {
        if (SNUG_LIKELY(*word - floor >= object.to - floor) ||
            !(granules & snug_bit_of((snug_address)word))) {
            /* It makes no difference, or is stale, or is data. */
        } else if (*word < object.from) {
            floor = *word + 1;
        } else if (sliding->outcome == SNUG_LEFT) {
            judge_pointer(word);
        }
    }
    return floor - 1;
}

static bool search_card(snug_address origin, uint16_t *key)
{
    const size_t slots_before = sliding->slot_count;
    snug_address owner;
    const bool leads =
        origin > snug_heap.space.base && snug_holds_pointers(find_owner(origin, &owner));

    *key = snug_key_of(search_granules(origin, snug_pointer_granules(origin, leads)));

    const bool counts =
        sliding->slot_count != slots_before || *key >= snug_key_of(sliding->object.from);
    if (counts && ++sliding->cards > MOST_CARDS) {
        sliding->outcome = SNUG_STAYS;
    } else if (sliding->outcome == SNUG_LEFT && (sliding->has_judged || !counts) &&
               !snug_has_time()) {
        sliding->outcome = SNUG_LATER;
    }
    return sliding->outcome == SNUG_LEFT;
}

/* Gathers the slots that lead to `object`. The outcome is SNUG_LEFT if it may move. */
static enum snug_move gather_slots(struct snug_extent object)
{
    static const struct snug_visitor finder = {.words = find_root_words, .slots = find_root_slots};

    if (!sliding->ceiling) {
        const size_t below = object.to - snug_heap.space.base;

        sliding->ceiling = object.to;
        sliding->floor = object.to - (below < ROOTS_REACH_BYTES ? below : ROOTS_REACH_BYTES);
        (void)snug_visit_uncovered(&finder);
    }
    if (object.from < sliding->floor) {
        return sliding->has_judged ? SNUG_LATER : SNUG_STAYS;
    }
    sliding->object = object;
    sliding->outcome = SNUG_LEFT;
    sliding->cards = sliding->slot_count = 0;
    for (size_t i = 0; i < sliding->root_count; i++) {
        if (snug_lies_in(object, sliding->roots[i].value)) {
            add_slot(sliding->roots[i].slot);
        }
    }

    const size_t from_roots = sliding->slot_count;
    if (sliding->outcome == SNUG_LEFT) {
        snug_visit_keyed(snug_key_of(object.from), search_card);
    }
    for (size_t i = from_roots; sliding->outcome == SNUG_LATER && i < sliding->slot_count; i++) {
        snug_raise_key((snug_address)sliding->slots[i], (snug_address)(sliding->slots[i] + 1));
    }
    return sliding->outcome;
}

/* As in a whole slide, objects fill the room above a pin. Returns the first hole if it has room. */
static struct snug_hole *hole_above_pin(struct snug_sweeper *at, size_t bytes)
{
    while (at->previous) {
        struct snug_hole *const hole = snug_heap.space.holes;

        if (snug_hole_extent(hole).to - (snug_address)hole >=
            bytes + SNUG_LEAST_HOLE_GRANULES * SNUG_GRANULE_BYTES) {
            return hole;
        }
        if (bytes >= SNUG_MEDIUM_GRANULES * SNUG_GRANULE_BYTES) {
            break;
        }
        snug_heap.space.holes = hole->next;
        at->previous = hole == at->previous ? NULL : at->previous;
    }
    return NULL;
}

static void move_object(struct snug_extent object, snug_address to, bool holds_pointers)
{
    const snug_address end = to + (object.to - object.from) - sizeof(snug_word);
    const snug_header *from = snug_header_of(object.to);
    volatile snug_header *word = snug_header_of(to + (object.to - object.from));

    for (size_t i = 0; i < sliding->slot_count; i++) {
        *sliding->slots[i] += to - object.from;
    }
    do {
        *--word = *--from;
        *--word = *--from;
    } while (from != snug_header_of(object.from));
    snug_set_start(SNUG_SLICED_SPACE, to);
    for (snug_address next; to < end && holds_pointers; to = next) {
        next = snug_block_origin(to) + SNUG_CARD_BYTES;
        snug_raise_key(to, next < end ? next : end);
    }
}

static enum snug_move offer_object(struct snug_sweeper *at, snug_address item)
{
    const struct snug_extent object = {item, at->above};
    const size_t bytes = object.to - object.from;
    const bool holds_pointers = snug_holds_pointers(*snug_header_of(object.from));

    /* The first object is seen through, roots and all, so it should have most of a slice. */
    if (sliding->has_judged ? !snug_has_time()
                            : snug_slices.now() - snug_slices.began > snug_slices.budget / 3 &&
                                  ++snug_slices.slide.tries < 3) {
        return SNUG_LATER;
    }
    if (snug_stays(*snug_header_of(item)) || object.to > snug_slices.slide.unslid ||
        bytes > (holds_pointers ? MOST_BYTES / 4 : MOST_BYTES)) {
        return SNUG_STAYS;
    }

    struct snug_hole *const hole = hole_above_pin(at, bytes);
    if (!hole && at->above == at->top) {
        return SNUG_STAYS;
    }
    sliding->sweeper = at;

    const enum snug_move outcome = gather_slots(object);
    if (outcome == SNUG_LATER && ++snug_slices.slide.tries < MOST_TRIES) {
        return SNUG_LATER;
    }
    sliding->has_judged = true;
    snug_slices.slide.tries = 0;
    snug_slices.slide.unslid = object.from;
    if (outcome != SNUG_LEFT) {
        return SNUG_STAYS;
    }

    const snug_address to = (hole ? snug_hole_extent(hole).to : at->top) - bytes;
    if (hole) {
        (void)snug_make_hole((struct snug_extent){(snug_address)hole, to}, hole->next);
    } else {
        at->top = to;
    }
    move_object(object, to, holds_pointers);
    return SNUG_LEFT;
}

bool snug_slide_some(void)
{
    sliding->has_judged = false;
    sliding->ceiling = sliding->root_count = 0;
    return snug_sweep_some(offer_object);
}
