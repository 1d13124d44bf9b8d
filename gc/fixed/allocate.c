/* Allocating a block: from a chunk, then from a hole, after collections, and from the headroom. */
#include "fixed.h"

struct snug_block_state snug_blocks;

struct block_request {
    struct snug_request request;
    size_t alignment;
    size_t padded_bytes; /* with room to align it */
    uint32_t slides;     /* before the request */
};

/* NOLINTNEXTLINE(misc-no-recursion): once, since the second join holds the lock */
bool snug_lock_blocks(void)
{
    const bool may = snug_lock_briefly();

    if (may && (snug_blocks.deferred || snug_blocks.lent.to)) {
        (void)snug_catch_up();
    }
    return may;
}

void snug_unlock_blocks(void)
{
    snug_unlock_briefly();
}

/* A stale pointer in a scanned block would keep an object. */
SNUG_STEP void *clear_if_scanned(void *block, uint32_t kind)
{
    return !SNUG_CHECKED && snug_blocks.bins.clear && kind >= SNUG_KIND_FIXED_SCANNED
               ? snug_blocks.bins.clear(block)
               : block;
}

SNUG_FAST void *snug_obtain_block(size_t data_bytes, uint32_t kind, snug_block_source *otherwise)
{
    if (!SNUG_CHECKED && SNUG_LIKELY(!((uint8_t)kind | snug_port_in_interrupt()))) {
        for (bool may = snug_lock_briefly(); SNUG_LIKELY(may); may = snug_blocks.deferred) {
            if (SNUG_UNLIKELY(snug_blocks.deferred)) {
                (void)snug_catch_up();
            }

            void *const block = snug_take_block(data_bytes, &snug_blocks.bins);
            if (SNUG_LIKELY(block)) {
                *snug_header_of((snug_address)block) += kind - SNUG_KIND_FIXED_SCANNED;
                snug_note_peak();
                snug_unlock_briefly();
                return clear_if_scanned(block, kind);
            }
        }
        snug_unlock_blocks();
    }
    return otherwise ? otherwise(data_bytes, kind) : NULL;
}

void snug_trim(const struct snug_space *space, struct snug_extent room, size_t data_bytes,
               uint32_t kind)
{
    const snug_address to = room.from + snug_block_bytes(data_bytes);
    const bool has_rest = room.to - to >= SNUG_LEAST_CHUNK_BYTES;

    SNUG_ASSERT_LOCKED();
    snug_set_fixed_header(room.from, has_rest ? to : room.to, kind);
    if (has_rest) {
        snug_give_back(space, to, room.to);
    }
}

static void *take_any_block(struct snug_request *request)
{
    const struct block_request *const wanted = (struct block_request *)request;
    const bool has_slid = !snug_heap.obtain || snug_heap.slides != wanted->slides;
    struct snug_space *space = &snug_heap.space;
    void *found = NULL;

    while (request->kinds & ~space->kinds || !space->bins ||
           !(found = snug_take_block(wanted->padded_bytes, space->bins))) {
        if (!(request->kinds & ~space->kinds) &&
            (snug_catch_up() || snug_grow(space, request->granules * SNUG_GRANULE_BYTES, 1,
                                          has_slid ? space->end : 0))) {
            continue;
        }
        if (!(space = space->next)) {
            space = &snug_heap.space;
            if (!snug_blocks.headroom || !has_slid || request->kinds & ~space->kinds ||
                !(found = snug_blocks.headroom(wanted->padded_bytes + !wanted->padded_bytes))) {
                return NULL;
            }
            break;
        }
    }

    const struct snug_extent whole = snug_fixed_extent((snug_address)found);
    struct snug_extent room = whole;
    if (wanted->alignment > SNUG_UNIT_BYTES && room.from & (wanted->alignment - 1)) {
        room.from =
            (room.from + SNUG_LEAST_CHUNK_BYTES + wanted->alignment - 1) & -wanted->alignment;
        *snug_header_of(room.from) = request->kind;
        snug_set_start(space, room.from);
        snug_give_back(space, whole.from, room.from);
    }
    snug_trim(space, room, request->data_bytes, request->kind);
    if (SNUG_CHECKED) {
        snug_checked_dress(room.from, request->data_bytes, request->kind);
    }
    snug_note_peak();
    return (void *)room.from;
}

