/* Marking: depth first, with a bounded stack. It clears bits of `unreached`, and writes to no
 * object unless that stack overflows. */
#include "trace.h"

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

    if (!snug_pace(8) || snug_is_free(header)) {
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

static SNUG_FAST SNUG_UNCHECKED_READS uintptr_t trace_first_space(struct snug_place *stopped,
                                                                  uintptr_t credit)
{
    return trace_stack(window_of(&snug_heap.space), stopped, credit);
}

/* The inner loop has stopped at a word: it points into an item, or has overfilled the stack. */
static SNUG_APART void finish_object(const struct snug_place *at)
{
    if (snug_heap.mark_top > STACK_FULL) {
        snug_leave_grey(*snug_heap.mark_top--);
    }
    for (intptr_t i = at->i; i >= 0 && snug_heap.phase != SNUG_GIVING_WAY; i--) {
        const snug_address word = ((const snug_word *)at->object)[i];
        struct snug_space *const space = snug_space_of(word);
        const bool declared = at->slots << i >> 31;

        if (space && snug_in_window(space, word) &&
            (declared || at->slots & SNUG_SCANS_OTHER_WORDS)) {
            snug_heap.saw_scanned_word |= !declared;
            push(reach_inside(space, word, declared));
        }
    }
}

/* Empties the stack and returns 0; or stops at an object that is not short, and returns that. */
static SNUG_FAST snug_address trace_short(void)
{
    for (snug_address item; (item = *snug_heap.mark_top) && snug_pace(MOST_STEPS);) {
        struct snug_place stopped = {0, -1, 0};
        const uintptr_t lent = (uintptr_t)snug_heap.credit + MOST_STEPS;
        const uintptr_t left = (snug_heap.space.next ? snug_heap.bank_loops->trace
                                                     : trace_first_space)(&stopped, lent);

        snug_heap.credit = left > lent ? 0 : (int32_t)left;
        if (stopped.i >= 0) {
            finish_object(&stopped);
            continue;
        }
        /* A kind that names no type can ask for more credit than there ever is. */
        if (!*snug_heap.mark_top || (left > lent && *snug_heap.mark_top != item)) {
            continue;
        }
        item = *snug_heap.mark_top--;
        if (snug_holds_pointers(*snug_header_of(item))) {
            return item;
        }
        if (snug_is_free(*snug_header_of(item))) {
            snug_drop(snug_space_of(item), item); /* a stale word keeps no filler (SWEPT) */
        }
    }
    snug_heap.mark_top = snug_heap.mark_stack;
    return 0;
}

/* For the middle of a long range. So that the C stack is bounded too, any long object that this
 * meets waits for a rescan. Returns false if marking is giving way. */
static SNUG_APART bool push_and_make_room(snug_address item)
{
    push(item);
    if (snug_heap.mark_top > STACK_HALF_FULL) {
        while ((item = trace_short())) {
            snug_leave_grey(item);
        }
    }
    /* The rest of the range was paid for before any poll here. */
    return SNUG_LIKELY((snug_heap.credit -= 3) >= 0) || snug_pace(snug_heap.batch / 2);
}

SNUG_STEP bool mark_word(struct snug_space *space, struct window window, snug_address word,
                         bool declared)
{
    const enum reach reach = reach_start(window.blocks, &word);

    return SNUG_LIKELY(reach == NOTHING_NEW) ||
           push_and_make_room(reach == INSIDE ? reach_inside(space, word, declared) : word);
}

/* Most slots point into the heap, and most other words do not, so each has a loop of its own. */
static SNUG_FAST void mark_slots_into(struct snug_space *space, const snug_word *slot,
                                      intptr_t count)
{
    const struct window window = window_of(space);
    const snug_word *const end = slot + count;

    SNUG_UNROLL(2)
    for (; slot != end; slot++) {
        const snug_address word = *slot; /* once, since an interrupt may empty a queue's slot */

        if (SNUG_LIKELY(word - window.from < window.span) &&
            !mark_word(space, window, word, true)) {
            return;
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
        if (!mark_word(space, window, word, false)) {
            return;
        }
    }
}

static SNUG_FAST void mark_range(const snug_word *from, const snug_word *to,
                                 void (*mark_into)(struct snug_space *, const snug_word *,
                                                   intptr_t))
{
    for (intptr_t count; from < to && snug_pace(1); from += count) {
        count = to - from <= snug_heap.credit ? to - from : snug_heap.credit + 1;
        snug_heap.credit -= (int32_t)count;
        SNUG_EACH_SPACE(space) {
            mark_into(space, from, count);
        }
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

            if (snug_pace(10)) {
                snug_visit_pointers(&snug_marker, *snug_header_of(object), object,
                                    end - SNUG_HEADER_BYTES);
            }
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
    const size_t most = (size_t)snug_heap.batch * 8;

    SNUG_EACH_SPACE(space) {
        const snug_address end = snug_young_end(space);
        struct snug_block *block = snug_block_of(space, space->base);
        struct snug_block *const last = snug_block_of(space, end);

        snug_open_window(space);
        for (size_t count; block < last; block += count) {
            count = (size_t)(last - block) < most ? (size_t)(last - block) : most;
            if (!snug_pace((int32_t)count / 8)) {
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
    SNUG_ASSERT(snug_marks_are_final());
    return true;
}
