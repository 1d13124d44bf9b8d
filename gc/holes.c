/* Allocation from the holes between survivors.
 *
 * The run is used up first. When little of it is left, the lowest hole becomes the run. A request
 * that a longer run cannot serve is cut from the top of the next hole that fits, so the holes it
 * passes are left for smaller requests.
 *
 * Each step masks interrupts briefly and leaves the holes consistent, so tasks need no lock. */
#include "holes.h"

void snug_seal(void)
{
    struct snug_space *const space = &snug_heap.space;
    const uintptr_t run = snug_heap.cursor;
    const size_t size = snug_heap.limit - run;

    snug_heap.has_objects = snug_has_objects();
    if (size) {
        snug_write_header(space, run, size, SNUG_KIND_FREE);
    }
    if (size >= SNUG_LINKED_HOLE_BYTES) {
        *(snug_word *)run = space->holes;
        space->holes = run;
    }
    /* In this order, so that snug_object_at in an interrupt never sees a wider run. */
    *(volatile uintptr_t *)&snug_heap.limit = 0;
    *(volatile uintptr_t *)&snug_heap.cursor = 0;
    space->rover = &space->holes;
}

uintptr_t snug_take_from(struct snug_space *space, size_t size, uint32_t bits)
{
    /* Go on from the rover, and then try the whole list. */
    for (bool whole = false;;) {
        snug_word *const link = space->rover;
        const uintptr_t hole = *link;

        if (!hole) {
            space->rover = &space->holes;
            if (whole) {
                return 0;
            }
            whole = true;
            continue;
        }

        const size_t room = hole_size(space, hole);
        if (room >= size) {
            const uintptr_t object = cut(space, link, hole, room, size);

            snug_write_header(space, object, size, bits);
            snug_heap.has_objects = true;
            return object;
        }
        space->rover = (snug_word *)hole;
    }
}

uintptr_t snug_take(size_t size, uintptr_t bits)
{
    snug_seal();
    return snug_take_from(&snug_heap.space, size, (uint32_t)bits);
}
