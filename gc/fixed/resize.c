/* Resizing a block: over the chunks on either side of it, or else by a copy. */
#include "fixed.h"

/* Under the lock: takes in the chunks that make the block `bytes` long, if there are such, and
 * returns where it then lies. The data is for the caller to move. */
static struct snug_extent widen_block(struct snug_space *space, struct snug_extent block,
                                      size_t bytes)
{
    const size_t had = block.to - block.from;
    const size_t above = had < bytes ? snug_claim_above(space, block.to) : 0;
    const size_t below = had + above < bytes ? snug_claim_below(space, block.from) : 0;
    const struct snug_extent whole = {block.from - below, block.to + above};

    if (whole.to - whole.from < bytes) {
        if (above) {
            snug_join(block.to, whole.to, space);
        }
        if (below) {
            snug_join(whole.from, block.from, space);
        }
        return block;
    }
    if (above) {
        snug_clear_start(space, block.to);
    }
    if (below) {
        snug_clear_start(space, block.from);
    }
    *snug_header_of(whole.from) =
        snug_fixed_header(snug_kind(*snug_header_of(block.from)), whole.to - whole.from);
    return whole;
}

/* Returns NULL, with nothing changed, if the neighbours have too little. */
static void *resize_among_chunks(struct snug_space *space, struct snug_extent block,
                                 size_t data_bytes, size_t kept_bytes, uint32_t kind)
{
    const size_t bytes = snug_block_bytes(data_bytes);
    struct snug_extent whole;

    snug_lock();
    (void)snug_catch_up();
    /* Beside collected objects, a buffer may have outgrown the chunks and not the heap. */
    do {
        whole = widen_block(space, block, bytes);
    } while (whole.to - whole.from < bytes && snug_heap.obtain && snug_grow_after(space, block.to));
    if (whole.to - whole.from < bytes) {
        snug_unlock();
        return NULL;
    }
    if (whole.from != block.from || SNUG_WIPE) {
        snug_unlock();
        snug_copy((void *)whole.from, (void *)block.from, kept_bytes);
        if (SNUG_WIPE) {
            snug_clear(whole.from + kept_bytes, snug_data_end(block));
        }
        snug_lock();
    }
    snug_trim(space, whole, (struct snug_extent){whole.from, whole.from + bytes}, kind);
    snug_unlock();
    if (snug_heap.obtain && kind != SNUG_KIND_FIXED_BYTES) {
        snug_clear(whole.from + kept_bytes, snug_data_end(snug_fixed_extent(whole.from)));
    }
    return (void *)whole.from;
}

void *snug_fixed_resize(void *pointer, size_t size_bytes)
{
    if (!pointer) {
        return snug_obtain_block(size_bytes, 1, SNUG_KIND_FIXED_SCANNED);
    }
    if (!snug_may_call() || size_bytes >= SNUG_MAX_REGION_BYTES ||
        (snug_heap.lock_depth && !snug_heap.scheduler)) {
        return NULL;
    }

    struct snug_space *const space = snug_space_of_block((snug_address)pointer);
    if (!space) {
        return snug_expect_object(pointer) ? snug_resize(pointer, size_bytes) : NULL;
    }

    const struct snug_extent block = snug_fixed_extent((snug_address)pointer);
    uint32_t kind = snug_kind(*snug_header_of(block.from));
    const char *const name = kind == SNUG_KIND_FIXED_NAMED ? *snug_name_slot(block) : NULL;
    const size_t old_bytes = snug_data_bytes(block);
    const size_t kept_bytes = old_bytes < size_bytes ? old_bytes : size_bytes;

    if (name) {
        size_bytes = snug_named_bytes(size_bytes);
        *snug_header_of(block.from) += SNUG_KIND_FIXED_SCANNED - kind;
        kind = SNUG_KIND_FIXED_SCANNED;
    }

    /* The checked build keeps a guard at the end of each block, so it always copies. */
    void *result =
        SNUG_CHECKED ? NULL : resize_among_chunks(space, block, size_bytes, kept_bytes, kind);
    if (!result && (result = snug_obtain_block(size_bytes, 1, kind | space->kinds))) {
        snug_copy(result, pointer, kept_bytes);
        snug_free(pointer);
    }
    if (name) {
        (void)snug_give_name(result ? result : pointer, name);
    }
    return result;
}
