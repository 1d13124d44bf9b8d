/* How memory passes between the bins and the collected side.
 *
 * The bins claim memory from the tops of holes, and a collection gives all of it back. A hole is
 * *anchored* if a fixed block, a binned one or the end of the space lies just above it: a block
 * there adds no cut to the movable space. When no anchored hole fits, a slide makes one.
 *
 *   base                                                                  end
 *    | movable objects | anchored hole | binned | fixed | binned | fixed |
 */
#include "fixed_bins.h"
#include "holes.h"
#include "snug_banks.h"

/* A search of the holes also claims one part in this many of them, so that searches are few. */
enum {
    SHARES = 16
};

struct request {
    size_t size, alignment;
    uint32_t kind;
    uint8_t kinds;
    bool anchored; /* the result */
};

static struct snug_bins first_bins;
static uintptr_t late_frees; /* linked by their first words; changed with interrupts masked */
size_t snug_headroom_bytes;

struct snug_bins *snug_bins_of(struct snug_space *space)
{
    return space == &snug_heap.space ? &first_bins : &((struct snug_bank *)space)->bins;
}

void snug_fixed_release(uintptr_t block)
{
    struct snug_space *const space = snug_space_of(block);

    snug_bin(space, snug_bins_of(space), block, snug_size_of(space, block, *snug_header_of(block)));
}

void snug_fixed_release_later(uintptr_t block)
{
    const uint32_t interrupts = snug_port_mask();

    *(snug_word *)block = late_frees;
    late_frees = block;
    snug_port_restore(interrupts);
}

static void release_late_frees(void)
{
    const uint32_t interrupts = snug_port_mask();
    uintptr_t next = late_frees;

    late_frees = 0;
    snug_port_restore(interrupts);
    while (next) {
        const uintptr_t block = next;

        if (snug_object_at(block) != block || *snug_holds_of(block) != FREED_LATE) {
            snug_damaged(block);
        }
        next = *(snug_word *)block;
        snug_fixed_release(block);
        snug_pace(200);
    }
}

static bool is_anchored(const struct snug_space *space, uintptr_t hole_end)
{
    return hole_end == snug_space_end(space) || (*snug_header_of(hole_end) & SNUG_FIXED) ||
           is_binned(*snug_header_of(hole_end));
}

/* Bins what lies from `from` up of the hole that `link` leads to. With the binned block above, if
 * there is one, that must be LEAST_BLOCK_BYTES or more. */
static void claim(struct snug_space *space, snug_word *link, uintptr_t from)
{
    const uintptr_t hole = *link;
    const size_t room = hole_size(space, hole);
    const size_t size = hole + room - from;

    cut(space, link, hole, room, size);
    space->rover = &space->holes;
    if (!snug_has_objects()) {
        snug_clear(from, from + size - SNUG_HEADER_BYTES);
    }
    snug_bin(space, snug_bins_of(space), from, size);
}

/* Claims room for a request from the highest anchored hole that fits, or else the highest. */
static bool claim_fit(struct snug_space *space, struct request *request)
{
    snug_word *best = NULL;
    uintptr_t best_block = 0;

    request->anchored = false;
    for (snug_word *link = &space->holes; *link; link = (snug_word *)*link) {
        const uintptr_t end = *link + hole_size(space, *link);
        const uintptr_t block =
            place_in(*link, end + binned_size_at(space, end), request->size, request->alignment);

        if (block && block < end && (is_anchored(space, end) || !request->anchored)) {
            best = link;
            best_block = block;
            request->anchored = is_anchored(space, end);
        }
        snug_pace(60);
    }
    if (best) {
        claim(space, best, best_block);
    }
    return best;
}

bool snug_claim_piece(struct snug_space *space, size_t size)
{
    struct request request = {.size = size, .alignment = SNUG_GRANULE_BYTES};

    return claim_fit(space, &request);
}

/* What claim_highest may take of a hole. */
static size_t claimable(const struct snug_space *space, uintptr_t hole, bool anchored_only)
{
    const size_t size = hole_size(space, hole);

    return size >= LEAST_BLOCK_BYTES && (!anchored_only || is_anchored(space, hole + size)) ? size
                                                                                            : 0;
}

