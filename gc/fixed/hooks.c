/* What the allocation hooks of a C library, a kernel or another library call. */
#include "fixed.h"

static enum snug_status start_in_linker_region(void)
{
    return snug_init(NULL, 0);
}

void snug_malloc_adopt(void)
{
    if (!snug_heap.permanent && !snug_port_in_interrupt()) {
        snug_heap.permanent = snug_has_started() || snug_start_by_itself(start_in_linker_region);
    }
}

void *snug_malloc_slowly(size_t data_bytes, void *(*otherwise)(size_t))
{
    snug_malloc_adopt();
    snug_blocks.otherwise = snug_heap.permanent ? otherwise : NULL;
    return snug_obtain_block(data_bytes, 1, SNUG_KIND_FIXED_SCANNED);
}

void *snug_malloc_with(size_t size_bytes, size_t alignment)
{
    snug_malloc_adopt();

    void *const block = alignment & (alignment - 1)
                            ? NULL
                            : snug_obtain_block(size_bytes, alignment | !alignment, SNUG_KIND_FIXED_SCANNED);
    (void)snug_room();
    return block;
}

void *snug_malloc_named(size_t size_bytes, const char *name)
{
    void *const block = snug_malloc_with(snug_named_bytes(size_bytes), 0);

    if (block) {
        snug_give_name((snug_address)block, name);
    }
    return block;
}

struct snug_room snug_room(void)
{
    size_t total = 0;

    SNUG_EACH_SPACE(space) {
        total += space->end - space->base;
    }

    /* An interrupt may find one of these counts ahead of the other. */
    const size_t chunks = snug_chunk_bytes();
    const size_t held = snug_blocks.held_bytes;
    const size_t used = held > chunks ? held - chunks : 0;
    const uint32_t interrupts = snug_port_mask();
    const size_t peak = used > snug_blocks.peak_bytes ? used : snug_blocks.peak_bytes;

    snug_blocks.peak_bytes = snug_blocks.feature.hooks ? peak : 0;
    snug_port_restore(interrupts);
    return (struct snug_room){total > used ? total - used : 0, total > peak ? total - peak : 0};
}

void snug_reset_room(void)
{
    snug_blocks.peak_bytes = 0;
    (void)snug_room();
}
