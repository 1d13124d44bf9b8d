/* How fixed blocks get memory from the collected side, and give it back.
 *
 * They take the tops of holes. A hole is *anchored* if a fixed block, a binned one or the end of
 * the space lies just above it: a block there adds no cut to the movable space. When no anchored
 * hole fits, a slide makes one.
 *
 *   base                                                                  end
 *    | movable objects | anchored hole | binned | fixed | binned | fixed |
 */
#include "fixed_bins.h"
#include "holes.h"

enum {
    /* A small request bins one part in this many of the holes, so that searches are few. */
    SHARES = 16,
    LARGEST_BINNED_BYTES = SNUG_LARGE_BYTES - SNUG_GRANULE_BYTES,
};

struct request {
    size_t size, alignment;
    uint32_t kind;
    uint8_t kinds;
    bool anchored; /* the result */
};

/* Where a block goes in the free memory [from, to): as high as it can. 0 if it does not fit. */
static uintptr_t place_in(uintptr_t from, uintptr_t to, const struct request *request)
{
    const uintptr_t block = (to - request->size) & -request->alignment;

    return to - from >= request->size && block >= from ? block : 0;
}

/* Makes a block of the free memory [block, to), and gives back what it does not need. */
static uintptr_t finish(struct snug_space *space, uintptr_t block, uintptr_t to,
                        const struct request *request)
{
    const size_t size = to - block - request->size < LEAST_BLOCK_BYTES ? to - block : request->size;
    const uintptr_t end = block + size;

    snug_set_start(space->starts, block);
    snug_write_header(space, block, size, request->kind | FIXED_BITS);
    snug_fixed_hold(block, size, request->kind);
    if (end != to) {
        snug_set_start(space->starts, end);
        snug_fixed_give(space, end, to - end);
    }
    return block;
}

/* Looks at the first block of each list. */
static uintptr_t take_binned(struct snug_space *space, const struct request *request)
{
    struct snug_bins *const bins = snug_bins_of(space);

    for (unsigned bin = request->size < SNUG_LARGE_BYTES ? bin_for(request->size) : BINS;
         bin < BINS && bins->map >> bin; bin++) {
        bin += (unsigned)__builtin_ctz(bins->map >> bin);

        const uintptr_t from = *head_of(bins, bin);
        const uintptr_t to = from + binned_size(space, from);
        const uintptr_t block = place_in(from, to, request);
        if (block) {
            drop_head(bins, bin, from);
            if (block - from >= LEAST_BLOCK_BYTES) {
                put_in_bin(bins, from, block - from);
            } else {
                *snug_header_of(from) = snug_size_field(block - from) + SNUG_KIND_FREE;
            }
            return finish(space, block, to, request);
        }
    }
    return 0;
}

static bool is_anchored(const struct snug_space *space, uintptr_t hole_end)
{
    return hole_end == snug_space_end(space) || hole_end == snug_fixed_state.headroom ||
           (*snug_header_of(hole_end) & SNUG_FIXED) || is_binned(*snug_header_of(hole_end));
}

/* RAM may hold pointers from before a reset. */
static void clear_once(const struct snug_space *space, uintptr_t from, uintptr_t to)
{
    const uintptr_t cleared = snug_space_end(space) - snug_fixed_state.cleared_bytes;

    if (space == &snug_heap.space && to >= cleared) {
        to = cleared;
        snug_fixed_state.cleared_bytes += from < to ? to - from : 0;
    }
    if (from < to) {
        snug_clear(from, to - SNUG_HEADER_BYTES);
    }
}

/* Takes what lies from `from` up out of the hole that `link` leads to, and returns where it ends.
 */
static uintptr_t claim(struct snug_space *space, snug_word *link, uintptr_t from)
{
    const uintptr_t hole = *link;
    const uintptr_t end = hole + hole_size(space, hole);

    cut(space, link, hole, end - hole, end - from);
    space->rover = &space->holes;
    if (!snug_has_objects()) {
        clear_once(space, from, end);
    }
    return end;
}

/* Gives a hole back the spare, or what is left of the last piece that was binned from it, which
 * would otherwise be stranded between blocks. Returns the hole's size. */
static size_t widen(struct snug_space *space, uintptr_t hole)
{
    size_t room = hole_size(space, hole);

    if (SNUG_KEEPS_SPARE && hole + room == snug_heap.spare && snug_has_spare()) {
        snug_clear_start(space->starts, snug_heap.spare);
        snug_heap.spare = 0;
        room += snug_spare_size(space);
        snug_write_header(space, hole, room, SNUG_KIND_FREE);
    }

    const uintptr_t above = hole + room;
    if (above == snug_space_end(space) || !is_binned(*snug_header_of(above))) {
        return room;
    }

    struct snug_bins *const bins = snug_bins_of(space);
    const size_t size = binned_size(space, above);
    if (*head_of(bins, bin_for(size)) != above) {
        return room;
    }
    drop_head(bins, bin_for(size), above);
    snug_clear_start(space->starts, above);
    snug_write_header(space, hole, room + size, SNUG_KIND_FREE);
    return room + size;
}

