/* Puts a type's record in the section `snug_types`, once for the whole program.
 *
 * A declaration in a source file has a static record. One in a header has a weak record in a COMDAT
 * group, of which the linker keeps one copy. Its key is the type's name with the header's name and
 * line, so two modules may use one name. */
#ifndef SNUG_DETAIL_RECORD_H
#define SNUG_DETAIL_RECORD_H

#include "each.h"
#include "type.h"

/* SNUG_RECORD(name, layout, members...) defines snug_type_NAME. `layout` is a sum of SNUG_HASHes
 * of all that the record says. */
#define SNUG_RECORD(name, ...)                                                              \
    SNUG_SECOND(SNUG_JOIN(SNUG_RECORD_AT_LEVEL_, __INCLUDE_LEVEL__), SNUG_SHARED_RECORD, 0) \
    (name, __VA_ARGS__)
#define SNUG_RECORD_AT_LEVEL_0 0, SNUG_STATIC_RECORD
#define SNUG_SECOND(...) SNUG_SECOND_(__VA_ARGS__)
#define SNUG_SECOND_(a, b, ...) b

#define SNUG_HASH(a, b) SNUG_SCRAMBLE((a)*0x9E3779B97F4A7C15ULL + (b)*0xC2B2AE3D27D4EB4FULL + 1)
#define SNUG_SCRAMBLE(x) ((x) % 2147483629U * ((x) % 2147483587U) % 2147483647U)

#define SNUG_STATIC_RECORD(name, layout, ...)      \
    static const struct snug_type snug_type_##name \
        __attribute__((unused, section("snug_types"), aligned(sizeof(void *)))) = {__VA_ARGS__}

#ifdef __FILE_NAME__
#define SNUG_KEY(name) "snug_type_" #name "." __FILE_NAME__ "." SNUG_TEXT(__LINE__)
#else
#define SNUG_KEY(name) "snug_type_" #name "." SNUG_TEXT(__LINE__)
#endif

/* The section's flags for the assembler. A record holds addresses, which a loader may rewrite. */
#ifdef __PIC__
#define SNUG_GROUP_FLAGS "awG"
#else
#define SNUG_GROUP_FLAGS "aG"
#endif

/* GCC has no attribute for a group, but copies names to the assembler as they are. The `#` makes a
 * comment of the flags that it adds. It does not know that the linker may drop its copy, so a space
 * keeps it from seeing that the code refers to that copy. */
#ifdef __clang__
#define SNUG_SYMBOL(key) __asm__(key)
#define SNUG_SYMBOL_OF_COPY(key) __asm__(key)
#define SNUG_IN_GROUP(key) weak, selectany, section("snug_types")
#else
#define SNUG_SYMBOL(key) __asm__(" \"" key "\"")
#define SNUG_SYMBOL_OF_COPY(key) __asm__("\"" key "\"")
#define SNUG_IN_GROUP(key) \
    weak, used, section("snug_types,\"" SNUG_GROUP_FLAGS "\",%progbits,\"" key "\",comdat\n#")
#endif

/* Files that agree on a key and not on the layout must not share a record. So each gives the layout
 * as the value of a symbol, which linkers let several files define only if they agree. The function
 * is never called. */
#define SNUG_ONE_LAYOUT(name, symbol, layout)                                                 \
    static __attribute__((used, section(".text.snug_checks"))) void snug_layout_##name(void)  \
    {                                                                                         \
        __asm__(".ifndef " symbol "\n.globl " symbol "\n.set " symbol ", %n0\n.endif\n"       \
                ".if " symbol " - %n0\n.error \"two layouts for the type " #name "\"\n.endif" \
                :                                                                             \
                : "i"(-1 - (int)((layout) % 2147483629U)));                                   \
    }

#define SNUG_SHARED_RECORD(name, layout, ...)                                \
    SNUG_ONE_LAYOUT(name, "\"" SNUG_KEY(name) ".needs_one_layout\"", layout) \
    SNUG_PUBLIC_RECORD(name, __VA_ARGS__)

#define SNUG_WEAK_RECORD(linkage, variable, name, ...)                                           \
    extern const struct snug_type SNUG_JOIN(snug_copy_of_, variable)                             \
        SNUG_SYMBOL_OF_COPY(SNUG_KEY(name));                                                     \
    linkage const struct snug_type SNUG_JOIN(snug_copy_of_, variable)                            \
        __attribute__((SNUG_IN_GROUP(SNUG_KEY(name)), aligned(sizeof(void *)))) = {__VA_ARGS__}; \
    extern const struct snug_type variable SNUG_SYMBOL(SNUG_KEY(name))

/* In C++ only a name with C linkage is public in every namespace, and it must be `unique`. */
#ifdef __cplusplus
#define SNUG_PUBLIC_RECORD(...) \
    SNUG_LINKED_RECORD(SNUG_JOIN(snug_record_, __COUNTER__), __VA_ARGS__)
#define SNUG_LINKED_RECORD(unique, name, ...)            \
    extern "C" {                                         \
    SNUG_WEAK_RECORD(extern, unique, name, __VA_ARGS__); \
    }                                                    \
    static constexpr const struct snug_type &snug_type_##name __attribute__((unused)) = unique
#else
#define SNUG_PUBLIC_RECORD(name, ...) SNUG_WEAK_RECORD(, snug_type_##name, name, __VA_ARGS__)
#endif

#endif
