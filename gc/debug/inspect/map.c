/* The heap as a picture in text. A character stands for an equal share of a bank, and shows what
 * takes most of that share; but any part of a pinned object shows, since one is enough to split the
 * free memory. */
#include "inspect.h"

enum map_use {
    MAP_LIVE,
    MAP_GARBAGE,
    MAP_FREE,
    MAP_FIXED,
    MAP_PINNED,
    MAP_USES
};

struct map_picture {
    size_t bytes[MAP_USES]; /* of the character in hand */
    size_t filled_bytes, scale_bytes;
    size_t column, columns;
};

static enum map_use map_use_of(const struct snug_node *node)
{
    if (snug_is_unused(node->header)) {
        return MAP_FREE;
    }
    if (!node->is_marked) {
        return MAP_GARBAGE;
    }
    if (snug_is_fixed(node->header)) {
        return MAP_FIXED;
    }
    return snug_stays(*snug_header_of(node->item)) ? MAP_PINNED : MAP_LIVE;
}

static void draw_character(struct map_picture *map)
{
    size_t shown = MAP_LIVE;

    for (size_t use = MAP_LIVE; use < MAP_USES; use++) {
        if (map->bytes[use] > (use >= MAP_FIXED ? 0 : map->bytes[shown])) {
            shown = use;
        }
    }
    snug_print("%s%c", map->column ? "" : "  ", "#-.FP"[shown]);
    if (++map->column == map->columns) {
        snug_print("\n");
        map->column = 0;
    }
    SNUG_CLEAR(map->bytes);
    map->filled_bytes = 0;
}

static void draw_node(const struct snug_node *node, void *context)
{
    struct map_picture *const map = context;

    for (size_t left = node->size; left;) {
        const size_t room = map->scale_bytes - map->filled_bytes;
        const size_t part = left < room ? left : room;

        map->bytes[map_use_of(node)] += part;
        map->filled_bytes += part;
        left -= part;
        if (part == room) {
            draw_character(map);
        }
    }
}

static void draw_space(const struct snug_space *space, size_t columns, size_t rows)
{
    const size_t granules = (space->end - space->base) / SNUG_GRANULE_BYTES;
    struct map_picture map;

    SNUG_CLEAR(map);
    map.columns = columns;
    map.scale_bytes = (granules + columns * rows - 1) / (columns * rows) * SNUG_GRANULE_BYTES;
    snug_print("snug: %zu bytes at %p, %zu to a character\n", granules * SNUG_GRANULE_BYTES,
               (void *)space->base, map.scale_bytes);
    snug_each_node_in(space, draw_node, &map);
    if (map.filled_bytes) {
        draw_character(&map);
    }
    snug_print("%s", map.column ? "\n" : "");
}

static bool draw_spaces(uintptr_t shape)
{
    const uint32_t pinned_objects = snug_heap.pinned_objects;
    const size_t pinned_bytes = snug_heap.pinned_bytes;

    snug_mark_live(false);
    snug_find_pins();
    SNUG_EACH_SPACE(space) {
        draw_space(space, shape >> 8, shape & 0xFF);
        snug_unpin_items(space, space->base, space->end);
    }
    snug_print("  # live  P pinned  F fixed  - garbage  . free\n");
    snug_heap.pinned_objects = pinned_objects;
    snug_heap.pinned_bytes = pinned_bytes;
    return true;
}

SNUG_APART void snug_print_map(snug_output *output, uint8_t columns, uint8_t rows)
{
    (void)snug_inspect(output, draw_spaces, (columns ? columns : 1U) << 8 | (rows ? rows : 1U));
}
