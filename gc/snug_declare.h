/* What SNUG_TYPE and SNUG_ROOT expand to. snug.h describes their use.
 *
 * Both put a constant record in a section of its own, which the linker gathers in flash. A type's
 * place in its section is the number that object headers carry. */
#ifndef SNUG_DECLARE_H
#define SNUG_DECLARE_H

#include "detail/describe.h"
#include "snug_each.h"
#include "snug_state.h"

/* Declared slots at the offsets [from, to) of an object. */
struct snug_field {
    uint32_t from, to;
};
#define SNUG_NO_OFFSET 0x7FFFFFF8U /* past the end of any object */

struct __attribute__((aligned(8 * sizeof(void *)))) snug_type {
    /* A type of at most 32 words is described by a bit for each word, lowest first. */
    uint32_t declared, scanned;
    uint32_t stride_bytes; /* its size; 0 for any other type, which has `fields` */
    uint32_t size_bytes;
    const char *name;
    const struct snug_field *fields; /* in any order, ending with SNUG_NO_OFFSET */
    struct snug_field (*next_field)(const struct snug_type *type, uint32_t offset);
    bool exact, flexible;
};

struct snug_root {
    struct snug_range *range;
    const volatile void *slots;
    size_t size_bytes;
};

#ifdef __cplusplus
extern "C" {
#endif
/* The first declared slots at or after `offset` in an object, or array, of `type`. */
struct snug_field snug_next_field(const struct snug_type *type, uint32_t offset);
extern const struct snug_type snug_first_type[] __asm__("__start_snug_types") __attribute__((weak));
#ifdef __cplusplus
}
#endif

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
#define SNUG_STATIC_ASSERT static_assert
#else
#define SNUG_IS_ARRAY(x) (!__builtin_types_compatible_p(__typeof__(x), __typeof__((void)0, (x))))
#define SNUG_ELEMENT(x) (*__builtin_choose_expr(SNUG_IS_ARRAY(x), (x), (__typeof__(x) *)0))
#define SNUG_IS_POINTER(x) \
    (__builtin_classify_type(x) == __builtin_classify_type((void *)0) && !SNUG_IS_ARRAY(x))
#define SNUG_HOLDS_POINTERS(x) SNUG_IS_POINTER(SNUG_ELEMENT(x))
#define SNUG_STATIC_ASSERT _Static_assert
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types and member names */
#define SNUG_MEMBER(ctype, field) (((ctype *)0)->field)
#define SNUG_WORD_BITS(offset, bytes) \
    ((uint32_t)(((1ULL << (bytes) / sizeof(void *) % 64) - 1) << (offset) / sizeof(void *) % 64))
#define SNUG_FIELD_BITS(ctype, field) \
    | SNUG_WORD_BITS(offsetof(ctype, field), sizeof SNUG_MEMBER(ctype, field))
#define SNUG_FIELD_ENTRY(ctype, field) \
    {offsetof(ctype, field), offsetof(ctype, field) + sizeof SNUG_MEMBER(ctype, field)},
