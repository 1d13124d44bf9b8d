/* Live objects by type name.
 *
 * There is no room for a row per type, so each walk counts the next few names in alphabetical
 * order. Counting by name also merges the descriptors that one SNUG_TYPE in a header gives rise
 * to. */
#include "inspect.h"

enum {
    NAMES_PER_WALK = 8,
    LARGEST_NAMES = 12
};

struct row {
    const char *name;
    size_t objects, bytes;
};

struct batch {
    const char *after; /* this name and those before it are done */
    size_t count;
    struct row rows[NAMES_PER_WALK];
};

struct ranking {
    size_t count, limit;
    struct row rows[LARGEST_NAMES];
};

static int compare(const char *a, const char *b)
{
    for (; a != b && *a && *a == *b; a++, b++) {
    }
    return (unsigned char)*a - (unsigned char)*b;
}

static void set_row(struct row *row, const char *name, size_t objects, size_t bytes)
{
    /* Volatile, or the compiler would call memmove for a loop of these. */
    *(const char *volatile *)&row->name = name;
    row->objects = objects;
    row->bytes = bytes;
}

/* Makes room at `index`, which is below `capacity`. The last row of a full table is lost. */
static void open_row(struct row *rows, size_t *count, size_t capacity, size_t index)
{
    *count += *count < capacity;
    for (size_t i = *count - 1; i > index; i--) {
        set_row(&rows[i], rows[i - 1].name, rows[i - 1].objects, rows[i - 1].bytes);
    }
}

static void count_node(const struct snug_node *node, void *context)
{
    struct batch *const batch = context;
    const char *const name = snug_node_name(node);
    size_t i = 0;

    if (!(node->header & SNUG_MARKED) || compare(name, batch->after) <= 0) {
        return;
    }
    while (i < batch->count && compare(batch->rows[i].name, name) < 0) {
        i++;
    }
    if (i == NAMES_PER_WALK) {
        return;
    }
    if (i == batch->count || compare(batch->rows[i].name, name) != 0) {
        open_row(batch->rows, &batch->count, NAMES_PER_WALK, i);
        set_row(&batch->rows[i], name, 0, 0);
    }
    batch->rows[i].objects += snug_node_is_object(node);
    batch->rows[i].bytes += node->size;
}

static void each_row(void (*take)(const struct row *, struct ranking *), struct ranking *ranking)
{
    struct batch batch;

    for (batch.after = "";; batch.after = batch.rows[NAMES_PER_WALK - 1].name) {
        batch.count = 0;
        snug_each_node(count_node, &batch);
        for (size_t i = 0; i < batch.count; i++) {
            take(&batch.rows[i], ranking);
        }
        if (batch.count < NAMES_PER_WALK) {
            return;
        }
    }
}

static void rank(const struct row *row, struct ranking *ranking)
{
    size_t i = 0;

    while (i < ranking->count && ranking->rows[i].bytes >= row->bytes) {
        i++;
    }
    if (i < ranking->limit) {
        open_row(ranking->rows, &ranking->count, ranking->limit, i);
        set_row(&ranking->rows[i], row->name, row->objects, row->bytes);
    }
}

static void print_row(const struct row *row)
{
    snug_print("%10zu %8zu  %s\n", row->bytes, row->objects, row->name);
}

static void print_unranked(const struct row *row, struct ranking *ranking)
{
    for (size_t i = 0; i < ranking->count; i++) {
        if (compare(ranking->rows[i].name, row->name) == 0) {
            return;
        }
    }
    print_row(row);
}

void snug_print_types(size_t limit)
{
    struct ranking ranking;

    ranking.count = 0;
    ranking.limit = limit < LARGEST_NAMES ? limit : LARGEST_NAMES;
    each_row(rank, &ranking);
    snug_print("     bytes  objects  type\n");
    for (size_t i = 0; i < ranking.count; i++) {
        print_row(&ranking.rows[i]);
    }
    if (limit > LARGEST_NAMES && ranking.count == LARGEST_NAMES) {
        each_row(print_unranked, &ranking);
    }
}

struct totals {
    size_t live_bytes, garbage_bytes, free_bytes;
};

static void add_node(const struct snug_node *node, void *context)
{
    struct totals *const totals = context;

    if (snug_is_free(node->header)) {
        totals->free_bytes += node->size;
    } else if (node->header & SNUG_MARKED) {
        totals->live_bytes += node->size;
    } else {
        totals->garbage_bytes += node->size;
    }
}

static void *print_census(uintptr_t output, uintptr_t unused, const void *stack_pointer)
{
    struct snug_inspection inspection;
    struct totals totals;

    (void)unused;
    if (snug_inspect_begin(&inspection, output, stack_pointer)) {
        snug_clear((uintptr_t)&totals, (uintptr_t)(&totals + 1));
        snug_mark_live();
        snug_each_node(add_node, &totals);
        snug_print("snug: %zu bytes live, %zu garbage, %zu free\n", totals.live_bytes,
                   totals.garbage_bytes, totals.free_bytes);
        snug_print_types(SIZE_MAX);
        snug_inspect_end();
    }
    return NULL;
}

void snug_print_census(snug_output *output)
{
    (void)snug_port_enter((uintptr_t)output, 0, print_census);
}
