/* Stress mode: moving every movable object, where a slide would leave the packed ones in place.
 *
 * An object is best copied to a hole, since all of its old place then becomes poison. A space with
 * too little room for that is first rotated, which needs none: each stretch between pins swaps its
 * two halves.
 *
 *   | pin | a b c | d e free | pin |   ->   | pin | d e free | a b c | pin |
 *
 * What is left is an object that fills its stretch, and that no hole can take. An object that is to
 * move has its new place in its field. One that has moved, or has nowhere to go, is SNUG_GREY. */
#include "checked.h"

#include "../../collect/collect.h"

static unsigned stress_period = SNUG_STRESS;

static bool is_to_move(snug_address item)
{
    return !snug_is_free(*snug_header_of(item)) && !snug_stays(*snug_header_of(item));
}

static void set_field_bytes(snug_address item, size_t bytes)
{
    *snug_header_of(item) =
        snug_kind(*snug_header_of(item)) | (uint32_t)(bytes / SNUG_GRANULE_BYTES);
}

static snug_address destination_of(const struct snug_space *space, snug_address object)
{
    return space->base + snug_field_bytes(*snug_header_of(object));
}

static void redirect_slots(snug_word *slot, snug_word *end)
{
    const struct snug_space *const space = snug_heap.run_space;

    for (; slot < end; slot++) {
        const snug_address object = snug_in_space(space, *slot) ? snug_start_of(space, *slot) : 0;

        if (object && is_to_move(object)) {
            *slot += destination_of(space, object) - object;
        }
        (void)snug_pace(4);
    }
}

static void redirect_pointers(struct snug_space *space)
{
    static const struct snug_visitor redirector = {.slots = redirect_slots};

    snug_heap.run_space = space; /* as in snug_update */
    snug_visit_live(&redirector);
    snug_forget_searches(space);
}

/* Lists every hole, and leaves no mark in one, since an object may be put there. */
static void sweep_for_moves(struct snug_space *space)
{
    snug_heap.least_hole_granules = SNUG_LEAST_HOLE_GRANULES;
    snug_sweep(space);
    for (struct snug_block *block = snug_block_of(space, space->base);
         block <= snug_block_of(space, space->end); block++) {
        block->unreached &= block->starts;
        (void)snug_pace(1);
    }
}

/* ---- Rotating ---- */

/* If an object found no hole, each hole would have less than the largest object left. */
static bool holes_take_all(const struct snug_space *space)
{
    size_t wanted = 0;
    size_t largest = 0;
    size_t room = 0;

    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        if (is_to_move(item.from)) {
            wanted += item.to - item.from;
            largest = item.to - item.from > largest ? item.to - item.from : largest;
        }
    }
    for (const struct snug_hole *hole = space->holes; hole; hole = hole->next) {
        const size_t bytes = snug_hole_extent(hole).to - (snug_address)hole;

        room += bytes > largest ? bytes - largest : 0;
        (void)snug_pace(1);
    }
    return wanted <= room;
}

/* Calls `work` for each stretch with no pin, and the start of its upper half: if it is one item,
 * its end. */
static void each_stretch(const struct snug_space *space,
                         void (*work)(const struct snug_space *, struct snug_extent, snug_address))
{
    for (snug_address from = space->base; from < space->end;) {
        snug_address to = from;

        while (to < space->end && !snug_stays(*snug_header_of(to))) {
            to = snug_item_at(space, to).to;
        }
        if (from < to) {
            const snug_address middle = snug_start_of(space, from + (to - from) / 2);

            work(space, (struct snug_extent){from, to},
                 middle > from ? middle : snug_end_of(space, from));
        }
        from = snug_item_at(space, to).to;
    }
}

static void plan_rotation(const struct snug_space *space, struct snug_extent stretch,
                          snug_address half)
{
    SNUG_EACH_ITEM(item, space, stretch.from, stretch.to) {
        set_field_bytes(item.from, item.from - space->base +
                                       ((item.from < half ? stretch.to : stretch.from) - half));
    }
}

/* Reverses the words of the items in [from, to), headers included. */
static void reverse_items(snug_address from, snug_address to)
{
    snug_header *low = snug_header_of(from);

    for (snug_header *high = snug_header_of(to) - 1; low < high; low++, high--) {
        const uint32_t word = *low;

        *low = *high;
        *high = word;
        (void)snug_pace(1);
    }
}

