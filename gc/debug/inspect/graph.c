/* The heap as nodes and edges. The rest of the inspection need not tell cells from objects, and
 * learns of pointers from the collector's own enumerations of roots and slots. */
#include "inspect.h"

/* ---- Nodes ---- */

static void read_item(const struct snug_space *space, struct snug_extent item,
                      struct snug_node *node)
{
    node->address = node->item = item.from;
    node->size = item.to - item.from;
    node->header = *snug_header_of(item.from);
    node->is_marked = snug_is_reached(space, item.from) || snug_is_fixed(node->header);
    node->name = snug_item_name(item);
    if (!node->name) {
        snug_damaged(item.from);
    }
}

/* Makes `node`, which is part of a slab, the cell at `address` if one is in use there. */
static bool read_cell(snug_address address, struct snug_node *node)
{
    const struct snug_cell_hooks *const cells = snug_cell_hooks(node->item);
    const struct snug_cell cell = cells->find(node->item, address);

    if (cell.extent.from) {
        node->address = cell.extent.from;
        node->size = cell.extent.to - cell.extent.from;
        /* Any gap before the next cell is a part of it. */
        while (cells->find(node->item, node->address + node->size).extent.from == node->address) {
            node->size += sizeof(snug_header);
        }
        node->header = cell.header;
        node->name = snug_kind_name(cell.header);
        node->is_marked = cell.reached;
    }
    return cell.extent.from;
}

bool snug_node_at(snug_address address, struct snug_node *node)
{
    struct snug_space *const space = snug_space_of(address);
    const snug_address item = space ? snug_search_start(space, address) : 0;

    if (!item || snug_is_unused(*snug_header_of(item))) {
        return false;
    }
    read_item(space, snug_item_at(space, item), node);
    if (snug_kind(node->header) == SNUG_KIND_CELLS) {
        (void)read_cell(address, node);
    }
    return true;
}

/* What lies between the cells in use counts as live, of the type "pool". */
static void each_part_of_slab(struct snug_node *rest, snug_node_callback *callback, void *context)
{
    const snug_address end = rest->address + rest->size;
    struct snug_node cell;

    cell.item = rest->item;
    rest->is_marked = true;
    for (snug_address at = rest->address; at < end && snug_pace(4); at += sizeof(snug_header)) {
        if (read_cell(at, &cell) && cell.address == at) {
            rest->size = at - rest->address;
            if (rest->size) {
                callback(rest, context);
            }
            callback(&cell, context);
            rest->address = at + cell.size;
        }
    }
    rest->size = end - rest->address;
    callback(rest, context);
}

void snug_each_node_in(const struct snug_space *space, snug_node_callback *callback, void *context)
{
    struct snug_node node;

    SNUG_EACH_ITEM(item, space, space->base, space->end) {
        read_item(space, item, &node);
        if (snug_kind(node.header) == SNUG_KIND_CELLS) {
            each_part_of_slab(&node, callback, context);
        } else {
            callback(&node, context);
        }
    }
}

void snug_each_node(uint8_t kinds, snug_node_callback *callback, void *context)
{
    SNUG_EACH_SPACE(space) {
        if (!(kinds & ~space->kinds)) {
            snug_each_node_in(space, callback, context);
        }
    }
}

void snug_visit_node(const struct snug_visitor *visitor, const struct snug_node *node)
{
    if (snug_node_is_object(node)) {
        snug_visit_pointers(visitor, node->header, node->address,
                            node->address + node->size -
                                (node->item == node->address ? SNUG_HEADER_BYTES : 0));
    }
}

/* ---- Edges ---- */

struct snug_edge_search {
    struct snug_edge edge;
    snug_edge_callback *callback;
    void *context;
    enum snug_edge_kind word_kind, slot_kind; /* of what the visitor is shown next */
    bool is_in_roots, only_marked;
};

/* Reports the edge from `slot` to the node at `pointer`, unless that is `except`. Returns it. */
static snug_address report_edge(enum snug_edge_kind kind, snug_address slot, snug_address pointer,
                                snug_address except)
{
    const struct snug_inspection *const inspection = snug_inspection();
    struct snug_edge_search *const search = inspection->search;
    struct snug_edge *const edge = &search->edge;

    if (kind == SNUG_EDGE_PIN || !snug_node_at(pointer, &edge->target)) {
        return 0;
    }
    if (search->is_in_roots && !(kind == SNUG_EDGE_WORD && snug_node_at(slot, &edge->source))) {
        edge->source.address = 0;
        kind = kind == SNUG_EDGE_WORD ? SNUG_EDGE_STATIC : kind;
    }
    edge->kind = kind;
    edge->slot = kind == SNUG_EDGE_FINALISER ? 0 : slot;
    edge->is_own = kind == SNUG_EDGE_STACK && slot >= (snug_address)snug_heap.stack_pointer &&
                   slot < inspection->own_stack_top;
    if (edge->target.address != except &&
        (snug_edge_pins(edge) || snug_node_is_object(&edge->target))) {
        search->callback(edge, search->context);
    }
    return edge->target.address;
}

