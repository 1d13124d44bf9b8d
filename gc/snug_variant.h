/** @file
 * Tagged unions, whose members are pointers only for some values of a tag.
 *
 * The tag is wrong between the store to it and the store to a member. So while a stack or a
 * register points into the object, or it is explicitly pinned, a collection scans its members and
 * does not update them. The two stores may then come in either order, even under preemption. Code
 * that finds the object afresh for each store must store the tag first.
 *
 * In an array, each element goes by its own tag. A local pointer into the array pins all that its
 * members lead to, so keep a large array in a root or a field between uses. */
#ifndef SNUG_VARIANT_H
#define SNUG_VARIANT_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Declares a tagged union for snug_new(), as SNUG_TYPE() does a struct.
 *
 * `tag` is an integer or enum field. `fields` lists, in parentheses, the fields that are always
 * pointers, and may be `()`. One SNUG_WHEN() follows for each value of the tag that has pointers.
 * All the pointers must lie in the first 32 words.
 *
 * All other words are scanned, including the members that the tag does not select. So clear a
 * member that you have finished with. */
#define SNUG_VARIANT_TYPE(name, ctype, tag, fields, ...) \
    SNUG_DEFINE_VARIANT(name, false, ctype, tag, SNUG_WITH_TYPE(ctype, fields), __VA_ARGS__)

/** Like SNUG_VARIANT_TYPE(), but other words are not read. No number pins an object, and a member
 * that the tag no longer selects keeps nothing alive. */
#define SNUG_EXACT_VARIANT_TYPE(name, ctype, tag, fields, ...) \
    SNUG_DEFINE_VARIANT(name, true, ctype, tag, SNUG_WITH_TYPE(ctype, fields), __VA_ARGS__)

/** Write `SNUG_WHEN(value, pointer members...)` to declare those members while the tag has that
 * value. */
#define SNUG_WHEN(...) (__VA_ARGS__)

/** @cond INTERNAL */

/* Sets of words are bits, from bit 31 down. */

struct snug_arm {
    uint32_t tag, slots;
};

struct snug_variant {
    uint32_t tag_offset, tag_mask;
    uint32_t fields, members;
    const struct snug_arm *arms, *arms_end;
};

void snug_visit_variant(const struct snug_type *type, const struct snug_visitor *visitor,
                        uintptr_t from, uintptr_t to);

/* NOLINTBEGIN(bugprone-macro-parentheses): types and member names */
#define SNUG_SAME(...) __VA_ARGS__
#define SNUG_NOTHING()

/* `(ctype, fields...)`. SNUG_IF_NONE is called only if no field comes between it and its `(`. */
#define SNUG_WITH_TYPE(ctype, fields) SNUG_WITH_TYPE_(ctype, SNUG_SAME fields)
#define SNUG_WITH_TYPE_(ctype, ...) \
    SNUG_SECOND(SNUG_SAME(SNUG_IF_NONE SNUG_FIRST(__VA_ARGS__)(ctype)), (ctype, __VA_ARGS__), 0)
#define SNUG_IF_NONE(ctype) 0, (ctype)

/* Expands to f(name, value, members...) for each arm. `f` may use SNUG_EACH, so it has to wait
 * until this one has ended. */
#define SNUG_EACH_ARM(f, name, ...) SNUG_SAME(SNUG_EACH(SNUG_LATER, (f, name), __VA_ARGS__))
#define SNUG_LATER(call, arm) SNUG_LATER_(SNUG_OPEN call, SNUG_OPEN arm)
#define SNUG_LATER_(...) SNUG_LATER_CALL(__VA_ARGS__)
#define SNUG_LATER_CALL(f, ...) f SNUG_NOTHING()(__VA_ARGS__)
#define SNUG_OPEN(...) __VA_ARGS__

