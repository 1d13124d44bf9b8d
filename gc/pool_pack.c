/* The Two-Finger compactor, which runs between marking and a slide.
 *
 * A pool's slabs count as one row of cells. One finger finds free cells from the bottom and the
 * other survivors from the top. Counting the survivors tells in advance where they will meet.
 *
 *    | pinned slabs | the others, by address       | runts |
 *     free finger ->               ^ meeting    <- live finger
 *
 * Pass 1 moves the cells and pass 2 rewrites the slots. The emptied slabs are then dead objects,
 * and the free ends of the rest are cut off, so the slide reclaims both. */
#define EXTENDED 1
#include "phases/common.h"
#include "pool.h"

size_t snug_pool_moved_bytes;

static uint32_t header_of(const struct snug_slab *slab)
{
    return *snug_header_of((uintptr_t)slab);
}

static bool is_pinned(const struct snug_slab *slab)
{
    return header_of(slab) & SNUG_PINNED;
}

static void wipe(const struct snug_slab *slab, size_t group, uint32_t bits)
{
    for (; bits; bits &= bits - 1) {
        const size_t index = group * SNUG_GROUP_CELLS + (size_t)__builtin_ctz(bits);

        snug_wipe(snug_cell_at(slab, index), snug_cell_at(slab, index + 1));
        pace(PACE_OBJECT);
    }
}

/* Frees the cells that marking did not reach, and drops the slabs that it did not. */
static void sweep(struct snug_pool *pool)
{
    struct snug_slab *first = snug_first_slab(pool);

    pool->cells = 0;
    for (struct snug_slab **link = &first; *link;) {
        struct snug_slab *const slab = *link;
        struct snug_group *const groups = snug_groups(slab);

        pace(2 * PACE_OBJECT);
        if (!(header_of(slab) & SNUG_MARKED)) {
            *link = slab->next;
            continue;
        }
        for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
            if (SNUG_WIPE) {
                wipe(slab, i, groups[i].used & ~groups[i].marked);
            }
            groups[i].used = groups[i].marked;
            groups[i].marked = 0;
        }
        pool->cells += slab->capacity;
        link = &slab->next;
    }
    snug_set_first_slab(pool, first);
}

/* ---- Putting the row in order: a natural merge sort ---- */

static bool comes_before(const struct snug_slab *a, const struct snug_slab *b)
{
    const int rank_a = is_pinned(a) ? 0 : 1 + a->runt;
    const int rank_b = is_pinned(b) ? 0 : 1 + b->runt;

    pace(PACE_OBJECT);
    return rank_a == rank_b ? (uintptr_t)a < (uintptr_t)b : rank_a < rank_b;
}

/* Detaches the longest start of `*list` that is in order. */
static struct snug_slab *take_run(struct snug_slab **list)
{
    struct snug_slab *const first = *list;
    struct snug_slab *last = first;

    if (first) {
        while (last->next && comes_before(last, last->next)) {
            last = last->next;
        }
        *list = last->next;
        last->next = NULL;
    }
    return first;
}

static struct snug_slab *sorted(struct snug_slab *list)
{
    for (;;) {
        struct snug_slab *rest = list;
        struct snug_slab **end = &list;
        size_t merges = 0;

        for (; rest; merges++) {
            struct snug_slab *a = take_run(&rest);
            struct snug_slab *b = take_run(&rest);

            while (a || b) {
                struct snug_slab **const lower = !b || (a && comes_before(a, b)) ? &a : &b;

                pace(PACE_WORD);
                *end = *lower;
                end = &(*lower)->next;
                *lower = *end;
            }
        }
        if (merges <= 1) {
            return list;
        }
    }
}

/* ---- Pass 1 ---- */

/* What pass 1 has vacated: all of it, the longest unbroken stretch, and the latest. */
struct vacated {
    uintptr_t lowest, highest;
    uintptr_t longest_from, longest_to;
    uintptr_t from, to;
};

/* Notes that all of `slab` above the address `from` is vacated. Slabs come highest first. */
static void note_vacated(struct vacated *vacated, const struct snug_slab *slab, uintptr_t from)
{
    const uintptr_t end = (uintptr_t)slab + snug_small_size(header_of(slab));

    if (end != vacated->from) {
        vacated->to = end;
    }
    vacated->from = from;
    if (vacated->to - from > vacated->longest_to - vacated->longest_from) {
        vacated->longest_from = from;
        vacated->longest_to = vacated->to;
    }
    vacated->lowest = from < vacated->lowest ? from : vacated->lowest;
    vacated->highest = end > vacated->highest ? end : vacated->highest;
}

struct free_finger {
    const struct snug_slab *slab;
    size_t group;
};

