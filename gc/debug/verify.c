/* The check of the whole heap against its invariants. It trusts the heap's static state and nothing
 * in a region, so it reads no slot until every header has passed. */
#include "shared.h"

#include "../collect/collect.h"
#include "../heap/holes.h"
#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

static struct snug_damage damage_at(const char *what, snug_address where)
{
    return (struct snug_damage){what, what ? (const void *)where : NULL};
}

static struct snug_damage verify_tables(const struct snug_space *space)
{
    if ((snug_block_of(space, space->base)->starts & ~snug_bits_after(space->base)) !=
        snug_bit_of(space->base)) {
        return damage_at("the map of starts misses the base", space->base);
    }
    if ((snug_block_of(space, space->end)->starts & ~snug_bits_before(space->end)) !=
        snug_bit_of(space->end)) {
        return damage_at("the map of starts misses the end", space->end);
    }
    /* Marking that gave way leaves its grey objects and notes for the next collection to clear. */
    for (size_t page = space->base / SNUG_PAGE_BYTES;
         !space->grey_page && !space->has_notes && page <= space->end / SNUG_PAGE_BYTES; page++) {
        if (space->pages[page]) {
            return damage_at("a page waits for a rescan", (snug_address)&space->pages[page]);
        }
        (void)snug_pace(1);
    }
    return damage_at(NULL, 0);
}

static bool some_feature_has_cells(void)
{
    SNUG_EACH_FEATURE(feature) {
        if (feature->hooks->cells) {
            return true;
        }
    }
    return false;
}

static const char *fault_in_flags(const struct snug_space *space, uint32_t header)
{
    const uint32_t flags = header & SNUG_FIELD_MASK & ~(SNUG_FLAGGED | SNUG_PIN_COUNT);

    if (snug_is_free(header)) {
        return "free memory has flags or pins";
    }
    if (!flags || flags & ~(uint32_t)(SNUG_PINNED | (space->grey_page ? SNUG_GREY : 0))) {
        return "a header has a collection's flag";
    }
    if (header & SNUG_PINNED ? !space->pin_zones : snug_pin_count(header)) {
        return "a pin that collections would miss";
    }
    return NULL;
}

static const char *fault_in_header(const struct snug_space *space, struct snug_extent item)
{
    const uint32_t header = *snug_header_of(item.from);

    if (!snug_kind_name(header) ||
        (snug_kind(header) == SNUG_KIND_CELLS && !some_feature_has_cells())) {
        return "a header names no type";
    }
    if (snug_is_fixed(header)) {
        return snug_field_bytes(header) != item.to - item.from
                   ? "a fixed block's size disagrees with the map of starts"
                   : NULL;
    }
    if (snug_is_declared(header) && !(header & SNUG_KIND_COMPOUND)) {
        const struct snug_type *const type = snug_type_of(item.from, header);

        if (type->visit || type->size_bytes > snug_data_end(item) - item.from) {
            return "a header's type disagrees with the map of starts";
        }
    }
    return snug_is_flagged(header) ? fault_in_flags(space, header) : NULL;
}

/* Each hole lies below the one before, so this ends whatever the links hold. */
static struct snug_damage verify_holes(const struct snug_space *space)
{
    snug_address above = space == &snug_heap.space ? snug_heap.old.from : space->end;

    for (const struct snug_hole *hole = space->holes; hole; hole = hole->next) {
        const snug_address from = (snug_address)hole;

        if (from < space->base || from >= above || from % SNUG_GRANULE_BYTES ||
            !snug_is_start(space, from)) {
            return damage_at("a hole's link leads to no hole", above);
        }

        const uint32_t header = *snug_header_of(from);
        const size_t bytes = snug_item_at(space, from).to - from;
        if (header != SNUG_KIND_FREE + bytes / SNUG_GRANULE_BYTES ||
            bytes < SNUG_LEAST_HOLE_GRANULES * SNUG_GRANULE_BYTES) {
            return damage_at("a hole's size disagrees with the map of starts", from);
        }
        if (!snug_hole_is_sound(hole, header)) {
            return damage_at("a hole's link was overwritten", from);
        }
        above = from;
    }
    return damage_at(NULL, 0);
}