#define SNUG_ARM_SLOTS(name, ...) SNUG_DECLARED_BITS(snug_ctype_##name, __VA_ARGS__)
#define SNUG_ARM_ENTRY(name, value, ...) {(uint32_t)(value), SNUG_ARM_SLOTS(name, __VA_ARGS__)},
#define SNUG_ARM_MEMBERS(name, value, ...) | SNUG_ARM_SLOTS(name, __VA_ARGS__)
#define SNUG_ARM_HASH(name, value, ...) \
    +SNUG_HASH((uint32_t)(value), SNUG_ARM_SLOTS(name, __VA_ARGS__))
#define SNUG_ARM_CHECK(name, value, ...)                                \
    SNUG_EACH(SNUG_VARIANT_FIELD_CHECK, snug_ctype_##name, __VA_ARGS__) \
    SNUG_DESCRIBE_VARIANT(name, snug_ctype_##name, __VA_ARGS__);

#define SNUG_VARIANT_FIELD_CHECK(ctype, field)                                                  \
    SNUG_FIELD_CHECK(ctype, field)                                                              \
    SNUG_STATIC_ASSERT(SNUG_WORDS(offsetof(ctype, field) + sizeof SNUG_MEMBER(ctype, field)) <= \
                           32,                                                                  \
                       "a variant's pointers must lie in its first 32 words: " #field);

#define SNUG_TAG_MASK(ctype, tag)                             \
    ((uint32_t) ~(~0ULL << 4 * sizeof SNUG_MEMBER(ctype, tag) \
                        << 4 * sizeof SNUG_MEMBER(ctype, tag)))

#define SNUG_DEFINE_VARIANT(name, exact, ctype, tag, fields, ...)                              \
    SNUG_DEFINE_NAME(name, 0, sizeof(ctype), SNUG_ENTRY_ANY, ctype);                           \
    SNUG_DESCRIBE_TYPE(name, exact, false, SNUG_OPEN fields);                                  \
    SNUG_EACH(SNUG_VARIANT_FIELD_CHECK, SNUG_OPEN fields)                                      \
    SNUG_REFUSE_UNIONS(name, SNUG_OPEN fields)                                                 \
    SNUG_EACH_ARM(SNUG_ARM_CHECK, name, __VA_ARGS__)                                           \
    SNUG_STATIC_ASSERT(__builtin_classify_type(SNUG_MEMBER(ctype, tag)) <= 4 &&                \
                           offsetof(ctype, tag) % sizeof SNUG_MEMBER(ctype, tag) == 0,         \
                       "a tag must be an aligned integer or enum: " #tag);                     \
    static const struct snug_arm snug_arms_##name[] = {                                        \
        SNUG_EACH_ARM(SNUG_ARM_ENTRY, name, __VA_ARGS__)};                                     \
    static const struct snug_variant snug_variant_##name = {                                   \
        offsetof(ctype, tag),                                                                  \
        SNUG_TAG_MASK(ctype, tag),                                                             \
        SNUG_DECLARED_BITS(SNUG_OPEN fields),                                                  \
        0U SNUG_EACH_ARM(SNUG_ARM_MEMBERS, name, __VA_ARGS__),                                 \
        snug_arms_##name,                                                                      \
        snug_arms_##name + sizeof snug_arms_##name / sizeof *snug_arms_##name};                \
    SNUG_RECORD(name,                                                                          \
                SNUG_HASH(sizeof(ctype) * 2 + (exact), SNUG_DECLARED_BITS(SNUG_OPEN fields)) + \
                    SNUG_HASH(offsetof(ctype, tag), SNUG_TAG_MASK(ctype, tag))                 \
                        SNUG_EACH_ARM(SNUG_ARM_HASH, name, __VA_ARGS__),                       \
                0, 0, sizeof(ctype), (exact)*SNUG_TYPE_IS_EXACT, #name, snug_visit_variant,    \
                &snug_variant_##name, NULL)
/* NOLINTEND(bugprone-macro-parentheses) */
/** @endcond */

#ifdef __cplusplus
}
#endif
#endif
