/* A path from a root to an object, with no memory but the mark bits.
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
#include "inspect.h"

enum {
    MAX_RESTARTS = 24,
    MAX_LINES = 40
};

/* Steps from `first` onwards through the same field of the same type. */
struct run {
    struct snug_node first;
    uintptr_t slot;
    size_t steps;
    bool pins;
};

/* An edge that the walk may take. */
struct choice {
    struct snug_node target;
    uintptr_t slot; /* 0 until one is found */
    bool pins;
    unsigned merit;
};

struct path {
    struct snug_node goal, start, here;
    struct choice next;
    size_t last_offset; /* of the field that led here */

    uint8_t root_class;
    bool direct_only, found, spoilt, decided;

    uint32_t explorations;
    uint32_t successes[MAX_RESTARTS];
    uint8_t noted, replayed;

    size_t steps, steps_printed, lines;
    struct run run;
};

static bool is_marked(const struct snug_node *node)
{
    struct snug_node now;

    return snug_node_at(node->address, &now) && (now.header & SNUG_MARKED);
}

static bool is_leaf(const struct snug_node *node)
{
    return snug_node_kind(node) == SNUG_KIND_BYTES;
}

/* ---- The root ---- */

/* Roots that last are tried first, since those are what a leak is made of. */
enum root_class {
    LASTING,
    OTHER_STACK,
    OWN_STACK,
    ROOT_CLASSES
};

static enum root_class class_of(const struct snug_edge *edge)
{
    if (edge->own_stack) {
        return OWN_STACK;
    }
    return edge->holder == SNUG_HOLDER_STACK || edge->holder == SNUG_HOLDER_COPYING ? OTHER_STACK
                                                                                    : LASTING;
}

/* Whether this is the caller's own pointer to the goal, or the window above that pointer. */
static SNUG_UNCHECKED_READS bool is_argument(const struct path *path, const struct snug_edge *edge)
{
    return edge->own_stack && *(const snug_word *)edge->slot - path->goal.address < path->goal.size;
}

static void try_root(const struct snug_edge *edge, void *context)
{
    struct path *const path = context;

    if (path->found || class_of(edge) != path->root_class || is_argument(path, edge)) {
        return;
    }
    if (path->direct_only) {
        path->found = edge->target.address == path->goal.address;
    } else {
        snug_mark_from(&edge->target);
        path->found = is_marked(&path->goal);
    }
    if (path->found) {
        snug_copy_node(&path->start, &edge->target);
        snug_print("snug: ");
        snug_print_node(&path->goal);
        snug_print(" is kept by\n  ");
        snug_print_holder(edge);
        snug_print("\n");
    }
}

static bool find_root(struct path *path)
{
    for (unsigned round = 0; round < 2 * ROOT_CLASSES && !path->found; round++) {
        path->root_class = (uint8_t)(round / 2);
        path->direct_only = round % 2 == 0;
        snug_each_root(try_root, path);
    }
    return path->found;
}

/* ---- Printing steps ---- */

static void end_run(struct path *path)
{
    struct run *const run = &path->run;

    if (run->steps) {
        snug_print("  -> ");
        snug_print_field(&run->first, run->slot);
        snug_print(" of %p%s", (void *)run->first.address, run->pins ? ", undeclared" : "");
        if (run->steps > 1) {
            snug_print(", and %zu more like it", run->steps - 1);
        }
        snug_print("\n");
        path->lines++;
    }
    run->steps = 0;
}

static void print_step(struct path *path, const struct snug_node *from, uintptr_t slot, bool pins)
{
    struct run *const run = &path->run;

    if (!run->steps || snug_node_kind(from) != snug_node_kind(&run->first) ||
        slot - from->address != run->slot - run->first.address) {
        end_run(path);
        snug_copy_node(&run->first, from);
        run->slot = slot;
        run->pins = pins;
    }
    run->steps++;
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
    struct path *const path = context;
    unsigned merit = 1;

    if (edge->target.address == path->goal.address) {
        path->decided = true;
        merit = ~0U;
    } else if ((edge->target.header & SNUG_MARKED) || is_leaf(&edge->target)) {
        return;
    } else {
        merit += edge->slot - path->here.address == path->last_offset;
        merit += snug_node_kind(&edge->target) == snug_node_kind(&path->here) ? 2U : 0U;
    }
    if (merit > path->next.merit) {
        choose(&path->next, edge, merit);
    }
}

