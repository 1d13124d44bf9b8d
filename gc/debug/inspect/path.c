/* Why an object is alive: a path of any length, with no memory but the mark bits.
 *
 * The walk goes forwards, marking each node that it stands on, and keeps this invariant: the goal
 * can be reached from here through unmarked nodes. At each node it explores every unmarked referent
 * but one, its favourite, by marking all that it leads to. If none of them reaches the goal, the
 * favourite must, and the marks stay so that nothing is explored twice. The favourite is the field
 * that led here, so a list of any length takes one marking.
 *
 * An exploration that does reach the goal shows the way, but spoils the marks. So the walk clears
 * them, and marks only the nodes where it *turned* like that, to keep from going round in circles.
 * When its turns or lines run out, the rest of the path is shown by its last step alone. */
#include "inspect.h"

enum {
    MOST_TURNS = 24,
    MOST_PATH_LINES = 40
};

/* Roots that last are tried first, since those are what a leak is made of. */
enum root_class {
    LASTING_ROOT,
    OTHER_STACK,
    OWN_STACK,
    ROOT_CLASSES
};

struct path_search {
    struct snug_node goal;
    struct snug_edge step; /* that leads to where the walk is, or is to go next */
    unsigned merit;        /* of the next step; 0 while there is none */
    size_t last_offset;
    bool is_decided, has_turned;
    unsigned round; /* of the search for a root: two for each class, the direct ones first */

    snug_address turns[MOST_TURNS];
    size_t turn_count;

    /* Steps through the same field of the same type make one line. */
    struct snug_edge line;
    size_t line_steps, lines;
};

static void end_path_line(struct path_search *search)
{
    if (search->line_steps) {
        snug_print("  -> ");
        snug_print_field(&search->line.source, search->line.slot);
        snug_print(" of %p%s", (void *)search->line.source.address,
                   snug_edge_pins(&search->line) ? ", undeclared" : "");
        if (search->line_steps > 1) {
            snug_print(", and %zu more like it", search->line_steps - 1);
        }
        snug_print("\n");
        search->lines++;
    }
    search->line_steps = 0;
}

static void print_step(struct path_search *search, const struct snug_edge *step)
{
    const struct snug_edge *const line = &search->line;

    if (!search->line_steps || snug_node_kind(&step->source) != snug_node_kind(&line->source) ||
        step->slot - step->source.address != line->slot - line->source.address) {
        end_path_line(search);
        snug_copy(&search->line, step, sizeof *step);
    }
    search->line_steps++;
}

static bool is_worth_exploring(const struct snug_node *node)
{
    return !node->is_marked && snug_node_is_object(node) && snug_holds_pointers(node->header);
}

static bool leads_to_goal(struct path_search *search, const struct snug_node *node)
{
    snug_mark_from(node);
    return snug_node_at(search->goal.address, &search->goal) && search->goal.is_marked;
}

static void choose_step(struct path_search *search, const struct snug_edge *edge, unsigned merit)
{
    snug_copy(&search->step, edge, sizeof *edge);
    search->merit = merit;
}

/* ---- The root ---- */

static SNUG_UNCHECKED_READS void try_root(const struct snug_edge *edge, void *context)
{
    struct path_search *const search = context;
    const bool passes = edge->kind == SNUG_EDGE_STACK || edge->kind == SNUG_EDGE_COPYING;
    const enum root_class class = edge->is_own ? OWN_STACK : passes ? OTHER_STACK : LASTING_ROOT;

    /* The caller's own pointer to the goal does not count. */
    if (search->merit || class != search->round / 2 ||
        (edge->is_own &&
         *(const snug_word *)edge->slot - search->goal.address < search->goal.size)) {
        return;
    }
    if (search->round % 2 == 0
            ? edge->target.address == search->goal.address
            : (is_worth_exploring(&edge->target) || edge->kind == SNUG_EDGE_PIN) &&
                  leads_to_goal(search, &edge->target)) {
        choose_step(search, edge, 1);
    }
}

static bool find_root(struct path_search *search)
{
    snug_unmark_nodes();
    for (; search->round < 2 * ROOT_CLASSES && !search->merit; search->round++) {
        snug_each_root(try_root, search);
    }
    return search->merit;
}

