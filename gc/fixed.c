/* Fixed blocks from the bins and back: the common paths of malloc and free. */
#include "fixed_take.h"

/* Looks at two blocks at most. */
SNUG_INLINE void *take_at_hand(struct snug_bins *bins, size_t size, uint32_t kind)
{
    unsigned bin = bin_for(size);
    size_t room = head_size(bins, bin);

    if (room < size) {
        bin = next_bin(bins, bin);
        if (SNUG_UNLIKELY(!bin)) {
            return NULL;
        }
        room = binned_size(&snug_heap.space, *head_of(bins, bin));
    }
    return must_join_first(bins, room) ? NULL : take_top(bins, bin, room, size, kind);
}

static SNUG_NOINLINE void *allocate(size_t data_bytes, uint32_t request)
{
    const size_t size = block_size_for(data_bytes);
    void *block = NULL;

    /* The limit is 0 before snug_init. */
    if (SNUG_UNLIKELY(data_bytes >= snug_heap.largest_space_bytes || snug_port_in_interrupt())) {
        return NULL;
    }
    if (SNUG_LIKELY(size < SNUG_LARGE_BYTES && request <= SNUG_TYPE_MASK)) {
        snug_lock();
        if (SNUG_LIKELY(snug_heap.bins)) {
            block = take_at_hand(snug_heap.bins, size, request);
        }
        snug_unlock();
    }
    return SNUG_LIKELY(block) ? block : snug_port_enter(size, request, snug_fixed_obtain);
}

void *snug_fixed_allocate(size_t data_bytes, uint32_t request)
{
    return SNUG_CHECKED ? snug_checked_allocate(data_bytes, request, allocate)
                        : allocate(data_bytes, request);
}

static void *allocate_scanned(size_t size_bytes)
{
    return snug_fixed_allocate(size_bytes, SNUG_KIND_UNTYPED);
}

void *snug_fixed(size_t size_bytes)
{
    return take_alone(size_bytes, allocate_scanned);
}

void *snug_fixed_bytes(size_t size_bytes)
{
    return snug_fixed_allocate(size_bytes, SNUG_KIND_BYTES);
}

SNUG_NOINLINE void *snug_fixed_clear(uintptr_t block, size_t size)
{
    snug_clear(block, block + size - SNUG_HEADER_BYTES);
    return (void *)block;
}

SNUG_NOINLINE void *snug_fixed_hold(uintptr_t block, size_t size, uint32_t kind)
{
    snug_note_held(snug_space_of(block), block);
    return clear_if_scanned(block, size, kind);
}

void *snug_fixed_with(size_t size_bytes, size_t alignment, bool holds_pointers, uint8_t kinds)
{
    if (!alignment || (alignment & (alignment - 1)) || alignment > UINT32_MAX) {
        return NULL;
    }

    const int log = alignment > SNUG_GRANULE_BYTES ? __builtin_ctz((unsigned)alignment) : 0;
    return snug_fixed_allocate(size_bytes,
                               (uint32_t)(log << ALIGNMENT_SHIFT | kinds << MEMORY_SHIFT |
                                          (holds_pointers ? SNUG_KIND_UNTYPED : SNUG_KIND_BYTES)));
}

const char *snug_fixed_mistake(uintptr_t address)
{
    const uintptr_t object = snug_look_up(address);

    if (!object) {
        return snug_space_of(address) ? "double free" : "free of a pointer outside the heap";
    }

    const uint32_t header = *snug_header_of(object);
    if (object != address && (header & SNUG_TYPE_MASK) != SNUG_KIND_CELLS) {
        return "free of a pointer inside a block";
    }
    return (header & SNUG_FIXED) && !is_in_use(header) ? "double free" : NULL;
}

__attribute__((weak)) void snug_bad_free(const char *what, const void *pointer)
{
    snug_panic(what, pointer);
}

/* False if an interrupt has freed `block` since it was checked. */
static bool free_block(uintptr_t block, bool in_task)
{
    const uint32_t interrupts = snug_port_mask();
    const bool first = *snug_holds_of(block) == IN_USE;

    *snug_holds_of(block) = FREED_LATE;
    snug_port_restore(interrupts);
    if (!first) {
        return false;
    }
    if (SNUG_CHECKED) {
        snug_checked_free(block);
    }
    if (SNUG_WIPE) {
        snug_wipe(block, block + size_of_block(block) - SNUG_HEADER_BYTES);
    }
    if (in_task && snug_heap.bins) {
        snug_fixed_release(block);
    } else {
        snug_fixed_release_later(block);
    }
    return true;
}

/* Any free at all. */
static SNUG_NOINLINE void free_with_care(uintptr_t block)
{
    const bool in_task = !snug_port_in_interrupt();

    if (in_task) {
        snug_lock();
    }

    const char *mistake = snug_fixed_mistake(block);
    if (!mistake && snug_object_at(block) == block && (*snug_header_of(block) & SNUG_FIXED)) {
        mistake = free_block(block, in_task) ? NULL : "double free";
    }
    if (in_task) {
        snug_unlock();
    }
    if (mistake) {
        snug_bad_free(mistake, (const void *)block);
    }
}

/* Bins `block` if it is a small fixed block in use. */
SNUG_INLINE bool free_at_hand(uintptr_t block)
{
    struct snug_bins *const bins = snug_heap.bins;

    if (SNUG_UNLIKELY(!bins || !snug_has_header(block))) {
        return false;
    }

    const uint32_t header = *snug_header_of(block);
    if (SNUG_UNLIKELY(!is_in_use(header) || !snug_small_size(header))) {
        return false;
    }
    put_in_bin(bins, block, snug_small_size(header));
    *patience_of(bins) -= (int32_t)snug_small_size(header);
    return true;
}

static SNUG_NOINLINE void free_locked(uintptr_t block)
{
    bool done = false;

    if (SHORT_PATHS && SNUG_LIKELY(!snug_port_in_interrupt())) {
        snug_lock();
        done = free_at_hand(block);
        snug_unlock();
    }
    if (SNUG_UNLIKELY(!done) && block) {
        free_with_care(block);
    }
}

void snug_free(void *pointer)
{
    const uintptr_t block = (uintptr_t)pointer;

    if (SNUG_UNLIKELY(!is_alone() || !free_at_hand(block))) {
        free_locked(block);
    }
}