static void explore_other(const struct snug_edge *edge, void *context)
{
    struct path *const path = context;

    if (path->decided || edge->target.address == path->next.target.address ||
        (edge->target.header & SNUG_MARKED) || is_leaf(&edge->target)) {
        return;
    }
    path->explorations++;
    if (path->replayed < path->noted && path->successes[path->replayed] == path->explorations) {
        path->replayed++;
        path->decided = true;
        choose(&path->next, edge, 1);
        return;
    }
    snug_mark_from(&edge->target);
    path->decided = path->spoilt = is_marked(&path->goal);
}

/* Takes one step, unless the marks get spoilt or an interrupt has changed the graph. */
static bool step(struct path *path)
{
    snug_mark_only(&path->here);
    path->next.merit = 0;
    path->decided = false;
    snug_each_edge_from(&path->here, find_favourite, path);
    if (!path->next.merit) {
        return false;
    }
    if (!path->decided) {
        /* A way to the goal through the favourite is no reason to start again. */
        snug_mark_only(&path->next.target);
        snug_each_edge_from(&path->here, explore_other, path);
    }
    if (path->spoilt) {
        return false;
    }
    if (++path->steps > path->steps_printed) {
        path->steps_printed = path->steps;
        print_step(path, &path->here, path->next.slot, path->next.pins);
    }
    path->last_offset = path->next.slot - path->here.address;
    snug_copy_node(&path->here, &path->next.target);
    return true;
}

static bool walk(struct path *path)
{
    for (;;) {
        snug_clear_marks();
        snug_copy_node(&path->here, &path->start);
        path->steps = path->explorations = path->replayed = 0;
        path->last_offset = 0;
        path->spoilt = false;
        while (path->here.address != path->goal.address && path->lines < MAX_LINES && step(path)) {
        }
        if (!path->spoilt || path->noted == MAX_RESTARTS) {
            return path->here.address == path->goal.address;
        }
        path->successes[path->noted++] = path->explorations;
    }
}

static void print_last_step(const struct snug_edge *edge, void *context)
{
    struct path *const path = context;

    if (!path->run.steps && edge->target.address == path->goal.address &&
        edge->source->address != path->goal.address) {
        print_step(path, edge->source, edge->slot, edge->pins);
    }
}

static void print_steps(struct path *path)
{
    if (path->start.address != path->goal.address && !walk(path)) {
        end_run(path);
        snug_print("  -> ... (a snapshot has the whole path)\n");
        snug_clear_marks();
        snug_mark_only(&path->goal);
        snug_mark_from(&path->here);
        snug_each_marked_edge(print_last_step, path);
    }
    end_run(path);
}

/* Returns non-null if nothing keeps the object. */
static void *trace(uintptr_t output, uintptr_t pointer, const void *stack_pointer, bool quiet)
{
    struct snug_inspection inspection;
    struct path path;

    if (!snug_inspect_begin(&inspection, output, stack_pointer)) {
        return NULL;
    }
    snug_clear((uintptr_t)&path, (uintptr_t)(&path + 1));
    if (!snug_node_at(pointer, &path.goal)) {
        if (!quiet) {
            snug_print("snug: %p is in no object\n", (void *)pointer);
        }
    } else if (find_root(&path)) {
        print_steps(&path);
    } else if (!quiet) {
        snug_print("snug: ");
        snug_print_node(&path.goal);
        snug_print(" is kept by nothing but the caller's own pointer\n");
    }
    snug_inspect_end();
    return path.found ? NULL : &snug_heap;
}

static void *print_path(uintptr_t output, uintptr_t pointer, const void *stack_pointer)
{
    return trace(output, pointer, stack_pointer, false);
}

static void *check_dead(uintptr_t output, uintptr_t pointer, const void *stack_pointer)
{
    return trace(output, pointer, stack_pointer, true);
}

void snug_print_path(snug_output *output, const void *pointer)
{
    (void)snug_port_enter((uintptr_t)output, (uintptr_t)pointer, print_path);
}

bool snug_check_dead(snug_output *output, const void *pointer)
{
    return snug_port_enter((uintptr_t)output, (uintptr_t)pointer, check_dead);
}