/* ---- The walk ---- */

static void find_favourite(const struct snug_edge *edge, void *context)
{
    struct path_search *const search = context;
    unsigned merit = 0;

    if (edge->target.address == search->goal.address) {
        search->is_decided = true;
        merit = ~0U;
    } else if (is_worth_exploring(&edge->target)) {
        merit = 1U + (edge->slot - edge->source.address == search->last_offset) +
                (snug_node_kind(&edge->target) == snug_node_kind(&edge->source) ? 2U : 0U);
    }
    if (merit > search->merit) {
        choose_step(search, edge, merit);
    }
}

static void explore_other(const struct snug_edge *edge, void *context)
{
    struct path_search *const search = context;

    if (!search->has_turned && is_worth_exploring(&edge->target) &&
        leads_to_goal(search, &edge->target)) {
        search->has_turned = true;
        choose_step(search, edge, 1);
    }
}

/* Takes one step, unless an interrupt has changed the graph. */
static bool take_step(struct path_search *search)
{
    struct snug_node here;

    if (search->has_turned) {
        snug_unmark_nodes();
        for (size_t i = 0; i < search->turn_count; i++) {
            (void)snug_node_at(search->turns[i], &here);
            snug_mark_only(&here);
        }
    }
    snug_copy(&here, &search->step.target, sizeof here);
    snug_mark_only(&here);
    search->merit = 0;
    search->is_decided = search->has_turned = false;
    snug_each_edge_from(&here, find_favourite, search);
    if (!search->merit) {
        return false;
    }
    if (!search->is_decided) {
        snug_mark_only(&search->step.target); /* a way through the favourite is no turn */
        snug_each_edge_from(&here, explore_other, search);
    }
    if (search->has_turned) {
        search->turns[search->turn_count++] = here.address;
    }
    search->last_offset = search->step.slot - here.address;
    print_step(search, &search->step);
    return true;
}

static void print_last_step(const struct snug_edge *edge, void *context)
{
    struct path_search *const search = context;

    if (!search->line_steps && edge->target.address == search->goal.address &&
        edge->source.address != search->goal.address) {
        print_step(search, edge);
    }
}

static void print_path_from_root(struct path_search *search)
{
    snug_print("snug: ");
    snug_print_node(&search->goal);
    snug_print(" is kept by\n  ");
    if (search->step.source.address) {
        snug_print("being a fixed block");
        print_step(search, &search->step);
    } else {
        snug_print_holder(&search->step);
    }
    snug_print("\n");
    search->has_turned = true;
    while (search->step.target.address != search->goal.address) {
        if (search->lines == MOST_PATH_LINES || search->turn_count == MOST_TURNS ||
            !take_step(search)) {
            end_path_line(search);
            snug_print("  -> ... (a snapshot has the whole path)\n");
            snug_unmark_nodes();
            snug_mark_only(&search->goal);
            snug_mark_from(&search->step.target);
            snug_each_edge(true, print_last_step, search);
            break;
        }
    }
    end_path_line(search);
}

/* Returns whether nothing keeps the object. */
static bool print_path_if_kept(uintptr_t pointer)
{
    struct path_search search;

    SNUG_CLEAR(search);

    const bool is_kept = snug_node_at(pointer, &search.goal) && snug_node_is_object(&search.goal) &&
                         find_root(&search);
    if (is_kept) {
        print_path_from_root(&search);
    }
    return !is_kept;
}

static bool print_path_or_why_not(uintptr_t pointer)
{
    struct snug_node node;

    if (!snug_node_at(pointer, &node) || !snug_node_is_object(&node)) {
        snug_print("snug: %p is in no object\n", (void *)pointer);
    } else if (print_path_if_kept(pointer)) {
        snug_print("snug: ");
        snug_print_node(&node);
        snug_print(" is kept by nothing but the caller's own pointer\n");
    }
    return true;
}

SNUG_APART void snug_print_path(snug_output *output, const void *pointer)
{
    (void)snug_inspect(output, print_path_or_why_not, (uintptr_t)pointer);
}

SNUG_APART bool snug_check_dead(snug_output *output, const void *pointer)
{
    return snug_inspect(output, print_path_if_kept, (uintptr_t)pointer);
}
