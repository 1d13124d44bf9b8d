/* Marking: depth first, with a bounded stack. It clears bits of `unreached`, and writes to no
 * object unless that stack overflows. */
#include "collect.h"

#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

#define STACK_FULL (snug_heap.mark_stack + SNUG_MARK_STACK_DEPTH)
#define STACK_HALF_FULL (snug_heap.mark_stack + SNUG_MARK_STACK_DEPTH / 2)

/* Marks the item that `address` lies in. Returns its start if it is to be traced, or else 0. */
static SNUG_APART snug_address reach_inside(struct snug_space *space, snug_address address,
                                            bool declared)
{
    const snug_address item = snug_search_start(space, address);
    const uint32_t header = *snug_header_of(item);
    const bool is_new = !snug_is_reached(space, item);

    (void)snug_pace(12);
    if (snug_is_free(header)) {
        return 0;
    }
    snug_keep(space, item);
    if (snug_kind(header) == SNUG_KIND_CELLS) {
        return snug_cell_hooks(item)->reach(item, address, declared) ? item : 0;
    }
    return is_new && header >= SNUG_KIND_FREE ? item : 0;
}

/* The same, for the usual pointer to a start. Returns whether `*word` is now one to trace. */
SNUG_STEP bool reach(struct snug_space *space, struct snug_block *blocks, snug_address *word,
                     bool declared)
{
    struct snug_block *const block = &blocks[*word / SNUG_BLOCK_BYTES];
    const uint32_t bit = snug_bit_of(*word);
    const uint32_t unreached = block->unreached;

    if (SNUG_UNLIKELY(!(unreached & bit))) {
        return SNUG_UNLIKELY(!(block->starts & bit)) &&
               (*word = reach_inside(space, *word, declared)) != 0;
    }
    block->unreached = unreached ^ bit;
    *word &= -(snug_address)SNUG_GRANULE_BYTES;
    return *snug_header_of(*word) >= SNUG_KIND_FREE;
}

/* The words that the inner loop reads in one object: the first two members of a type record. */
struct shape {
    intptr_t last_word; /* negative for none */
    uint32_t slots;
};

enum {
    NOTHING_TO_READ = -1,
    TOO_LONG = -2
};

/* The inner loop looks only for pointers into the first space. */
static void reach_other_spaces(snug_address object, const struct shape *shape)
{
    for (struct snug_space *space = snug_heap.space.next; space; space = space->next) {
        for (intptr_t i = shape->last_word; i >= 0; i--) {
            snug_address word = ((const snug_word *)object)[i];

            if (SNUG_LIKELY(!snug_in_window(space, word))) {
                continue;
            }

            const bool declared = shape->slots << i >> 31;
            if (!declared && !(shape->slots & SNUG_SCANS_OTHER_WORDS)) {
                continue;
            }
            snug_heap.saw_scanned_word |= !declared;
            if ((word = reach_inside(space, word, declared)) && snug_heap.mark_top == STACK_FULL) {
                snug_leave_grey(word);
            } else if (word) {
                *++snug_heap.mark_top = word;
            }
        }
    }
}

/* For any item but the usual one, which is one object of a simple type in a heap of one space. */
static SNUG_FAST void find_shape(snug_address item, struct shape *shape)
{
    const uint32_t header = *snug_header_of(item);
    const uint32_t kind = snug_kind(header);

    shape->last_word = TOO_LONG;
    if (header - SNUG_KIND_DECLARED < snug_heap.simple_kinds) {
        const struct snug_type *const type = snug_numbered_type(snug_heap.types, header);

        *shape = (struct shape){type->last_word, (uint32_t)type->slots};
    } else if (kind == SNUG_KIND_REFS || kind == SNUG_KIND_UNTYPED) {
        const snug_address last = item + (SNUG_SIMPLE_WORDS + 1) * sizeof(snug_word);
        const snug_address end = snug_end_within(snug_space_of(item), item, last);

        if (end && end <= last) {
            shape->last_word = (intptr_t)((end - item) / sizeof(snug_word)) - 2;
            shape->slots = kind == SNUG_KIND_REFS ? ~0U : SNUG_SCANS_OTHER_WORDS;
        }
    } else if (!snug_holds_pointers(header)) {
        shape->last_word = NOTHING_TO_READ;
        if (kind == SNUG_KIND_FREE) {
            snug_drop(snug_space_of(item), item); /* a stale word keeps no filler (SWEPT) */
        }
    }
    if (snug_heap.space.next) {
        reach_other_spaces(item, shape);
    }
}