/* An address in every word lets a pointer into the middle of the old cell find its own at once. */
SNUG_INLINE void move_words(snug_word *to, snug_word *from, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
        from[i] = (uintptr_t)&to[i];
    }
}

/* Moves the highest cells of `*bits`, which count from `first`, to the lowest of `holes`, which
 * count from `base`, until either runs out. Returns the holes that are left. */
SNUG_INLINE uint32_t fill_holes(uintptr_t base, uint32_t holes, uintptr_t first, uint32_t *bits,
                                size_t words)
{
    uint32_t left = *bits;

    for (; holes && left; holes &= holes - 1) {
        const unsigned top = 31 - (unsigned)__builtin_clz(left);

        move_words((snug_word *)base + (size_t)__builtin_ctz(holes) * words,
                   (snug_word *)first + top * words, words);
        left ^= 1U << top;
        if (!__builtin_constant_p(words)) {
            pace(PACE_WORD + 12 * (int32_t)words);
        }
    }
    *bits = left;
    return holes;
}

/* Moves the cells `bits`, of the group that starts at `first`, to the lowest free cells. */
static SNUG_NOINLINE void move_cells(struct free_finger *finger, uintptr_t first, uint32_t bits)
{
    const size_t words = finger->slab->cell_words;

    while (bits) {
        /* There are as many free cells below the meeting as survivors above it. */
        if (!finger->slab) {
            snug_damaged(first);
        }

        const uint32_t holes = snug_free_cells(finger->slab, finger->group);
        const uintptr_t base = snug_cell_at(finger->slab, finger->group * SNUG_GROUP_CELLS);
        uint32_t left;

        /* The smallest cells gain most from a pool, and lose most to a loop over their words.
         * They move a group at a time, between two calls of the pacer. */
        pace(holes ? PACE_INTERVAL : 0);
        switch (SNUG_FOR_SPEED ? words : 0) {
        case 2:
            left = fill_holes(base, holes, first, &bits, 2);
            break;
        case 3:
            left = fill_holes(base, holes, first, &bits, 3);
            break;
        case 4:
            left = fill_holes(base, holes, first, &bits, 4);
            break;
        default:
            left = fill_holes(base, holes, first, &bits, words);
        }
        snug_groups(finger->slab)[finger->group].used |= holes ^ left;
        pace(holes ? PACE_INTERVAL : PACE_OBJECT);
        if (!left && ++finger->group == snug_group_count(finger->slab->capacity)) {
            finger->slab = finger->slab->next;
            finger->group = 0;
        }
    }
}

/* Moves the survivors of `slab` from the cell `keep` up. */
static void vacate(struct snug_slab *slab, size_t keep, struct free_finger *finger,
                   struct vacated *vacated)
{
    size_t moved = 0;

    for (size_t i = snug_group_count(slab->capacity); i--;) {
        struct snug_group *const group = &snug_groups(slab)[i];
        const uint32_t bits = group->used & ~snug_cells_below(i, keep);

        if (bits) {
            group->used ^= bits;
            group->marked = bits;
            move_cells(finger, snug_cell_at(slab, i * SNUG_GROUP_CELLS), bits);
            moved += (size_t)__builtin_popcount(bits);
        }
    }
    if (moved) {
        snug_extras.moved_bytes += moved * snug_cell_bytes(slab);
        note_vacated(vacated, slab, keep ? snug_cell_at(slab, keep) : (uintptr_t)slab);
    }
}

static size_t survivors_in(const struct snug_slab *slab)
{
    size_t count = 0;

    for (; slab; slab = slab->next) {
        for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
            count += (size_t)__builtin_popcount(snug_groups(slab)[i].used);
        }
        pace(PACE_SEARCH);
    }
    return count;
}

static bool may_move_more(void)
{
    return !snug_extras.move_budget || snug_extras.moved_bytes < snug_extras.move_budget;
}

static void pack(struct snug_pool *pool, struct vacated *vacated)
{
    struct snug_slab *meeting = sorted(snug_first_slab(pool));
    struct free_finger finger = {meeting, 0};
    size_t keep = survivors_in(meeting); /* the cells still to account for, from `meeting` on */
    struct snug_slab *top = NULL;

    snug_set_first_slab(pool, meeting);
    while (meeting->next && (keep > meeting->capacity || is_pinned(meeting->next))) {
        keep -= keep < meeting->capacity ? keep : meeting->capacity;
        meeting = meeting->next;
        pace(PACE_OBJECT);
    }
    while (meeting->next) {
        struct snug_slab *const slab = meeting->next;

        meeting->next = slab->next;
        slab->next = top;
        top = slab;
        pace(PACE_WORD);
    }
    for (; top && may_move_more(); top = top->next) {
        vacate(top, 0, &finger, vacated);
        snug_store_flag((uintptr_t)top, header_of(top) - SNUG_MARKED, SNUG_MARKED);
        pool->cells -= top->capacity;
    }
    meeting->next = top;
    if (!is_pinned(meeting) && may_move_more()) {
        vacate(meeting, keep, &finger, vacated);
    }
}

