/* Linked queues whose removed nodes keep their links.
 *
 *   stale word -> removed -> removed -> ... -> head -> ... -> tail
 *
 * One word then keeps every node that was ever queued after its own. The sign is a long chain,
 * through one field of one type, that nothing but a scanned word keeps, and that runs into nodes of
 * the same type that better roots keep. Words on stacks are suspected first, then static ones. */
#include "inspect.h"
#include "wording.h"

enum {
    LEAST_REMOVED_NODES = 32
};

struct queue_search {
    bool suspects_static;
    const struct snug_edge *suspect;
    /* The longest chain so far. */
    struct snug_edge *word;
    size_t nodes, offset;
};

static bool is_suspect(const struct queue_search *search, const struct snug_edge *root)
{
    return root->kind == SNUG_EDGE_STACK || root->kind == SNUG_EDGE_COPYING ||
           (root->kind == SNUG_EDGE_STATIC && search->suspects_static);
}

static void mark_unless_suspect(const struct snug_edge *root, void *context)
{
    if (!is_suspect(context, root) && snug_node_is_object(&root->target) &&
        (!root->target.is_marked || root->kind == SNUG_EDGE_PIN)) {
        snug_mark_from(&root->target);
    }
}

/* Moves `node` on to the one of its own kind that its word at `offset` points to. */
static bool follow_link(struct snug_node *node, size_t offset)
{
    const uint32_t kind = snug_node_kind(node);

    return offset + sizeof(snug_word) <= node->size &&
           snug_node_at(*(const snug_word *)(node->address + offset), node) &&
           snug_node_kind(node) == kind;
}

static void measure_chain(const struct snug_edge *link, void *context)
{
    struct queue_search *const search = context;
    const size_t offset = link->slot - link->source.address;
    struct snug_node node;
    snug_address milestone = 0; /* Brent's test for a cycle */
    size_t nodes = 0;

    snug_copy(&node, &link->source, sizeof node);
    for (; !node.is_marked; nodes++) {
        milestone = nodes & (nodes - 1) ? milestone : node.address;
        if (!follow_link(&node, offset) || node.address == milestone) {
            return;
        }
    }
    /* A static word that leads to the very last node is more likely to be the head. */
    if (nodes > search->nodes && (!search->suspects_static || follow_link(&node, offset))) {
        snug_copy(search->word, search->suspect, sizeof *search->word);
        search->nodes = nodes;
        search->offset = offset;
    }
}

static void measure_chains_of_suspect(const struct snug_edge *root, void *context)
{
    struct queue_search *const search = context;

    /* A large object is no queue's node, and would have many links to try. */
    if (is_suspect(search, root) && !root->target.is_marked &&
        (snug_is_declared(root->target.header) || root->target.size <= SNUG_BLOCK_BYTES)) {
        search->suspect = root;
        snug_each_edge_from(&root->target, measure_chain, search);
    }
}

/* Whether the chain that `word` leads to, with all that hangs from it, is a fair part of the heap.
 */
static bool chain_matters(const struct snug_edge *word)
{
    struct snug_totals without;
    struct snug_totals with;

    snug_add_up(&without);
    snug_mark_from(&word->target);
    snug_add_up(&with);
    return with.live_bytes - without.live_bytes >= (with.live_bytes + with.garbage_bytes) / 4;
}

bool snug_diagnose_queue(const char *lead, struct snug_edge *word)
{
    struct queue_search search;

    for (int round = 0; round < 2; round++) {
        SNUG_CLEAR(search);
        search.suspects_static = round;
        search.word = word;
        snug_unmark_nodes();
        snug_each_root(mark_unless_suspect, &search);
        snug_each_root(measure_chains_of_suspect, &search);
        if (search.nodes >= LEAST_REMOVED_NODES && chain_matters(word)) {
            snug_print("%s" SNUG_CAUSE_QUEUE, lead, search.nodes, word->target.name, search.offset);
            return true;
        }
    }
    return false;
}