static void *collect_for_block(uintptr_t context, uintptr_t unused, const void *stack_pointer)
{
    struct snug_request *const request = (struct snug_request *)context;

    (void)unused;
    request->stack_pointer = stack_pointer;
    return snug_heap.obtain(request);
}

static SNUG_APART void *obtain_any_block(size_t data_bytes, size_t alignment, uint32_t kind)
{
    if ((data_bytes | alignment) >= SNUG_MAX_REGION_BYTES || !snug_may_call()) {
        return NULL;
    }

    const size_t padded_bytes =
        alignment > SNUG_UNIT_BYTES
            ? data_bytes + alignment + SNUG_LEAST_CHUNK_BYTES + SNUG_UNIT_BYTES
            : data_bytes;
    struct block_request wanted = {{data_bytes, snug_block_bytes(padded_bytes) / SNUG_GRANULE_BYTES,
                                    snug_kind(kind), (uint8_t)kind, (uint8_t)(kind >> 8),
                                    take_any_block, NULL},
                                   alignment,
                                   padded_bytes,
                                   snug_heap.slides};
    void *block;

    do {
        snug_lock();
        block = snug_is_collecting() ? NULL : take_any_block(&wanted.request);
        snug_unlock();
    } while (!block && !snug_heap.obtain && snug_could_fit(&wanted.request) &&
             snug_ask_hook(&wanted.request));
    if (!block && snug_heap.obtain) {
        block = snug_port_enter((uintptr_t)&wanted.request, 0, collect_for_block);
    }
    return block ? clear_if_scanned(block, kind) : NULL;
}

void *snug_obtain_elsewhere(size_t data_bytes, uint32_t kind)
{
    const struct snug_space *const space = &snug_heap.space;

    if (SNUG_CHECKED || snug_heap.obtain || !space->bins || space->holes || space->next ||
        snug_blocks.headroom || snug_heap.out_of_memory || (uint8_t)kind) {
        return obtain_any_block(data_bytes, 1, kind);
    }
    /* There is nowhere else and no hook to tell, so a refusal is as quick as a success. */
    if (data_bytes < space->end - space->base && !snug_port_in_interrupt()) {
        snug_heap.failed_bytes = data_bytes;
        snug_heap.failed_kinds = 0;
    }
    return NULL;
}

SNUG_STEP void *obtain_aligned(size_t data_bytes, size_t alignment, uint32_t kind)
{
    if (SNUG_LIKELY(alignment <= SNUG_UNIT_BYTES)) {
        return snug_obtain_block(data_bytes, kind, snug_obtain_elsewhere);
    }
    return obtain_any_block(data_bytes, alignment, kind);
}

SNUG_APART void *snug_fixed_with(size_t size_bytes, size_t alignment, bool holds_pointers,
                                 uint8_t kinds)
{
    const uint32_t kind = holds_pointers ? SNUG_KIND_FIXED_SCANNED : SNUG_KIND_FIXED_BYTES;
    void *const block = alignment && !(alignment & (alignment - 1))
                            ? obtain_aligned(size_bytes, alignment, kind | kinds)
                            : NULL;

    /* Whoever asks this way is likely to make collected objects later. */
    return !SNUG_CHECKED && block && holds_pointers && !snug_heap.obtain ? snug_clear_block(block)
                                                                         : block;
}

SNUG_APART void *snug_fixed(size_t size_bytes)
{
    return snug_fixed_with(size_bytes, 1, true, 0);
}

SNUG_APART void *snug_fixed_bytes(size_t size_bytes)
{
    return obtain_aligned(size_bytes, 1, SNUG_KIND_FIXED_BYTES);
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

SNUG_APART void *snug_malloc_with(size_t size_bytes, size_t alignment)
{
    if (SNUG_UNLIKELY(!snug_heap.permanent)) {
        snug_malloc_adopt();
    }
    return alignment & (alignment - 1)
               ? NULL
               : obtain_aligned(size_bytes, alignment, SNUG_KIND_FIXED_SCANNED);
}

SNUG_APART void *snug_malloc_named(size_t size_bytes, const char *name)
{
    void *const block = snug_malloc_with(snug_named_bytes(size_bytes), 0);

    if (block) {
        snug_give_name((snug_address)block, name);
    }
    return block;
}
