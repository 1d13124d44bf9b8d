/* Freeing a block: at once, or later if the caller cannot have the lock. */
#include "fixed.h"

__attribute__((weak)) void snug_bad_free(const char *what, const void *pointer)
{
    snug_panic(what, pointer);
}

struct snug_space *snug_space_of_block(snug_address block)
{
    const bool is_lent = block >= snug_blocks.lent.from && block < snug_blocks.lent.to;
    struct snug_space *const space = snug_space_of(block);

    return space && block % SNUG_UNIT_BYTES == 0 && (is_lent || snug_is_start(space, block)) &&
                   snug_is_in_use(*snug_header_of(block)) && snug_ends_in_space(space, block)
               ? space
               : NULL;
}

uint32_t snug_expect_object(snug_address pointer)
{
    const struct snug_cell found = snug_find(pointer);

    if (found.extent.from == pointer) {
        return found.header;
    }
    snug_bad_free(found.extent.from        ? "free inside a block"
                  : snug_space_of(pointer) ? "double free"
                                           : "free outside the heap",
                  (const void *)pointer);
    return SNUG_KIND_FREE;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, since the second join holds the lock */
void snug_give_back(const struct snug_space *space, snug_address from, snug_address to)
{
    SNUG_ASSERT_LOCKED();
    snug_set_fixed_header(from, to, SNUG_KIND_FIXED_SCANNED);
    snug_set_start(space, from);
    (void)snug_join(from, space->bins);
}

/* The record of a deferred block leads to the next one and, by `link`, to its own start. */
static void defer_free(struct snug_extent block)
{
    struct snug_chunk *const chunk = snug_chunk_below(block.to);

    chunk->link = (struct snug_chunk **)block.from;
    chunk->footer = 0;

    const uint32_t interrupts = snug_port_mask();
    snug_set_fixed_header(block.from, block.to, SNUG_KIND_FIXED_FREE);
    chunk->next = snug_blocks.deferred;
    snug_blocks.deferred = chunk;
    snug_heap.open_bins = NULL;
    snug_port_restore(interrupts);
}

/* NOLINTNEXTLINE(misc-no-recursion): once, since the second join holds the lock */
bool snug_catch_up(void)
{
    const uint32_t interrupts = snug_port_mask();
    struct snug_chunk *const chunk = snug_blocks.deferred;

    snug_blocks.deferred = chunk ? chunk->next : NULL;
    snug_port_restore(interrupts);
    SNUG_ASSERT_LOCKED();
    if (snug_blocks.lent.to) {
        (void)snug_blocks.headroom(0);
    }
    if (!chunk) {
        return false;
    }

    /* The program has had time to write over the record. */
    const snug_address from = (snug_address)chunk->link;
    const struct snug_space *const space = snug_space_of(from);
    if (!space || from % SNUG_UNIT_BYTES || !snug_is_start(space, from) ||
        snug_fixed_extent(from).to != (snug_address)(chunk + 1)) {
        snug_damaged((snug_address)chunk);
    }
    if (SNUG_CHECKED) {
        snug_checked_erase(chunk);
    }
    snug_give_back(space, from, (snug_address)(chunk + 1));
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): once, since the second join holds the lock */
void snug_free_any_block(snug_address block)
{
    const struct snug_space *const space = snug_space_of_block(block);

    if (!space) {
        (void)(block && snug_expect_object(block));
        return;
    }
    if (SNUG_CHECKED) {
        snug_checked_free(snug_fixed_extent(block));
    } else if (SNUG_WIPE) {
        (void)snug_clear_block((void *)block);
    }
    if (snug_lock_is_free()) {
        (void)snug_lock_blocks();
        snug_give_back(space, block, snug_fixed_extent(block).to);
        snug_unlock_blocks();
    } else {
        defer_free(snug_fixed_extent(block));
    }
}

SNUG_FAST void snug_free_carefully(snug_address block)
{
    if (SNUG_HAS_SHORT_WAYS && SNUG_LIKELY(block && snug_lock_is_free())) {
        const bool is_done = snug_lock_briefly() && snug_join(block, &snug_blocks.bins);

        snug_unlock_briefly();
        if (SNUG_LIKELY(is_done)) {
            return;
        }
    }
    snug_free_any_block(block);
}

SNUG_APART void snug_free(void *block)
{
    snug_free_inline(block);
}

SNUG_APART void snug_free_wiped(void *block)
{
    if (snug_space_of_block((snug_address)block)) {
        /* snug_size goes by the map, which may not have a block from the headroom yet. */
        const bool is_named =
            snug_kind(*snug_header_of((snug_address)block)) == SNUG_KIND_FIXED_NAMED;

        for (size_t i = is_named ? snug_size(block)
                                 : snug_data_bytes(snug_fixed_extent((snug_address)block));
             i-- > 0;) {
            ((volatile uint8_t *)block)[i] = 0;
        }
    }
    snug_free(block);
}
