/* Allocation from the holes between survivors, under the lock.
 *
 * Small requests use up the holes in turn, as runs. Any other is cut from the top of the next hole
 * that fits, so the holes that it passes are left for smaller ones. */
#include "holes.h"

void snug_seal(void)
{
    struct snug_space *const space = &snug_heap.space;
    const uintptr_t run = snug_run_start();
    const size_t size = snug_run_bytes();

    /* The holes that became runs lie below all that are left, and the rover may be among them. */
    if (!space->holes || (uintptr_t)space->rover < space->holes) {
        space->rover = &space->holes;
    }
    snug_heap.has_objects = snug_has_objects();
    if (size) {
        snug_write_header(space, run, size, SNUG_KIND_FREE);
    }
    if (size >= SNUG_LINKED_HOLE_BYTES) {
        *(snug_word *)run = space->holes;
        space->holes = run;
    }
    /* Together, or snug_object_at in an interrupt could see a wider run. */
    const uint32_t interrupts = snug_port_mask();
    snug_heap.cursor = 0;
    snug_heap.limit = 0;
    snug_port_restore(interrupts);
}

uintptr_t snug_take_from(struct snug_space *space, size_t size, uint32_t bits)
{
    /* Go on from the rover, and then try the whole list. */
    bool whole = space->rover == &space->holes;
    size_t passed = 0;

    for (snug_word *link = space->rover;;) {
        const uintptr_t hole = *link;

        if (!hole && whole) {
            /* When most of what a sweep found went unused, another would do no better. */
            if (space->swept && space->wasted + passed > space->swept - space->swept / 3) {
                snug_heap.fragmented = true;
            }
            return 0;
        }
        if (!hole) {
            link = &space->holes;
            whole = true;
            passed = 0;
            continue;
        }

        const size_t room = hole_size(space, hole);
        if (room >= size) {
            const uintptr_t object = cut(space, link, hole, room, size);

            space->rover = link;
            snug_write_header(space, object, size, bits);
            snug_heap.has_objects = true;
            return object;
        }
        passed += room;
        snug_pace(40);
        if (passed > space->bytes) {
            snug_damaged(hole); /* the list loops */
        }
        link = (snug_word *)hole;
    }
}

uintptr_t snug_take(size_t size, uintptr_t bits)
{
    snug_seal();
    return snug_take_from(&snug_heap.space, size, (uint32_t)bits);
}
