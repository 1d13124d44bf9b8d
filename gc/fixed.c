/* Fixed blocks from the bins and back: the common paths of malloc and free.
 *
 * A request takes the top of a block from the least size class that serves it. A free joins the
 * block to its binned neighbours at once. */
#include "fixed_bins.h"

SNUG_INLINE snug_header *footer_before(uintptr_t end)
{
    return snug_header_of(end) - 1;
}

SNUG_INLINE void clear_start(const struct snug_space *space, uintptr_t address)
{
    *snug_start_word(space->starts, address) &= ~snug_start_bit(address);
}

SNUG_INLINE snug_word *link_of(uintptr_t block)
{
    return next_of(block) + 1;
}

/* A write after free could have reached the links, and trusting them would spread the damage. */
BIN_STEP void unlist(struct snug_bins *bins, uintptr_t block)
{
    const uintptr_t next = *next_of(block);
    const uintptr_t link = *link_of(block);
    const size_t bin = (link - (uintptr_t)head_of(bins, 0)) / sizeof(snug_word);

    if (SNUG_UNLIKELY(*(snug_word *)link != block || (next && *link_of(next) != block))) {
        snug_damaged(block);
    }
    *(snug_word *)link = next;
    if (next) {
        *link_of(next) = link;
    } else if (bin < BINS) {
        bins->map &= ~(1U << bin);
    }
}

BIN_STEP void list(struct snug_bins *bins, uintptr_t block, unsigned bin)
{
    snug_word *const head = head_of(bins, bin);
    const uintptr_t next = *head;

    *next_of(block) = next;
    *link_of(block) = (uintptr_t)head;
    *head = block;
    if (next) {
        *link_of(next) = block;
    } else {
        bins->map |= 1U << bin;
    }
}

SNUG_INLINE void write_binned(const struct snug_space *space, uintptr_t block, size_t size)
{
    snug_write_header(space, block, size, BINNED);
    *footer_before(block + size) = (uint32_t)block;
}

/* The binned block that ends at `block`, or 0. The word where its footer would be may be a
 * program's data, so it is only a hint, which the map of starts and a header must bear out. */
SNUG_INLINE uintptr_t binned_below(const struct snug_space *space, uintptr_t block)
{
    const size_t size = (uint32_t)block - *footer_before(block);
    const uintptr_t below = block - size;

    return size - 1 < block - space->base && has_header(space, below) &&
                   is_binned(*snug_header_of(below)) &&
                   snug_size_of(space, below, *snug_header_of(below)) == size
               ? below
               : 0;
}

BIN_STEP void join_and_list(const struct snug_space *space, struct snug_bins *bins, uintptr_t block,
                            size_t size)
{
    const size_t above_size = binned_size_at(space, block + size);
    const uintptr_t below = binned_below(space, block);

    if (above_size) {
        unlist(bins, block + size);
        clear_start(space, block + size);
        size += above_size;
    }
    if (below) {
        unlist(bins, below);
        clear_start(space, block);
        size += block - below;
        block = below;
    }
    write_binned(space, block, size);
    list(bins, block, bin_for(size));
}

void snug_bin(const struct snug_space *space, struct snug_bins *bins, uintptr_t block, size_t size)
{
    join_and_list(space, bins, block, size);
}

void snug_unbin(struct snug_bins *bins, uintptr_t block)
{
    unlist(bins, block);
}

/* The size of a listed block, which an overrun of its neighbour could have changed. */
SNUG_INLINE size_t listed_size(const struct snug_space *space, uintptr_t block)
{
    const uint32_t header = *snug_header_of(block);
    const size_t size = snug_size_of(space, block, header);

    if (SNUG_UNLIKELY(!is_binned(header) || *footer_before(block + size) != (uint32_t)block)) {
        snug_damaged(block);
    }
    return size;
}

/* Leaves binned only what lies below `block`, of the block at `from` in the list `bin`. */
BIN_STEP void keep_below(const struct snug_space *space, struct snug_bins *bins, unsigned bin,
                         uintptr_t from, uintptr_t block)
{
    if (block == from) {
        unlist(bins, from);
        return;
    }

    const unsigned new_bin = bin_for(block - from);
    write_binned(space, from, block - from);
    snug_set_start(space->starts, block);
    if (new_bin != bin) {
        unlist(bins, from);
        list(bins, from, new_bin);
    }
}

BIN_STEP void hand_out(struct snug_space *space, uintptr_t block, size_t size, uint32_t kind)
{
    snug_write_header(space, block, size, kind | FIXED_BITS);
    if (SNUG_UNLIKELY(block < space->held_from || block >= space->held_to)) {
        snug_note_held(space, block);
    }
    /* Memory enters the bins cleared, so it has no stale pointer to a collected object until the
     * program has made one. */
    if (kind != SNUG_KIND_BYTES && snug_has_objects()) {
        snug_clear(block, block + size - SNUG_HEADER_BYTES);
    }
}

