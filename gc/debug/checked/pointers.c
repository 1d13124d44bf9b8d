/* The checked build's look at every live word, once marking is over.
 *
 * A declared slot is known to be a pointer, so a bad one stops the program. Any other word may be
 * data that looks like an address by chance, so it only earns a warning. */
#include "checked.h"

#include "../../snug_pool.h"

#include "../../collect/collect.h"

/* Replaces a pointer to freed memory, so that a use of it faults. It is not itself poison. */
#define FREED_POINTER 0xDE000000U

static void clear_if_on_stack(const struct snug_task_view *task, void *context)
{
    snug_address *const where = context;
    const void *const from = task->stack.from ? task->stack.from : task->stack_pointer;

    if (from && *where >= (snug_address)from && *where < (snug_address)task->stack.to) {
        *where = 0;
    }
}

static void suspect_hidden_pointer(snug_address where, const struct snug_space *space,
                                   snug_address target)
{
    const uint32_t header = *snug_header_of(target);
    const bool is_lost = snug_is_reached(space, target)
                             ? snug_checked.warns_of_moves && !snug_stays(header)
                             : snug_checked.warns_of_dead && !snug_is_fixed(header);

    if (!is_lost || snug_is_free(header)) {
        return;
    }
    if (snug_heap.task_roots) {
        snug_heap.scheduler->list_tasks(clear_if_on_stack, &where);
    }
    if (where) {
        snug_report_doubt(where % sizeof(snug_word)
                              ? "a pointer at an unaligned offset may have lost its object"
                              : "a pointer in pointer-free memory may have lost its object",
                          snug_kind(header), where);
    }
}

/* Tries every offset. An aligned word that the collector scans has pinned its object. */
static SNUG_UNCHECKED_READS void search_for_hidden(snug_address from, snug_address to)
{
    snug_address value = 0;

    for (snug_address byte = from; byte < to; byte++) {
        value = value >> 8 | (snug_address)(*(const uint8_t *)byte) << 8 * (sizeof value - 1);

        const struct snug_space *const space =
            !value || value % SNUG_GRANULE_BYTES ? NULL : snug_space_of(value);
        const snug_address where = byte + 1 - sizeof value;
        if (space && where >= from && snug_in_window(space, value) && snug_is_start(space, value)) {
            suspect_hidden_pointer(where, space, value);
        }
        if (byte % 16 == 0) {
            (void)snug_pace(16);
        }
    }
}

/* In other builds such objects are cells that touch, and the slot would mean the next one. */
static SNUG_UNCHECKED_READS void suspect_end_of_cell(const snug_word *slot)
{
    const snug_address object = snug_object_at(*slot);
    const uint32_t header = object ? *snug_header_of(object) : 0;
    const struct snug_type *const type =
        snug_is_declared(header) ? snug_type_of(object, header) : NULL;

    if (type && type->pool && !type->pool->has_gaps && *slot == object + type->size_bytes &&
        snug_size((const void *)*slot) == 0) {
        snug_report_doubt("a declared pointer lies just past a cell of an exact pool",
                          snug_kind(header), (snug_address)slot);
    }
}

static SNUG_UNCHECKED_READS void check_declared_slot(snug_word *slot)
{
    const snug_address pointer = *slot;
    uint32_t origin = 0;

    if (snug_dangles(pointer)) {
        origin = snug_origin_at(pointer);
        if (!(origin & SNUG_FREED_BY_HAND)) {
            snug_report("a declared slot points into dead space", origin, (snug_address)slot);
        }
        /* Harmless if the holder is garbage too, which a stale word may hide. */
        snug_report_doubt("a declared slot points to freed memory", origin, (snug_address)slot);
        *slot = FREED_POINTER;
    } else if (!snug_space_of(pointer) && snug_is_poison((uint32_t)pointer, &origin) &&
               snug_is_poison((uint32_t)(pointer >> (8 * sizeof pointer - 32)), &origin)) {
        snug_report("a declared slot holds what was read from reclaimed memory", origin,
                    (snug_address)slot);
    }
}

static void check_declared_slots(snug_word *from, snug_word *to)
{
    if (snug_checked.searched_to && (snug_address)from >= snug_checked.searched_to) {
        search_for_hidden(snug_checked.searched_to, (snug_address)from);
        snug_checked.searched_to = (snug_address)to;
    }
    for (snug_word *slot = from; slot < to; slot++) {
        suspect_end_of_cell(slot);
        check_declared_slot(slot);
        (void)snug_pace(12);
    }
}

static void check_live_objects(const struct snug_space *space)
{
    static const struct snug_visitor checker = {.slots = check_declared_slots,
                                                .dangles = snug_dangles};

    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        const uint32_t header = *snug_header_of(item.from);
        /* What a collection reads of a scanned block is among the roots. */
        const bool is_searched = snug_is_fixed(header)
                                     ? snug_kind(header) == SNUG_KIND_FIXED_BYTES &&
                                           item.from != (snug_address)space->bins
                                     : snug_is_reached(space, item.from) && !snug_is_free(header) &&
                                           !snug_is_exempt(item);

        if (is_searched) {
            snug_checked.searched_to = item.from;
            snug_visit_pointers(&checker, header, item.from, snug_data_end(item));
            search_for_hidden(snug_checked.searched_to, item.from + snug_checked_data_bytes(item));
        }
    }
    snug_checked.searched_to = 0;
}

static void note_if_stack(enum snug_holder holder, const char *task)
{
    (void)task;
    snug_checked.may_hide_pointers = holder == SNUG_HELD_BY_STATIC || holder == SNUG_HELD_BY_BLOCK;
}

static void search_root_words(const snug_word *from, const snug_word *to)
{
    if (snug_checked.may_hide_pointers) {
        search_for_hidden((snug_address)from, (snug_address)to);
    }
}

/* The heap also has its own records skipped. */
static bool is_programs_range(const struct snug_range *range)
{
    SNUG_EACH_SPACE(space) {
        if ((snug_address)space - range->from < range->to - range->from) {
            return false;
        }
    }
    /* A feature's state holds the record of its range. */
    return (snug_address)range - range->from >= range->to - range->from &&
           !snug_space_of(range->from);
}

void snug_check_pointers(bool dead, bool moving)
{
    static const struct snug_visitor checker = {
        .words = search_root_words, .slots = check_declared_slots, .holder = note_if_stack};

    snug_checked.warns_of_dead = dead;
    snug_checked.warns_of_moves = moving;
    snug_visit_roots(&checker);
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_SKIP && is_programs_range(range)) {
            search_for_hidden(range->from, range->to);
        }
    }
    SNUG_EACH_SPACE(space) {
        check_live_objects(space);
    }
}
