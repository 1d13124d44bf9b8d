/* Allocating a block: from a chunk, then from a hole, after collections, and from the headroom. */
#include "fixed.h"

struct block_request {
    struct snug_request request;
    size_t padded_bytes; /* with room to align it */
    size_t alignment;
    uint32_t slides; /* before the request */
};

void snug_trim(const struct snug_space *space, struct snug_extent whole, struct snug_extent block,
               uint32_t kind)
{
    if (whole.to - block.to < SNUG_LEAST_CHUNK_BYTES) {
        block.to = whole.to;
    }
    *snug_header_of(block.from) = snug_fixed_header(kind, block.to - block.from);
    if (block.from != whole.from) {
        snug_set_start(space, block.from);
        snug_join(whole.from, block.from, space);
    }
    if (block.to != whole.to) {
        *snug_header_of(block.to) = SNUG_KIND_FIXED_BYTES;
        snug_set_start(space, block.to);
        snug_join(block.to, whole.to, space);
    }
}

static void *take_from_space(struct snug_space *space, const struct block_request *wanted,
                             bool anywhere)
{
    const size_t bytes = wanted->request.granules * SNUG_GRANULE_BYTES;
    void *block;

    while (!(block = space->bins ? snug_take_block(wanted->padded_bytes, NULL, space) : NULL) &&
           (snug_catch_up() || snug_grow(space, bytes, anywhere))) {
    }
    return block;
}

static void *take_any_block(struct snug_request *request)
{
    const struct block_request *const wanted = (struct block_request *)request;
    const bool has_slid = !snug_heap.obtain || snug_heap.slides != wanted->slides;
    const struct snug_space *space;
    void *found = NULL;

    SNUG_EACH_SPACE(each) {
        space = each;
        if (!(request->kinds & ~each->kinds) && (found = take_from_space(each, wanted, has_slid))) {
            break;
        }
    }
    if (!found) {
        space = &snug_heap.space;
        if (!snug_blocks.headroom || !has_slid || request->kinds & ~space->kinds ||
            !(found = snug_blocks.headroom->take(wanted->padded_bytes))) {
            return NULL;
        }
    }

    const struct snug_extent whole = snug_fixed_extent((snug_address)found);
    snug_address block = whole.from;
    if (block & (wanted->alignment - 1)) {
        block = (block + SNUG_LEAST_CHUNK_BYTES + wanted->alignment - 1) & -wanted->alignment;
    }
    snug_trim(space, whole,
              (struct snug_extent){block, block + snug_block_bytes(request->data_bytes)},
              request->kind);
    if (SNUG_CHECKED) {
        snug_checked_dress(block, request->data_bytes, request->kind);
    }
    if (snug_blocks.used_bytes > snug_blocks.peak_bytes) {
        snug_blocks.peak_bytes = snug_blocks.used_bytes;
    }
    return (void *)block;
}

static void *collect_for_block(uintptr_t context, uintptr_t unused, const void *stack_pointer)
{
    struct snug_request *const request = (struct snug_request *)context;

    (void)unused;
    request->stack_pointer = stack_pointer;
    return snug_heap.obtain(request);
}

void *snug_obtain_block(size_t data_bytes, size_t alignment, uint32_t kind)
{
    if ((data_bytes | alignment) >= SNUG_MAX_REGION_BYTES || !snug_may_call()) {
        return NULL;
    }

    const size_t padded_bytes = alignment > SNUG_UNIT_BYTES
                                    ? data_bytes + alignment + 2 * SNUG_LEAST_CHUNK_BYTES
                                    : data_bytes;
    struct block_request wanted = {{data_bytes, snug_block_bytes(padded_bytes) / SNUG_GRANULE_BYTES,
                                    snug_kind(kind), (uint8_t)kind, take_any_block, NULL},
                                   padded_bytes,
                                   alignment,
                                   snug_heap.slides};
    void *block = NULL;
    unsigned round = 0;

    do {
        snug_lock();
        if (!snug_is_collecting()) {
            (void)snug_catch_up();
            block = take_any_block(&wanted.request);
        }
        snug_unlock();
    } while (!block && !snug_heap.obtain && snug_could_fit(&wanted.request) &&
             snug_ask_hook(&wanted.request, round++));
    if (snug_heap.obtain) {
        block = block ? block : snug_port_enter((uintptr_t)&wanted, 0, collect_for_block);
        if (!SNUG_CHECKED && block && kind >= SNUG_KIND_FIXED_NAMED) {
            return snug_clear_block(block);
        }
    }
    return block;
}

void *snug_fixed_with(size_t size_bytes, size_t alignment, bool holds_pointers, uint8_t kinds)
{
    if (!alignment || alignment & (alignment - 1)) {
        return NULL;
    }

    void *const block = snug_obtain_block(
        size_bytes, alignment,
        (holds_pointers ? SNUG_KIND_FIXED_SCANNED : SNUG_KIND_FIXED_BYTES) | kinds);
    /* Objects are likely to come, and the memory may hold anything. */
    return !SNUG_CHECKED && block && holds_pointers && !snug_heap.obtain ? snug_clear_block(block)
                                                                         : block;
}

void *snug_fixed(size_t size_bytes)
{
    return snug_fixed_with(size_bytes, 1, true, 0);
}

void *snug_fixed_bytes(size_t size_bytes)
{
    return snug_obtain_block(size_bytes, 1, SNUG_KIND_FIXED_BYTES);
}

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

void *snug_malloc_with(size_t size_bytes, size_t alignment)
{
    snug_malloc_adopt();
    return alignment & (alignment - 1)
               ? NULL
               : snug_obtain_block(size_bytes, alignment ? alignment : 1, SNUG_KIND_FIXED_SCANNED);
}

void *snug_malloc_named(size_t size_bytes, const char *name)
{
    snug_malloc_adopt();

    void *const block = snug_obtain_block(snug_named_bytes(size_bytes), 1, SNUG_KIND_FIXED_SCANNED);
    return block ? snug_give_name(block, name) : NULL;
}

struct snug_room snug_room(void)
{
    const size_t used = snug_blocks.used_bytes;
    const size_t peak = snug_blocks.peak_bytes;
    size_t total = 0;

    SNUG_EACH_SPACE(space) {
        total += space->end - space->base;
    }
    return (struct snug_room){total > used ? total - used : 0,
                              total > used && total > peak ? total - (peak > used ? peak : used)
                                                           : 0};
}

void snug_reset_room(void)
{
    snug_blocks.peak_bytes = snug_blocks.used_bytes;
}