static SNUG_UNCHECKED_READS void report_words(const snug_word *word, const snug_word *end)
{
    const struct snug_edge_search *const search = snug_inspection()->search;

    for (; word < end && snug_pace(8); word++) {
        const snug_address value = *word;
        const snug_address target = report_edge(search->word_kind, (snug_address)word, value, 0);

        /* A root may point just past the end of a cell. */
        if (target && search->is_in_roots && snug_find(value - 1).extent.to == value) {
            (void)report_edge(search->word_kind, (snug_address)word, value - 1, target);
        }
    }
}

static SNUG_UNCHECKED_READS void report_slots(snug_word *slot, snug_word *end)
{
    for (; slot < end && snug_pace(8); slot++) {
        (void)report_edge(snug_inspection()->search->slot_kind, (snug_address)slot, *slot, 0);
    }
}

static SNUG_UNCHECKED_READS void report_near_miss(const snug_word *word, snug_address object)
{
    const snug_address cell = snug_find(*word).extent.from;

    (void)report_edge(snug_inspection()->search->word_kind, (snug_address)word, object,
                      cell ? cell : snug_object_at(*word));
}

static void note_holder(enum snug_holder holder, const char *task)
{
    /* Pins are found by a walk, which tells cells apart. */
    static const uint8_t kinds[][2] = {
        [SNUG_HELD_BY_STATIC] = {SNUG_EDGE_STATIC, SNUG_EDGE_ROOT},
        [SNUG_HELD_BY_STACK] = {SNUG_EDGE_STACK, SNUG_EDGE_LOCAL},
        [SNUG_HELD_BY_COPY] = {SNUG_EDGE_COPYING, SNUG_EDGE_ROOT},
        [SNUG_HELD_BY_PIN] = {SNUG_EDGE_PIN, SNUG_EDGE_PIN},
        [SNUG_HELD_BY_BLOCK] = {SNUG_EDGE_WORD, SNUG_EDGE_ROOT},
        [SNUG_HELD_BY_FINALISER] = {SNUG_EDGE_FINALISER, SNUG_EDGE_FINALISER},
        [SNUG_HELD_BY_FEATURE] = {SNUG_EDGE_COPYING, SNUG_EDGE_ROOT},
    };
    struct snug_edge_search *const search = snug_inspection()->search;

    search->word_kind = (enum snug_edge_kind)kinds[holder][0];
    search->slot_kind = (enum snug_edge_kind)kinds[holder][1];
    search->edge.task = task ? task : "main";
}

static const struct snug_visitor edge_reporter = {
    .words = report_words, .slots = report_slots, .holder = note_holder, .near = report_near_miss};

static void report_if_unmovable(const struct snug_node *node, void *context)
{
    struct snug_edge_search *const search = context;

    if (snug_node_is_object(node) &&
        (snug_is_fixed(node->header) || snug_pin_count(node->header))) {
        SNUG_CLEAR(search->edge);
        snug_copy(&search->edge.target, node, sizeof *node);
        search->edge.kind = snug_is_fixed(node->header) ? SNUG_EDGE_FIXED : SNUG_EDGE_PIN;
        search->callback(&search->edge, search->context);
    }
}

/* A callback may start another search. */
static void report_edges_from(const struct snug_node *node, void *context)
{
    struct snug_edge_search *const search = context;
    struct snug_edge_search *const outer = snug_inspection()->search;

    snug_inspection()->search = search;
    search->is_in_roots = !node;
    if (!node) {
        snug_visit_roots(&edge_reporter);
        snug_each_node(0, report_if_unmovable, search);
    } else if (node->is_marked || !search->only_marked) {
        snug_copy(&search->edge.source, node, sizeof *node);
        snug_visit_node(&edge_reporter, node);
    }
    snug_inspection()->search = outer;
}

static void begin_edge_search(struct snug_edge_search *search, snug_edge_callback *callback,
                              void *context)
{
    SNUG_CLEAR(*search);
    search->callback = callback;
    search->context = context;
    search->word_kind = SNUG_EDGE_WORD;
    search->slot_kind = SNUG_EDGE_FIELD;
}

void snug_each_edge_from(const struct snug_node *node, snug_edge_callback *callback, void *context)
{
    struct snug_edge_search search;

    begin_edge_search(&search, callback, context);
    report_edges_from(node, &search);
}

void snug_each_root(snug_edge_callback *callback, void *context)
{
    snug_each_edge_from(NULL, callback, context);
}

void snug_each_edge(bool only_marked, snug_edge_callback *callback, void *context)
{
    struct snug_edge_search search;

    begin_edge_search(&search, callback, context);
    search.only_marked = only_marked;
    snug_each_node(0, report_edges_from, &search);
}
