/* The heap's structure as lines of text; docs/reference/snapshot-format.md is the specification.
 *
 * A snapshot says what each item is and where each pointer leads, in its own terms, so a reader
 * needs to know nothing of headers or tables. Lines are checksummed as they go out, unbuffered. */
#include "inspect.h"

enum {
    SNAPSHOT_FORMAT = 1,
    RECENT_NAMES = 16,
    SNAPSHOT_WRAP_COLUMN = 80
};
#define SNUG_CRC32_POLYNOMIAL 0xEDB88320U

struct snapshot_writer {
    snug_output *output;
    uint32_t crc;
    size_t line, column;

    /* Items of one type and size that are yet to be printed. */
    size_t run_type;
    size_t run_size, run_count;

    const char *names[RECENT_NAMES]; /* of fixed blocks */
    size_t name_count;

    bool pinning; /* which edges this walk prints */
    snug_address last_slot;
    enum snug_edge_kind last_kind;
    const char *last_task;
};

static void put_checksummed(char byte)
{
    struct snapshot_writer *const writer = snug_inspection()->context;
    uint32_t crc = writer->crc ^ (unsigned char)byte;

    for (int bit = 0; bit < 8; bit++) {
        crc = crc >> 1 ^ (SNUG_CRC32_POLYNOMIAL & -(crc & 1));
    }
    writer->crc = crc;
    writer->column++;
    writer->output(byte);
}

static void end_snapshot_line(struct snapshot_writer *writer)
{
    if (writer->column) {
        snug_inspection()->output = writer->output;
        snug_print(" *");
        for (int shift = 28; shift >= 0; shift -= 4) {
            snug_print("%zx", (size_t)(~writer->crc >> shift & 0xF));
        }
        snug_print("\n");
        writer->column = 0;
    }
}

static void begin_snapshot_line(struct snapshot_writer *writer, const char *tag)
{
    end_snapshot_line(writer);
    snug_print("@snug ");
    snug_inspection()->output = put_checksummed;
    snug_print("%zx %s", writer->line++, tag);
}

/* Whether a list needs a new line for its next entry. */
static bool is_line_due(const struct snapshot_writer *writer)
{
    return writer->column == 0 || writer->column >= SNAPSHOT_WRAP_COLUMN;
}

/* Any text as one word: a quote, and then all but letters, digits and _ as %XX. */
static void put_name(const char *name)
{
    snug_print(" '");
    for (; name && *name; name++) {
        const size_t byte = (unsigned char)*name;

        if ((byte | 0x20) - 'a' < 26 || byte - '0' < 10 || byte == '_') {
            snug_print("%c", *name);
        } else {
            snug_print("%c%zx%zx", '%', byte >> 4, byte & 0xF);
        }
    }
}

static void put_difference(uintptr_t to, uintptr_t from)
{
    snug_print(to < from ? " -%zx" : " %zx", (size_t)(to < from ? from - to : to - from));
}

static void put_value(struct snapshot_writer *writer, const char *tag, const char *name,
                      uintptr_t value)
{
    begin_snapshot_line(writer, tag);
    snug_print(" %s %zx", name, (size_t)value);
}

static void put_types(struct snapshot_writer *writer)
{
    for (uint32_t kind = 0; kind < SNUG_KIND_COMPOUND && snug_kind_name(kind);
         kind += 1U << SNUG_KIND_SHIFT) {
        const char *const name = snug_kind_name(kind);
        const struct snug_type *const type =
            kind >= SNUG_KIND_DECLARED ? snug_type_of(0, kind) : NULL;
        const char *const role = !type                                 ? name
                                 : type->flags & SNUG_TYPE_IS_FLEXIBLE ? "flexible"
                                                                       : "declared";

        begin_snapshot_line(writer, "type");
        snug_print(" %zx %s %zx", (size_t)kind >> SNUG_KIND_SHIFT, role,
                   (size_t)(type ? type->size_bytes : 0));
        put_name(name);
    }
}

/* Names of fixed blocks are numbered as they are met, and again if they have been forgotten. */
static size_t type_number_of(struct snapshot_writer *writer, const struct snug_node *node)
{
    const size_t first = SNUG_KIND_COMPOUND >> SNUG_KIND_SHIFT;

    if (snug_kind(node->header) != SNUG_KIND_FIXED_NAMED) {
        return snug_node_kind(node) >> SNUG_KIND_SHIFT;
    }
    for (size_t i = writer->name_count; i-- > 0 && writer->name_count - i <= RECENT_NAMES;) {
        if (writer->names[i % RECENT_NAMES] == node->name) {
            return first + i;
        }
    }
    writer->names[writer->name_count % RECENT_NAMES] = node->name;
    begin_snapshot_line(writer, "type");
    snug_print(" %zx untyped 0", first + writer->name_count);
    put_name(node->name);
    end_snapshot_line(writer);
    return first + writer->name_count++;
}

