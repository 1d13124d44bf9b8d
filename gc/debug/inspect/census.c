/* Live objects by type. There is no room for a row per type, so each walk counts the next few. */
#include "inspect.h"

enum {
    TYPES_PER_WALK = 8,
    RANKED_TYPES = 12
};

struct census_row {
    uintptr_t key; /* what tells it from the other rows, which may have the same name */
    const char *name;
    size_t objects, bytes;
};

struct census {
    uintptr_t done; /* earlier walks have counted the keys up to this */
    size_t counted_rows, ranked_rows, limit;
    struct census_row counted[TYPES_PER_WALK], ranked[RANKED_TYPES];
};

/* Makes room at `index`, which is below `capacity`. The last row of a full table is lost. */
static void open_row(struct census_row *rows, size_t *count, size_t capacity, size_t index)
{
    *count += *count < capacity;
    for (size_t i = *count - 1; i > index; i--) {
        snug_copy(&rows[i], &rows[i - 1], sizeof *rows);
    }
}

static void count_node(const struct snug_node *node, void *context)
{
    struct census *const census = context;
    struct census_row *const rows = census->counted;
    const uintptr_t key = snug_kind(node->header) == SNUG_KIND_FIXED_NAMED
                              ? (SNUG_KIND_COMPOUND >> SNUG_KIND_SHIFT) + (uintptr_t)node->name
                              : 1 + (snug_node_kind(node) >> SNUG_KIND_SHIFT);
    size_t i = 0;

    while (i < census->counted_rows && rows[i].key < key) {
        i++;
    }
    if (!node->is_marked || snug_is_unused(node->header) || key <= census->done ||
        i == TYPES_PER_WALK) {
        return;
    }
    if (i == census->counted_rows || rows[i].key != key) {
        open_row(rows, &census->counted_rows, TYPES_PER_WALK, i);
        SNUG_CLEAR(rows[i]);
        rows[i].key = key;
        rows[i].name = node->name;
    }
    rows[i].objects += snug_node_is_object(node);
    rows[i].bytes += node->size;
}

static void each_row(struct census *census, uint8_t kinds,
                     void (*take)(struct census *, const struct census_row *))
{
    for (census->done = 0;; census->done = census->counted[TYPES_PER_WALK - 1].key) {
        census->counted_rows = 0;
        snug_each_node(kinds, count_node, census);
        for (size_t i = 0; i < census->counted_rows; i++) {
            take(census, &census->counted[i]);
        }
        if (census->counted_rows < TYPES_PER_WALK) {
            return;
        }
    }
}

static void rank_row(struct census *census, const struct census_row *row)
{
    size_t i = 0;

    while (i < census->ranked_rows && census->ranked[i].bytes >= row->bytes) {
        i++;
    }
    if (i < census->limit) {
        open_row(census->ranked, &census->ranked_rows, census->limit, i);
        snug_copy(&census->ranked[i], row, sizeof *row);
    }
}

static void print_row(const struct census_row *row)
{
    snug_print("%10zu %8zu  %s\n", row->bytes, row->objects, row->name);
}

static void print_unranked_row(struct census *census, const struct census_row *row)
{
    for (size_t i = 0; i < census->ranked_rows; i++) {
        if (census->ranked[i].key == row->key) {
            return;
        }
    }
    print_row(row);
}

SNUG_APART void snug_print_types(uint8_t kinds, size_t limit)
{
    struct census census;

    census.ranked_rows = 0;
    census.limit = limit < RANKED_TYPES ? limit : RANKED_TYPES;
    each_row(&census, kinds, rank_row);
    snug_print("     bytes  objects  type\n");
    for (size_t i = 0; i < census.ranked_rows; i++) {
        print_row(&census.ranked[i]);
    }
    if (census.ranked_rows == RANKED_TYPES) {
        each_row(&census, kinds, print_unranked_row);
    }
}

static void add_to_totals(const struct snug_node *node, void *context)
{
    struct snug_totals *const totals = context;

    *(snug_is_unused(node->header) ? &totals->free_bytes
      : node->is_marked            ? &totals->live_bytes
                                   : &totals->garbage_bytes) += node->size;
}

void snug_add_up(struct snug_totals *totals)
{
    SNUG_CLEAR(*totals);
    snug_each_node(0, add_to_totals, totals);
}

static bool print_whole_census(uintptr_t unused)
{
    struct snug_totals totals;

    (void)unused;
    snug_mark_live(false);
    snug_add_up(&totals);
    snug_print("snug: %zu bytes live, %zu garbage, %zu free\n", totals.live_bytes,
               totals.garbage_bytes, totals.free_bytes);
    snug_print_types(0, SIZE_MAX);
    return true;
}

SNUG_APART void snug_print_census(snug_output *output)
{
    (void)snug_inspect(output, print_whole_census, 0);
}
