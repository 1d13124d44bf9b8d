/* Marking that can stop after any step. The core's inner loop traces short objects.
 *
 * It writes to no object, since tasks change headers in between. So an object that does not fit on
 * the stack gets no flag: its block is noted in the table of collect/rescan.c, and all that is
 * marked there is traced again. Every word of a long object or a variant is read, declared or not.
 */
#include "slices.h"

#include "../collect/trace.h"

enum {
    TRACED_STEPS = MOST_STEPS + 6,
    SOUGHT_BLOCKS = 48,
    NOTE_BITS = SNUG_PAGE_BYTES / SNUG_BLOCK_BYTES,
};

void snug_note_block(snug_address address)
{
    struct snug_space *const space = SNUG_SLICED_SPACE;
    uint32_t *const entry = &space->pages[address / SNUG_PAGE_BYTES];

    if (!*entry) {
        *entry = space->grey_page << NOTE_BITS;
        space->grey_page =
            (uint32_t)(address / SNUG_PAGE_BYTES - space->base / SNUG_PAGE_BYTES) + 1;
    }
    *entry |= 1U << address / SNUG_BLOCK_BYTES % NOTE_BITS;
}

static snug_address take_noted_block(void)
{
    struct snug_space *const space = SNUG_SLICED_SPACE;
    const size_t page = space->base / SNUG_PAGE_BYTES + space->grey_page - 1;
    uint32_t *const entry = &space->pages[page];
    const uint32_t bit = *entry & -*entry;

    if (!(uint8_t)(*entry ^= bit)) {
        space->grey_page = *entry >> NOTE_BITS;
        *entry = 0;
    }
    return page * SNUG_PAGE_BYTES + (size_t)(31 - snug_port_leading_zeros(bit)) * SNUG_BLOCK_BYTES;
}

/* A note of a block with no start stands for the item that spans it. */
SNUG_FAST void snug_shade(snug_address word)
{
    enum reach reach = reach_start(snug_heap.space.blocks, &word);

    if (SNUG_UNLIKELY(reach == INSIDE)) {
        const snug_address earlier = snug_block_origin(word) - SNUG_BLOCK_BYTES;

        word = snug_start_within(SNUG_SLICED_SPACE, word, earlier);
        if (!word && !snug_lies_in(snug_slices.mark.found, earlier)) {
            snug_note_block(earlier);
        }
        reach = word ? reach_start(snug_heap.space.blocks, &word) : NOTHING_NEW;
    }
    if (reach == TO_TRACE && snug_heap.mark_top < STACK_FULL) {
        *++snug_heap.mark_top = word;
    } else if (reach == TO_TRACE) {
        snug_note_block(word);
    }
}

SNUG_FAST SNUG_UNCHECKED_READS void snug_shade_words(const snug_word *from, const snug_word *to)
{
    const snug_address base = snug_heap.space.base;
    const size_t span = snug_heap.space.end - base;
    snug_address word;

    for (intptr_t i = to - from;
         --i >= 0 && next_pointer((snug_address)from, &i, &word, base, span);) {
        snug_shade(word);
    }
}

static SNUG_FAST SNUG_UNCHECKED_READS uintptr_t trace_short_objects(struct snug_place *stopped)
{
    return trace_stack(window_of(SNUG_SLICED_SPACE), stopped, TRACED_STEPS);
}

static void trace_from_stack(void)
{
    const snug_address first = *snug_heap.mark_top;
    struct snug_place stopped = {0, -1, 0};
    const bool ran_out = trace_short_objects(&stopped) > TRACED_STEPS;
    const snug_address item = *snug_heap.mark_top;

    if (stopped.i >= 0) {
        if (snug_heap.mark_top > STACK_FULL) {
            snug_note_block(*snug_heap.mark_top--);
        }
        snug_shade_words((const snug_word *)stopped.object,
                         (const snug_word *)stopped.object + stopped.i + 1);
    } else if (item && (!ran_out || item == first)) {
        snug_heap.mark_top--;
        if (!snug_holds_pointers(*snug_header_of(item))) {
            /* It has been discarded. */
        } else if (snug_slices.mark.reading) {
            snug_note_block(item);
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
    snug_shade_words((const snug_word *)from,
                     (const snug_word *)(is_last ? end - sizeof(snug_word) : most));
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
        snug_shade(start);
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

static void begin_noted_block(void)
{
    const snug_address origin = take_noted_block();
    const struct snug_block *const block = snug_block_of(SNUG_SLICED_SPACE, origin);

    snug_slices.mark.origin = origin;
    snug_slices.mark.starts = snug_items_in(origin) & ~block->unreached;
    if (!block->starts) {
        snug_slices.mark.sought = (struct snug_extent){origin, origin + SNUG_BLOCK_BYTES};
    }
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
        begin_noted_block();
    } else {
        return true;
    }
    return false;
}
