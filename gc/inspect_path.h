/* What the two searches for a path share. Not for programs. */
#ifndef SNUG_INSPECT_PATH_H
#define SNUG_INSPECT_PATH_H

#include "inspect.h"

/* A path as it is printed. Steps through the same field of the same type make one line, a run. */
struct snug_path {
    struct snug_node goal;
    size_t lines;
    struct snug_node run_first;
    uintptr_t run_slot;
    size_t run_steps;
    bool run_pins;
};

/* Roots that last are tried first, since those are what a leak is made of. */
enum snug_root_class {
    SNUG_LASTING_ROOT,
    SNUG_OTHER_STACK,
    SNUG_OWN_STACK,
    SNUG_ROOT_CLASSES
};

SNUG_INLINE enum snug_root_class snug_class_of(const struct snug_edge *root)
{
    if (root->own_stack) {
        return SNUG_OWN_STACK;
    }
    return root->holder == SNUG_HOLDER_STACK || root->holder == SNUG_HOLDER_COPYING
               ? SNUG_OTHER_STACK
               : SNUG_LASTING_ROOT;
}

void snug_print_root(const struct snug_path *path, const struct snug_edge *root);
void snug_print_step(struct snug_path *path, const struct snug_node *from, uintptr_t slot,
                     bool pins);
void snug_end_run(struct snug_path *path);

/* Each needs clear marks, and prints a path and returns true if it finds one. The first gives up
 * unless a lasting root is near; the second finds a path if there is any. */
bool snug_search_near(struct snug_path *path);
bool snug_search_far(struct snug_path *path);

#endif
