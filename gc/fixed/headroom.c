/* The headroom, and blocks for callers who cannot wait.
 *
 * The headroom is one pointer-free block. Blocks are *lent* from its top, which changes no map and
 * so is safe in the middle of a collection. They get their starts when the lock is next free. */
#include "fixed.h"

static struct {
    struct snug_feature feature;
    size_t wanted_bytes;
    struct snug_extent rest; /* changed with interrupts masked */
} headroom;

/* Any context. The headroom always keeps the least that a block can be. */
static void *lend_block(size_t data_bytes)
{
    const size_t bytes = snug_block_bytes(data_bytes);
    const uint32_t interrupts = snug_port_mask();
    const snug_address top = headroom.rest.to;
    const bool fits = top - headroom.rest.from >= bytes + SNUG_LEAST_CHUNK_BYTES;

    if (fits) {
        snug_set_fixed_header(top - bytes, top, SNUG_KIND_FIXED_BYTES);
        snug_blocks.lent.from = headroom.rest.to = top - bytes;
        snug_blocks.lent.to = snug_blocks.lent.to ? snug_blocks.lent.to : top;
    }
    snug_port_restore(interrupts);
    return fits ? (void *)(top - bytes) : NULL;
}

/* Under the lock: puts the lent blocks in the map, after lending one more unless it is of 0. */
static void *take_from_headroom(size_t data_bytes)
{
    struct snug_extent *const lent = &snug_blocks.lent;
    void *const block = data_bytes ? lend_block(data_bytes) : NULL;

    SNUG_ASSERT_LOCKED();
    while (lent->to) {
        const snug_address from = lent->from;

        for (snug_address at = from; at < lent->to; at = snug_fixed_extent(at).to) {
            snug_set_start(&snug_heap.space, at);
        }
        snug_set_fixed_header(headroom.rest.from, from, SNUG_KIND_FIXED_BYTES);

        const uint32_t interrupts = snug_port_mask();
        lent->to = lent->from == from ? 0 : from;
        snug_port_restore(interrupts);
    }
    return block;
}

/* Under the lock: makes `block`, which may be NULL, the headroom, and frees the old one. */
static void replace_headroom(void *block)
{
    const struct snug_extent rest =
        block ? snug_fixed_extent((snug_address)block) : (struct snug_extent){0, 0};
    struct snug_extent old;

    SNUG_ASSERT_LOCKED();
    if (block) {
        snug_set_fixed_header(rest.from, rest.to, SNUG_KIND_FIXED_BYTES);
    }
    for (bool is_settled = false; !is_settled;) {
        (void)take_from_headroom(0);

        const uint32_t interrupts = snug_port_mask();
        old = headroom.rest;
        if ((is_settled = !snug_blocks.lent.to)) {
            headroom.rest = rest;
        }
        snug_port_restore(interrupts);
    }
    if (old.from) {
        snug_give_back(&snug_heap.space, old.from, old.to);
    }
}

static size_t kept_bytes(void)
{
    return headroom.rest.to - headroom.rest.from;
}

static bool is_made_up(void)
{
    return kept_bytes() >= headroom.wanted_bytes;
}

/* Under the lock: takes back what it lacks from the chunk above, where its blocks have been. */
static void extend_headroom(struct snug_space *space)
{
    const struct snug_extent rest = headroom.rest;

    (void)take_from_headroom(0);

    const size_t above = rest.from ? snug_chunk_bytes_above(rest.to) : 0;
    if (!above) {
        return;
    }

    const size_t lacks = headroom.wanted_bytes - (rest.to - rest.from);
    const snug_address to = rest.to + (above >= lacks + SNUG_LEAST_CHUNK_BYTES ? lacks : above);

    snug_claim_chunk(space->bins, rest.to + above);
    snug_set_fixed_header(rest.to, to, SNUG_KIND_FIXED_BYTES);
    if (to != rest.to + above) {
        snug_give_back(space, to, rest.to + above);
    }

    const uint32_t interrupts = snug_port_mask();
    const bool has_lent = headroom.rest.to != rest.to;

    headroom.rest.to = has_lent ? headroom.rest.to : to;
    snug_port_restore(interrupts);
    if (has_lent) {
        snug_give_back(space, rest.to, to);
    } else {
        snug_clear_start(space, rest.to);
        snug_set_fixed_header(rest.from, to, SNUG_KIND_FIXED_BYTES);
    }
}

