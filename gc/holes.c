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

    if (!snug_heap.limit) {
        return;
    }
    /* The holes that became runs lie below all that are left, and the rover may be among them. */
    if (!space->holes || (uintptr_t)space->rover < space->holes) {
        space->rover = &space->holes;
    }
    snug_heap.has_objects = true;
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
    bool (*const pace)(int32_t) = snug_heap.pace;
    snug_word *const rover = space->rover;
    snug_word *link = rover;
    size_t unused = space->wasted;
    bool wrapped = false;

    /* Once round the list, from the rover. */
    do {
        const uintptr_t hole = *link;

        if (SNUG_UNLIKELY(!hole)) {
            if (wrapped) {
                snug_damaged((uintptr_t)link); /* the list has lost the rover */
            }
            wrapped = true;
            link = &space->holes;
            continue;
        }

        const size_t room = hole_size(space, hole);
        if (SNUG_UNLIKELY(room >= size)) {
            const uintptr_t object = cut(space, link, hole, room, size);
            snug_write_header(space, object, size, bits);
            snug_heap.has_objects = true;
            return object;
        }
        unused += room;
        link = (snug_word *)hole;
        if (SNUG_UNLIKELY(pace)) {
            pace(40);
        }

    } while (link != rover);

    /* When most of what a sweep found went unused, another would do no better. A large request
     * proves nothing, since it comes while the holes are still being used. */
    if (size < SNUG_LARGE_BYTES && space->swept && unused > space->swept - space->swept / 3) {
        snug_heap.fragmented = true;
    }
    return 0;
}

uintptr_t snug_take(size_t size, uintptr_t bits)
{
    snug_seal();
    return snug_take_from(&snug_heap.space, size, (uint32_t)bits);
}

void snug_keep_spare(size_t request)
{
    struct snug_space *const space = &snug_heap.space;
    const size_t size = snug_spare_size(space);

    if (!SNUG_KEEPS_SPARE || snug_heap.spare || snug_heap.collector != &snug_plain_collector) {
        return;
    }
    snug_lock();

    const uintptr_t hole = space->holes;
    const size_t room = hole && !snug_heap.spare ? hole_size(space, hole) : 0;
    if (hole && room >= request + 8 * size) {
        snug_heap.spare = cut(space, &space->holes, hole, room, size);
        snug_write_header(space, snug_heap.spare, size, SNUG_KIND_FREE);
    }
    snug_unlock();
}
