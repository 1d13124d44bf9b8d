/* Text without the C library, and the words for nodes and what holds them. */
#include "inspect.h"

#include <stdarg.h>

static void print_padded(const char *text, size_t width)
{
    snug_output *const output = snug_inspection()->output;
    const char *end = text;

    /* Volatile, or the compiler would call strlen. */
    while (*(const volatile char *)end) {
        end++;
    }
    for (size_t length = (size_t)(end - text); length < width; length++) {
        output(' ');
    }
    for (; text < end; text++) {
        output(*text);
    }
}

static void print_number(uintptr_t value, unsigned radix, size_t width)
{
    char digits[3 * sizeof value + 1];
    char *first = digits + sizeof digits - 1;

    *first = '\0';
    do {
        *--first = "0123456789abcdef"[value % radix];
        value /= radix;
    } while (value);
    print_padded(first, width);
}

void snug_print(const char *format, ...)
{
    snug_output *const output = snug_inspection()->output;
    va_list arguments;

    va_start(arguments, format);
    for (; *format; format++) {
        size_t width = 0;

        if (*format != '%') {
            output(*format);
            continue;
        }
        while (*++format >= '0' && *format <= '9') {
            width = width * 10 + (size_t)(*format - '0');
        }
        if (*format == 's') {
            print_padded(va_arg(arguments, const char *), width);
        } else if (*format == 'c') {
            output((char)va_arg(arguments, int));
        } else if (*format == 'p') {
            print_padded("0x", 0);
            print_number((uintptr_t)va_arg(arguments, void *), 16, 0);
        } else {
            print_number(va_arg(arguments, size_t), *++format == 'u' ? 10 : 16, width);
        }
    }
    va_end(arguments);
}

void snug_print_node(const struct snug_node *node)
{
    snug_print("%s at %p (%zu bytes)", node->name, (void *)node->address, node->size);
}

size_t snug_field_offset(const struct snug_node *node, snug_address slot)
{
    const struct snug_type *const type =
        snug_is_declared(node->header) ? snug_type_of(node->address, node->header) : NULL;
    const size_t offset = slot - node->address;

    return !type || type->flags & SNUG_TYPE_IS_FLEXIBLE ? offset : offset % type->size_bytes;
}

void snug_print_field(const struct snug_node *node, snug_address slot)
{
    const size_t offset = snug_field_offset(node, slot);
    const size_t skipped = slot - node->address - offset;

    snug_print("%s", node->name);
    if (skipped) {
        snug_print("[%zu]", skipped / snug_type_of(node->address, node->header)->size_bytes);
    }
    if (snug_node_kind(node) == SNUG_KIND_REFS) {
        snug_print("[%zu]", offset / sizeof(void *));
    } else {
        snug_print("+%zu", offset);
    }
}

static bool range_holds(const struct snug_range *range, snug_address slot)
{
    return slot >= range->from && slot < range->to;
}

static const char *memory_around(snug_address slot)
{
    if (range_holds(&snug_heap.data, slot) || range_holds(&snug_heap.bss, slot)) {
        return "static data";
    }
    return range_holds(&snug_heap.libc_heap, slot) ? "the C library's heap" : "a scanned range";
}

void snug_print_holder(const struct snug_edge *edge)
{
    void *const slot = (void *)edge->slot;

    switch (edge->kind) {
    case SNUG_EDGE_FIELD:
    case SNUG_EDGE_WORD:
        snug_print("%s ", snug_edge_pins(edge) ? "undeclared word" : "field");
        snug_print_field(&edge->source, edge->slot);
        snug_print(" of %p", (void *)edge->source.address);
        break;
    case SNUG_EDGE_ROOT:
        snug_print("declared root at %p", slot);
        break;
    case SNUG_EDGE_LOCAL:
    case SNUG_EDGE_STACK:
        snug_print("%s of task \"%s\" at %p", snug_edge_pins(edge) ? "stack" : "declared local",
                   edge->task, slot);
        break;
    case SNUG_EDGE_STATIC:
        snug_print("undeclared word in %s at %p", memory_around(edge->slot), slot);
        break;
    case SNUG_EDGE_COPYING:
        snug_print("slot at %p, which a task may be writing or copying", slot);
        break;
    case SNUG_EDGE_PIN:
        snug_print("snug_pin");
        if (snug_pin_count(edge->target.header) > 1) {
            snug_print(", %zu times", (size_t)snug_pin_count(edge->target.header));
        }
        break;
    case SNUG_EDGE_FIXED:
        snug_print("being a fixed block");
        break;
    case SNUG_EDGE_FINALISER:
        snug_print("a finaliser that has yet to run");
        break;
    }
}
