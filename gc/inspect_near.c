/* A short path, by a breadth-first search backwards from the goal.
 *
 * Pointers lead only forwards, so each level takes a walk over all of them. Few objects point to
 * any one, so a small table goes a long way. While it has room, the path is a shortest one. */
#include "inspect_path.h"

enum {
    MAX_LEVELS = 8,
    MAX_REFERRERS = 24
};

/* An object that leads to the goal, which is the first of them. */
struct referrer {
    uintptr_t address;
    unsigned offset : 25; /* of its slot */
    unsigned next : 6;    /* the referrer that the slot points to */
    bool pins : 1;
};
_Static_assert(SNUG_MAX_REGION_BYTES <= 1 << 25, "an offset fits");

struct search {
    struct snug_path *path;
    size_t level_from, level_to, count;
    size_t rooted; /* the referrer that a root points to, or MAX_REFERRERS */
    struct referrer referrers[MAX_REFERRERS];
};

/* The index of `node` if it is in [from, to), else MAX_REFERRERS. */
static size_t find(const struct search *search, const struct snug_node *node, size_t from,
                   size_t to)
{
    for (; from < to; from++) {
        if (search->referrers[from].address == node->address) {
            return from;
        }
    }
    return MAX_REFERRERS;
}

static void try_root(const struct snug_edge *edge, void *context)
{
    struct search *const search = context;

    if (search->rooted == MAX_REFERRERS && snug_class_of(edge) == SNUG_LASTING_ROOT) {
        search->rooted = find(search, &edge->target, search->level_from, search->level_to);
        if (search->rooted != MAX_REFERRERS) {
            snug_print_root(search->path, edge);
        }
    }
}

static void add_referrer(const struct snug_edge *edge, void *context)
{
    struct search *const search = context;
    const size_t next = find(search, &edge->target, search->level_from, search->level_to);

    if (next != MAX_REFERRERS && search->count < MAX_REFERRERS &&
        find(search, edge->source, 0, search->count) == MAX_REFERRERS) {
        struct referrer *const referrer = &search->referrers[search->count++];

        referrer->address = edge->source->address;
        referrer->offset = (edge->slot - edge->source->address) & 0x1FFFFFF;
        referrer->next = next & 0x3F;
        referrer->pins = edge->pins;
    }
}

SNUG_NOINLINE bool snug_search_near(struct snug_path *path)
{
    struct search search;
    struct snug_node node;

    search.path = path;
    search.referrers[0].address = path->goal.address;
    search.level_to = 0;
    search.count = 1;
    search.rooted = MAX_REFERRERS;
    snug_mark_live();
    for (unsigned level = 0; search.rooted == MAX_REFERRERS; level++) {
        if (level > 0 && level <= MAX_LEVELS && search.count < MAX_REFERRERS) {
            snug_each_marked_edge(add_referrer, &search);
        }
        if (search.count == search.level_to) {
            return false;
        }
        search.level_from = search.level_to;
        search.level_to = search.count;
        snug_each_root(try_root, &search);
    }
    for (const struct referrer *each = &search.referrers[search.rooted]; each != search.referrers;
         each = &search.referrers[each->next]) {
        (void)snug_node_at(each->address, &node);
        snug_print_step(path, &node, each->address + each->offset, each->pins);
    }
    return true;
}