/* ---- Pass 2 ---- */

static void forward_slots(void **from, void **to)
{
    for (snug_word *slot = (snug_word *)from; slot < (snug_word *)to; slot++) {
        const uintptr_t pointer = *slot;
        const struct snug_space *const space = snug_space_of(pointer);
        const uintptr_t object = space ? snug_find(space, pointer) : 0;

        pace(object ? PACE_SEARCH + PACE_OBJECT : PACE_OBJECT);
        if (object && snug_is_slab(*snug_header_of(object))) {
            const struct snug_slab *const slab = (const struct snug_slab *)object;
            const size_t index = snug_cell_index(slab, pointer);

            if (index < slab->capacity &&
                (snug_group_of(slab, index)->marked & snug_cell_bit(index))) {
                *slot = snug_forwarded(pointer);
            }
        }
    }
}

static void skip_words(const void *from, const void *to)
{
    (void)from, (void)to;
}

static void forward_all(const struct vacated *vacated, const void *stack_pointer)
{
    static const struct snug_visitor forwarder = {skip_words, skip_words, forward_slots};
    const struct snug_rewrite rewrite = {vacated->lowest, vacated->highest - vacated->lowest,
                                         vacated->longest_from,
                                         vacated->longest_to - vacated->longest_from, &forwarder};

    snug_visit_roots(&forwarder, stack_pointer);
    snug_notify(SNUG_EVENT_UPDATE, &forwarder);
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        for (uintptr_t object = space->base; object < snug_space_end(space);) {
            const uint32_t header = *snug_header_of(object);
            const size_t size = snug_size_of(space, object, header);

            pace(PACE_OBJECT);
            if (header & SNUG_MARKED) {
                snug_pool_rewrite(object, size, &rewrite);
            }
            object += size;
        }
    }
}

/* ---- Giving memory back ---- */

/* Forgets which cells moved, and cuts off the free ones at the end. An interrupt may be reading
 * the groups of a slab that has holds, so that keeps its shape. */
static void trim(struct snug_pool *pool, struct snug_slab *slab)
{
    const uintptr_t object = (uintptr_t)slab;
    volatile struct snug_group *const groups = snug_groups(slab);
    size_t needed = 0;

    pace(PACE_SEARCH);
    for (size_t i = 0; i < snug_group_count(slab->capacity); i++) {
        const uint32_t used = groups[i].used;

        groups[i].marked = 0;
        needed = used ? (i + 1) * SNUG_GROUP_CELLS - (size_t)__builtin_clz(used) : needed;
    }

    const size_t old_size = snug_small_size(header_of(slab));
    const size_t size = snug_size_for(snug_slab_data_bytes(snug_cell_bytes(slab), needed));
    if (size == old_size || *snug_holds_of(object)) {
        return;
    }
    pool->cells -= (uint32_t)(slab->capacity - needed);
    slab->capacity = (uint8_t)needed;
    slab->runt = true;
    for (size_t i = 0; i < snug_group_count(needed); i++) {
        volatile struct snug_group *const group = &snug_groups(slab)[i];

        group->used = groups[i].used;
        group->marked = 0;
        group->held = 0;
    }

    const struct snug_space *const space = snug_space_of(object);
    snug_write_header(space, object + size, old_size - size, SNUG_KIND_FREE);
    snug_set_start(space->starts, object + size);
    snug_write_header(space, object, size, header_of(slab) & ~(uint32_t)SNUG_SIZE_MASK);
}

void snug_pool_settle(const void *stack_pointer)
{
    struct vacated vacated;

    snug_clear((uintptr_t)&vacated, (uintptr_t)(&vacated + 1));
    vacated.lowest = UINTPTR_MAX;
    for (struct snug_pool *pool = snug_pools; pool; pool = pool->next) {
        sweep(pool);
        if (snug_heap.sliding && pool->cells) {
            pack(pool, &vacated);
        }
    }
    snug_pool_moved_bytes = snug_extras.moved_bytes;
    if (vacated.highest) {
        forward_all(&vacated, stack_pointer);
    }
    for (struct snug_pool *pool = snug_pools; pool && snug_heap.sliding; pool = pool->next) {
        for (struct snug_slab *slab = snug_first_slab(pool); slab; slab = slab->next) {
            trim(pool, slab);
        }
    }
}
