/* The write barrier. A stopped store gets a window, in place of the oldest, and nothing is decoded.
 *
 * While marking, the card is first copied to a *twin*. Closing the window compares the two, and
 * marks what each changed word used to point to. While sliding, it raises the card's key. */
#include "slices.h"

void snug_fit_barrier(void)
{
    const snug_address from = snug_block_origin(snug_slices.fixed_end + SNUG_CARD_BYTES - 1);
    const snug_address to = snug_block_origin(snug_heap.region.to);

    snug_barrier_fit(&snug_slices.barrier, from < to ? from : to, to);
}

SNUG_FAST uint32_t snug_pointer_granules(snug_address origin, bool leads)
{
    uint32_t granules = 0, passed = 0;

    for (uint32_t starts = SNUG_ITEMS_IN(origin); starts;) {
        const uint32_t from_here = starts ^ (starts - 1);

        if (snug_holds_pointers(*snug_header_of(snug_take_highest(origin, &starts)))) {
            granules |= from_here ^ passed;
        }
        passed = from_here;
    }
    return (leads ? granules | ~passed : granules) & snug_granules_in(origin);
}

#define TWIN_OF(window) (snug_slices.twins + ((window)-snug_slices.windows) * SNUG_CARD_WORDS)

static SNUG_FAST void copy_card(snug_word *twin, snug_address end)
{
    volatile snug_port_word *to = (snug_port_word *)(twin + SNUG_CARD_WORDS);
    const snug_port_word *from = (const snug_port_word *)end;

    do {
        snug_port_copy_four_down(&to, &from);
        snug_port_copy_four_down(&to, &from);
    } while (to != (snug_port_word *)twin);
}

/* What was free when the window opened held stale pointers, which would keep dead chains alive. */
static SNUG_FAST void shade_overwritten(const snug_word *twin, const snug_word *card,
                                        uint32_t watched)
{
    for (const snug_word *const end = card + SNUG_CARD_WORDS; watched && card != end;
         twin += 4, card += 4) {
        if (SNUG_LIKELY(!((twin[0] ^ card[0]) | (twin[1] ^ card[1]) | (twin[2] ^ card[2]) |
                          (twin[3] ^ card[3])))) {
            continue;
        }
        SNUG_UNROLL(1)
        for (int i = 0; i < 4; i++) {
            if (snug_in_space(SNUG_SLICED_SPACE, twin[i]) && twin[i] != card[i] &&
                watched & snug_bit_of((snug_address)&card[i])) {
                snug_shade(&twin[i]);
            }
        }
    }
}

static void close_window(struct snug_opening *window)
{
    const snug_address to = window->open.to;
    const snug_address card = to - SNUG_CARD_BYTES;

    window->open.from = window->open.to = 0;
    if (!to || snug_slices.stage == SNUG_RESTING) {
        return;
    }
    if (snug_slices.stage == SNUG_TRACING) {
        shade_overwritten(TWIN_OF(window), (const snug_word *)card, window->watched);
    } else if (snug_slices.stage > SNUG_TRACING) {
        snug_raise_key(card, to);
    } else {
        /* An object made before the snapshot may count as marked, and must then be traced. Its
         * header lies in this card, and so it starts here or just after. */
        if (snug_block_of(SNUG_SLICED_SPACE, card)->starts) {
            snug_retrace(card);
        }
        if (snug_is_start(SNUG_SLICED_SPACE, to)) {
            snug_retrace(to);
        }
    }
}

/* Returns how far down the window may reach: through the run, which was free at the snapshot. */
static snug_address watch_card(struct snug_opening *window, snug_address card)
{
    const snug_address limit = (snug_address)snug_heap.run.limit * SNUG_GRANULE_BYTES;
    const snug_address cursor = (snug_address)snug_heap.run.cursor * SNUG_GRANULE_BYTES;
    const bool starts_in_run = limit < card && card <= cursor;
    const snug_address lead =
        starts_in_run ? 0 : snug_start_within(SNUG_SLICED_SPACE, card - 1, card - SNUG_CARD_BYTES);

    window->watched = snug_pointer_granules(
        card, !starts_in_run && (!lead || snug_holds_pointers(*snug_header_of(lead))));
    if (window->watched) {
        copy_card(TWIN_OF(window), card + SNUG_CARD_BYTES);
    }
    if (!starts_in_run) {
        return card;
    }

    const snug_address lowest = snug_block_origin(limit + SNUG_CARD_BYTES - 1);
    return lowest > snug_slices.barrier.from ? lowest : snug_slices.barrier.from;
}

void snug_on_store(snug_address address)
{
    const snug_address card = snug_block_origin(address);
    const unsigned index = snug_slices.next_window;
    struct snug_opening *const window = &snug_slices.windows[index];
    /* A whole collection may have begun, and a PMP stops a store that straddles two windows. */
    bool can_go_on = snug_is_between_slices();

    for (unsigned i = 0; i < snug_slices.barrier.windows; i++) {
        can_go_on &= !snug_lies_in(snug_slices.windows[i].open, card);
    }
    if (!can_go_on) {
        snug_abandon_slices();
        return;
    }
    snug_slices.done.faults++;
    close_window(window);

    const snug_address from = snug_slices.stage == SNUG_TRACING ? watch_card(window, card) : card;
    window->open.to = card + SNUG_CARD_BYTES;
    window->open.from = snug_barrier_open(&snug_slices.barrier, index, from, window->open.to);
    snug_slices.next_window = index + 1 < snug_slices.barrier.windows ? index + 1 : 0;
}

void snug_pause_barrier(void)
{
    if (snug_slices.barrier.raised_bytes) {
        snug_barrier_lower(&snug_slices.barrier);
        for (unsigned i = 0; i < snug_slices.barrier.windows; i++) {
            close_window(&snug_slices.windows[i]);
        }
    }
}

void snug_resume_barrier(void)
{
    const unsigned stage = snug_slices.stage;

    if (stage != SNUG_RESTING && stage != SNUG_SWEEPING && stage != SNUG_UNKEYING) {
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        snug_barrier_raise(&snug_slices.barrier);
    }
}
