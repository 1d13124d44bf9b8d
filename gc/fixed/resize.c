/* Resizing a block: over the chunks on either side of it, or else by a copy. */
#include "fixed.h"

/* Under the lock: takes in the chunks that make `block` long enough, if there are such. */
SNUG_STEP bool widen_block(struct snug_space *space, struct snug_extent *block, size_t bytes)
{
    const size_t had = block->to - block->from;

    SNUG_ASSERT_LOCKED();
    if (had >= bytes) {
        space->bins->sees_shrinking |= had - bytes >= SNUG_TOP_CUT_BYTES / 2;
        return true;
    }

    const size_t above = snug_chunk_bytes_above(block->to);
    const size_t below = had + above < bytes ? snug_chunk_bytes_below(space->bins, block->from) : 0;

    if (had + above + below < bytes) {
        return false;
    }
    if (above) {
        snug_claim_chunk(space->bins, block->to + above);
        snug_clear_start(space, block->to);
    }
    if (below) {
        snug_claim_chunk(space->bins, block->from);
        snug_clear_start(space, block->from);
    }
    *block = (struct snug_extent){block->from - below, block->to + above};
    return true;
}

/* Returns NULL, with nothing changed, if the neighbours have too little. */
SNUG_STEP void *resize_among_chunks(struct snug_space *space, struct snug_extent block,
                                    size_t data_bytes, size_t kept_bytes, uint32_t kind)
{
    struct snug_extent room = block;

    if (!snug_lock_blocks() || !widen_block(space, &room, snug_block_bytes(data_bytes))) {
        snug_unlock_blocks();
        return NULL;
    }
    if (room.from != block.from || SNUG_WIPE) {
        /* Others need not wait for the copy. */
        snug_set_fixed_header(room.from, room.to, kind);
        snug_unlock_blocks();
        snug_copy((void *)room.from, (void *)block.from, kept_bytes);
        if (SNUG_WIPE) {
            snug_clear(room.from + kept_bytes, snug_data_end(block));
        }
        (void)snug_lock_blocks();
    }
    snug_trim(space, room, data_bytes, kind);
    snug_unlock_blocks();
    if (snug_heap.obtain && kind != SNUG_KIND_FIXED_BYTES) {
        snug_clear(room.from + kept_bytes, snug_data_end(snug_fixed_extent(room.from)));
    }
    return (void *)room.from;
}

void *snug_resize_block(void *pointer, size_t size_bytes, snug_block_source *otherwise)
{
    if (size_bytes >= SNUG_MAX_REGION_BYTES || snug_port_in_interrupt()) {
        return NULL;
    }

    struct snug_space *const space = snug_space_of_block((snug_address)pointer);
    if (!space) {
        (void)snug_expect_object((snug_address)pointer);
        return NULL;
    }

    const struct snug_extent block = snug_fixed_extent((snug_address)pointer);
    uint32_t kind = snug_kind(*snug_header_of(block.from));
    const char *const name = kind == SNUG_KIND_FIXED_NAMED ? *snug_name_slot(block) : NULL;
    const size_t old_bytes = snug_data_bytes(block);
    const size_t kept_bytes = old_bytes < size_bytes ? old_bytes : size_bytes;

    if (name) {
        size_bytes = snug_named_bytes(size_bytes);
        kind = SNUG_KIND_FIXED_SCANNED;
    }

    /* The checked build keeps a guard at the end of each block, so it always copies. */
    void *result =
        SNUG_CHECKED ? NULL : resize_among_chunks(space, block, size_bytes, kept_bytes, kind);
    kind |= snug_heap.space.next ? space->kinds : 0;
    if (!result && (result = snug_obtain_block(size_bytes, kind, otherwise))) {
        snug_copy(result, pointer, kept_bytes);
        snug_free(pointer);
    }
    if (result && name) {
        snug_give_name((snug_address)result, name);
    }
    return result;
}

/* Adds to the chunk above `block` from the objects' free memory, while that comes next and the
 * block and its neighbours have less than `bytes`. */
static void grow_above(struct snug_space *space, struct snug_extent block, size_t bytes)
{
    if (block.to - block.from >= bytes) {
        return;
    }
    snug_lock();
    while (!snug_is_collecting()) {
        const snug_address end = block.to + snug_chunk_bytes_above(block.to);

        if (end - block.from + snug_chunk_bytes_below(space->bins, block.from) >= bytes ||
            !snug_is_free(*snug_header_of(end)) ||
            !snug_grow(space, SNUG_LEAST_CHUNK_BYTES, end, end)) {
            break;
        }
    }
    snug_unlock();
}

/* A call of snug_resize would link the collector into a program that has no objects. */
static void *resize_object(void *object, size_t size_bytes)
{
    const uint32_t header = snug_expect_object((snug_address)object);
    const size_t old_bytes = snug_size(object);

    if (snug_is_free(header) || size_bytes <= old_bytes || snug_pin_count(header)) {
        return size_bytes <= old_bytes && !snug_is_free(header) ? object : NULL;
    }

    const uint32_t kind = snug_kind(header) | (snug_is_declared(header) ? SNUG_KIND_COMPOUND : 0);
    void *const copy = snug_port_enter(
        size_bytes, kind | snug_space_of((snug_address)object)->kinds, snug_heap.allocate);

    SNUG_KEEP(object);
    if (copy) {
        snug_copy(copy, object, old_bytes);
        SNUG_EACH_FEATURE(feature) {
            if (feature->hooks->replace) {
                (void)feature->hooks->replace((snug_address)object, (snug_address)copy);
            }
        }
    }
    return copy;
}

SNUG_APART void *snug_fixed_resize(void *block, size_t size_bytes)
{
    if (!block) {
        return snug_obtain_block(size_bytes, SNUG_KIND_FIXED_SCANNED, snug_obtain_elsewhere);
    }
    if (size_bytes >= SNUG_MAX_REGION_BYTES || !snug_may_call()) {
        return NULL;
    }
    if (snug_heap.obtain) {
        struct snug_space *const space = snug_space_of_block((snug_address)block);

        if (!space) {
            return resize_object(block, size_bytes);
        }
        grow_above(space, snug_fixed_extent((snug_address)block), snug_block_bytes(size_bytes));
    }
    return snug_resize_block(block, size_bytes, snug_obtain_elsewhere);
}