/* From the highest anchored hole that fits, or else the highest. */
static uintptr_t take_hole(struct snug_space *space, struct request *request)
{
    snug_word *best = NULL;
    uintptr_t best_block = 0;

    for (snug_word *link = &space->holes; *link; link = next_of(*link)) {
        const uintptr_t end = *link + widen(space, *link);
        const uintptr_t block = place_in(*link, end, request);

        if (block && (!best || is_anchored(space, end) || !request->anchored)) {
            best = link;
            best_block = block;
            request->anchored = is_anchored(space, end);
        }
    }
    return best ? finish(space, best_block, claim(space, best, best_block), request) : 0;
}

/* Bins as much of the top `size` bytes of a hole as one binned block can be. */
static void bin_top(struct snug_space *space, snug_word *link, size_t room, size_t size)
{
    size = size < LARGEST_BINNED_BYTES ? size : LARGEST_BINNED_BYTES;
    size = size < room ? size : room;

    const uintptr_t from = *link + room - size;
    claim(space, link, from);
    add_to_bins(space, snug_bins_of(space), from, size);
}

/* Bins another piece of the large hole that the last search ended in, if that still is one. Such a
 * cut leaves the hole's link alone, so it needs no search. */
static bool refill_bins(struct snug_space *space)
{
    snug_word hole = -snug_fixed_state.large_hole;

    if (!snug_in_space(space, hole) || !snug_is_start(space->starts, hole) ||
        hole == snug_fixed_state.headroom || *snug_header_of(hole) != SNUG_KIND_FREE) {
        return false;
    }

    const size_t room = widen(space, hole);
    if (room / SHARES < LARGEST_BINNED_BYTES || !is_anchored(space, hole + room)) {
        return false;
    }
    bin_top(space, &hole, room, room);
    return true;
}

/* Bins the highest share of the anchored holes. */
static void fill_bins(struct snug_space *space)
{
    size_t share = 0;
    size_t above = 0;

    for (uintptr_t hole = space->holes; hole; hole = *next_of(hole)) {
        const size_t room = widen(space, hole);

        share += room;
        above += is_anchored(space, hole + room) ? room : 0;
    }
    share = share / SHARES & -(size_t)LEAST_BLOCK_BYTES;
    for (snug_word *link = &space->holes; *link;) {
        const uintptr_t hole = *link;
        const size_t room = hole_size(space, hole);

        if (is_anchored(space, hole + room)) {
            above -= room;
            if (share >= above + LEAST_BLOCK_BYTES) {
                bin_top(space, link, room, share - above);
                snug_fixed_state.large_hole =
                    room >= SNUG_LARGE_BYTES ? -hole : snug_fixed_state.large_hole;
            }
        }
        if (*link == hole) {
            link = next_of(hole);
        }
    }
}

/* Tries the cheapest source first. Only the last step finds every fit. */
static uintptr_t take_from(struct snug_space *space, struct request *request)
{
    const bool small = request->size < SNUG_LARGE_BYTES;
    int32_t *const patience = &snug_fixed_state.patience;

    /* A large request would gain nothing from a join of less than its size. */
    if (*patience < 0 && !small && request->size >= (size_t) - *patience) {
        *patience = 0;
    }
    if (*patience < 0) {
        snug_fixed_join(true);
    }

    uintptr_t block = take_binned(space, request);
    request->anchored = true;
    if (!block && small) {
        if (!refill_bins(space)) {
            fill_bins(space);
        }
        block = take_binned(space, request);
    }
    if (!block) {
        block = take_hole(space, request);
    }
    /* Holes are slow to bin again, so the bins are kept for as long as they will serve. */
    if (!block && small && snug_bins_of(space)->map) {
        snug_fixed_join(true);
        block = take_binned(space, request);
    }
    if (!block && snug_bins_of(space)->map) {
        snug_fixed_join(false);
        block = take_hole(space, request);
    }
    return block;
}

static bool could_serve(const struct snug_space *space, const struct request *request)
{
    return !(request->kinds & ~space->kinds) &&
           place_in(space->base, snug_space_end(space), request);
}

