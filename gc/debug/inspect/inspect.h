/* What the inspection's files share: the heap as a graph, and text.
 *
 * An inspection is a collection whose marking gives way, so nothing is allocated or freed under it.
 * All its state is in frames below the stack pointer that snug_port_enter saved, where no scan sees
 * it. Structs are copied by snug_copy and cleared by SNUG_CLEAR, or the compiler would call the C
 * library. */
#ifndef SNUG_DEBUG_INSPECT_H
#define SNUG_DEBUG_INSPECT_H

#include "../shared.h"

#include "../../collect/collect.h"
#include "../../heap/pace.h"
#include "../../heap/roots.h"
#include "../../heap/search.h"
#include "../../snug_inspect.h"

/* An object, a cell, free memory, or a part of a slab that is no cell. */
struct snug_node {
    snug_address address;
    size_t size;
    snug_address item; /* the slab that it is a part of; else its own address */
    const char *name;
    uint32_t header;
    bool is_marked;
};

/* What holds a pointer. */
enum snug_edge_kind {
    SNUG_EDGE_FIELD,
    SNUG_EDGE_ROOT,
    SNUG_EDGE_LOCAL,     /* declared by a waiting task */
    SNUG_EDGE_FINALISER, /* a finaliser's record, or an object whose finaliser is due */
    /* The others pin. */
    SNUG_EDGE_WORD,    /* undeclared, in an object or a fixed block */
    SNUG_EDGE_STATIC,  /* undeclared, in static data or a scanned range */
    SNUG_EDGE_STACK,   /* or saved registers */
    SNUG_EDGE_COPYING, /* a slot that a task may be writing or copying */
    SNUG_EDGE_PIN,
    SNUG_EDGE_FIXED,
};

struct snug_edge {
    enum snug_edge_kind kind;
    bool is_own;             /* on the stack of the task that inspects */
    const char *task;        /* of a stack or a declared local */
    snug_address slot;       /* 0 for a pin, a fixed block or a finaliser */
    struct snug_node source; /* of a field or a word; else its address is 0 */
    struct snug_node target; /* a slab, if the pointer pins one and is in none of its cells */
};

typedef void snug_node_callback(const struct snug_node *node, void *context);
typedef void snug_edge_callback(const struct snug_edge *edge, void *context);

struct snug_inspection {
    snug_output *output;
    void *context; /* for `output` */
    struct snug_edge_search *search;
    snug_address own_stack_top;
};

/* ---- Beginning and marking (inspect.c) ---- */

typedef bool snug_inspection_job(uintptr_t argument);

/* Runs `job`, with nothing marked, and returns its result; or says why it cannot, and returns
 * false. The second is for a caller that has the lock, and has set `snug_heap.stack_pointer`. */
bool snug_inspect(snug_output *output, snug_inspection_job *job, uintptr_t argument);
bool snug_inspect_locked(snug_output *output, snug_inspection_job *job, uintptr_t argument);
struct snug_inspection *snug_inspection(void);

/* Marks all that is live, and nothing else. With `slide`, it first collects and slides. */
void snug_mark_live(bool slide);

/* Takes every mark away, but those of fixed blocks and pinned cells. */
void snug_unmark_nodes(void);

/* Marks `node`; the second, also all that it leads to through unmarked nodes. */
void snug_mark_only(const struct snug_node *node);
void snug_mark_from(const struct snug_node *node);

/* ---- Nodes and edges (graph.c) ---- */

SNUG_INLINE uint32_t snug_node_kind(const struct snug_node *node)
{
    return snug_plain_kind(node->header);
}

SNUG_INLINE bool snug_node_is_object(const struct snug_node *node)
{
    return snug_node_kind(node) != SNUG_KIND_FREE && snug_node_kind(node) != SNUG_KIND_CELLS;
}

SNUG_INLINE bool snug_edge_pins(const struct snug_edge *edge)
{
    return edge->kind >= SNUG_EDGE_WORD;
}

/* Finds the object or cell that `address` lies in; or the whole slab, if it is in no cell. */
bool snug_node_at(snug_address address, struct snug_node *node);

/* Shows `visitor` the pointers of `node`. */
void snug_visit_node(const struct snug_visitor *visitor, const struct snug_node *node);

/* Nodes tile a space, in address order. The second walks the spaces that have all of `kinds`. */
void snug_each_node_in(const struct snug_space *space, snug_node_callback *callback, void *context);
void snug_each_node(uint8_t kinds, snug_node_callback *callback, void *context);

/* The words of fixed blocks are among the roots. */
void snug_each_root(snug_edge_callback *callback, void *context);
void snug_each_edge_from(const struct snug_node *node, snug_edge_callback *callback, void *context);
/* The edges from every marked node, or from every node. */
void snug_each_edge(bool only_marked, snug_edge_callback *callback, void *context);

/* ---- Totals (census.c) ---- */

struct snug_totals {
    size_t live_bytes, garbage_bytes, free_bytes;
};
void snug_add_up(struct snug_totals *totals);

/* Prints a table of the `limit` largest marked types in memory of `kinds`, and after 12 of them,
 * all the others. */
void snug_print_types(uint8_t kinds, size_t limit);

/* ---- Linked queues (queue.c) ---- */

/* Prints `lead` and a diagnosis if a stale word keeps a queue's removed nodes, and then gives
 * `word` that word. It spoils the marks. */
bool snug_diagnose_queue(const char *lead, struct snug_edge *word);

/* ---- Text (text.c) ---- */

/* Knows %s, %c, %p, %zu and %zx, with a width. */
__attribute__((format(printf, 1, 2))) void snug_print(const char *format, ...);

/* Such as `session at 0x20000410 (24 bytes)`, `session+8` and `declared root at 0x20000010`. */
void snug_print_node(const struct snug_node *node);
void snug_print_field(const struct snug_node *node, snug_address slot);
void snug_print_holder(const struct snug_edge *edge);

/* The offset of `slot` in its element, if `node` is an array. */
size_t snug_field_offset(const struct snug_node *node, snug_address slot);

#endif
