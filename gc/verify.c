/* The check of the whole heap against the invariants in snug_internal.h.
 *
 * It trusts the heap's static state and nothing in a region. It takes sizes from the map of starts,
 * and reads no slot until every header has passed. */
#include "verify.h"

enum {
    COLLECTION_FLAGS = SNUG_MARKED | SNUG_GREY | SNUG_PINNED
};

static const struct snug_damage sound = {NULL, NULL};

static struct snug_damage fault(const char *what, uintptr_t where)
{
    return (struct snug_damage){what, (const void *)where};
}

static bool is_run(uintptr_t object)
{
    return object == snug_run_start() && object < snug_run_end();
}

/* Marking that gave way leaves its flags for the next collection to clear. */
static bool marks_may_remain(void)
{
    return snug_heap.pace && snug_extras.stale_marks;
}

/* The first start above `object`; past the end of the space if even that has lost its bit. */
static uintptr_t next_start(const struct snug_space *space, uintptr_t object)
{
    uintptr_t at = object + SNUG_GRANULE_BYTES;

    while (at <= snug_space_end(space) && !snug_is_start(space->starts, at)) {
        at = *snug_start_word(space->starts, at) ? at + SNUG_GRANULE_BYTES
                                                 : (at | (SNUG_BLOCK_BYTES - 1)) + 1;
    }
    return at;
}

static const char *check_size(const struct snug_space *space, uintptr_t object, size_t size,
                              uint32_t header)
{
    if (snug_small_size(header) != (size < SNUG_LARGE_BYTES ? size : 0)) {
        return "a header's size disagrees with the map of starts";
    }
    if (size < SNUG_LARGE_BYTES) {
        return NULL;
    }

    const uint32_t *entry = snug_page_entry(space, object) + 1;
    if (*entry != size) {
        return "the page table has the wrong size";
    }
    while (!snug_is_free(header) && ++entry < snug_page_entry(space, object + size)) {
        if (*entry != object - space->base) {
            return "the page table has the wrong owner";
        }
    }
    return NULL;
}

static const char *check_bits(const struct snug_space *space, uintptr_t object, uint32_t header)
{
    const bool held = header >> SNUG_HOLDS_SHIFT;

    if (!snug_names_a_type(header) || (snug_is_slab(header) && !snug_heap.cells)) {
        return "a header names no type";
    }
    if ((header & COLLECTION_FLAGS) && !marks_may_remain()) {
        return "a header has a collection's flag";
    }
    if (snug_is_free(header) && (header & ~(uint32_t)SNUG_FILLER_BITS)) {
        return "free memory has flags or pins";
    }
    if ((header & SNUG_FIXED) && !held) {
        return "a fixed block is not held";
    }
    if (held && (object < space->held_from || object >= space->held_to)) {
        return "a pin that collections would miss";
    }
    return NULL;
}

/* Objects are known to be sound, and `fillers` of them are free. */
static struct snug_damage check_holes(const struct snug_space *space, size_t fillers)
{
    const snug_word *link = &space->holes;
    /* A rover below the holes was in one that became a run, and is reset before its next use. */
    bool rover_found = !*link || space->rover == link || (uintptr_t)space->rover < *link;

    while (*link) {
        const uintptr_t hole = *link;

        if (!snug_in_space(space, hole) || hole % SNUG_GRANULE_BYTES ||
            !snug_is_start(space->starts, hole) || is_run(hole) ||
            !snug_is_free(*snug_header_of(hole)) ||
            snug_size_of(space, hole, *snug_header_of(hole)) < SNUG_LINKED_HOLE_BYTES) {
            return fault("a hole's link leads to no hole", (uintptr_t)link);
        }
        if (fillers-- == 0) {
            return fault("the list of holes loops", hole);
        }
        link = (const snug_word *)hole;
        rover_found |= space->rover == link;
    }
    return rover_found ? sound : fault("the list of holes is cut short", (uintptr_t)link);
}

