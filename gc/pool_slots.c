/* Marking cells and rewriting their slots, through the collector's own enumeration of slots. */
#define EXTENDED 1
#include "phases/slots.h"
#include "pool.h"

enum {
    CELL_STACK_DEPTH = 16
};

/* The enumeration hands `pass` back to the functions that this file defines for it. */
struct tracer {
    struct pass pass;
    const struct snug_visitor *marker;
    const struct snug_slab *slab; /* the last that a slot led into */
    uintptr_t *stack_end;         /* of cells of that kind, which count as traced already */
};

/* Each slot stands for those at its offset in all the cells of a run. */
struct rewriter {
    struct pass pass;
    const struct snug_rewrite *rewrite;
    size_t cell_bytes, count;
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

    /* The slabs of pools have been checked, but this could be any object with a damaged header. */
    if (SNUG_UNLIKELY(!snug_is_whole_slab(slab))) {
        snug_damaged(object);
    }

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

SNUG_INLINE bool may_be_in_heap(const struct pass *pass, uintptr_t word)
{
    return word - pass->base < pass->bytes || (word && snug_heap.space.next);
}

/* The slab of the tracer's kind that `pointer` lies in, or NULL; also if it is in another bank. */
SNUG_INLINE const struct snug_slab *like_slab(const struct tracer *tracer, uintptr_t pointer)
{
    const struct snug_slab *slab = tracer->slab;

    if (pointer - (uintptr_t)slab < snug_small_size(*snug_header_of((uintptr_t)slab))) {
        return slab;
    }
    if (pointer - tracer->pass.base >= tracer->pass.bytes) {
        return NULL;
    }
    pace(PACE_SEARCH);

    const uintptr_t object = snug_find_start(&snug_heap.space, pointer);
    if (!object) {
        return NULL;
    }

    const uint32_t header = *snug_header_of(object);
    slab = (const struct snug_slab *)object;
    if (!snug_is_slab(header) || slab->kind != tracer->slab->kind) {
        return NULL;
    }
    /* An unmarked one is left to the marker, so that this never marks a slab. */
    return header & SNUG_MARKED ? slab : NULL;
}

/* A short cut for the usual case, where cells lead to cells of their own pool. */
SNUG_HOT void mark_slot(struct pass *pass, uintptr_t pointer)
{
    struct tracer *const tracer = (struct tracer *)pass;

    if (!may_be_in_heap(pass, pointer)) {
        return;
    }

    const struct snug_slab *const slab =
        pass->top == tracer->stack_end ? NULL : like_slab(tracer, pointer);
    if (!slab) {
        void *slot = (void *)pointer;

        tracer->marker->slots(&slot, &slot + 1);
        return;
    }

    const size_t index = snug_cell_index(slab, pointer);
    tracer->slab = slab;
    if (index < slab->capacity) {
        struct snug_group *const group = snug_group_of(slab, index);

        if (group->used & ~group->marked & snug_cell_bit(index)) {
            group->marked |= snug_cell_bit(index);
            *pass->top++ = snug_cell_at(slab, index);
        }
    }
}

SNUG_HOT void mark_word(struct pass *pass, uintptr_t word)
{
    if (may_be_in_heap(pass, word)) {
        const snug_word copy = word;

        ((const struct tracer *)pass)->marker->words(&copy, &copy + 1);
    }
}

/* Traces `cell`, and those that the short cut finds from it. */
static SNUG_NOINLINE void trace_from(const struct snug_slab *slab, uintptr_t cell,
                                     const struct snug_visitor *marker)
{
    const struct snug_type *const type = snug_type_of(cell, slab->kind);
    const uint32_t only_slots = type->stride_bytes && !type->scanned ? type->declared : 0;
    uintptr_t stack[CELL_STACK_DEPTH];
    struct tracer tracer = {begin_pass(), marker, slab, stack + CELL_STACK_DEPTH};

    for (tracer.pass.top = stack; pace(PACE_OBJECT); cell = *--tracer.pass.top) {
        if (SNUG_FOR_SPEED && SNUG_LIKELY(only_slots)) {
            each_bit(&tracer.pass, MARKING, (snug_word *)cell, only_slots);
        } else {
            each_pointer(&tracer.pass, MARKING, cell, slab->kind, cell + snug_cell_bytes(slab));
        }
        if (tracer.pass.top == stack) {
            break;
        }
    }
}

void snug_pool_trace(struct snug_slab *slab, const struct snug_visitor *marker)
{
    struct snug_group *const first = snug_groups(slab);
    const struct snug_group *const end = first + snug_group_count(slab->capacity);

    /* If tracing leaves work in a group that this has passed, it also queues the slab again. */
    slab->queued = false;
    for (struct snug_group *group = first; group != end; group++) {
        for (uint32_t grey; (grey = group->marked & ~group->used);) {
            if (!pace(PACE_SEARCH)) {
                return;
            }
            group->used |= grey & -grey;
            trace_from(slab,
                       snug_cell_at(slab, (size_t)(group - first) * SNUG_GROUP_CELLS +
                                              (size_t)__builtin_ctz(grey)),
                       marker);
        }
    }
}

/* ---- Rewriting ---- */

/* The slide's own rule, for a slot that points into the first space. */
SNUG_INLINE void follow_mover(snug_word *slot)
{
    const struct snug_space *const space = &snug_heap.space;
    const uintptr_t object = snug_find_start(space, *slot);
    const uint32_t header = object ? *snug_header_of(object) : 0;

    pace(PACE_SEARCH);
    if (header & SNUG_MOVES) {
        *slot += snug_mover_target(header, space->base, space->forward_shift) - object;
    }
}

static SNUG_NOINLINE void rewrite_by_search(snug_word *slot, const struct snug_visitor *visitor)
{
    if (visitor) {
        visitor->slots((void **)slot, (void **)slot + 1);
    } else {
        follow_mover(slot);
    }
}

/* Returns the slot `step` bytes on. */
SNUG_INLINE snug_word *rewrite_one(const struct snug_rewrite *rewrite, snug_word *slot, size_t step)
{
    const uintptr_t pointer = *slot;

    if (SNUG_UNLIKELY(pointer - rewrite->from < rewrite->bytes)) {
        if (SNUG_LIKELY(pointer - rewrite->vacated < rewrite->vacated_bytes)) {
            *slot = snug_forwarded(pointer);
        } else {
            rewrite_by_search(slot, rewrite->visitor);
        }
    }
    return (snug_word *)((uintptr_t)slot + step);
}

/* `count` slots, `step` bytes apart. Not inlined, so that the loop has the registers to itself. */
static SNUG_NOINLINE void rewrite_column(const struct snug_rewrite *rewrite, snug_word *slot,
                                         size_t step, size_t count)
{
    /* A local, which no store to a slot can change. */
    const struct snug_rewrite copy = {rewrite->from, rewrite->bytes, rewrite->vacated,
                                      rewrite->vacated_bytes, rewrite->visitor};

    pace((int32_t)count * PACE_WORD);
    for (; SNUG_FOR_SPEED && count >= 4; count -= 4) {
        slot = rewrite_one(&copy, slot, step);
        slot = rewrite_one(&copy, slot, step);
        slot = rewrite_one(&copy, slot, step);
        slot = rewrite_one(&copy, slot, step);
    }
    for (; count; count--) {
        slot = rewrite_one(&copy, slot, step);
    }
}

SNUG_HOT void update_slot(const struct pass *pass, snug_word *slot)
{
    const struct rewriter *const rewriter = (const struct rewriter *)pass;
    const struct snug_rewrite *const rewrite = rewriter->rewrite;

    if (rewriter->count > 1 || *slot - rewrite->from < rewrite->bytes) {
        rewrite_column(rewrite, slot, rewriter->cell_bytes, rewriter->count);
    }
}

static SNUG_NOINLINE void rewrite_run(const struct snug_rewrite *rewrite, struct snug_cell_run run,
                                      uint32_t header, size_t each_bytes)
{
    struct rewriter rewriter = {begin_pass(), rewrite, each_bytes, run.count};

    each_pointer(&rewriter.pass, UPDATING, run.first, header, run.first + each_bytes);
}

static void rewrite_cells(const struct snug_slab *slab, const struct snug_rewrite *rewrite)
{
    for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
        for (uint32_t bits = snug_groups(slab)[i].used; bits;) {
            pace(PACE_OBJECT);
            rewrite_run(rewrite, snug_take_cell_run(slab, i, &bits), slab->kind,
                        snug_cell_bytes(slab));
        }
    }
}

void snug_pool_rewrite(uintptr_t object, size_t size, const struct snug_rewrite *rewrite)
{
    const uint32_t header = *snug_header_of(object);

    if (snug_is_slab(header)) {
        rewrite_cells((const struct snug_slab *)object, rewrite);
    } else if ((header & SNUG_TYPE_MASK) != SNUG_KIND_BYTES && size > sizeof(snug_word)) {
        rewrite_run(rewrite, (struct snug_cell_run){object, 1}, header,
                    snug_words_end(object, size) - object);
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
            rewrite.visitor = NULL;
        }
    }
    rewrite_cells(slab, &rewrite);
}
