/* The headroom: memory that each collection puts in the bins before any object can have it. */
#include "fixed_bins.h"

static bool in_one_piece;

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    struct snug_space *const space = &snug_heap.space;

    (void)visitor;
    /* Marking that gave way has left the bins as they were. */
    if (event != SNUG_EVENT_END || !snug_headroom_bytes || snug_bins_of(space)->map) {
        return;
    }
    in_one_piece = snug_claim_piece(space, snug_headroom_bytes);
    if (!in_one_piece) {
        /* After a sweep, leaving no hole makes the next collected request slide. */
        snug_claim_highest(space, snug_heap.sliding ? snug_headroom_bytes : space->bytes);
    }
}

bool snug_set_headroom(size_t size_bytes)
{
    static struct snug_extension extension = {.on = on_event};
    struct snug_extension **link = &snug_heap.extensions;

    if (!snug_may_call()) {
        return false;
    }
    snug_lock();

    const bool possible = size_bytes <= snug_heap.space.bytes;
    const bool allowed = !snug_heap.collecting;
    if (allowed) {
        snug_fixed_install();
        /* It goes first, so that other features do not count the headroom among the holes. */
        if (snug_extend(&extension)) {
            while (*link != &extension) {
                link = &(*link)->next;
            }
            *link = NULL;
            extension.next = snug_heap.extensions;
            snug_heap.extensions = &extension;
        }
        snug_headroom_bytes = size_bytes ? block_size_for(possible ? size_bytes
                                                                   : snug_heap.space.bytes)
                                         : 0;
        in_one_piece = true;
        snug_collect();
    }

    const bool kept = allowed && possible && in_one_piece;
    snug_unlock();
    return kept;
}