static struct snug_damage check_page_list(const struct snug_space *space)
{
    const uintptr_t first = space->base & ~(uintptr_t)(SNUG_PAGE_BYTES - 1);

    for (uintptr_t page = first; page <= snug_space_end(space); page += SNUG_PAGE_BYTES) {
        if (space->dirty || (*snug_page_entry(space, page) & 1)) {
            return fault("a page waits for a rescan", page);
        }
    }
    return sound;
}

static struct snug_damage check_space(const struct snug_space *space)
{
    const uintptr_t end = snug_space_end(space);
    size_t fillers = 0;

    if (*snug_start_word(space->starts, space->base) >> (31 - snug_start_index(space->base)) != 1) {
        return fault("the map of starts misses the base", space->base);
    }
    if (*snug_start_word(space->starts, end) << snug_start_index(end) != 0x80000000U) {
        return fault("the map of starts misses the end", end);
    }
    for (uintptr_t next = space->base; next < end;) {
        const uintptr_t object = next;

        next = next_start(space, object);
        if (is_run(object)) {
            if (next != snug_run_end()) {
                return fault("the run disagrees with the map of starts", object);
            }
            continue;
        }

        const uint32_t header = *snug_header_of(object);
        const char *what = check_size(space, object, next - object, header);
        if (what || (what = check_bits(space, object, header))) {
            return fault(what, object);
        }
        fillers += snug_is_free(header);
        snug_pace_collection(200);
    }

    const struct snug_damage damage = marks_may_remain() ? sound : check_page_list(space);
    return damage.what ? damage : check_holes(space, fillers);
}

struct snug_damage snug_verify_structure(void)
{
    struct snug_damage damage = sound;

    if (snug_run_start() < snug_run_end() &&
        !snug_is_start(snug_heap.space.starts, snug_run_start())) {
        return fault("the run disagrees with the map of starts", snug_run_start());
    }
    for (const struct snug_space *space = &snug_heap.space; space && !damage.what;
         space = space->next) {
        damage = check_space(space);
    }
    return damage;
}

/* The first slot that points into dead space. Under the lock. */
static void **dangling;

static SNUG_UNCHECKED_READS void check_slots(void **from, void **to)
{
    for (void **slot = from; slot < to && !dangling; slot++) {
        dangling = snug_dangles(*(const snug_word *)slot) ? slot : NULL;
    }
}

void snug_ignore_words(const void *from, const void *to)
{
    (void)from, (void)to;
}

static const struct snug_visitor slot_checker = {snug_ignore_words, snug_ignore_words, check_slots};

static void check_fields(const struct snug_space *space)
{
    for (uintptr_t next = space->base; next < snug_space_end(space);) {
        const uintptr_t object = next;
        const uint32_t header = is_run(object) ? SNUG_KIND_FREE : *snug_header_of(object);

        next = next_start(space, object);
        if (snug_has_pointers(header)) {
            snug_visit_pointers(&slot_checker, object, header,
                                snug_words_end(object, next - object));
        }
    }
}

static struct snug_damage check_all(void)
{
    struct snug_damage damage = snug_verify_structure();

    if (SNUG_CHECKED && !damage.what) {
        damage = snug_checked_inspect();
    }
    if (damage.what) {
        return damage;
    }
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        check_fields(space);
    }
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_ROOTS) {
            check_slots((void **)range->from, (void **)range->to);
        }
    }

    const uintptr_t slot = (uintptr_t)dangling;
    dangling = NULL; /* static data is scanned */
    return slot ? fault("a declared slot points into dead space", slot) : sound;
}

bool snug_verify(struct snug_damage *damage)
{
    struct snug_damage found = fault("the heap is not at rest", 0);

    if (snug_heap.collector && !snug_port_in_interrupt()) {
        snug_lock();
        if (!snug_heap.collecting) {
            found = check_all();
        }
        snug_unlock();
    }
    if (damage) {
        *damage = found;
    }
    return !found.what;
}