static uintptr_t take(size_t size, uintptr_t context)
{
    struct snug_fixed_state *const state = &snug_fixed_state;
    struct request *const request = (struct request *)context;
    uintptr_t block = 0;

    (void)size;
    snug_fixed_install();
    snug_fixed_release_waiting();
    snug_seal();
    for (struct snug_space *space = &snug_heap.space; space && !block; space = space->next) {
        block = could_serve(space, request) ? take_from(space, request) : 0;
    }
    if (!block && state->keep_headroom && could_serve(&snug_heap.space, request)) {
        state->headroom = 0;
        snug_fixed_join(false);
        block = take_hole(&snug_heap.space, request);
    }
    if (state->keep_headroom && !state->headroom) {
        state->keep_headroom(false);
    }
    return block;
}

/* Slides, and takes a block again. `block` is held meanwhile, since a slide around pins can leave
 * no hole as large as the one that it came from. */
static uintptr_t place_better(uintptr_t block, struct request *request, const void *stack_pointer)
{
    snug_lock();
    snug_heap.collector->collect(stack_pointer, true);

    const uintptr_t other = take(request->size, (uintptr_t)request);
    const bool better = other && request->anchored;
    if (other) {
        const uintptr_t unwanted = better ? block : other;

        /* In a bin, it would be the next block to be handed out. */
        snug_write_header(snug_space_of(unwanted), unwanted, size_of_block(unwanted),
                          SNUG_KIND_FREE);
        snug_fixed_join(true);
    }
    snug_unlock();
    return better ? other : block;
}

void *snug_fixed_obtain(uintptr_t size, uintptr_t wanted, const void *stack_pointer)
{
    const uint32_t slides = snug_heap.slides;
    struct request request = {
        .size = size,
        .alignment = (size_t)1 << (wanted >> ALIGNMENT_SHIFT & 31),
        .kind = (uint32_t)wanted & SNUG_TYPE_MASK,
        .kinds = (uint8_t)(wanted >> MEMORY_SHIFT),
    };
    const struct snug_space *space = &snug_heap.space;

    while (space && !could_serve(space, &request)) {
        space = space->next;
    }

    const uintptr_t block = space ? snug_obtain(size, take, (uintptr_t)&request, stack_pointer) : 0;
    return (void *)(block && !request.anchored && snug_has_objects() && slides == snug_heap.slides
                        ? place_better(block, &request, stack_pointer)
                        : block);
}

static void count_bins(size_t *free_bytes, size_t *largest_bytes)
{
    /* An object gets binned memory only through a collection, which may put another there. */
    const bool obtainable = !snug_has_objects() && !snug_fixed_state.keep_headroom;

    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        size_t total = 0;

        for (unsigned bin = 0; bin < BINS; bin++) {
            for (uintptr_t block = *head_of(snug_bins_of(space), bin); block;
                 block = *next_of(block)) {
                const size_t size = binned_size(space, block);

                total += size;
                if (!size || total > space->bytes) {
                    snug_damaged(block);
                }
                *largest_bytes = obtainable && size > *largest_bytes ? size : *largest_bytes;
            }
        }
        *free_bytes += total;
    }
}

static void forget_fillers(void)
{
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        struct snug_bins *const bins = snug_bins_of(space);

        snug_clear((uintptr_t)bins, (uintptr_t)(bins + 1));
    }
    snug_fixed_state.headroom = 0;
    snug_fixed_state.large_hole = 0;
    snug_fixed_state.patience = 0;
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    struct snug_fixed_state *const state = &snug_fixed_state;
    struct snug_space *const space = &snug_heap.space;

    (void)visitor;
    if (event == SNUG_EVENT_BEGIN) {
        snug_fixed_release_waiting();
        snug_heap.bins = NULL;
        /* Among fixed blocks, which never slide, any gap is useful. */
        snug_heap.useful_bytes = SNUG_LINKED_HOLE_BYTES;
        state->held_from = space->held_from - space->base;
        state->held_last = space->held_to - 1 - space->base;
    } else if (event == SNUG_EVENT_MARKED) {
        /* Not before, since marking may give way and leave the fillers as they are. */
        forget_fillers();
    } else if (event == SNUG_EVENT_END) {
        snug_heap.bins = &state->bins;
        if (state->bins.map) {
            /* It did, having narrowed the range to the blocks in use. */
            snug_note_held(space, space->base + state->held_from);
            snug_note_held(space, space->base + state->held_last);
        }
        if (state->keep_headroom && !state->headroom) {
            state->keep_headroom(snug_heap.sliding);
        }
    }
}

void snug_fixed_install(void)
{
    static struct snug_extension extension = {.on = on_event};

    if (!snug_heap.count_bins) {
        /* First, so that other features do not count the headroom among the holes. */
        extension.next = snug_heap.extensions;
        snug_heap.extensions = &extension;
        forget_fillers();
        snug_fixed_state.late_frees = 0;
        snug_fixed_state.cleared_bytes = 0;
        snug_fixed_state.keep_headroom = NULL;
        snug_heap.count_bins = count_bins;
        snug_heap.bins = &snug_fixed_state.bins;
    }
}
