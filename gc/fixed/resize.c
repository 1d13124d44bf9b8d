/* Resizing a block: over the chunks on either side of it, or else by a copy. */
#include "fixed.h"

#include "../heap/holes.h"

/* Under the lock: takes in the chunks that make `block` long enough, if there are such. */
static bool widen_block(struct snug_space *space, struct snug_extent *block, size_t bytes)
{
    const size_t had = block->to - block->from;
    size_t above;
    size_t below;

    SNUG_ASSERT_LOCKED();
    do {
        above = had < bytes ? snug_chunk_bytes_above(block->to) : 0;
        below = had + above < bytes ? snug_chunk_bytes_below(space->bins, block->from) : 0;
        if (had + above + below >= bytes) {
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
    } while (snug_heap.obtain &&
             snug_grow(space, SNUG_LEAST_CHUNK_BYTES, block->to + above, block->to + above));
    return false;
}

/* Returns NULL, with nothing changed, if the neighbours have too little. */
static void *resize_among_chunks(struct snug_space *space, struct snug_extent block,
                                 size_t data_bytes, size_t kept_bytes, uint32_t kind)
{
    struct snug_extent room = block;

    snug_lock();
    if (snug_blocks.lent.to && !snug_is_collecting()) {
        (void)snug_blocks.headroom(0);
    }

    const bool fits =
        !snug_is_collecting() && widen_block(space, &room, snug_block_bytes(data_bytes));

    if (fits && (room.from != block.from || SNUG_WIPE)) {
        /* Others need not wait for the copy. */
        snug_set_fixed_header(room.from, room.to, kind);
        snug_unlock();
        snug_copy((void *)room.from, (void *)block.from, kept_bytes);
        if (SNUG_WIPE) {
            snug_clear(room.from + kept_bytes, snug_data_end(block));
        }
        snug_lock();
    }
    if (fits) {
        space->bins->sees_shrinking |= block.to - block.from >= data_bytes + SNUG_TOP_CUT_BYTES / 2;
        snug_trim(space, room, data_bytes, kind);
    }
    snug_unlock();
    if (fits && snug_heap.obtain && kind != SNUG_KIND_FIXED_BYTES) {
        snug_clear(room.from + kept_bytes, snug_data_end(snug_fixed_extent(room.from)));
    }
    return fits ? (void *)room.from : NULL;
}

static void *take_cleared_object(struct snug_request *request)
{
    snug_address object = 0;

    for (struct snug_space *space = &snug_heap.space; space && !object; space = space->next) {
        object = request->kinds & ~space->kinds ? 0 : snug_take(space, request->granules, false);
    }
    if (SNUG_CHECKED && object) {
        snug_checked_dress(object, request->data_bytes, request->kind);
    } else if (object) {
        snug_clear(object, object + request->granules * SNUG_GRANULE_BYTES - SNUG_HEADER_BYTES);
        *snug_header_of(object) = request->kind;
    }
    return (void *)object;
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
    struct snug_request request = {.data_bytes = size_bytes,
                                   .granules = snug_granules_for(size_bytes + SNUG_GUARD_BYTES),
                                   .kind = kind,
                                   .kinds = snug_space_of((snug_address)object)->kinds,
                                   .take = take_cleared_object};
    void *const copy = snug_collect_for_request(&request);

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

void *snug_fixed_resize(void *pointer, size_t size_bytes)
{
    if (!pointer) {
        return snug_obtain_block(size_bytes, 1, SNUG_KIND_FIXED_SCANNED);
    }
    if (size_bytes >= SNUG_MAX_REGION_BYTES || !snug_may_call()) {
        return NULL;
    }

    struct snug_space *const space = snug_space_of_block((snug_address)pointer);
    if (!space) {
        return resize_object(pointer, size_bytes);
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
    if (!result && (result = snug_obtain_block(size_bytes, 1, kind | space->kinds))) {
        snug_copy(result, pointer, kept_bytes);
        snug_free(pointer);
    }
    if (result && name) {
        snug_give_name((snug_address)result, name);
    }
    return result;
}
