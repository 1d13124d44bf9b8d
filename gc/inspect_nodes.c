/* The heap as a row of nodes, so that the rest of the inspection need not tell cells from
 * objects. */
#include "inspect.h"

void snug_copy_node(struct snug_node *to, const struct snug_node *from)
{
    to->address = from->address;
    to->size = from->size;
    to->header = from->header;
    to->slab = from->slab;
}

static void read_object(const struct snug_space *space, uintptr_t object, struct snug_node *node)
{
    node->address = object;
    node->header = *snug_header_of(object);
    node->size = snug_size_of(space, object, node->header);
    node->slab = 0;
    if (node->size > snug_space_end(space) - object) {
        snug_damaged(object);
    }
}

void snug_each_node_in(const struct snug_space *space, snug_node_callback *callback, void *context)
{
    struct snug_node node;

    for (uintptr_t object = space->base; object < snug_space_end(space);) {
        read_object(space, object, &node);
        object += node.size;
        callback(&node, context);
        (void)snug_pace(200);
    }
}

void snug_each_node(snug_node_callback *callback, void *context)
{
    for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
        snug_each_node_in(space, callback, context);
    }
}

bool snug_node_at(uintptr_t address, struct snug_node *node)
{
    const uintptr_t object = snug_object_at(address);

    if (!object) {
        return false;
    }
    read_object(snug_space_of(object), object, node);
    return true;
}

void snug_mark_only(const struct snug_node *node)
{
    snug_store_flag(node->address, node->header | SNUG_MARKED, SNUG_MARKED);
}

void snug_clear_marks(void)
{
    struct snug_node node;

    for (struct snug_space *space = &snug_heap.space; space; space = space->next) {
        const uintptr_t end = snug_space_end(space);

        for (uintptr_t object = space->base; object < end; object += node.size) {
            read_object(space, object, &node);
            node.header &= ~(uint32_t)(SNUG_MARKED | SNUG_GREY | SNUG_PINNED);
            snug_store_flag(object, node.header, SNUG_MARKED);
            snug_store_flag(object, node.header, SNUG_PINNED);
            (void)snug_pace(60);
        }
        /* An odd entry lists grey objects (PAGES). */
        for (uint32_t *entry = snug_page_entry(space, space->base);
             entry <= snug_page_entry(space, end); entry++) {
            *entry = *entry & 1 ? 0 : *entry;
        }
        space->dirty = 0;
    }
}
