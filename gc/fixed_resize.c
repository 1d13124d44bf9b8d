/* Resizing a fixed block: in place where the memory allows, else by a copy. */
#include "fixed_bins.h"

/* Under the lock. Moves the end of `block` down, or up into a binned block. */
static bool resize_in_place(uintptr_t block, size_t data_bytes)
{
    struct snug_space *const space = snug_space_of(block);
    struct snug_bins *const bins = snug_bins_of(space);
    const uint32_t kind = *snug_header_of(block) & SNUG_TYPE_MASK;
    const uintptr_t old_end = block + snug_size_of(space, block, *snug_header_of(block));
    const uintptr_t limit = old_end + binned_size_at(space, old_end);
    uintptr_t end = block + block_size_for(data_bytes);

    if (end > limit) {
        return false;
    }
    if (limit != old_end) {
        snug_unbin(bins, old_end);
        *snug_start_word(space->starts, old_end) &= ~snug_start_bit(old_end);
    }
    end = limit - end < LEAST_BLOCK_BYTES ? limit : end;
    if (kind != SNUG_KIND_BYTES) {
        const uintptr_t kept = (block + data_bytes + 3) & ~(uintptr_t)3;
        const uintptr_t old_data_end = old_end - SNUG_HEADER_BYTES;

        snug_clear(kept < old_data_end ? kept : old_data_end, end - SNUG_HEADER_BYTES);
    }
    snug_write_header(space, block, end - block, kind | FIXED_BITS);
    if (end != limit) {
        snug_set_start(space->starts, end);
        snug_bin(space, bins, end, limit - end);
    }
    return true;
}

void *snug_fixed_resize(void *pointer, size_t size_bytes)
{
    const uintptr_t block = (uintptr_t)pointer;

    if (!pointer) {
        return snug_fixed(size_bytes);
    }
    if (!snug_may_call()) {
        return NULL;
    }
    snug_lock();

    const char *const mistake = snug_fixed_mistake(block);
    const uint32_t header = mistake ? 0 : *snug_header_of(snug_object_at(block));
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
    void *const result = snug_fixed_allocate(
        size_bytes, (header & SNUG_TYPE_MASK) | (uint32_t)snug_space_of(block)->kinds << MEMORY_SHIFT);
    if (!result) {
        return size_bytes <= old_bytes ? pointer : NULL;
    }
    snug_copy(result, pointer, old_bytes < size_bytes ? old_bytes : size_bytes);
    snug_free(pointer);
    return result;
}
