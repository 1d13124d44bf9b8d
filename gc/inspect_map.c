/* The heap as a picture in text. A character stands for an equal share of a bank, and shows what
 * takes most of that share; but any part of a pinned object shows, since one is enough to split
 * the free memory. */
#include "inspect.h"

enum use {
    LIVE,
    GARBAGE,
    FREE,
    FIXED,
    PINNED,
    USES
};

struct map {
    size_t bytes[USES]; /* of the character in hand */
    size_t filled_bytes, scale_bytes;
    size_t column, columns;
};

static enum use use_of(const struct snug_node *node)
{
    if (snug_is_free(node->header)) {
        return FREE;
    }
    if (!(node->header & SNUG_MARKED)) {
        return GARBAGE;
    }
    if (node->header & SNUG_FIXED) {
        return FIXED;
    }
    return node->header & SNUG_PINNED ? PINNED : LIVE;
}

static void draw_character(struct map *map)
{
    size_t shown = LIVE;

    for (size_t use = LIVE; use < USES; use++) {
        if (map->bytes[use] > (use >= FIXED ? 0 : map->bytes[shown])) {
            shown = use;
        }
    }
    snug_print("%s%c", map->column ? "" : "  ", "#-.FP"[shown]);
    if (++map->column == map->columns) {
        snug_print("\n");
        map->column = 0;
    }
    snug_clear((uintptr_t)map->bytes, (uintptr_t)(map->bytes + USES));
    map->filled_bytes = 0;
}

static void draw_node(const struct snug_node *node, void *context)
{
    struct map *const map = context;

    for (size_t left = node->size; left;) {
        const size_t room = map->scale_bytes - map->filled_bytes;
        const size_t part = left < room ? left : room;

        map->bytes[use_of(node)] += part;
        map->filled_bytes += part;
        left -= part;
        if (part == room) {
            draw_character(map);
        }
    }
}

static void draw_space(const struct snug_space *space, size_t columns, size_t rows)
{
    const size_t granules = space->bytes / SNUG_GRANULE_BYTES;
    struct map map;

    snug_clear((uintptr_t)&map, (uintptr_t)(&map + 1));
    map.columns = columns;
    map.scale_bytes = (granules + columns * rows - 1) / (columns * rows) * SNUG_GRANULE_BYTES;
    snug_print("snug: %zu bytes at %p, %zu to a character\n", space->bytes, (void *)space->base,
               map.scale_bytes);
    snug_each_node_in(space, draw_node, &map);
    if (map.filled_bytes) {
        draw_character(&map);
    }
    if (map.column) {
        snug_print("\n");
    }
}

static void *print_map(uintptr_t output, uintptr_t shape, const void *stack_pointer)
{
    struct snug_inspection inspection;

    if (snug_inspect_begin(&inspection, output, stack_pointer)) {
        snug_mark_live();
        for (const struct snug_space *space = &snug_heap.space; space; space = space->next) {
            draw_space(space, shape >> 8, shape & 0xFF);
        }
        snug_print("  # live  P pinned  F fixed  - garbage  . free\n");
        snug_inspect_end();
    }
    return NULL;
}

void snug_print_map(snug_output *output, uint8_t columns, uint8_t rows)
{
    const uintptr_t shape = (columns ? columns : 1U) << 8 | (rows ? rows : 1U);

    (void)snug_port_enter((uintptr_t)output, shape, print_map);
}