/* Steps `*i` down to the next word of `object` that points into the window. */
SNUG_STEP SNUG_UNCHECKED_READS bool next_pointer(snug_address object, intptr_t *i,
                                                 snug_address *word, snug_address from, size_t span)
{
    for (;;) {
        SNUG_OPAQUE(*i);
        SNUG_UNROLL(4)
        for (int step = 0; step < 4; step++) {
            *word = ((const snug_word *)object)[*i];
            if (SNUG_UNLIKELY(*word - from < span)) {
                return true;
            }
            if (SNUG_UNLIKELY(--*i < 0)) {
                return false;
            }
            SNUG_OPAQUE(*i);
        }
    }
}

/* Traces the objects on the mark stack and, whenever that is empty, the next old object from `old`
 * down. Stops early at one that is too long for this loop, and returns it; else returns 0. */
static SNUG_FAST SNUG_UNCHECKED_READS snug_address trace_short(snug_address old)
{
    struct snug_space *const space = &snug_heap.space;
    struct snug_block *const blocks = space->blocks;
    const snug_address from = space->from;
    const size_t span = space->span;
    const uint32_t usual_kinds = space->next ? 0 : snug_heap.simple_kinds;
    snug_address *top = snug_heap.mark_top;
    int32_t credit = snug_heap.credit;
    snug_address object;

    for (;;) {
        struct shape shape;
        uint32_t header;
        snug_address word;

        if ((object = *top)) {
            top--;
            header = *snug_header_of(object);
        } else if (SNUG_LIKELY((intptr_t)(old - from) > 0)) {
            object = old;
            header = *snug_header_of(object);
            old -= snug_field_bytes(header) + SNUG_GRANULE_BYTES;
        } else {
            break;
        }
        if (SNUG_LIKELY(header - SNUG_KIND_DECLARED < usual_kinds)) {
            const struct snug_type *type = snug_numbered_type(snug_heap.types, header);

            SNUG_OPAQUE(type);
            shape = (struct shape){type->last_word, (uint32_t)type->slots};
        } else {
            struct shape found;

            snug_heap.mark_top = top;
            find_shape(object, &found);
            top = snug_heap.mark_top;
            shape = found;
            credit -= 4;
            if (shape.last_word == TOO_LONG) {
                break;
            }
            if (shape.last_word < 0) {
                continue;
            }
        }
        if (!snug_spend(&credit, (int32_t)shape.last_word + 3)) {
            top = snug_heap.mark_stack;
            object = 0;
            break;
        }
        for (intptr_t i = shape.last_word; next_pointer(object, &i, &word, from, span);) {
            const bool declared = (int32_t)(shape.slots << i) < 0;

            if (SNUG_LIKELY(declared) ||
                (shape.slots & SNUG_SCANS_OTHER_WORDS && (snug_heap.saw_scanned_word = true))) {
                if (!reach(space, blocks, &word, declared)) {
                    /* It is plain bytes, or was marked before. */
                } else if (SNUG_LIKELY(top != STACK_FULL)) {
                    *++top = word;
                } else {
                    snug_leave_grey(word);
                }
            }
            if (--i < 0) {
                break;
            }
        }
    }
    snug_heap.mark_top = top;
    snug_heap.credit = credit;
    snug_heap.next_old = old;
    return object;
}

/* Makes room on the stack in the middle of a long range. So that the C stack is bounded too, any
 * long object that it meets waits for a rescan. */
static SNUG_APART void empty_stack(void)
{
    const snug_address next_old = snug_heap.next_old;

    for (snug_address object; (object = trace_short(snug_heap.space.base));) {
        snug_leave_grey(object);
    }
    snug_heap.next_old = next_old;
}

