/* Resizing a fixed block: in place where the memory allows, else by a copy. */
#include "fixed_bins.h"

/* Under the lock. Moves the end of `block` down, if it has room for `data_bytes`. */
static bool resize_in_place(uintptr_t block, size_t data_bytes)
{
    struct snug_space *const space = snug_home_of(block);
    const uint32_t kind = *snug_header_of(block) & SNUG_TYPE_MASK;
    const uintptr_t old_end = block + size_of_block(block);
    uintptr_t end = block + block_size_for(data_bytes);

    if (end > old_end) {
        return false;
    }
    if (SNUG_WIPE) {
        snug_wipe(block + data_bytes, old_end - SNUG_HEADER_BYTES);
    }
    end = old_end - end < LEAST_BLOCK_BYTES ? old_end : end;
    if (kind != SNUG_KIND_BYTES) {
        /* Stale pointers in the slack would keep objects alive. */
        snug_clear((block + data_bytes + 3) & ~(uintptr_t)3, end - SNUG_HEADER_BYTES);
    }
    if (end != old_end) {
        snug_write_header(space, block, end - block, kind | FIXED_BITS);
        snug_set_start(space->starts, end);
        snug_fixed_give(space, end, old_end - end);
    }
    return true;
}

void *snug_fixed_resize(void *pointer, size_t size_bytes)
{
    const uintptr_t block = (uintptr_t)pointer;

    if (!pointer) {
        return snug_fixed_allocate(size_bytes, SNUG_KIND_UNTYPED);
    }
    if (!snug_may_call()) {
        return NULL;
    }
    snug_lock();

    const char *const mistake = snug_fixed_mistake(block);
    const uint32_t header = mistake ? 0 : *snug_header_of(snug_look_up(block));
    /* The checked build keeps a guard at the end of each block, so it always copies. */
    const bool done = !SNUG_CHECKED && (header & SNUG_FIXED) && snug_heap.bins &&
                      size_bytes < snug_heap.largest_space_bytes &&
                      resize_in_place(block, size_bytes);
    snug_unlock();
    if (mistake) {
        snug_bad_free(mistake, pointer);
        return NULL;
    }
    if (!(header & SNUG_FIXED)) {
        return snug_resize(pointer, size_bytes);
    }
    if (done) {
        return pointer;
    }

    const size_t old_bytes = snug_size(pointer);
    void *const result =
        snug_fixed_allocate(size_bytes, (header & SNUG_TYPE_MASK) |
                                            (uint32_t)snug_home_of(block)->kinds << MEMORY_SHIFT);
    if (!result) {
        return size_bytes <= old_bytes ? pointer : NULL;
    }
    snug_copy(result, pointer, old_bytes < size_bytes ? old_bytes : size_bytes);
    snug_free(pointer);
    return result;
}