static void end_item_run(struct snapshot_writer *writer)
{
    if (writer->run_count) {
        if (is_line_due(writer)) {
            begin_snapshot_line(writer, "items");
        }
        snug_print(" %zx %zx %zx", writer->run_type, writer->run_size, writer->run_count);
    }
    writer->run_count = 0;
}

static void put_item(const struct snug_node *node, void *context)
{
    struct snapshot_writer *const writer = context;
    const size_t type = type_number_of(writer, node);

    if (type != writer->run_type || node->size != writer->run_size) {
        end_item_run(writer);
        writer->run_type = type;
        writer->run_size = node->size;
    }
    writer->run_count++;
}

static void put_edge(const struct snug_edge *edge, void *context)
{
    struct snapshot_writer *const writer = context;

    if (edge->source.address && snug_edge_pins(edge) == writer->pinning &&
        snug_node_is_object(&edge->target)) {
        if (is_line_due(writer)) {
            begin_snapshot_line(writer, writer->pinning ? "words" : "fields");
        }
        put_difference(edge->slot, writer->last_slot);
        put_difference(edge->target.address, edge->slot);
        writer->last_slot = edge->slot;
    }
}

static void put_root(const struct snug_edge *edge, void *context)
{
    static const char *const holders[] = {
        [SNUG_EDGE_ROOT] = "declared",   [SNUG_EDGE_LOCAL] = "local",
        [SNUG_EDGE_STATIC] = "static",   [SNUG_EDGE_STACK] = "stack",
        [SNUG_EDGE_COPYING] = "copying", [SNUG_EDGE_PIN] = "pin",
        [SNUG_EDGE_FIXED] = "fixed",     [SNUG_EDGE_FINALISER] = "finaliser",
    };
    struct snapshot_writer *const writer = context;
    const bool has_task = edge->kind == SNUG_EDGE_STACK || edge->kind == SNUG_EDGE_LOCAL;
    const char *const task = has_task ? edge->task : NULL;

    if (edge->source.address || !snug_node_is_object(&edge->target)) {
        return;
    }
    if (is_line_due(writer) || edge->kind != writer->last_kind || task != writer->last_task) {
        begin_snapshot_line(writer, "roots");
        snug_print(" %s %zx", holders[edge->kind], (size_t)snug_edge_pins(edge));
        put_name(task);
        writer->last_kind = edge->kind;
        writer->last_task = task;
    }
    snug_print(" %zx %zx", (size_t)edge->slot, (size_t)edge->target.address);
}

/* So that a reader with no symbols can still take the slots of one array together. */
static void put_tables(struct snapshot_writer *writer)
{
    for (const struct snug_range *range = snug_heap.ranges; range; range = range->next) {
        if (range->use == SNUG_USE_ROOTS && range->to - range->from > sizeof(void *)) {
            begin_snapshot_line(writer, "table");
            snug_print(" %zx %zx", (size_t)range->from, (size_t)range->to);
        }
    }
}

static void put_snapshot(struct snapshot_writer *writer, const char *label)
{
    snug_print("\n"); /* ends a line that the program left open */
    begin_snapshot_line(writer, "snapshot");
    snug_print(" %zx %zx", (size_t)SNAPSHOT_FORMAT, sizeof(void *));
    put_name(label);
    put_value(writer, "symbol", "snug_heap", (uintptr_t)&snug_heap);
    put_value(writer, "symbol", "snug_print_snapshot", (uintptr_t)snug_print_snapshot);
    put_value(writer, "stat", "collections", snug_heap.collections);
    put_value(writer, "stat", "peak_live_bytes", snug_heap.peak_live_bytes);
    put_value(writer, "stat", "failed_bytes", snug_heap.failed_bytes);
    put_value(writer, "stat", "distinct_types", 1);
    put_types(writer);
    put_tables(writer);
    SNUG_EACH_SPACE(space) {
        begin_snapshot_line(writer, "bank");
        snug_print(" %zx %zx", (size_t)space->base, (size_t)(space->end - space->base));
        end_snapshot_line(writer);
        snug_each_node_in(space, put_item, writer);
        end_item_run(writer);
    }
    for (int pinning = 0; pinning < 2; pinning++) {
        end_snapshot_line(writer);
        writer->pinning = pinning;
        writer->last_slot = 0;
        snug_each_edge(false, put_edge, writer);
    }
    snug_each_root(put_edge, writer); /* the words of fixed blocks */
    end_snapshot_line(writer);
    snug_each_root(put_root, writer);
    begin_snapshot_line(writer, "end");
    end_snapshot_line(writer);
}

static bool write_snapshot(uintptr_t label)
{
    struct snapshot_writer writer;

    SNUG_CLEAR(writer);
    writer.output = snug_inspection()->output;
    writer.crc = ~0U;
    snug_inspection()->context = &writer;
    put_snapshot(&writer, (const char *)label);
    return true;
}

/* Never inlined or cloned away, since the report finds its place in the ELF file by this name. */
SNUG_APART void snug_print_snapshot(snug_output *output, const char *label)
{
    (void)snug_inspect(output, write_snapshot, (uintptr_t)label);
}
