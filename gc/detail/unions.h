/* Refuses a declared field that shares its word with a number, which a slide might rewrite.
 *
 * C cannot ask whether a member lies in a union, but an optimiser can tell: a store to some number
 * may change the field, and cannot change a lone pointer of the same type. Where it knows neither,
 * as at -O0, nothing is refused here, and tools/snug_declare.py finds the mistake. */
#ifndef SNUG_DETAIL_UNIONS_H
#define SNUG_DETAIL_UNIONS_H

#include "each.h"

#include <stdbool.h>

#ifdef __clang__
#define SNUG_PROBE no_sanitize("address", "undefined")
#else
#define SNUG_PROBE no_sanitize("address", "undefined"), optimize("O2", "strict-aliasing")
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): types and member names */
#ifdef __OPTIMIZE__
/* SNUG_DEFINE_PROBE(function, C type, fields...). The function is never called. */
#define SNUG_DEFINE_PROBE(function, ...)                                                 \
    static __attribute__((used, SNUG_PROBE)) void function(                              \
        __typeof__(SNUG_FIRST(__VA_ARGS__)) const *snug_object, void *const *snug_other) \
    {                                                                                    \
        (void)snug_object, (void)snug_other;                                             \
        SNUG_EACH(SNUG_PROBE_FIELD, __VA_ARGS__)                                         \
    }
/* SNUG_REFUSE_UNIONS(name, C type, fields...), at file scope. */
#define SNUG_REFUSE_UNIONS(name, ...) \
    __attribute__((section(".text.snug_checks"))) SNUG_DEFINE_PROBE(snug_probe_##name, __VA_ARGS__)
#else
#define SNUG_DEFINE_PROBE(function, ...) \
    static void function(void)           \
    {                                    \
    }
#define SNUG_REFUSE_UNIONS(name, ...)
#endif

#define SNUG_PROBE_FIELD(ctype, field)                                                      \
    {                                                                                       \
        typedef __typeof__(snug_object->field) snug_field_type;                             \
        snug_field_type *const snug_lone = (snug_field_type *)snug_other[7];                \
        const uintptr_t snug_field_was = (uintptr_t)snug_object->field;                     \
        const uintptr_t snug_lone_was = (uintptr_t)*snug_lone;                              \
                                                                                            \
        *(bool *)snug_other[0] = 0, *(short *)snug_other[1] = 0, *(int *)snug_other[2] = 0; \
        *(long *)snug_other[3] = 0, *(long long *)snug_other[4] = 0;                        \
        *(float *)snug_other[5] = 0, *(double *)snug_other[6] = 0;                          \
        if (__builtin_constant_p(snug_lone_was - (uintptr_t)*snug_lone) &&                  \
            !__builtin_constant_p(snug_field_was - (uintptr_t)snug_object->field)) {        \
            __asm__(".error \"a member of a union needs SNUG_VARIANT_TYPE: " #field "\"");  \
        }                                                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
