/* Marking cells and rewriting their slots, through the collector's own enumeration of slots. */
#define EXTENDED 1
#include "phases/slots.h"
#include "pool.h"

/* The enumeration hands `pass` back to the three functions that this file defines for it. */
struct cell_pass {
    struct pass pass;
    /* Marking. */
    struct snug_slab *slab;
    const struct snug_visitor *marker;
    /* Rewriting: each slot stands for those at its offset in the cells of `run_bytes` bytes. */
    const struct snug_rewrite *rewrite;
    size_t cell_bytes, run_bytes;
};

/* ---- Marking ---- */

/* Returns whether any of `bits` is newly reached. */
SNUG_INLINE bool reach_bits(struct snug_group *group, uint32_t bits)
{
    bits &= group->used & ~group->marked;
    group->marked |= bits;
    group->used ^= bits;
    return bits;
}

SNUG_INLINE bool reach_cell(const struct snug_slab *slab, size_t index)
{
    return index < slab->capacity && reach_bits(snug_group_of(slab, index), snug_cell_bit(index));
}

bool snug_pool_reach(uintptr_t object, uintptr_t address, bool pin)
{
    struct snug_slab *const slab = (struct snug_slab *)object;
    const size_t index = snug_cell_index(slab, address);
    bool reached = reach_cell(slab, index);

    /* A scanned word on a boundary may be a pointer just past the end of the cell before. */
    if (pin && address == snug_cell_at(slab, index)) {
        reached |= reach_cell(slab, index - 1);
    }
    /* This is how a collection shows a slab that has holds. */
    if (SNUG_UNLIKELY(address == object)) {
        for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
            reached |= reach_bits(&snug_groups(slab)[i], snug_groups(slab)[i].held);
        }
    }
    if (!reached || slab->queued) {
        return false;
    }
    slab->queued = true;
    return true;
}

SNUG_INLINE bool may_be_in_heap(uintptr_t word)
{
    return snug_in_space(&snug_heap.space, word) || (word && snug_heap.space.next);
}

SNUG_HOT void mark_slot(struct pass *pass, uintptr_t pointer)
{
    const struct cell_pass *const cells = (const struct cell_pass *)pass;
    const struct snug_slab *const slab = cells->slab;

    if (pointer - snug_cell_at(slab, 0) < cells->run_bytes) {
        reach_cell(slab, snug_cell_index(slab, pointer));
    } else if (may_be_in_heap(pointer)) {
        void *slot = (void *)pointer;

        cells->marker->slots(&slot, &slot + 1);
    }
}

SNUG_HOT void mark_word(struct pass *pass, uintptr_t word)
{
    if (may_be_in_heap(word)) {
        const snug_word copy = word;

        ((const struct cell_pass *)pass)->marker->words(&copy, &copy + 1);
    }
}

void snug_pool_trace(struct snug_slab *slab, const struct snug_visitor *marker)
{
    const size_t cell_bytes = snug_cell_bytes(slab);
    const size_t count = snug_group_count(slab->capacity);
    const uint32_t kind = slab->kind;
    struct snug_group *const groups = snug_groups(slab);
    struct cell_pass cells;

    cells.slab = slab;
    cells.marker = marker;
    cells.run_bytes = slab->capacity * cell_bytes;
    /* Round the groups, until a whole turn finds nothing to trace. */
    for (size_t i = 0, idle = 0; idle < count;) {
        const uint32_t grey = groups[i].marked & ~groups[i].used;

        if (!grey) {
            idle++;
            i = i + 1 < count ? i + 1 : 0;
            continue;
        }
        if (!pace(PACE_SEARCH)) {
            return;
        }

        const uintptr_t cell =
            snug_cell_at(slab, i * SNUG_GROUP_CELLS + (size_t)__builtin_ctz(grey));
        idle = 0;
        groups[i].used |= grey & -grey;
        each_pointer(&cells.pass, MARKING, cell, kind, cell + cell_bytes);
    }
    slab->queued = false;
}

/* ---- Rewriting ---- */

SNUG_HOT void update_slot(const struct pass *pass, snug_word *slot)
{
    const struct cell_pass *const cells = (const struct cell_pass *)pass;
    const struct snug_rewrite *const rewrite = cells->rewrite;
    const uintptr_t from = rewrite->from, vacated = rewrite->vacated;
    const size_t bytes = rewrite->bytes, vacated_bytes = rewrite->vacated_bytes;
    const size_t step = cells->cell_bytes;
    const uintptr_t end = (uintptr_t)slot + cells->run_bytes;

    do {
        const uintptr_t pointer = *slot;

        if (pointer - from < bytes) {
            if (SNUG_LIKELY(pointer - vacated < vacated_bytes)) {
                *slot = snug_forwarded(pointer);
            } else {
                rewrite->visitor->slots((void **)slot, (void **)slot + 1);
            }
        }
        slot = (snug_word *)((uintptr_t)slot + step);
    } while ((uintptr_t)slot != end);
    pace((int32_t)(cells->run_bytes > step ? SNUG_GROUP_CELLS * PACE_WORD : 0));
}

static SNUG_NOINLINE void rewrite_run(const struct snug_rewrite *rewrite, uintptr_t first,
                                      uint32_t header, size_t each_bytes, size_t count)
{
    struct cell_pass cells;

    cells.rewrite = rewrite;
    cells.cell_bytes = each_bytes;
    cells.run_bytes = each_bytes * count;
    each_pointer(&cells.pass, UPDATING, first, header, first + each_bytes);
}

static void rewrite_cells(const struct snug_slab *slab, const struct snug_rewrite *rewrite)
{
    for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
        for (uint32_t bits = snug_groups(slab)[i].used; bits;) {
            const uint32_t after = bits + (bits & -bits); /* carries through the lowest run */
            const size_t first = (size_t)__builtin_ctz(bits);
            const size_t end = after ? (size_t)__builtin_ctz(after) : SNUG_GROUP_CELLS;

            pace(PACE_OBJECT);
            rewrite_run(rewrite, snug_cell_at(slab, i * SNUG_GROUP_CELLS + first), slab->kind,
                        snug_cell_bytes(slab), end - first);
            bits &= after;
        }
    }
}

void snug_pool_rewrite(uintptr_t object, size_t size, const struct snug_rewrite *rewrite)
{
    const uint32_t header = *snug_header_of(object);

    if (snug_is_slab(header)) {
        rewrite_cells((const struct snug_slab *)object, rewrite);
    } else if ((header & SNUG_TYPE_MASK) != SNUG_KIND_BYTES && size > sizeof(snug_word)) {
        rewrite_run(rewrite, object, header, snug_words_end(object, size) - object, 1);
    }
}

void snug_pool_update(struct snug_slab *slab, const struct snug_visitor *updater)
{
    const struct snug_space *const space = &snug_heap.space;
    struct snug_rewrite rewrite = {1, SIZE_MAX, 0, 0, updater};

    if (snug_heap.collecting && !snug_extras.reorder) {
        if (snug_extras.moved_bytes == snug_pool_moved_bytes) {
            return; /* the slide itself moves nothing */
        }
        if (!space->next) {
            rewrite.from = space->first_gap;
            rewrite.bytes = snug_space_end(space) - space->first_gap;
        }
    }
    rewrite_cells(slab, &rewrite);
}
