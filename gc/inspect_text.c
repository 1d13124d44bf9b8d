/* Text without the C library, and the words for nodes and what holds them. */
#include <stdarg.h>

#include "inspect.h"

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
    snug_print("%s at %p (%zu bytes)", snug_node_name(node), (void *)node->address, node->size);
}

size_t snug_field_offset(const struct snug_node *node, uintptr_t slot)
{
    const size_t offset = slot - node->address;

    if (snug_node_kind(node) < SNUG_KIND_DECLARED) {
        return offset;
    }

    const struct snug_type *const type = snug_type_of(node->address, node->header);
    return type->flexible ? offset : offset % type->size_bytes;
}

void snug_print_field(const struct snug_node *node, uintptr_t slot)
{
    const size_t offset = snug_field_offset(node, slot);
    const size_t skipped = slot - node->address - offset;

    snug_print("%s", snug_node_name(node));
    if (snug_node_kind(node) == SNUG_KIND_REFS) {
        snug_print("[%zu]", offset / sizeof(void *));
        return;
    }
    if (skipped) {
        const size_t element_bytes = snug_type_of(node->address, node->header)->size_bytes;

        snug_print("[%zu]", skipped / element_bytes);
    }
    snug_print("+%zu", offset);
}

const char *snug_task_of(const struct snug_edge *edge)
{
    const struct snug_scheduler *const scheduler = snug_heap.scheduler;
    const char *name = snug_stack_owner((const void *)edge->slot);

    if (!name && edge->own_stack) {
        name = scheduler && scheduler->task_name ? scheduler->task_name() : "main";
    }
    return name ? name : "?";
}

static const char *memory_of(uintptr_t slot)
{
    const struct snug_range *const known[] = {&snug_heap.data, &snug_heap.bss,
                                              &snug_heap.libc_heap};

    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        if (slot >= known[i]->from && slot < known[i]->to) {
            return known[i] == &snug_heap.libc_heap ? "the C library's heap" : "static data";
        }
    }
    return "a scanned range";
}

void snug_print_holder(const struct snug_edge *edge)
{
    void *const slot = (void *)edge->slot;

    switch (edge->holder) {
    case SNUG_HOLDER_FIELD:
    case SNUG_HOLDER_WORD:
        snug_print("%s ", edge->pins ? "undeclared word" : "field");
        snug_print_field(edge->source, edge->slot);
        snug_print(" of %p", (void *)edge->source->address);
        break;
    case SNUG_HOLDER_ROOT:
        snug_print("declared root at %p", slot);
        break;
    case SNUG_HOLDER_LOCAL:
    case SNUG_HOLDER_STACK:
        snug_print("%s of task \"%s\" at %p", edge->pins ? "stack" : "declared local",
                   snug_task_of(edge), slot);
        break;
    case SNUG_HOLDER_STATIC:
        snug_print("undeclared word in %s at %p", memory_of(edge->slot), slot);
        break;
    case SNUG_HOLDER_COPYING:
        snug_print("slot at %p, which a preempted task may be copying", slot);
        break;
    case SNUG_HOLDER_PIN:
        snug_print("snug_pin");
        if (edge->target.header >> SNUG_HOLDS_SHIFT > 1) {
            snug_print(", %zu times", (size_t)(edge->target.header >> SNUG_HOLDS_SHIFT));
        }
        break;
    case SNUG_HOLDER_FIXED:
        snug_print("being a fixed block");
        break;
    case SNUG_HOLDER_FINALISER:
        snug_print("a finaliser that has yet to run");
        break;
    }
}
