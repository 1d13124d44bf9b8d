/** @file
 * Pools, which keep small objects of one type in cells that have no header.
 *
 * Cells lie in slabs, which are movable objects that hold up to 32 cells and count as live in
 * full. Every full collection frees dead cells and empty slabs. snug_collect() also packs the
 * pool, as does an allocation that is short of memory.
 *
 * snug_new() and snug_try_new() use the pool, unless the heap has no room for it to grow. The
 * type's other allocations, and all of them in the checked build, are ordinary objects. A cell is
 * like any other object, with these differences:
 *
 * - It is aligned as its type is, and at least to a word.
 * - Any pin on it keeps its whole slab in place.
 * - At most #SNUG_NESTED_CELLS cells may have more than one explicit pin at a time.
 * - snug_resize() to a larger size copies it into an ordinary array of its type.
 * - It may move from one bank to another. */
#ifndef SNUG_POOL_H
#define SNUG_POOL_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The largest type that can have a pool. */
#define SNUG_MAX_CELL_BYTES 256

/** How many cells may have more than one explicit pin at a time. */
#define SNUG_NESTED_CELLS 8

/** Like SNUG_TYPE(), for a type with a pool. Each cell is followed by a gap, usually of one word,
 * so any pointer may lie just past a cell.
 *
 * @cost snug_new() takes constant time, and takes the heap's lock once for up to 32 cells. */
#define SNUG_POOL_TYPE(name, ...) \
    SNUG_DEFINE_POOL(name, false, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** Like SNUG_EXACT_TYPE(), for a type with a pool. If each field points to the type itself, to
 * `char` or to `uint8_t`, the cells have no gaps. The end of one is then the start of the next: a
 * declared pointer to that address means the next cell, and any other keeps both. */
#define SNUG_EXACT_POOL_TYPE(name, ...) \
    SNUG_DEFINE_POOL(name, true, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/** @cond INTERNAL */

struct snug_pool {
    uint8_t alignment;
    bool has_gaps;
    uintptr_t opaque[14];
};

/* SNUG_POINTS_TO(x, type): whether x is a pointer to `type`, or an array of such. */
#ifdef __cplusplus
extern "C++" {
template <class T> struct snug_element_of {
    typedef T type;
};
template <class T, size_t N> struct snug_element_of<T[N]> : snug_element_of<T> {
};
}
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */
#define SNUG_POINTS_TO(x, target) __is_same(snug_element_of<__typeof__(x)>::type, target *)
#else
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */
#define SNUG_POINTS_TO(x, type) __builtin_types_compatible_p(__typeof__(SNUG_ELEMENT(x)), type *)
#endif

/* A scanned word between cells that touch keeps both. So they may touch only if they lead to no
 * such word; or else each cell whose object pointed back to it would keep the one before. */
#define SNUG_MAY_POINT_TO(x, type) (SNUG_POINTS_TO(x, type) || SNUG_POINTS_TO(x, const type))
#define SNUG_OR_LEADS_AWAY(ctype, field)                        \
    || !(SNUG_MAY_POINT_TO(SNUG_MEMBER(ctype, field), ctype) || \
         SNUG_MAY_POINT_TO(SNUG_MEMBER(ctype, field), char) ||  \
         SNUG_MAY_POINT_TO(SNUG_MEMBER(ctype, field), uint8_t))

#define SNUG_DEFINE_POOL(name, exact, ctype, ...)                                              \
    static struct snug_pool snug_pool_##name = {                                               \
        __alignof__(ctype), !(exact)SNUG_EACH(SNUG_OR_LEADS_AWAY, __VA_ARGS__), {0}};          \
    SNUG_DEFINE(name, exact, false, 0, sizeof(ctype), SNUG_NO_OFFSET, true, &snug_pool_##name, \
                ctype, __VA_ARGS__);                                                           \
    SNUG_STATIC_ASSERT(sizeof(ctype) <= SNUG_MAX_CELL_BYTES,                                   \
                       "a type of more than 256 bytes gains nothing from a pool: " #name)
/** @endcond */

#ifdef __cplusplus
}
#endif
#endif
