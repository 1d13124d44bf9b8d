/* Puts each declaration in the program's debug information, where tools/snug_declare.py finds it.
 * Nothing here takes flash or RAM, and the heap reads none of it. */
#ifndef SNUG_DESCRIBE_H
#define SNUG_DESCRIBE_H

#include "each.h"

#include <stddef.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): types and member names */

/* Debug information holds types, so a number is written as an array's length, less one. A member
 * is two parameters of a function type, since those need no names: its offset and its type. */
#define SNUG_DESCRIBE_MEMBER(ctype, member) \
    char(*)[offsetof(ctype, member) + 1], __typeof__(((ctype *)0)->member) *,

#define SNUG_DESCRIPTION(name, is_exact, is_flexible, ...)                  \
    {                                                                       \
        snug_ctype_##name *type;                                            \
        char(*exact)[(is_exact) ? 2 : 1];                                   \
        char(*flexible)[(is_flexible) ? 2 : 1];                             \
        void (*members)(SNUG_EACH(SNUG_DESCRIBE_MEMBER, __VA_ARGS__) char); \
    }

/* Compilers describe only the types of what they emit, so this emits an array of no elements. */
#define SNUG_DESCRIBE(variable, ...)                                                        \
    __extension__ static const struct __attribute__((packed)) SNUG_DESCRIPTION(__VA_ARGS__) \
        variable[0] __attribute__((used)) = {}

/* Adds text, with the source file's name, to the debug strings. That happens even without -g. */
#define SNUG_DESCRIBE_NOTE(kind, text) \
    SNUG_DESCRIBE_STRINGS("snug_declared_", kind, ":", text, "@", __BASE_FILE__, "\0")
#define SNUG_DESCRIBE_STRINGS(...)                            \
    __asm__(".pushsection .debug_str, \"MS\", %progbits, 1\n" \
            ".ascii " SNUG_DESCRIBE_QUOTE(__VA_ARGS__) "\n.popsection")
#define SNUG_DESCRIBE_QUOTE(...) #__VA_ARGS__

/* SNUG_DESCRIBE_TYPE(name, exact, flexible, C type, pointer fields...);
 * It follows the typedef snug_ctype_NAME. The note shows up a file that lacks -g. */
#define SNUG_DESCRIBE_TYPE(name, exact, flexible, ...) \
    SNUG_DESCRIBE_NOTE("type", #name);                 \
    SNUG_DESCRIBE(snug_described_type_##name, name, exact, flexible, __VA_ARGS__)

/* SNUG_DESCRIBE_VARIANT(name, C type, pointer members...);
 * Adds members of a tagged union to the type `name`. Use it once, or once for each SNUG_WHEN. */
#define SNUG_DESCRIBE_VARIANT(name, ...) \
    SNUG_DESCRIBE(SNUG_JOIN(snug_described_variant_, __COUNTER__), name, 0, 0, __VA_ARGS__)

/* SNUG_DESCRIBE_ROOT(variable);
 * No type can name `state.head`, so a root is only a note. */
#define SNUG_DESCRIBE_ROOT(variable) SNUG_DESCRIBE_NOTE("root", #variable)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
