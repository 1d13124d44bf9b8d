/* Marking that can stop after any step. The core's inner loop traces short objects.
 *
 * It writes to no object, since tasks change headers in between. So an object that does not fit on
 * the stack gets no flag: its block is noted in the table of collect/notes.h, and all that is
 * marked there is traced again. Every word of a long object or a variant is read, declared or not.
 */
#include "slices.h"

#include "../collect/notes.h"
#include "../collect/trace.h"

enum {
    TRACED_STEPS = 2 * MOST_STEPS,
    SOUGHT_BLOCKS = 48,
};

void snug_retrace(snug_address address)
{
    snug_note_block(SNUG_SLICED_SPACE, address);
}

/* A note of a block with no start stands for the item that spans it. */
SNUG_FAST SNUG_UNCHECKED_READS void snug_shade(const snug_word *place)
{
    snug_address word = *place;
    enum reach reach = reach_start(snug_heap.space.blocks, &word);

    if (SNUG_UNLIKELY(reach == INSIDE)) {
        const snug_address earlier = snug_block_origin(word) - SNUG_BLOCK_BYTES;

        word = snug_start_within(SNUG_SLICED_SPACE, word, earlier);
        if (!word && !snug_lies_in(snug_slices.mark.found, earlier)) {
            snug_retrace(earlier);
        }
        reach = word ? reach_start(snug_heap.space.blocks, &word) : NOTHING_NEW;
    }
    if (reach == TO_TRACE && snug_heap.mark_top < STACK_FULL) {
        *++snug_heap.mark_top = word;
    } else if (reach == TO_TRACE) {
        snug_retrace(word);
    }
}

SNUG_FAST SNUG_UNCHECKED_READS void snug_search_words(const snug_word *from, const snug_word *to,
                                                      snug_address base, size_t span,
                                                      void (*found)(const snug_word *word))
{
    for (; (to - from) % 8; from++) {
        if (*from - base < span) {
            found(from);
        }
    }
    for (; from != to; from += 8) {
        SNUG_UNROLL(8)
        for (int i = 0; i < 8; i++) {
            if (SNUG_UNLIKELY(from[i] - base < span)) {
                found(from + i);
            }
        }
    }
}

void snug_shade_words(const snug_word *from, const snug_word *to)
{
    snug_search_words(from, to, snug_heap.space.from, snug_heap.space.span, snug_shade);
}

static SNUG_FAST SNUG_UNCHECKED_READS void trace_from_stack(void)
{
    const snug_address first = *snug_heap.mark_top;
    struct snug_place stopped = {0, -1, 0};
    const bool ran_out =
        trace_stack(window_of(SNUG_SLICED_SPACE), &stopped, TRACED_STEPS) > TRACED_STEPS;
    const snug_address item = *snug_heap.mark_top;

    if (stopped.i >= 0) {
        if (snug_heap.mark_top > STACK_FULL) {
            snug_retrace(*snug_heap.mark_top--);
        }
        snug_shade_words((snug_word *)stopped.object, (snug_word *)stopped.object + stopped.i + 1);
    } else if (item && (!ran_out || item == first)) {
        snug_heap.mark_top--;
        if (!snug_holds_pointers(*snug_header_of(item))) {
            /* It has been discarded. */
        } else if (snug_slices.mark.reading) {
            snug_retrace(item);
        } else {
            snug_slices.mark.reading = item;
        }
    }
}

/* No more words than the stack has room for, if they all lead to new objects. */
static void read_long_object(void)
{
    const snug_address from = snug_slices.mark.reading;
    const snug_address most = from + (SNUG_MARK_STACK_DEPTH * 3 / 4 + 1) * sizeof(snug_word);
    const snug_address end = snug_end_within(SNUG_SLICED_SPACE, from, most + sizeof(snug_word));
    const bool is_last = end && end - sizeof(snug_word) <= most;

    snug_slices.mark.reading = is_last ? 0 : most;
    snug_shade_words((snug_word *)from, is_last ? (snug_word *)end - 1 : (snug_word *)most);
}

static void seek_start(void)
{
    struct snug_extent *const sought = &snug_slices.mark.sought;
    const snug_address lowest = sought->from - SOUGHT_BLOCKS * SNUG_BLOCK_BYTES;
    const snug_address start = snug_lies_in(snug_slices.mark.found, sought->from)
                                   ? snug_slices.mark.found.from
                                   : snug_start_within(SNUG_SLICED_SPACE, sought->from,
                                                       lowest < sought->from ? lowest : 0);

    sought->from = start ? start : lowest;
    if (start) {
        snug_slices.mark.found = *sought;
        sought->to = 0;
        snug_shade(&sought->from);
    }
}

/* One at a time, so that a long one finds no other being read. */
static void retrace_next(void)
{
    const snug_address object =
        snug_take_highest(snug_slices.mark.origin, &snug_slices.mark.starts);

    if (snug_is_start(SNUG_SLICED_SPACE, object) && snug_holds_pointers(*snug_header_of(object))) {
        *++snug_heap.mark_top = object;
    }
}

static bool begin_noted_block(const struct snug_space *space, snug_address origin)
{
    snug_slices.mark.origin = origin;
    snug_slices.mark.starts = SNUG_ITEMS_IN(origin) & ~snug_block_of(space, origin)->unreached;
    if (!snug_block_of(space, origin)->starts) {
        snug_slices.mark.sought = (struct snug_extent){origin, origin + SNUG_BLOCK_BYTES};
    }
    return true;
}

bool snug_trace_some(void)
{
    if (*snug_heap.mark_top) {
        trace_from_stack();
    } else if (snug_slices.mark.reading) {
        read_long_object();
    } else if (snug_slices.mark.sought.to) {
        seek_start();
    } else if (snug_slices.mark.starts) {
        retrace_next();
    } else if (snug_heap.space.grey_page) {
        snug_offer_noted_block(SNUG_SLICED_SPACE, begin_noted_block);
    } else {
        return true;
    }
    return false;
}
