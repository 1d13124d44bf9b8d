/* Taking and giving back free memory under the lock. */
#include "holes.h"
#include "pace.h"

struct snug_extent snug_hole_extent(const struct snug_hole *hole)
{
    const snug_address from = (snug_address)hole;
    const uint32_t header = *snug_header_of(from);

    if (!snug_is_free(header) || !snug_hole_is_sound(hole, header)) {
        snug_damaged(from);
    }
    return (struct snug_extent){from, from + snug_field_bytes(header)};
}

struct snug_hole *snug_make_hole(struct snug_extent item, struct snug_hole *next)
{
    const uint32_t granules = (uint32_t)((item.to - item.from) / SNUG_GRANULE_BYTES);

    if (granules >= SNUG_LEAST_HOLE_GRANULES) {
        snug_write_hole((struct snug_hole *)item.from, SNUG_KIND_FREE + granules, next);
        return (struct snug_hole *)item.from;
    }
    if (granules) {
        *snug_header_of(item.from) = SNUG_KIND_FREE + granules;
    }
    return next;
}

void snug_withdraw_run(void)
{
    struct snug_run *const run = &snug_heap.run;

    SNUG_ASSERT_LOCKED();
    if (!snug_heap.run_is_lent) {
        return;
    }

    const uint32_t interrupts = snug_port_mask();
    const struct snug_extent rest = {(snug_address)run->limit * SNUG_GRANULE_BYTES,
                                     (snug_address)run->cursor * SNUG_GRANULE_BYTES};
    struct snug_hole *const holes = run->holes;

    run->cursor = run->limit = 0;
    run->holes = NULL;
    snug_port_restore(interrupts);
    snug_heap.run_is_lent = false;
    /* The run may have passed either rover, and is about to be listed above it. */
    run->rover = run->rover && run->rover <= holes ? run->rover : SNUG_NO_ROVER;
    snug_heap.run_space->rover =
        snug_heap.run_space->rover <= holes ? snug_heap.run_space->rover : NULL;
    snug_heap.run_space->holes = snug_make_hole(rest, holes);
}

void snug_lend_run(void)
{
    struct snug_space *const space = snug_heap.run_space;

    SNUG_ASSERT_LOCKED();
    SNUG_ASSERT(!snug_heap.run_is_lent && !snug_is_collecting());
    snug_heap.run_is_lent = true;
    if (snug_heap.run.blocks != space->blocks) {
        snug_heap.run.blocks = space->blocks;
        snug_heap.run.rover = SNUG_NO_ROVER;
    }
    __atomic_signal_fence(__ATOMIC_RELEASE);
    snug_heap.run.holes = space->holes;
    space->holes = NULL;
}

static void link_hole(struct snug_space *space, struct snug_hole *previous, struct snug_hole *hole)
{
    space->rover = previous;
    if (!previous || (space->blocks == snug_heap.run.blocks && snug_heap.run.rover < previous)) {
        snug_heap.run.rover = previous ? previous : SNUG_NO_ROVER;
    }
    if (previous) {
        snug_write_hole(previous, *snug_header_of((snug_address)previous), hole);
    } else {
        space->holes = hole;
    }
}

void snug_cut(struct snug_space *space, struct snug_hole *previous, struct snug_extent part)
{
    const struct snug_hole *const hole = previous ? previous->next : space->holes;
    const struct snug_extent whole = snug_hole_extent(hole);
    struct snug_hole *const below =
        snug_make_hole((struct snug_extent){whole.from, part.from}, hole->next);

    SNUG_ASSERT_LOCKED();
    SNUG_ASSERT(whole.from <= part.from && part.from < part.to && part.to <= whole.to);
    link_hole(space, previous, snug_make_hole((struct snug_extent){part.to, whole.to}, below));
    *snug_header_of(part.from) = SNUG_KIND_BYTES;
    snug_set_start(space, part.from);
    if (part.to != whole.to) {
        snug_set_start(space, part.to);
    }
}

SNUG_FAST bool snug_find_hole(struct snug_space *space, size_t granules,
                              struct snug_hole **previous)
{
    struct snug_hole *start =
        granules >= SNUG_MEDIUM_GRANULES && space->rover <= space->holes ? space->rover : NULL;
    struct snug_hole *before = start;
    int32_t credit = snug_heap.credit;

    SNUG_ASSERT_LOCKED();
    /* From the rover to the end, and then from the beginning to the rover. */
    for (struct snug_hole *stop = NULL;; stop = start->next, before = start = NULL) {
        for (struct snug_hole *hole = before ? before : space->holes; hole != stop;
             before = hole, hole = hole->next) {
            const uint32_t header = *snug_header_of((snug_address)hole);

            if (SNUG_UNLIKELY(!snug_hole_is_sound(hole, header))) {
                snug_damaged((snug_address)hole);
            }
            if (SNUG_UNLIKELY(header - SNUG_KIND_FREE >= granules) && hole != start) {
                space->rover = *previous = before;
                snug_heap.credit = credit;
                return true;
            }
            (void)snug_spend(&credit, 1);
        }
        if (!start) {
            snug_heap.credit = credit;
            return false;
        }
    }
}

snug_address snug_take(struct snug_space *space, size_t granules, bool from_top)
{
    const size_t bytes = granules * SNUG_GRANULE_BYTES;
    struct snug_hole *previous;

    snug_withdraw_run();
    if (!snug_find_hole(space, granules, &previous)) {
        return 0;
    }

    const struct snug_extent whole = snug_hole_extent(previous ? previous->next : space->holes);
    const snug_address object = from_top ? whole.to - bytes : whole.from;

    snug_cut(space, previous, (struct snug_extent){object, object + bytes});
    return object;
}

/* The lowest hole at or above `address`, or NULL. Work on one object leaves the rover just there.
 */
static struct snug_hole *hole_above(const struct snug_space *space, snug_address address)
{
    struct snug_hole *above =
        space->rover <= space->holes && (snug_address)space->rover >= address ? space->rover : NULL;

    for (struct snug_hole *hole = above ? above : space->holes; (snug_address)hole >= address;
         hole = hole->next) {
        above = (struct snug_hole *)snug_hole_extent(hole).from;
    }
    return above;
}

bool snug_is_listed(const struct snug_space *space, snug_address filler,
                    struct snug_hole **previous)
{
    SNUG_ASSERT_LOCKED();
    *previous = hole_above(space, filler + 1);
    return (snug_address)(*previous ? (*previous)->next : space->holes) == filler;
}

struct snug_hole *snug_release(struct snug_space *space, struct snug_extent item)
{
    snug_withdraw_run();
    while (item.to != space->end && snug_is_free(*snug_header_of(item.to))) {
        snug_clear_start(space, item.to);
        item.to = snug_end_of(space, item.to);
    }
    while (item.from != space->base) {
        const snug_address below = snug_start_of(space, item.from - 1);

        if (!snug_is_free(*snug_header_of(below))) {
            break;
        }
        snug_clear_start(space, item.from);
        item.from = below;
    }
    snug_touch(item.to - 1);

    struct snug_hole *const previous = hole_above(space, item.to);
    struct snug_hole *hole = previous ? previous->next : space->holes;

    while ((snug_address)hole >= item.from) {
        (void)snug_hole_extent(hole);
        hole = hole->next;
    }
    link_hole(space, previous, snug_make_hole(item, hole));
    return previous;
}