static void rotate_stretch(const struct snug_space *space, struct snug_extent stretch,
                           snug_address half)
{
    if (half == stretch.to) {
        return;
    }
    SNUG_EACH_ITEM(item, space, stretch.from, stretch.to) {
        set_field_bytes(item.from, item.to - item.from);
        if (item.from != stretch.from) { /* an interrupt may look for the end of a pin */
            snug_clear_start(space, item.from);
        }
    }
    reverse_items(stretch.from, half);
    reverse_items(half, stretch.to);
    reverse_items(stretch.from, stretch.to);
    for (snug_address next = stretch.from; next < stretch.to;) {
        const snug_address item = next;

        next += snug_field_bytes(*snug_header_of(item));
        snug_set_start(space, item);
        if (is_to_move(item)) {
            snug_set_flag(item, SNUG_GREY);
        } else {
            snug_drop(space, item);
        }
        (void)snug_pace(4);
    }
}

/* ---- Copying to holes ---- */

static void copy_to_holes(struct snug_space *space)
{
    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        if (is_to_move(item.from)) {
            const snug_address copy =
                snug_take(space, (item.to - item.from) / SNUG_GRANULE_BYTES, true);

            snug_set_flag(copy ? copy : item.from, SNUG_GREY);
            if (copy) {
                set_field_bytes(item.from, copy - space->base);
            }
        }
    }
    redirect_pointers(space);
    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        if (is_to_move(item.from)) {
            const snug_address copy = destination_of(space, item.from);

            snug_copy((void *)copy, (const void *)item.from, snug_data_end(item) - item.from);
            *snug_header_of(copy) |= snug_kind(*snug_header_of(item.from));
            snug_drop(space, item.from);
            (void)snug_pace((int32_t)((item.to - item.from) / 16));
        }
    }
    sweep_for_moves(space);
}

static void move_all_in(struct snug_space *space)
{
    if (!holes_take_all(space)) {
        each_stretch(space, plan_rotation);
        redirect_pointers(space);
        each_stretch(space, rotate_stretch);
        sweep_for_moves(space);
    }
    copy_to_holes(space);
    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        if (snug_has_flag(*snug_header_of(item.from), SNUG_GREY)) {
            snug_clear_flag(item.from, SNUG_GREY);
        }
    }
}

/* ---- When ---- */

static void collect_and_move_all(void)
{
    snug_begin_collection(SNUG_THOROUGH);

    const bool is_marked = snug_mark();
    if (is_marked) {
        snug_heap.slides++;
        snug_find_pins();
        snug_check_pointers(true, true);
        SNUG_EACH_SPACE(space) {
            sweep_for_moves(space);
        }
        SNUG_EACH_SPACE(space) {
            move_all_in(space);
        }
        SNUG_EACH_SPACE(space) {
            snug_unpin_items(space, space->base, space->end);
        }
        snug_heap.old.dense = 0;
    }
    snug_end_collection(is_marked);
}

static bool is_stress_due(void)
{
    const bool is_due = stress_period && ++snug_checked.since_stress >= stress_period;

    snug_checked.since_stress = is_due ? 0 : snug_checked.since_stress;
    return is_due;
}

/* The move comes after the allocation, and takes the new object along. The other way round, that
 * would often be given the place that had just been poisoned. */
void *snug_checked_allocated(void *object)
{
    SNUG_ASSERT_LOCKED();
    snug_check_queues();
    if (object && is_stress_due()) {
        snug_checked.newborn = (snug_address)object;
        collect_and_move_all();
        object = (void *)snug_checked.newborn;
        snug_checked.newborn = 0;
    }
    return object;
}

static void *move_all_locked(uintptr_t only_if_due, uintptr_t unused, const void *stack_pointer)
{
    (void)unused;
    if (snug_may_call()) {
        snug_lock();
        if (!snug_is_collecting() && (!only_if_due || is_stress_due())) {
            snug_heap.stack_pointer = stack_pointer;
            collect_and_move_all();
        }
        snug_unlock();
    }
    return NULL;
}

SNUG_APART void snug_checked_shake(void)
{
    (void)snug_port_enter(false, 0, move_all_locked);
}

void snug_checked_stress_point(void)
{
    (void)snug_port_enter(true, 0, move_all_locked);
}

SNUG_APART void snug_checked_stress(unsigned period)
{
    stress_period = period;
}
