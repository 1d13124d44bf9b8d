/* Marking: depth first, with a bounded stack. It clears bits of `unreached`, and writes to no
 * object unless that stack overflows. */
#include "reach.h"

#include "../heap/pace.h"
#include "../heap/roots.h"
#include "../heap/search.h"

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

/* `item` may be 0. */
static SNUG_APART void push(snug_address item)
{
    if (item && snug_heap.mark_top == STACK_FULL) {
        snug_leave_grey(item);
    } else if (item) {
        *++snug_heap.mark_top = item;
    }
}

/* Where tracing has got to: `object` has still to have its words from `i` down read. */
struct place {
    snug_address object;
    intptr_t i;
    uint32_t slots; /* as in a type record */
};

/* Marks what `at` points to in the first space, and pushes it. Returns false, with `i` at the word,
 * if one points into an item or overfills the stack. */
SNUG_STEP SNUG_UNCHECKED_READS bool trace_words(struct place *at, struct window window,
                                                snug_address **top)
{
    snug_address word;

    do {
        if (!next_pointer(at->object, &at->i, &word, window.from, window.span)) {
            break;
        }
        if (SNUG_UNLIKELY((int32_t)(at->slots << at->i) >= 0)) {
            __asm__ volatile("" : "+r"(at->slots)); /* or this test is made for every object */
            if (!(at->slots & SNUG_SCANS_OTHER_WORDS)) {
                continue;
            }
            snug_heap.saw_scanned_word = true;
        }

        const enum reach reach = reach_start(window.blocks, &word);
        if (reach == NOTHING_NEW) {
            continue;
        }
        if (SNUG_UNLIKELY(reach == INSIDE)) {
            return false;
        }
        *++*top = word;
        if (SNUG_UNLIKELY(*top > STACK_FULL)) {
            return false;
        }
    } while (--at->i >= 0);
    return true;
}

/* Readies `at` for an object of a simple type, and returns false for any other. It trusts a header
 * to name a type: a damaged one can cost no more reads than there is credit. */
SNUG_STEP bool shape_by_type(const struct snug_type *types, struct place *at, uint32_t header)
{
    if (SNUG_UNLIKELY((int32_t)header < (int32_t)SNUG_KIND_DECLARED) ||
        (SNUG_ASSERTS && header - SNUG_KIND_DECLARED >= snug_heap.simple_kinds)) {
        return false;
    }
    types = snug_numbered_type(types, header);
    SNUG_OPAQUE(types);
    at->i = types->last_word;
    at->slots = (uint32_t)types->slots;
    return true;
}

/* The same for a short reference array or untyped object. */
SNUG_STEP bool shape_by_map(const struct snug_block *blocks, struct place *at, uint32_t header)
{
    if (header - SNUG_KIND_REFS >= SNUG_KIND_CELLS - SNUG_KIND_REFS) {
        return false;
    }

    const struct snug_block *const block = &blocks[at->object / SNUG_BLOCK_BYTES];
    const uint32_t index = at->object / SNUG_GRANULE_BYTES % 32;
    const uint32_t later = block[0].starts << 1 << index | block[1].starts >> (31 - index);
    const uint32_t bytes = (snug_port_leading_zeros(later | 1) + 1) * SNUG_GRANULE_BYTES;

    at->i = (intptr_t)(bytes / sizeof(snug_word)) - 2;
    at->slots = header < SNUG_KIND_UNTYPED ? ~0U : SNUG_SCANS_OTHER_WORDS;
    return (uintptr_t)at->i < SNUG_SIMPLE_WORDS - 1;
}

enum {
    OBJECT_STEPS = 3, /* beside one for each word after the first */
    MOST_STEPS = SNUG_SIMPLE_WORDS + OBJECT_STEPS,
};

/* The inner loop, which calls nothing so that it has every register. It stops before an object that
 * needs more than it can do or afford; or at a word that does, which `*stopped` then tells. Returns
 * the credit that is left, which has wrapped if it ran out. */
static SNUG_FAST SNUG_UNCHECKED_READS uintptr_t trace_stack(struct place *stopped, uintptr_t credit)
{
    const struct window window = window_of(&snug_heap.space);
    const struct snug_type *const types = snug_heap.types;
    snug_address *top = snug_heap.mark_top;

    for (struct place at; (at.object = *top);) {
        const uint32_t header = *snug_header_of(at.object);

        if (!(shape_by_type(types, &at, header) || shape_by_map(window.blocks, &at, header)) ||
            SNUG_UNLIKELY(
                __builtin_sub_overflow(credit, (uintptr_t)at.i + OBJECT_STEPS, &credit))) {
            break;
        }
        top--;
        if (!trace_words(&at, window, &top)) {
            *stopped = at;
            break;
        }
    }
    snug_heap.mark_top = top;
    return credit;
}

/* What trace_words does, for any word and any space. */
static void trace_words_slowly(const struct place *at, struct snug_space *space)
{
    for (intptr_t i = at->i; i >= 0; i--) {
        const snug_address word = ((const snug_word *)at->object)[i];
        const bool declared = at->slots << i >> 31;

        if (snug_in_window(space, word) && (declared || at->slots & SNUG_SCANS_OTHER_WORDS)) {
            snug_heap.saw_scanned_word |= !declared;
            push(reach_inside(space, word, declared));
        }
    }
}

/* Traces from the stack, which is not empty. Returns false if it leaves on top an item that the
 * inner loop cannot trace. That sees only the first space, so it is no use if there are more. */