static size_t count_claimable(const struct snug_space *space, bool anchored_only)
{
    size_t total = 0;

    for (uintptr_t hole = space->holes; hole; hole = *(snug_word *)hole) {
        total += claimable(space, hole, anchored_only);
        snug_pace(40);
    }
    return total;
}

static void claim_highest(struct snug_space *space, size_t size, bool anchored_only)
{
    size_t above = count_claimable(space, anchored_only);

    for (snug_word *link = &space->holes; *link;) {
        const uintptr_t hole = *link;
        const size_t room = claimable(space, hole, anchored_only);

        above -= room;
        if (room && size >= above + LEAST_BLOCK_BYTES) {
            const size_t part = size - above < room ? size - above : room;

            claim(space, link, place_in(hole, hole + room, part, SNUG_GRANULE_BYTES));
        }
        if (*link == hole) {
            link = (snug_word *)hole;
        }
        snug_pace(100);
    }
}

void snug_claim_highest(struct snug_space *space, size_t size)
{
    claim_highest(space, size, false);
}

static uintptr_t take_from(struct snug_space *space, struct request *request)
{
    struct snug_bins *const bins = snug_bins_of(space);

    request->anchored = true;
    for (int step = 0;; step++) {
        const uintptr_t block =
            snug_take_binned(space, bins, request->size, request->alignment, request->kind);

        if (block || step == 2) {
            return block;
        }
        if (step == 0) {
            claim_highest(space, count_claimable(space, false) / SHARES & ~(size_t)7, true);
        } else if (!claim_fit(space, request)) {
            return 0;
        }
    }
}

static bool could_serve(const struct snug_space *space, const struct request *request)
{
    return !(request->kinds & ~space->kinds) &&
           place_in(space->base, snug_space_end(space), request->size, request->alignment);
}

static uintptr_t take(size_t size, uintptr_t context)
{
    struct request *const request = (struct request *)context;
    uintptr_t block = 0;

    (void)size;
    snug_fixed_install();
    release_late_frees();
    snug_seal();
    for (struct snug_space *space = &snug_heap.space; space && !block; space = space->next) {
        block = could_serve(space, request) ? take_from(space, request) : 0;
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
        snug_fixed_release(better ? block : other);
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
    return (void *)(block && !request.anchored && slides == snug_heap.slides
                        ? place_better(block, &request, stack_pointer)
                        : block);
}

static void count_bins(size_t *free_bytes, size_t *largest_bytes)
{
    size_t kept = snug_headroom_bytes;

    for (struct snug_space *space = &snug_heap.space; space; space = space->next, kept = 0) {
        size_t total = 0;

        for (unsigned bin = 0; bin < BINS; bin++) {
            for (uintptr_t block = *head_of(snug_bins_of(space), bin); block; block = *next_of(block)) {
                const size_t size = binned_size_at(space, block);

                total += size;
                if (!size || total > space->bytes) {
                    snug_damaged(block);
                }
                if (size > kept + *largest_bytes) {
                    *largest_bytes = size - kept;
                }
            }
        }
        *free_bytes += total > kept ? total - kept : 0;
    }
}

static void empty_bins(void)
{
    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        struct snug_bins *const bins = snug_bins_of(space);

        snug_clear((uintptr_t)bins, (uintptr_t)(bins + 1));
    }
}

static void on_event(enum snug_event event, const struct snug_visitor *visitor)
{
    (void)visitor;
    if (event == SNUG_EVENT_BEGIN) {
        release_late_frees();
        snug_heap.bins = NULL;
    } else if (event == SNUG_EVENT_MARKED) {
        /* Not before, since marking may give way and leave the fillers as they are. */
        empty_bins();
    } else if (event == SNUG_EVENT_END) {
        snug_heap.bins = &first_bins;
    }
}

void snug_fixed_install(void)
{
    static struct snug_extension extension = {.on = on_event};

    if (!snug_heap.count_bins) {
        snug_extend(&extension);
        empty_bins();
        late_frees = 0;
        snug_headroom_bytes = 0;
        snug_heap.count_bins = count_bins;
        snug_heap.bins = &first_bins;
    }
}
