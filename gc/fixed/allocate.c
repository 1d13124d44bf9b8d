/* Allocating a block: from a chunk, then from a hole, after collections, and from the headroom. */
#include "fixed.h"

struct block_request {
    struct snug_request request;
    size_t alignment;
    size_t padded_bytes; /* with room to align it */
    uint32_t slides;     /* before the request */
};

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

    snug_blocks.bins.clears = false;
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
    if (room.from & (wanted->alignment - 1)) {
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

void *snug_collect_for_request(struct snug_request *request)
{
    return snug_port_enter((uintptr_t)request, 0, collect_for_block);
}

static SNUG_APART void *obtain_from_anywhere(size_t data_bytes, size_t alignment, uint32_t kind)
{
    if ((data_bytes | alignment) >= SNUG_MAX_REGION_BYTES || !snug_may_call()) {
        return NULL;
    }

    const size_t padded_bytes =
        alignment > SNUG_UNIT_BYTES
            ? data_bytes + alignment + SNUG_LEAST_CHUNK_BYTES + SNUG_UNIT_BYTES
            : data_bytes;
    struct block_request wanted = {{data_bytes, snug_block_bytes(padded_bytes) / SNUG_GRANULE_BYTES,
                                    snug_kind(kind), (uint8_t)kind, take_any_block, NULL},
                                   alignment,
                                   padded_bytes,
                                   snug_heap.slides};
    void *block;
    unsigned round = 0;

    do {
        snug_lock();
        block = snug_is_collecting() ? NULL : take_any_block(&wanted.request);
        snug_unlock();
    } while (!block && !snug_heap.obtain && snug_could_fit(&wanted.request) &&
             snug_ask_hook(&wanted.request, round++));
    return block || !snug_heap.obtain ? block : snug_collect_for_request(&wanted.request);
}

bool snug_refuse_at_once(size_t data_bytes)
{
    const struct snug_space *const space = &snug_heap.space;

    if (snug_heap.obtain || !space->bins || space->holes || space->next || snug_blocks.deferred ||
        snug_blocks.headroom || snug_heap.out_of_memory) {
        return false;
    }
    if (data_bytes < space->end - space->base) {
        snug_heap.failed_bytes = data_bytes;
        snug_heap.failed_kinds = 0;
    }
    return true;
}

void *snug_obtain_block(size_t data_bytes, size_t alignment, uint32_t kind)
{
    void *block = NULL;

    if (!SNUG_CHECKED && alignment <= SNUG_UNIT_BYTES && !(uint8_t)kind &&
        !snug_port_in_interrupt()) {
        if (snug_lock_briefly() && (block = snug_take_block(data_bytes, &snug_blocks.bins))) {
            *snug_header_of((snug_address)block) += kind - SNUG_KIND_FIXED_SCANNED;
            snug_note_peak();
        }
        snug_unlock_briefly();
        if (!block && snug_refuse_at_once(data_bytes)) {
            return NULL;
        }
    }
    block = block ? block : obtain_from_anywhere(data_bytes, alignment, kind);
    return !SNUG_CHECKED && snug_heap.obtain && block && kind >= SNUG_KIND_FIXED_SCANNED
               ? snug_clear_block(block)
               : block;
}

void *snug_fixed_with(size_t size_bytes, size_t alignment, bool holds_pointers, uint8_t kinds)
{
    const uint32_t kind = holds_pointers ? SNUG_KIND_FIXED_SCANNED : SNUG_KIND_FIXED_BYTES;
    void *const block = alignment && !(alignment & (alignment - 1))
                            ? snug_obtain_block(size_bytes, alignment, kind | kinds)
                            : NULL;

    /* Whoever asks this way is likely to make collected objects later. */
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
