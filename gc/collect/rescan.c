/* What marking does when its stack is full.
 *
 * The object is flagged as grey, and its block is noted in its page's entry. Pages with such notes
 * are on a list. So a rescan reads only blocks that have work in them, and marking takes linear
 * time whatever the order of addresses.
 *
 *   entry   | 0 | the next page, counted from 1 | a bit for each of 8 blocks |
 */
#include "collect.h"

#include "../heap/pace.h"

enum {
    BLOCK_BITS = SNUG_PAGE_BYTES / SNUG_BLOCK_BYTES
};

void snug_leave_grey(snug_address item)
{
    struct snug_space *const space = snug_space_of(item);
    uint32_t *const entry = &space->pages[item / SNUG_PAGE_BYTES];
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
    if (!*entry) {
        *entry = space->grey_page << BLOCK_BITS;
        space->grey_page = (uint32_t)(item / SNUG_PAGE_BYTES - space->base / SNUG_PAGE_BYTES) + 1;
    }
    *entry |= 1U << item / SNUG_BLOCK_BYTES % BLOCK_BITS;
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

    const size_t page = space->base / SNUG_PAGE_BYTES + space->grey_page - 1;
    uint32_t *const entry = &space->pages[page];
    const uint32_t bit = *entry & -*entry;
    const size_t block = 31 - snug_port_leading_zeros(bit);

    SNUG_ASSERT(block < BLOCK_BITS && snug_heap.mark_top == snug_heap.mark_stack);
    snug_heap.rescans++;
    if (take_grey_objects(space, page * SNUG_PAGE_BYTES + block * SNUG_BLOCK_BYTES) &&
        !(uint8_t)(*entry ^= bit)) {
        space->grey_page = *entry >> BLOCK_BITS;
        *entry = 0;
    }
    return true;
}