#define SNUG_FIELD_CHECK(ctype, field)                                                         \
    SNUG_STATIC_ASSERT(SNUG_HOLDS_POINTERS(SNUG_MEMBER(ctype, field)),                         \
                       "a declared field must be a pointer or an array of pointers: " #field); \
    SNUG_STATIC_ASSERT(offsetof(ctype, field) % sizeof(void *) == 0 &&                         \
                           __alignof__(ctype) >= __alignof__(void *),                          \
                       "a declared field must be aligned, so not in a packed struct: " #field);

#define SNUG_IS_SHORT(ctype, flexible) \
    (!(flexible) && sizeof(ctype) <= 32 * sizeof(void *) && sizeof(ctype) % sizeof(void *) == 0)
#define SNUG_DECLARED_BITS(...) (0U SNUG_EACH(SNUG_FIELD_BITS, __VA_ARGS__))

/* An array of n elements takes `fixed + n * element` bytes. Slots run from `tail` to the end. */
#define SNUG_DEFINE(name, exact, flexible, fixed, element, tail, ctype, ...)                   \
    typedef ctype snug_ctype_##name;                                                           \
    SNUG_DESCRIBE_TYPE(name, exact, flexible, __VA_ARGS__);                                    \
    enum {                                                                                     \
        snug_fixed_##name = (fixed),                                                           \
        snug_element_##name = (element)                                                        \
    };                                                                                         \
    SNUG_EACH(SNUG_FIELD_CHECK, __VA_ARGS__)                                                   \
    SNUG_STATIC_ASSERT(__alignof__(ctype) <= SNUG_GRANULE_BYTES,                               \
                       "objects are aligned to 8 bytes; use a fixed block for more");          \
    static const struct snug_field snug_fields_##name[] __attribute__((unused)) = {            \
        SNUG_EACH(SNUG_FIELD_ENTRY, __VA_ARGS__){(tail), SNUG_NO_OFFSET}};                     \
    static const struct snug_type snug_type_##name                                             \
        __attribute__((unused, section("snug_types"))) = {                                     \
            SNUG_DECLARED_BITS(__VA_ARGS__),                                                   \
            (exact) ? 0 : SNUG_WORD_BITS(0, sizeof(ctype)) & ~SNUG_DECLARED_BITS(__VA_ARGS__), \
            SNUG_IS_SHORT(ctype, flexible) ? sizeof(ctype) : 0,                                \
            sizeof(ctype),                                                                     \
            #name,                                                                             \
            SNUG_IS_SHORT(ctype, flexible) ? NULL : snug_fields_##name,                        \
            SNUG_IS_SHORT(ctype, flexible) ? NULL : snug_next_field,                           \
            (exact),                                                                           \
            (flexible)}

/* What snug_new and snug_try_new call; a pool defines its own. The last line takes the semicolon.
 */
#define SNUG_DEFINE_NEW(name)                                                            \
    SNUG_INLINE void *snug_new_object_##name(bool may_collect)                           \
    {                                                                                    \
        const uint32_t kind = snug_kind_of(&snug_type_##name);                           \
                                                                                         \
        return may_collect ? snug_allocate_inline(sizeof(snug_ctype_##name), kind, true) \
                           : snug_try_inline(sizeof(snug_ctype_##name), kind, true);     \
    }                                                                                    \
    struct snug_type

#define SNUG_DEFINE_PLAIN(name, exact, ctype, ...)                                         \
    SNUG_DEFINE(name, exact, false, 0, sizeof(ctype), SNUG_NO_OFFSET, ctype, __VA_ARGS__); \
    SNUG_DEFINE_NEW(name)

#define SNUG_DEFINE_FLEXIBLE(name, exact, tail, ctype, ...)                              \
    SNUG_STATIC_ASSERT(!SNUG_HOLDS_POINTERS(SNUG_MEMBER(ctype, tail)[0]) ||              \
                           offsetof(ctype, tail) % sizeof(void *) == 0,                  \
                       "a flexible array of pointers must be aligned: " #tail);          \
    SNUG_DEFINE(name, exact, true, sizeof(ctype), sizeof SNUG_MEMBER(ctype, tail)[0],    \
                SNUG_HOLDS_POINTERS(SNUG_MEMBER(ctype, tail)[0]) ? offsetof(ctype, tail) \
                                                                 : SNUG_NO_OFFSET,       \
                ctype, __VA_ARGS__);                                                     \
    SNUG_DEFINE_NEW(name)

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

/* The type field of a header. */
SNUG_INLINE uint32_t snug_kind_of(const struct snug_type *type)
{
    const uintptr_t offset = (uintptr_t)type - (uintptr_t)snug_first_type;

    return SNUG_KIND_DECLARED + (uint32_t)(offset / (sizeof *type >> SNUG_TYPE_SHIFT));
}

#endif
