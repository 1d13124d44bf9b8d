/* A path of any length, with no memory but the mark bits.
 *
 * The walk goes forwards, marking each node that it stands on, and keeps this invariant: the goal
 * can be reached from here through unmarked nodes. At each node it explores every unmarked
 * referent but one, its favourite, by marking all that it leads to. If none of them reaches the
 * goal, the favourite must, and the marks stay so that nothing is explored twice. The favourite is
 * the field that led here, so a list of any length takes one marking.
 *
 * An exploration that does reach the goal has spoilt the marks. Its number is noted, and the walk
 * starts again; this time it takes that edge unexplored. The notes are bounded, and when they or
 * the lines run out, the rest of the path is shown by its last step alone. */
#include "inspect_path.h"

enum {
    MAX_RESTARTS = 24,
    MAX_LINES = 40
};

/* An edge that the walk may take. */
struct choice {
    struct snug_node target;
    uintptr_t slot; /* 0 until one is found */
    bool pins;
    unsigned merit;
};

struct search {
    struct snug_path *path;
    struct snug_node start, here;
    struct choice next;
    size_t last_offset; /* of the field that led here */

    uint8_t root_class;
    bool direct_only, found, spoilt, decided;

    uint32_t explorations;
    uint32_t successes[MAX_RESTARTS];
    uint8_t noted, replayed;

    size_t steps, steps_printed;
};

static bool is_marked(const struct snug_node *node)
{
    struct snug_node now;

    return snug_node_at(node->address, &now) && (now.header & SNUG_MARKED);
}

static bool is_leaf(const struct snug_node *node)
{
    return snug_node_kind(node) == SNUG_KIND_BYTES || !snug_node_is_object(node);
}

/* ---- The root ---- */

/* Whether this is the caller's own pointer to the goal, or the window above that pointer. */
static SNUG_UNCHECKED_READS bool is_argument(const struct search *search,
                                             const struct snug_edge *edge)
{
    return edge->own_stack &&
           *(const snug_word *)edge->slot - search->path->goal.address < search->path->goal.size;
}

static void try_root(const struct snug_edge *edge, void *context)
{
    struct search *const search = context;

    if (search->found || snug_class_of(edge) != search->root_class || is_argument(search, edge)) {
        return;
    }
    if (search->direct_only) {
        search->found = edge->target.address == search->path->goal.address;
    } else if (!is_leaf(&edge->target)) {
        snug_mark_from(&edge->target);
        search->found = is_marked(&search->path->goal);
    }
    if (search->found) {
        snug_copy_node(&search->start, &edge->target);
        snug_print_root(search->path, edge);
    }
}

static bool find_root(struct search *search)
{
    for (unsigned round = 0; round < 2 * SNUG_ROOT_CLASSES && !search->found; round++) {
        search->root_class = (uint8_t)(round / 2);
        search->direct_only = round % 2 == 0;
        snug_each_root(try_root, search);
    }
    return search->found;
}

/* ---- The walk ---- */

static void choose(struct choice *choice, const struct snug_edge *edge, unsigned merit)
{
    snug_copy_node(&choice->target, &edge->target);
    choice->slot = edge->slot;
    choice->pins = edge->pins;
    choice->merit = merit;
}

static void find_favourite(const struct snug_edge *edge, void *context)
{
    struct search *const search = context;
    unsigned merit = 1;

    if (edge->target.address == search->path->goal.address) {
        search->decided = true;
        merit = ~0U;
    } else if ((edge->target.header & SNUG_MARKED) || is_leaf(&edge->target)) {
        return;
    } else {
        merit += edge->slot - search->here.address == search->last_offset;
        merit += snug_node_kind(&edge->target) == snug_node_kind(&search->here) ? 2U : 0U;
    }
    if (merit > search->next.merit) {
        choose(&search->next, edge, merit);
    }
}

static void explore_other(const struct snug_edge *edge, void *context)
{
    struct search *const search = context;

    if (search->decided || edge->target.address == search->next.target.address ||
        (edge->target.header & SNUG_MARKED) || is_leaf(&edge->target)) {
        return;
    }
    search->explorations++;
    if (search->replayed < search->noted &&
        search->successes[search->replayed] == search->explorations) {
        search->replayed++;
        search->decided = true;
        choose(&search->next, edge, 1);
        return;
    }
    snug_mark_from(&edge->target);
    search->decided = search->spoilt = is_marked(&search->path->goal);
}

/* Takes one step, unless the marks get spoilt or an interrupt has changed the graph. */
static bool step(struct search *search)
{
    snug_mark_only(&search->here);
    search->next.merit = 0;
    search->decided = false;
    snug_each_edge_from(&search->here, find_favourite, search);
    if (!search->next.merit) {
        return false;
    }
    if (!search->decided) {
        /* A way to the goal through the favourite is no reason to start again. */
        snug_mark_only(&search->next.target);
        snug_each_edge_from(&search->here, explore_other, search);
    }
    if (search->spoilt) {
        return false;
    }
    if (++search->steps > search->steps_printed) {
        search->steps_printed = search->steps;
        snug_print_step(search->path, &search->here, search->next.slot, search->next.pins);
    }
    search->last_offset = search->next.slot - search->here.address;
    snug_copy_node(&search->here, &search->next.target);
    return true;
}

static bool walk(struct search *search)
{
    for (;;) {
        snug_clear_marks();
        snug_copy_node(&search->here, &search->start);
        search->steps = search->explorations = search->replayed = 0;
        search->last_offset = 0;
        search->spoilt = false;
        while (search->here.address != search->path->goal.address &&
               search->path->lines < MAX_LINES && step(search)) {
        }
        if (!search->spoilt || search->noted == MAX_RESTARTS) {
            return search->here.address == search->path->goal.address;
        }
        search->successes[search->noted++] = search->explorations;
    }
}

static void print_last_step(const struct snug_edge *edge, void *context)
{
    struct search *const search = context;

    if (!search->path->run_steps && edge->target.address == search->path->goal.address &&
        edge->source->address != search->path->goal.address) {
        snug_print_step(search->path, edge->source, edge->slot, edge->pins);
    }
}

static void print_steps(struct search *search)
{
    if (search->start.address != search->path->goal.address && !walk(search)) {
        snug_end_run(search->path);
        snug_print("  -> ... (a snapshot has the whole path)\n");
        snug_clear_marks();
        snug_mark_only(&search->path->goal);
        snug_mark_from(&search->here);
        snug_each_marked_edge(print_last_step, search);
    }
}

SNUG_NOINLINE bool snug_search_far(struct snug_path *path)
{
    struct search search;

    snug_clear((uintptr_t)&search, (uintptr_t)(&search + 1));
    search.path = path;
    if (find_root(&search)) {
        print_steps(&search);
    }
    return search.found;
}