/* CHAIN, in collect/age.c. */
static struct snug_damage verify_old_chain(void)
{
    const struct snug_space *const space = &snug_heap.space;
    snug_address last = space->end;
    snug_address next = snug_heap.old.chain;

    if (snug_heap.old.from == space->end || !snug_heap.old.rounds) {
        return damage_at(NULL, 0);
    }
    for (snug_address object = space->end; object > snug_heap.old.from;) {
        object = snug_search_start(&snug_heap.space, object - 1);

        const uint32_t header = *snug_header_of(object);
        const bool belongs = snug_holds_pointers(header) && !snug_is_flagged(header);
        /* A preempted task may have given an object its kind, and not yet called snug_touch. */
        const bool may_be_new = snug_heap.scheduler && header == snug_kind(header);

        if (object == next && belongs) {
            if (header % (1 << SNUG_LINK_SHIFT) !=
                snug_words_in_link(header, snug_search_end(space, object) - object)) {
                return damage_at("the chain of old objects has a wrong count", object);
            }
            last = object;
            next = snug_next_in_chain(object, header);
        } else if (belongs && !may_be_new) {
            return damage_at("the chain of old objects misses one", object);
        }
        (void)snug_pace(4);
    }
    return damage_at(next != snug_heap.old.from - SNUG_GRANULE_BYTES
                         ? "the chain of old objects is broken"
                         : NULL,
                     last);
}

static struct snug_damage verify_space(const struct snug_space *space)
{
    const struct snug_damage damage = verify_tables(space);

    if (damage.what) {
        return damage;
    }
    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        const char *const what = fault_in_header(space, item);

        if (what) {
            return damage_at(what, item.from);
        }
    }
    return verify_holes(space);
}

struct snug_damage snug_verify_structure(void)
{
    snug_withdraw_run();
    SNUG_EACH_SPACE(space) {
        const struct snug_damage damage = verify_space(space);

        if (damage.what) {
            return damage;
        }
    }
    return verify_old_chain();
}

/* Under the lock. It is NULL again before anything scans static data. */
static const snug_word *first_dangling_slot;

static SNUG_UNCHECKED_READS void find_dangling_slot(snug_word *slot, snug_word *end)
{
    for (; slot < end && !first_dangling_slot; slot++) {
        first_dangling_slot = snug_dangles(*slot) ? slot : NULL;
        (void)snug_pace(4);
    }
}

static struct snug_damage verify_slots(void)
{
    static const struct snug_visitor checker = {.slots = find_dangling_slot,
                                                .dangles = snug_dangles};

    SNUG_EACH_SPACE(space) {
        SNUG_EACH_ITEM(item, space, space->base, space->end) {
            /* A sweep in slices may have freed what a dead object points to. */
            if (!snug_is_between_slices() || snug_is_reached(space, item.from)) {
                snug_visit_pointers(&checker, *snug_header_of(item.from), item.from,
                                    snug_data_end(item));
            }
        }
    }
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_ROOTS) {
            snug_visit_slots(&checker, range->from, range->to);
        }
    }

    const snug_address slot = (snug_address)first_dangling_slot;
    first_dangling_slot = NULL;
    return damage_at(slot ? "a declared slot points into dead space" : NULL, slot);
}

SNUG_APART bool snug_verify(struct snug_damage *damage)
{
    struct snug_damage found = damage_at("the heap is not at rest", 0);

    if (snug_has_started() && !snug_port_in_interrupt()) {
        snug_lock();
        if (!snug_is_collecting()) {
            found = snug_verify_structure();
            if (SNUG_CHECKED && !found.what) {
                found = snug_verify_guards();
            }
            if (!found.what) {
                found = verify_slots();
            }
        }
        snug_unlock();
    }
    if (damage) {
        *damage = found;
    }
    return !found.what;
}
