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

void snug_open_bins(void)
{
    const uint32_t interrupts = snug_port_mask();

    if (SNUG_HAS_SHORT_WAYS && !snug_heap.scheduler && !snug_heap.lock_depth &&
        snug_blocks.otherwise && !snug_blocks.deferred && !snug_blocks.lent.to) {
        snug_blocks.bins.clears = snug_heap.obtain != NULL;
        snug_heap.may_skip_lock = snug_heap.space.bins != NULL;
    }
    snug_port_restore(interrupts);
}

void *snug_malloc_alone(size_t data_bytes, void *(*otherwise)(size_t))
{
    if (snug_port_in_interrupt() || (snug_heap.may_skip_lock && snug_refuse_at_once(data_bytes))) {
        return NULL;
    }
    if (!snug_heap.may_skip_lock) {
        if (!snug_heap.permanent) {
            snug_malloc_adopt();
        }
        snug_blocks.otherwise = otherwise;
        snug_open_bins();
        if (snug_heap.may_skip_lock) {
            return snug_take_block(data_bytes, &snug_blocks.bins);
        }
    }
    return snug_obtain_block(data_bytes, 1, SNUG_KIND_FIXED_SCANNED);
}

void *snug_malloc_with(size_t size_bytes, size_t alignment)
{
    if (!snug_heap.permanent) {
        snug_malloc_adopt();
    }
    return alignment & (alignment - 1)
               ? NULL
               : snug_obtain_block(size_bytes, alignment | !alignment, SNUG_KIND_FIXED_SCANNED);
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
    const size_t used = snug_used_bytes();
    const uint32_t interrupts = snug_port_mask();
    const size_t peak = used > snug_blocks.peak_bytes ? used : snug_blocks.peak_bytes;
    size_t total = 0;

    snug_blocks.peak_bytes = peak;
    snug_port_restore(interrupts);
    SNUG_EACH_SPACE(space) {
        total += space->end - space->base;
    }
    return (struct snug_room){total > used ? total - used : 0, total > peak ? total - peak : 0};
}

void snug_reset_room(void)
{
    snug_blocks.peak_bytes = snug_used_bytes();
}
