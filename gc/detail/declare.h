/* What SNUG_TYPE and SNUG_ROOT expand to. snug.h describes their use.
 *
 * Both put a constant record in a section of its own, which the linker gathers in flash. A type's
 * place in its section is the number that object headers carry. */
#ifndef SNUG_DETAIL_DECLARE_H
#define SNUG_DETAIL_DECLARE_H

#include "describe.h"
#include "each.h"
#include "entries.h"
#include "record.h"
#include "unions.h"

/* SNUG_HOLDS_POINTERS(x): whether x is a pointer or an array of pointers. */
#ifdef __cplusplus
extern "C++" {
template <class T> struct snug_is_slot {
    static constexpr bool value = false;
};
template <class T> struct snug_is_slot<T *> {
    static constexpr bool value = true;
};
template <class T> struct snug_is_slot<T *const> : snug_is_slot<T *> {
};
template <class T> struct snug_is_slot<T *volatile> : snug_is_slot<T *> {
};
template <class T> struct snug_is_slot<T &> : snug_is_slot<T> {
};
template <class T, size_t N> struct snug_is_slot<T[N]> : snug_is_slot<T> {
};
}
#define SNUG_HOLDS_POINTERS(x) (snug_is_slot<decltype((x))>::value)
#define SNUG_IS_ARRAY(x) (!__is_same(const volatile __typeof__(x), const volatile __typeof__(+(x))))
#define SNUG_IS_PLAIN_DATA(ctype) __is_trivially_copyable(ctype)
#define SNUG_STATIC_ASSERT static_assert
#else
#define SNUG_IS_ARRAY(x) (!__builtin_types_compatible_p(__typeof__(x), __typeof__((void)0, (x))))
#define SNUG_ELEMENT(x) (*__builtin_choose_expr(SNUG_IS_ARRAY(x), (x), (__typeof__(x) *)0))
#define SNUG_IS_POINTER(x) \
    (__builtin_classify_type(x) == __builtin_classify_type((void *)0) && !SNUG_IS_ARRAY(x))
#define SNUG_HOLDS_POINTERS(x) SNUG_IS_POINTER(SNUG_ELEMENT(x))
#define SNUG_IS_PLAIN_DATA(ctype) 1
#define SNUG_STATIC_ASSERT _Static_assert
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types and member names */
#define SNUG_MEMBER(ctype, field) (((ctype *)0)->field)
#define SNUG_WORDS(bytes) ((bytes) / sizeof(void *))
#define SNUG_BITS_FROM(offset) (0xFFFFFFFFULL >> SNUG_WORDS(offset) % 64)
#define SNUG_FIELD_BITS(ctype, field)           \
    | (SNUG_BITS_FROM(offsetof(ctype, field)) ^ \
       SNUG_BITS_FROM(offsetof(ctype, field) + sizeof SNUG_MEMBER(ctype, field)))
#define SNUG_FIELD_ENTRY(ctype, field) \
    {offsetof(ctype, field), offsetof(ctype, field) + sizeof SNUG_MEMBER(ctype, field)},
