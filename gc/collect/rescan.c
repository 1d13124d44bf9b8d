/* What marking does when its stack is full.
 *
 * The object is flagged as grey, and its block is noted. So a rescan reads only blocks that have
 * work in them, and marking takes linear time whatever the order of addresses. */
#include "notes.h"

#include "../heap/pace.h"

void snug_leave_grey(snug_address item)
{
    struct snug_space *const space = snug_space_of(item);
    const uint32_t header = *snug_header_of(item);

    (void)snug_pace(4);
    if (!snug_holds_pointers(header)) {
        if (snug_is_free(header)) {
            snug_drop(space, item);
        }
        return;
    }
    snug_touch(item);
    snug_set_flag(item, SNUG_GREY);
    snug_note_block(space, item);
}

/* Returns whether the stack had room for all the block's grey objects. */
static SNUG_FAST bool take_grey_objects(const struct snug_space *space, snug_address origin)
{
    for (uint32_t starts = snug_block_of(space, origin)->starts; starts;) {
        const snug_address object = snug_take_highest(origin, &starts);

        if (object == space->end ||
            SNUG_LIKELY(!snug_has_flag(*snug_header_of(object), SNUG_GREY))) {
            continue;
        }
        if (snug_heap.mark_top > snug_heap.mark_stack + SNUG_MARK_STACK_DEPTH / 2 - 1 &&
            snug_heap.mark_top > snug_heap.mark_stack) {
            return false;
        }
        snug_clear_flag(object, SNUG_GREY);
        *++snug_heap.mark_top = object;
    }
    return true;
}

bool snug_rescan(void)
{
    struct snug_space *space = &snug_heap.space;

    while (space && !space->grey_page) {
        space = space->next;
    }
    if (!space || !snug_pace(24)) {
        return false;
    }
    SNUG_ASSERT(snug_heap.mark_top == snug_heap.mark_stack);
    snug_heap.rescans++;
    snug_offer_noted_block(space, take_grey_objects);
    return true;
}
