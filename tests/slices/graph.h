/* A random program, and a model of the graph that it has built.
 *
 * Each object has its number in its first word. The model knows which object each other word leads
 * to, and shares no code with the collector. */
#ifndef SNUG_TESTS_SLICES_GRAPH_H
#define SNUG_TESTS_SLICES_GRAPH_H

#include "support.h"

/* For a new heap. `pause` is called where the program holds pointers in nothing but its locals. */
void begin_graph(size_t most_live_bytes, void (*pause)(void));

/* One random action: an allocation, a store, a move, a copy, a pin, a resize, a discard... */
void change_graph(void);

/* Checks all that the roots lead to against the model, and returns its size. */
size_t check_graph(void);

/* Lets go of everything. */
void drop_graph(void);

#endif