uintptr_t snug_take_binned(struct snug_space *space, struct snug_bins *bins, size_t size,
                           size_t alignment, uint32_t kind)
{
    for (unsigned bin = bin_for(size); bin < BINS; bin++) {
        for (uintptr_t from = *head_of(bins, bin); from; from = *next_of(from)) {
            const uintptr_t to = from + listed_size(space, from);
            const uintptr_t block = place_in(from, to, size, alignment);

            if (block) {
                const uintptr_t end = to - block - size < LEAST_BLOCK_BYTES ? to : block + size;

                keep_below(space, bins, bin, from, block);
                hand_out(space, block, end - block, kind);
                if (end != to) {
                    snug_set_start(space->starts, end);
                    snug_bin(space, bins, end, to - end);
                }
                return block;
            }
        }
    }
    return 0;
}

/* Looks at the heads of two lists at most. */
SNUG_INLINE uintptr_t take_at_hand(struct snug_bins *bins, size_t size, uint32_t kind)
{
    struct snug_space *const space = &snug_heap.space;

    for (unsigned bin = bin_for(size); bin < BINS && bins->map >> bin; bin++) {
        bin += (unsigned)__builtin_ctz(bins->map >> bin);

        const uintptr_t from = *head_of(bins, bin);
        const size_t room = listed_size(space, from);
        if (SNUG_LIKELY(room >= size)) {
            const uintptr_t block = room - size < LEAST_BLOCK_BYTES ? from : from + room - size;

            keep_below(space, bins, bin, from, block);
            hand_out(space, block, from + room - block, kind);
            return block;
        }
    }
    return 0;
}

/* These spare a bare loop the calls. */
SNUG_INLINE void lock(void)
{
    if (SNUG_UNLIKELY(snug_heap.scheduler)) {
        snug_lock();
    }
}

SNUG_INLINE void unlock(void)
{
    if (SNUG_UNLIKELY(snug_heap.scheduler)) {
        snug_unlock();
    }
}

static void *allocate(size_t data_bytes, uint32_t request)
{
    const size_t size = block_size_for(data_bytes);

    /* The limit is 0 before snug_init. */
    if (SNUG_UNLIKELY(data_bytes >= snug_heap.largest_space_bytes || snug_port_in_interrupt())) {
        return NULL;
    }
    lock();

    struct snug_bins *const bins = snug_heap.bins;
    const uintptr_t block =
        SNUG_LIKELY(bins && request <= SNUG_TYPE_MASK) ? take_at_hand(bins, size, request) : 0;
    unlock();
    return SNUG_LIKELY(block) ? (void *)block : snug_port_enter(size, request, snug_fixed_obtain);
}

void *snug_fixed_allocate(size_t data_bytes, uint32_t request)
{
    return SNUG_CHECKED ? snug_checked_allocate(data_bytes, request, allocate)
                        : allocate(data_bytes, request);
}

void *snug_fixed(size_t size_bytes)
{
    return snug_fixed_allocate(size_bytes, SNUG_KIND_UNTYPED);
}

void *snug_fixed_bytes(size_t size_bytes)
{
    return snug_fixed_allocate(size_bytes, SNUG_KIND_BYTES);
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
    const uintptr_t object = snug_object_at(address);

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

/* Whether this call is the one that frees `block`, which an interrupt may be freeing too. */
static bool mark_freed(uintptr_t block)
{
    const uint32_t interrupts = snug_port_mask();
    const bool first = *snug_holds_of(block) == IN_USE;

    *snug_holds_of(block) = FREED_LATE;
    snug_port_restore(interrupts);
    return first;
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
        if (!mark_freed(block)) {
            mistake = "double free";
        } else if (in_task && snug_heap.bins) {
            snug_fixed_release(block);
        } else {
            snug_fixed_release_later(block);
        }
    }
    if (in_task) {
        snug_unlock();
    }
    if (mistake) {
        snug_bad_free(mistake, (const void *)block);
    }
}

void snug_free(void *pointer)
{
    const struct snug_space *const space = &snug_heap.space;
    const uintptr_t block = (uintptr_t)pointer;

    if (SNUG_LIKELY(!SNUG_CHECKED && snug_in_space(space, block) && !snug_port_in_interrupt())) {
        lock();

        struct snug_bins *const bins = snug_heap.bins;
        if (SNUG_LIKELY(bins && has_header(space, block) && is_in_use(*snug_header_of(block)))) {
            join_and_list(space, bins, block, snug_size_of(space, block, *snug_header_of(block)));
            unlock();
            return;
        }
        unlock();
    }
    if (pointer) {
        free_with_care(block);
    }
}