static SNUG_FAST SNUG_UNCHECKED_READS void
mark_into(struct snug_space *space, const snug_word *slot, const snug_word *end, bool declared)
{
    struct snug_block *const blocks = space->blocks;
    const snug_address from = space->from;
    const size_t span = space->span;

    SNUG_UNROLL(2)
    for (; slot != end; slot++) {
        snug_address word = *slot;

        if (SNUG_UNLIKELY(word - from >= span) ||
            SNUG_LIKELY(!reach(space, blocks, &word, declared))) {
            continue;
        }
        if ((*++snug_heap.mark_top = word, snug_heap.mark_top > STACK_HALF_FULL)) {
            empty_stack();
        }
    }
}

SNUG_STEP void mark_range(const snug_word *from, const snug_word *to, bool declared)
{
    while (from < to) {
        const int32_t count = to - from < snug_heap.batch ? (int32_t)(to - from) : snug_heap.batch;

        if (!snug_pace(count)) {
            return;
        }
        SNUG_EACH_SPACE(space) {
            mark_into(space, from, from + count, declared);
        }
        from += count;
    }
}

static void mark_words(const snug_word *from, const snug_word *to)
{
    mark_range(from, to, false);
}

static void mark_slots(snug_word *from, snug_word *to)
{
    mark_range(from, to, true);
}

const struct snug_visitor snug_marker = {.words = mark_words, .slots = mark_slots};

/* A slide looks for pins among the objects only if marking found one there. */
static SNUG_UNCHECKED_READS void mark_words_of_object(const snug_word *from, const snug_word *to)
{
    while (from < to && !snug_heap.saw_scanned_word && snug_pace(1)) {
        snug_heap.saw_scanned_word = snug_space_of(*from) != NULL;
        from += !snug_heap.saw_scanned_word;
    }
    mark_words(from, to);
}

void snug_drain(void)
{
    static const struct snug_visitor marker = {.words = mark_words_of_object, .slots = mark_slots};

    do {
        for (snug_address object; (object = trace_short(snug_heap.next_old));) {
            const snug_address end = snug_search_end(snug_space_of(object), object);

            snug_visit_pointers(&marker, *snug_header_of(object), object, end - SNUG_HEADER_BYTES);
            (void)snug_pace(8);
        }
    } while (snug_rescan());
}

/* Copies `starts` to `unreached`, as far as `mask` lets it. */
static SNUG_FAST void reset_marks(struct snug_block *block, const struct snug_block *end,
                                  uint32_t mask)
{
    while (block < end) {
        const struct snug_block *const stop =
            end - block > snug_heap.batch * 4L ? block + snug_heap.batch * 4 : end;

        if (!snug_pace((int32_t)(stop - block) / 4 + 1)) {
            return;
        }
        for (; mask && block + 8 <= stop; block += 8) {
            SNUG_UNROLL(8)
            for (int i = 0; i < 8; i++) {
                ((volatile struct snug_block *)block)[i].unreached = block[i].starts;
            }
        }
        SNUG_UNROLL(1)
        for (; block < stop; block++) {
            block->unreached = block->starts & mask;
        }
    }
}

void snug_unmark_all(void)
{
    SNUG_EACH_SPACE(space) {
        const snug_address end = snug_young_end(space);
        struct snug_block *const last = snug_block_of(space, end);

        space->from = space->base;
        space->span = end - space->base;
        reset_marks(snug_block_of(space, space->base), last, ~0U);
        last->unreached = last->starts & snug_bits_before(end);
        /* Old objects count as reached, from their first minor collection on. */
        if (!snug_heap.old.rounds) {
            reset_marks(last + 1, snug_block_of(space, space->end) + 1, 0);
        }
    }
    snug_heap.saw_scanned_word = false;
    snug_heap.mark_top = snug_heap.mark_stack;
    snug_heap.next_old =
        snug_heap.effort == SNUG_MINOR ? snug_heap.old.chain : snug_heap.space.base;
}

bool snug_mark(void)
{
    SNUG_ASSERT_LOCKED();
    snug_unmark_all();
    if (snug_pace(0)) {
        snug_notify(SNUG_ON_KEEP);
        snug_visit_roots(&snug_marker);
        snug_drain();
    }
    if (snug_heap.phase == SNUG_GIVING_WAY) {
        return false;
    }
    snug_heap.phase = SNUG_RECLAIMING;
    snug_notify(SNUG_ON_MARKED);
    snug_notify(SNUG_ON_SETTLE);
    return true;
}
