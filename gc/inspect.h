/* What the inspection's files share: the heap as a graph, and text. Not for programs.
 *
 * An inspection looks like a collection to the rest of the heap, so nothing is allocated or freed
 * under it. All its state is in frames below the stack pointer that snug_port_enter saved, where
 * no scan sees it. It ends with every mark cleared. */
#ifndef SNUG_INSPECT_INTERNAL_H
#define SNUG_INSPECT_INTERNAL_H

#include "snug_inspect.h"
#include "snug_internal.h"

/* An object, a cell, free memory, or a part of a slab that is no object. */
struct snug_node {
    uintptr_t address;
    size_t size;
    uint32_t header; /* for a cell, the type, flags and holds that a header would have */
    uintptr_t slab;  /* that it is a part of, or 0 */
};

/* What holds a pointer. All but the first three pin. */
enum snug_holder {
    SNUG_HOLDER_FIELD,
    SNUG_HOLDER_ROOT,
    SNUG_HOLDER_LOCAL,   /* declared by a waiting task */
    SNUG_HOLDER_WORD,    /* undeclared, in an object */
    SNUG_HOLDER_STATIC,  /* undeclared, in static data or a scanned range */
    SNUG_HOLDER_STACK,   /* or saved registers */
    SNUG_HOLDER_COPYING, /* a slot that a preempted task may be copying */
    SNUG_HOLDER_PIN,
    SNUG_HOLDER_FIXED,
    SNUG_HOLDER_FINALISER, /* a finaliser's record, or an object whose finaliser is due */
};

struct snug_edge {
    enum snug_holder holder;
    bool pins;
    bool own_stack;                 /* of the task that inspects */
    uintptr_t slot;                 /* 0 for a pin or a fixed block */
    const struct snug_node *source; /* NULL for a root */
    struct snug_node target; /* a slab, if the pointer pins one and is in none of its cells */
};

typedef void snug_node_callback(const struct snug_node *node, void *context);
typedef void snug_edge_callback(const struct snug_edge *edge, void *context);

struct snug_inspection {
    snug_output *output;
    const void *stack_pointer;
    struct snug_edge_search *search;
    /* What is put back at the end. */
    uintptr_t holes;
    struct snug_bins *bins;
    bool sliding;
};

/* ---- Beginning and marking (inspect.c) ---- */

/* Takes the lock; or says why not on `output`, and returns false. */
bool snug_inspect_begin(struct snug_inspection *inspection, uintptr_t output,
                        const void *stack_pointer);
void snug_inspect_end(void);
struct snug_inspection *snug_inspection(void);

/* Shows `visitor` what a collection would keep for finalisers, however the marking went. */
void snug_visit_finalisers(const struct snug_visitor *visitor);

/* Gives SNUG_MARKED to all that is live, and SNUG_PINNED to all that could not move. */
void snug_mark_live(void);
/* Marks `node`, if it is unmarked, and all that it leads to through unmarked nodes. */
void snug_mark_from(const struct snug_node *node);

/* ---- Nodes (inspect_nodes.c) ---- */

SNUG_INLINE uint32_t snug_node_kind(const struct snug_node *node)
{
    return node->header & SNUG_TYPE_MASK;
}

SNUG_INLINE bool snug_node_is_object(const struct snug_node *node)
{
    return snug_node_kind(node) != SNUG_KIND_FREE && snug_node_kind(node) != SNUG_KIND_CELLS;
}

SNUG_INLINE const char *snug_node_name(const struct snug_node *node)
{
    return snug_type_name(node->address, node->header);
}

/* Structure assignment may call memcpy. */
void snug_copy_node(struct snug_node *to, const struct snug_node *from);

/* Nodes tile a space, in address order. */
void snug_each_node_in(const struct snug_space *space, snug_node_callback *callback, void *context);
void snug_each_node(snug_node_callback *callback, void *context);

/* The cells in use of a `whole` slab. What lies between them counts as live, of the type "pool". */
void snug_each_cell(const struct snug_node *whole, snug_node_callback *callback, void *context);

/* Finds the object or cell that `address` lies in; or the whole slab, if it is in no cell. */
bool snug_node_at(uintptr_t address, struct snug_node *node);

void snug_mark_only(const struct snug_node *node);
void snug_clear_marks(void);

/* ---- Edges (inspect_edges.c) ---- */

void snug_each_root(snug_edge_callback *callback, void *context);
void snug_each_edge_from(const struct snug_node *node, snug_edge_callback *callback, void *context);
/* The edges from every marked node. */
void snug_each_marked_edge(snug_edge_callback *callback, void *context);

/* ---- The census (inspect_census.c) ---- */

/* After marking: prints a table of the `limit` largest types. A limit above 12 prints all. */
void snug_print_types(size_t limit);

/* ---- Text (inspect_text.c) ---- */

/* Knows %s, %c, %p, %zu and %zx, with a width. */
__attribute__((format(printf, 1, 2))) void snug_print(const char *format, ...);

/* Such as `session at 0x20000410 (24 bytes)`, and `session+8`. */
void snug_print_node(const struct snug_node *node);
void snug_print_field(const struct snug_node *node, uintptr_t slot);
void snug_print_holder(const struct snug_edge *edge);

/* The offset of `slot` in its element, if `node` is an array. */
size_t snug_field_offset(const struct snug_node *node, uintptr_t slot);

/* The task of an edge from a stack or a declared local. */
const char *snug_task_of(const struct snug_edge *edge);

#endif
