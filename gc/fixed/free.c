/* Freeing a block: at once, or later if the caller cannot have the lock. */
#include "fixed.h"

__attribute__((weak)) void snug_bad_free(const char *what, const void *pointer)
{
    snug_panic(what, pointer);
}

SNUG_STEP bool is_in_use(uint32_t header)
{
    return ((header ^ SNUG_KIND_FIXED_FREE) >> SNUG_KIND_SHIFT) - 1 < 3;
}

SNUG_STEP bool is_block_of(const struct snug_space *space, snug_address block)
{
    return block >= space->base && block < space->end && block % SNUG_UNIT_BYTES == 0 &&
           snug_is_start(space, block) && is_in_use(*snug_header_of(block));
}

struct snug_space *snug_space_of_block(snug_address block)
{
    struct snug_space *const space = snug_space_of(block);
    const bool is_lent = block >= snug_blocks.lent.from && block < snug_blocks.lent.to;

    return space && block % SNUG_UNIT_BYTES == 0 && (is_lent || snug_is_start(space, block)) &&
                   is_in_use(*snug_header_of(block))
               ? space
               : NULL;
}

bool snug_expect_object(const void *pointer)
{
    const snug_address found = snug_find((snug_address)pointer).extent.from;

    if (found == (snug_address)pointer) {
        return true;
    }
    snug_bad_free(found                                  ? "free inside a block"
                  : snug_space_of((snug_address)pointer) ? "double free"
                                                         : "free outside the heap",
                  pointer);
    return false;
}

bool snug_catch_up(void)
{
    SNUG_ASSERT_LOCKED();
    if (snug_blocks.headroom) {
        snug_blocks.headroom->settle();
    }

    const uint32_t interrupts = snug_port_mask();
    struct snug_chunk *const chunk = snug_blocks.deferred;

    snug_heap.skips_lock =
        !chunk && !snug_heap.scheduler && snug_heap.permanent && snug_heap.space.bins;
    if (chunk) {
        snug_blocks.deferred = chunk->next;
    }
    snug_port_restore(interrupts);
    if (!chunk) {
        return false;
    }
    if (snug_blocks.headroom) {
        snug_blocks.headroom->settle(); /* it may have been lent since */
    }

    /* The program has had time to write over the record. */
    const snug_address to = (snug_address)(chunk + 1);
    const struct snug_space *const space = snug_space_of(to - 1);
    const snug_address from = space ? (snug_address)chunk->link : 0;
    if (!space || !snug_in_space(space, from) || !snug_is_start(space, from) ||
        *snug_header_of(from) != snug_fixed_header(SNUG_KIND_FIXED_FREE, to - from)) {
        snug_damaged((snug_address)chunk);
    }
    if (SNUG_CHECKED) {
        snug_checked_erase(chunk);
    }
    snug_join(from, to, space);
    return true;
}

static void defer_free(struct snug_extent block)
{
    struct snug_chunk *const chunk = snug_chunk_below(block.to);

    chunk->link = (struct snug_chunk **)block.from;
    chunk->footer = 0;

    const uint32_t interrupts = snug_port_mask();
    *snug_header_of(block.from) = snug_fixed_header(SNUG_KIND_FIXED_FREE, block.to - block.from);
    chunk->next = snug_blocks.deferred;
    snug_blocks.deferred = chunk;
    snug_heap.skips_lock = false;
    snug_port_restore(interrupts);
}

static SNUG_APART void free_carefully(void *pointer)
{
    const struct snug_space *const space = snug_space_of_block((snug_address)pointer);

    if (!space) {
        (void)(pointer && snug_expect_object(pointer));
        return;
    }

    const struct snug_extent block = snug_fixed_extent((snug_address)pointer);
    if (SNUG_CHECKED) {
        snug_checked_free(block);
    } else if (SNUG_WIPE) {
        (void)snug_clear_block(pointer);
    }
    if (snug_port_in_interrupt() || snug_heap.lock_depth || snug_blocks.lent.to) {
        defer_free(block);
        return;
    }
    snug_lock();
    snug_join(block.from, block.to, space);
    snug_unlock();
}

SNUG_FAST void snug_free(void *pointer)
{
    const snug_address block = (snug_address)pointer;

    if (SNUG_LIKELY(snug_may_skip_lock() && is_block_of(&snug_heap.space, block))) {
        snug_join(block, snug_fixed_extent(block).to, &snug_heap.space);
    } else {
        free_carefully(pointer);
    }
}

void snug_free_wiped(void *block)
{
    if (snug_space_of_block((snug_address)block)) {
        for (size_t i = snug_size(block); i-- > 0;) {
            ((volatile uint8_t *)block)[i] = 0;
        }
    }
    snug_free(block);
}
