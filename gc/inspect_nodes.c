/* The heap as a row of nodes, so that the rest of the inspection need not tell cells from
 * objects. */
#include "inspect.h"
#include "pool.h"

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

/* Turns the node of a slab into that of the cell at `address`, if one is in use there. */
static bool read_cell(uintptr_t address, struct snug_node *node)
{
    const struct snug_cell cell = snug_heap.cells->find(node->address, address);

    if (cell.start) {
        node->slab = node->address;
        node->address = cell.start;
        node->size = cell.size_bytes;
        node->header = cell.header | (node->header & SNUG_PINNED);
    }
    return cell.start;
}

void snug_each_cell(const struct snug_node *whole, snug_node_callback *callback, void *context)
{
    const struct snug_slab *const slab = (const struct snug_slab *)whole->address;
    uintptr_t done = whole->address;
    struct snug_node cell, rest;

    for (size_t i = 0; i <= slab->capacity; i++) {
        snug_copy_node(&cell, whole);
        if (i == slab->capacity) {
            cell.address += whole->size;
        } else if (!read_cell(snug_cell_at(slab, i), &cell)) {
            continue;
        }
        if (done < cell.address) {
            rest.address = done;
            rest.size = cell.address - done;
            rest.header = SNUG_KIND_CELLS | SNUG_MARKED | (whole->header & SNUG_PINNED);
            rest.slab = whole->address;
            callback(&rest, context);
        }
        if (cell.slab) {
            callback(&cell, context);
        }
        done = cell.address + cell.size;
        (void)snug_pace(200);
    }
}

void snug_each_node_in(const struct snug_space *space, snug_node_callback *callback, void *context)
{
    struct snug_node node;

    for (uintptr_t object = space->base; object < snug_space_end(space);) {
        read_object(space, object, &node);
        object += node.size;
        if (snug_is_slab(node.header)) {
            snug_each_cell(&node, callback, context);
        } else {
            callback(&node, context);
        }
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
    if (snug_is_slab(node->header)) {
        (void)read_cell(address, node);
    }
    return true;
}

void snug_mark_only(const struct snug_node *node)
{
    if (node->slab) {
        const struct snug_slab *const slab = (const struct snug_slab *)node->slab;
        const size_t index = snug_cell_index(slab, node->address);

        snug_group_of(slab, index)->marked |= snug_cell_bit(index);
    } else {
        snug_store_flag(node->address, node->header | SNUG_MARKED, SNUG_MARKED);
    }
}

void snug_clear_marks(void)
{
    struct snug_node node;

    if (snug_heap.cells) {
        snug_heap.cells->rest();
    }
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