#define SNUG_FIELD_CHECK(ctype, field)                                                          \
    SNUG_STATIC_ASSERT(SNUG_HOLDS_POINTERS(SNUG_MEMBER(ctype, field)),                          \
                       "a declared field must be a pointer or an array of pointers: " #field);  \
    SNUG_STATIC_ASSERT(offsetof(ctype, field) % sizeof(void *) == 0 &&                          \
                           __alignof__(ctype) >= __alignof__(void *),                           \
                       "a declared field must be aligned, so not in a packed struct: " #field); \
    SNUG_STATIC_ASSERT(offsetof(ctype, field) < sizeof(ctype),                                  \
                       "a declared field must lie inside its struct: " #field);

#define SNUG_IS_SIMPLE(ctype, flexible)                               \
    (!(flexible) && SNUG_WORDS(sizeof(ctype)) <= SNUG_SIMPLE_WORDS && \
     sizeof(ctype) % sizeof(void *) == 0)
#define SNUG_DECLARED_BITS(...) ((uint32_t)(0U SNUG_EACH(SNUG_FIELD_BITS, __VA_ARGS__)))
#define SNUG_LAST_WORD(ctype, exact, bits) \
    ((exact) ? 31 - __builtin_ctz((bits) | 1U << 31) : (intptr_t)SNUG_WORDS(sizeof(ctype)) - 1)
#define SNUG_GRANULES(bytes) \
    (((bytes) + SNUG_HEADER_BYTES + SNUG_GRANULE_BYTES - 1) / SNUG_GRANULE_BYTES)

#define SNUG_FIELD_HASH(ctype, field) \
    +SNUG_HASH(offsetof(ctype, field), sizeof SNUG_MEMBER(ctype, field))

/* What the allocating macros need. An array of n elements takes `fixed + n * element` bytes. */
#define SNUG_DEFINE_NAME(name, fixed, element, entry, ctype)                                     \
    typedef ctype snug_ctype_##name;                                                             \
    enum {                                                                                       \
        snug_fixed_##name = (fixed),                                                             \
        snug_element_##name = (element),                                                         \
        snug_entry_##name = (entry)                                                              \
    };                                                                                           \
    SNUG_STATIC_ASSERT(SNUG_IS_PLAIN_DATA(ctype),                                                \
                       "a class with virtual functions, a destructor or a copy constructor, or " \
                       "with such a member, needs snug::make from snug.hpp: " #name);            \
    SNUG_STATIC_ASSERT(__alignof__(ctype) <= SNUG_GRANULE_BYTES,                                 \
                       "objects are aligned to 8 bytes; use a fixed block for more")

/* Slots run from `tail` to the end of the object. */
#define SNUG_DEFINE(name, exact, flexible, fixed, element, tail, pooled, pool, ctype, ...)         \
    SNUG_DEFINE_NAME(name, fixed, element,                                                         \
                     (pooled)                          ? (int)SNUG_ENTRY_CELL                      \
                     : SNUG_IS_SIMPLE(ctype, flexible) ? (int)SNUG_GRANULES(sizeof(ctype))         \
                                                       : (int)SNUG_ENTRY_ANY,                      \
                     ctype);                                                                       \
    SNUG_DESCRIBE_TYPE(name, exact, flexible, __VA_ARGS__);                                        \
    SNUG_EACH(SNUG_FIELD_CHECK, __VA_ARGS__)                                                       \
    SNUG_REFUSE_UNIONS(name, __VA_ARGS__)                                                          \
    enum {                                                                                         \
        snug_simple_##name = SNUG_IS_SIMPLE(ctype, flexible)                                       \
    };                                                                                             \
    static const struct snug_field snug_fields_##name[] __attribute__((unused)) = {                \
        SNUG_EACH(SNUG_FIELD_ENTRY, __VA_ARGS__){(tail), SNUG_NO_OFFSET}};                         \
    SNUG_RECORD(name,                                                                              \
                SNUG_HASH(sizeof(ctype) * 8 + (exact)*4 + (flexible)*2 + (pooled), tail)           \
                    SNUG_EACH(SNUG_FIELD_HASH, __VA_ARGS__),                                       \
                snug_simple_##name ? SNUG_LAST_WORD(ctype, exact, SNUG_DECLARED_BITS(__VA_ARGS__)) \
                                   : 0,                                                            \
                snug_simple_##name ? SNUG_DECLARED_BITS(__VA_ARGS__) | !(exact) : 0,               \
                sizeof(ctype), (exact)*SNUG_TYPE_IS_EXACT + (flexible)*SNUG_TYPE_IS_FLEXIBLE,      \
                #name, snug_simple_##name ? NULL : snug_visit_fields,                              \
                snug_simple_##name ? NULL : snug_fields_##name, (pool))

#define SNUG_DEFINE_PLAIN(name, exact, ctype, ...)                                        \
    SNUG_DEFINE(name, exact, false, 0, sizeof(ctype), SNUG_NO_OFFSET, false, NULL, ctype, \
                __VA_ARGS__)

#define SNUG_DEFINE_FLEXIBLE(name, exact, tail, ctype, ...)                              \
    SNUG_STATIC_ASSERT(SNUG_IS_ARRAY(SNUG_MEMBER(ctype, tail)) &&                        \
                           sizeof(ctype) - offsetof(ctype, tail) <                       \
                               sizeof SNUG_MEMBER(ctype, tail)[0] + __alignof__(ctype),  \
                       "the tail must be a flexible array, and come last: " #tail);      \
    SNUG_STATIC_ASSERT(!SNUG_HOLDS_POINTERS(SNUG_MEMBER(ctype, tail)[0]) ||              \
                           offsetof(ctype, tail) % sizeof(void *) == 0,                  \
                       "a flexible array of pointers must be aligned: " #tail);          \
    SNUG_DEFINE(name, exact, true, sizeof(ctype), sizeof SNUG_MEMBER(ctype, tail)[0],    \
                SNUG_HOLDS_POINTERS(SNUG_MEMBER(ctype, tail)[0]) ? offsetof(ctype, tail) \
                                                                 : SNUG_NO_OFFSET,       \
                false, NULL, ctype, __VA_ARGS__)

/* LLD drops a section that only its __start_ symbol refers to, unless it is retained. */
#ifdef __clang__
#define SNUG_KEPT used, retain
#else
#define SNUG_KEPT used
#endif

#define SNUG_DEFINE_ROOT(variable, id)                                                  \
    SNUG_STATIC_ASSERT(SNUG_HOLDS_POINTERS(variable),                                   \
                       "a root must be a pointer or an array of pointers: " #variable); \
    SNUG_DESCRIBE_ROOT(variable);                                                       \
    static struct snug_range SNUG_JOIN(snug_range_, id);                                \
    static const struct snug_root SNUG_JOIN(snug_root_, id)                             \
        __attribute__((SNUG_KEPT, section("snug_roots"), aligned(sizeof(void *)))) = {  \
            &SNUG_JOIN(snug_range_, id), &(variable), sizeof(variable)}
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

#endif
