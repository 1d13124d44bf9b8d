/* Pointers as edges: a visitor for the collector's own enumerations of roots and slots, which
 * says what holds each pointer and which node it leads to. */
#include "inspect.h"

/* Who is showing memory to the visitor. */
enum stage {
    RANGES,
    TASKS,
    FINALISERS,
    OBJECT
};

struct snug_edge_search {
    struct snug_edge edge;
    snug_edge_callback *callback;
    void *context;
    enum stage stage;
    uintptr_t last_target; /* of the slot in hand */
};

__attribute__((weak)) const char *snug_stack_owner(const void *address)
{
    (void)address;
    return NULL;
}

static void report_held(const struct snug_node *node, void *context)
{
    struct snug_edge_search *const search = context;

    if (node->header >> SNUG_HOLDS_SHIFT) {
        snug_copy_node(&search->edge.target, node);
        search->edge.holder = node->header & SNUG_FIXED ? SNUG_HOLDER_FIXED : SNUG_HOLDER_PIN;
        search->edge.pins = true;
        search->edge.own_stack = false;
        search->edge.slot = 0;
        search->callback(&search->edge, search->context);
    }
}

/* Reports the edge to `pointer`, unless that leads nowhere or where the last one did. */
static void report_one(struct snug_edge_search *search, uintptr_t pointer)
{
    struct snug_edge *const edge = &search->edge;

    if (snug_node_at(pointer, &edge->target) && edge->target.address != search->last_target &&
        (edge->pins || snug_node_is_object(&edge->target))) {
        search->last_target = edge->target.address;
        search->callback(edge, search->context);
    }
}

static void report(struct snug_edge_search *search, uintptr_t pointer)
{
    struct snug_node node;

    /* A scanned word may point just past the end of a cell. */
    if (snug_heap.cells && search->edge.pins && snug_node_at(pointer - 1, &node) && node.slab) {
        report_one(search, pointer - 1);
    }
    report_one(search, pointer);
}

static SNUG_UNCHECKED_READS void scan(const void *from, const void *to, enum snug_holder holder,
                                      bool pins)
{
    const struct snug_inspection *const inspection = snug_inspection();
    struct snug_edge_search *const search = inspection->search;
    const size_t word = sizeof(snug_word);

    search->edge.holder = search->stage == FINALISERS ? SNUG_HOLDER_FINALISER : holder;
    search->edge.pins = pins;
    search->edge.own_stack = from == inspection->stack_pointer;
    for (uintptr_t slot = ((uintptr_t)from + word - 1) & -word; slot + word <= (uintptr_t)to;
         slot += word) {
        const uintptr_t pointer = *(const snug_word *)slot;

        search->edge.slot = search->stage == FINALISERS ? 0 : slot;
        search->last_target = 0;
        report(search, pointer);
        if (holder == SNUG_HOLDER_STACK) {
            report(search, pointer + SNUG_WINDOW_BYTES);
        }
        (void)snug_pace(200);
    }
}

/* Whether a collection would otherwise read `address` as a slot or as part of an object. */
static bool is_described(uintptr_t address)
{
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_ROOTS && address >= range->from && address < range->to) {
            return true;
        }
    }
    return snug_space_of(address);
}

static void on_words(const void *from, const void *to)
{
    const enum stage stage = snug_inspection()->search->stage;
    enum snug_holder holder = stage == OBJECT ? SNUG_HOLDER_WORD : SNUG_HOLDER_STATIC;

    if (stage == TASKS && is_described((uintptr_t)from)) {
        holder = SNUG_HOLDER_COPYING;
    }
    scan(from, to, holder, true);
}

static void on_stack(const void *from, const void *to)
{
    struct snug_edge_search *const search = snug_inspection()->search;

    if (search->stage == RANGES) {
        search->stage = TASKS;
    }
    scan(from, to, SNUG_HOLDER_STACK, true);
}

static void on_slots(void **from, void **to)
{
    enum snug_holder holder = SNUG_HOLDER_FIELD;

    if (snug_inspection()->search->stage != OBJECT) {
        holder = snug_stack_owner(from) ? SNUG_HOLDER_LOCAL : SNUG_HOLDER_ROOT;
    }
    scan(from, to, holder, false);
}

static const struct snug_visitor visitor = {on_words, on_stack, on_slots};

static void begin_search(struct snug_edge_search *search, const struct snug_node *source,
                         snug_edge_callback *callback, void *context)
{
    search->edge.source = source;
    search->callback = callback;
    search->context = context;
    search->stage = source ? OBJECT : RANGES;
    snug_inspection()->search = search;
}

void snug_each_root(snug_edge_callback *callback, void *context)
{
    struct snug_edge_search search;

    begin_search(&search, NULL, callback, context);
    snug_visit_roots(&visitor, snug_inspection()->stack_pointer);
    snug_notify(SNUG_EVENT_ROOTS, &visitor);
    snug_each_node(report_held, &search);
    search.stage = FINALISERS;
    snug_visit_finalisers(&visitor);
    snug_inspection()->search = NULL;
}

void snug_each_edge_from(const struct snug_node *node, snug_edge_callback *callback, void *context)
{
    struct snug_edge_search search;

    if (snug_node_is_object(node) && snug_node_kind(node) != SNUG_KIND_BYTES) {
        begin_search(&search, node, callback, context);
        snug_visit_pointers(&visitor, node->address, node->header,
                            node->slab ? node->address + node->size
                                       : snug_words_end(node->address, node->size));
        snug_inspection()->search = NULL;
    }
}

struct edge_request {
    snug_edge_callback *callback;
    void *context;
};

static void follow_if_marked(const struct snug_node *node, void *context)
{
    const struct edge_request *const request = context;

    if (node->header & SNUG_MARKED) {
        snug_each_edge_from(node, request->callback, request->context);
    }
}

void snug_each_marked_edge(snug_edge_callback *callback, void *context)
{
    struct edge_request request = {callback, context};

    snug_each_node(follow_if_marked, &request);
}
