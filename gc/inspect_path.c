/* Why an object is alive: the public calls, and the printing of a path. */
#include "inspect_path.h"

void snug_print_root(const struct snug_path *path, const struct snug_edge *root)
{
    snug_print("snug: ");
    snug_print_node(&path->goal);
    snug_print(" is kept by\n  ");
    snug_print_holder(root);
    snug_print("\n");
}

void snug_end_run(struct snug_path *path)
{
    if (path->run_steps) {
        snug_print("  -> ");
        snug_print_field(&path->run_first, path->run_slot);
        snug_print(" of %p%s", (void *)path->run_first.address,
                   path->run_pins ? ", undeclared" : "");
        if (path->run_steps > 1) {
            snug_print(", and %zu more like it", path->run_steps - 1);
        }
        snug_print("\n");
        path->lines++;
    }
    path->run_steps = 0;
}

void snug_print_step(struct snug_path *path, const struct snug_node *from, uintptr_t slot,
                     bool pins)
{
    if (!path->run_steps || snug_node_kind(from) != snug_node_kind(&path->run_first) ||
        slot - from->address != path->run_slot - path->run_first.address) {
        snug_end_run(path);
        snug_copy_node(&path->run_first, from);
        path->run_slot = slot;
        path->run_pins = pins;
    }
    path->run_steps++;
}

static bool search(struct snug_path *path)
{
    bool found = snug_search_near(path);

    if (!found) {
        snug_clear_marks();
        found = snug_search_far(path);
    }
    snug_end_run(path);
    return found;
}

/* Returns non-null if nothing keeps the object. */
static void *trace(uintptr_t output, uintptr_t pointer, const void *stack_pointer, bool quiet)
{
    struct snug_inspection inspection;
    struct snug_path path;
    bool kept = false;

    if (!snug_inspect_begin(&inspection, output, stack_pointer)) {
        return NULL;
    }
    snug_clear((uintptr_t)&path, (uintptr_t)(&path + 1));
    if (!snug_node_at(pointer, &path.goal) || !snug_node_is_object(&path.goal)) {
        if (!quiet) {
            snug_print("snug: %p is in no object\n", (void *)pointer);
        }
    } else if (search(&path)) {
        kept = true;
    } else if (!quiet) {
        snug_print("snug: ");
        snug_print_node(&path.goal);
        snug_print(" is kept by nothing but the caller's own pointer\n");
    }
    snug_inspect_end();
    return kept ? NULL : &snug_heap;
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