static void *take_headroom_of(size_t bytes)
{
    return snug_heap.space.bins && bytes >= SNUG_LEAST_CHUNK_BYTES
               ? snug_take_block(bytes - SNUG_HEADER_BYTES - SNUG_GUARD_BYTES, snug_heap.space.bins)
               : NULL;
}

/* From the hole just above the headroom, or one that has it all, or any while there is too little.
 */
static bool grow_for_headroom(struct snug_space *space)
{
    const snug_address top = headroom.rest.to;

    return (top && snug_grow(space, SNUG_LEAST_CHUNK_BYTES, top, top)) ||
           snug_grow(space, headroom.wanted_bytes, 1, space->end) ||
           (snug_chunk_bytes() + kept_bytes() < headroom.wanted_bytes &&
            snug_grow(space, SNUG_LEAST_CHUNK_BYTES, 1, space->end));
}

/* If no piece is large enough, it takes the largest, and leaves enough others among the chunks. It
 * keeps what it has until it has more, since a real-time task may ask at any moment. */
static void make_up_headroom(enum snug_event event)
{
    struct snug_space *const space = &snug_heap.space;
    const size_t bytes = headroom.wanted_bytes;
    void *block = NULL;

    (void)event;
    while (snug_heap.phase != SNUG_GIVING_WAY && !is_made_up()) {
        extend_headroom(space);
        if (is_made_up() || (block = take_headroom_of(bytes))) {
            break;
        }
        if (!grow_for_headroom(space)) {
            const struct snug_extent chunk = snug_large_chunk(space->bins);

            if (chunk.to - chunk.from > kept_bytes()) {
                block = take_headroom_of(chunk.to - chunk.from);
            }
            break;
        }
    }
    if (block) {
        replace_headroom(block);
    }
}

SNUG_APART bool snug_set_headroom(size_t size_bytes)
{
    static const struct snug_hooks hooks = {.on = make_up_headroom, .events = SNUG_EVENT(END)};

    if (!snug_may_call() || size_bytes >= snug_heap.space.end - snug_heap.space.base) {
        return false;
    }

    snug_lock();

    const bool may = !snug_is_collecting();
    if (may) {
        snug_share_blocks();
        (void)snug_attach(&headroom.feature, sizeof headroom, &hooks);
        snug_blocks.headroom = take_from_headroom;
        headroom.wanted_bytes =
            size_bytes ? snug_block_bytes(size_bytes) + SNUG_LEAST_CHUNK_BYTES : 0;
        replace_headroom(NULL);
    }
    snug_unlock();
    if (may) {
        snug_collect();
    }
    return may && is_made_up();
}

SNUG_APART void *snug_try_fixed(size_t size_bytes)
{
    if (size_bytes >= SNUG_MAX_REGION_BYTES || !snug_heap.space.bins) {
        return NULL;
    }
    if (!snug_lock_is_free()) {
        return SNUG_CHECKED ? NULL : lend_block(size_bytes);
    }
    (void)snug_lock_blocks();

    void *block = snug_take_block(size_bytes, snug_heap.space.bins);
    if (block) {
        *snug_header_of((snug_address)block) += SNUG_KIND_FIXED_BYTES - SNUG_KIND_FIXED_SCANNED;
    } else {
        block = take_from_headroom(size_bytes + !size_bytes);
    }
    if (SNUG_CHECKED && block) {
        snug_checked_dress((snug_address)block, size_bytes, SNUG_KIND_FIXED_BYTES);
    }
    snug_note_peak();
    snug_unlock_blocks();
    return block;
}