static bool trace_some(void)
{
    const snug_address item = *snug_heap.mark_top;
    struct place at = {item, -1, 0};

    if (snug_heap.space.next) {
        const uint32_t header = *snug_header_of(item);

        if (header - SNUG_KIND_DECLARED >= snug_heap.simple_kinds) {
            return false;
        }
        (void)shape_by_type(snug_heap.types, &at, header);
        snug_heap.mark_top--;
        SNUG_EACH_SPACE(space) {
            trace_words_slowly(&at, space);
        }
        return true;
    }

    const uintptr_t lent = snug_heap.credit > MOST_STEPS ? (uintptr_t)snug_heap.credit : MOST_STEPS;
    const uintptr_t left = trace_stack(&at, lent);

    snug_heap.credit -= (int32_t)(left > lent ? lent : lent - left);
    if (at.i < 0) {
        /* A kind that names no type can ask for more credit than there ever is. */
        return left > lent && *snug_heap.mark_top != item;
    }
    if (snug_heap.mark_top > STACK_FULL) {
        snug_leave_grey(*snug_heap.mark_top--);
    }
    trace_words_slowly(&at, &snug_heap.space);
    return true;
}

/* Empties the stack and returns 0; or stops at an object that is not short, and returns that. */
static snug_address trace_short(void)
{
    while (*snug_heap.mark_top && snug_pace(4)) {
        if (trace_some() || !*snug_heap.mark_top) {
            continue;
        }

        const snug_address item = *snug_heap.mark_top--;
        const uint32_t header = *snug_header_of(item);
        if (snug_holds_pointers(header)) {
            return item;
        }
        if (snug_is_free(header)) {
            snug_drop(snug_space_of(item), item); /* a stale word keeps no filler (SWEPT) */
        }
    }
    snug_heap.mark_top = snug_heap.mark_stack;
    return 0;
}

/* For the middle of a long range. So that the C stack is bounded too, any long object that this
 * meets waits for a rescan. */
static SNUG_APART void push_and_make_room(snug_address item)
{
    push(item);
    if (snug_heap.mark_top > STACK_HALF_FULL) {
        while ((item = trace_short())) {
            snug_leave_grey(item);
        }
    }
}

SNUG_STEP void mark_word(struct snug_space *space, struct window window, snug_address word,
                         bool declared)
{
    const enum reach reach = reach_start(window.blocks, &word);

    if (SNUG_UNLIKELY(reach != NOTHING_NEW)) {
        push_and_make_room(reach == INSIDE ? reach_inside(space, word, declared) : word);
    }
}

/* Most slots point into the heap, and most other words do not, so each has a loop of its own. */
static SNUG_FAST void mark_slots_into(struct snug_space *space, const snug_word *slot,
                                      intptr_t count)
{
    const struct window window = window_of(space);
    const snug_word *const end = slot + count;

    SNUG_UNROLL(2)
    for (; slot != end; slot++) {
        if (SNUG_LIKELY(*slot - window.from < window.span)) {
            mark_word(space, window, *slot, true);
        }
    }
}

static SNUG_FAST SNUG_UNCHECKED_READS void mark_words_into(struct snug_space *space,
                                                           const snug_word *from, intptr_t i)
{
    const struct window window = window_of(space);
    snug_address word;

    while (--i >= 0 && next_pointer((snug_address)from, &i, &word, window.from, window.span)) {
        snug_heap.saw_scanned_word |= snug_heap.is_in_object;
        mark_word(space, window, word, false);
    }
}

static void mark_range(const snug_word *from, const snug_word *to,
                       void (*mark_into)(struct snug_space *, const snug_word *, intptr_t))
{
    while (from < to) {
        const int32_t count = to - from < snug_heap.batch ? (int32_t)(to - from) : snug_heap.batch;

        if (!snug_pace(count)) {
            return;
        }
        SNUG_EACH_SPACE(space) {
            mark_into(space, from, count);
        }
        from += count;
    }
}

static void mark_words(const snug_word *from, const snug_word *to)
{
    mark_range(from, to, mark_words_into);
}

static void mark_slots(snug_word *from, snug_word *to)
{
    mark_range(from, to, mark_slots_into);
}

const struct snug_visitor snug_marker = {.words = mark_words, .slots = mark_slots};

void snug_drain(void)
{
    snug_heap.is_in_object = true;
    do {
        for (snug_address object; (object = trace_short());) {
            const snug_address end = snug_search_end(snug_space_of(object), object);

            snug_visit_pointers(&snug_marker, *snug_header_of(object), object,
                                end - SNUG_HEADER_BYTES);
            (void)snug_pace(8);
        }
    } while (snug_push_old() || snug_rescan());
    snug_heap.is_in_object = false;
}

/* Copies `starts` to `unreached`. */
static SNUG_FAST void reset_marks(volatile struct snug_block *block, size_t count)
{
    SNUG_UNROLL(1)
    for (; count % 8; count--, block++) {
        block->unreached = block->starts;
    }
    for (; count; count -= 8, block += 8) {
        SNUG_UNROLL(8)
        for (int i = 0; i < 8; i++) {
            block[i].unreached = block[i].starts;
        }
    }
}

void snug_unmark_all(void)
{
    const size_t most = (size_t)snug_heap.batch / 2 * 8;

    SNUG_EACH_SPACE(space) {
        const snug_address end = snug_young_end(space);
        struct snug_block *block = snug_block_of(space, space->base);
        struct snug_block *const last = snug_block_of(space, end);

        space->from = space->base;
        space->span = end - space->base;
        for (size_t count; block < last; block += count) {
            count = (size_t)(last - block) < most ? (size_t)(last - block) : most;
            if (!snug_pace((int32_t)count / 4)) {
                break;
            }
            reset_marks(block, count);
        }
        last->unreached = last->starts & snug_bits_before(end);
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
