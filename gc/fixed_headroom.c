/* The headroom: free memory that is kept off the list of holes, so that no object can have it.
 * A fixed block that finds no other room gives it up, and it is made again from what is left. */
#include "checked.h"
#include "fixed_bins.h"
#include "holes.h"

static size_t wanted_size;

static bool is_whole(void)
{
    const uintptr_t headroom = snug_fixed_state.headroom;

    return headroom && filler_size(&snug_heap.space, headroom) == wanted_size;
}

/* Takes the top of the highest hole that is large enough; failing that, the largest hole. */
static void keep_headroom(bool slid)
{
    struct snug_space *const space = &snug_heap.space;
    snug_word *best = NULL;
    size_t size = 0;

    if (is_whole()) {
        return;
    }
    snug_fixed_state.headroom = 0;
    for (snug_word *link = &space->holes; *link; link = next_of(*link)) {
        const size_t room = hole_size(space, *link);

        if (room >= size) {
            best = link;
            size = room < wanted_size ? room : wanted_size;
        }
        snug_pace(50);
    }
    if (size < wanted_size && !slid) {
        /* With no holes, the next object brings a slide, which may make one large enough. */
        space->holes = 0;
    } else if (best) {
        snug_fixed_state.headroom = cut(space, best, *best, hole_size(space, *best), size);
        snug_write_header(space, snug_fixed_state.headroom, size, SNUG_KIND_FREE);
    }
    space->rover = &space->holes;
}

bool snug_set_headroom(size_t size_bytes)
{
    bool kept = false;

    if (!snug_may_call()) {
        return false;
    }
    snug_lock();
    if (!snug_heap.collecting && size_bytes < snug_heap.space.bytes) {
        snug_fixed_install();
        wanted_size = block_size_for(size_bytes + (SNUG_CHECKED ? GUARD_BYTES : 0));
        snug_fixed_state.keep_headroom = size_bytes ? keep_headroom : NULL;
        snug_collect();
        kept = !size_bytes || is_whole();
    }
    snug_unlock();
    return kept;
}
