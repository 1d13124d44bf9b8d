/* Pools: objects of one type in cells that have no header, compacted by Two-Finger.
 *
 * A cell is an object like any other, with these differences:
 *   - It is aligned as its type is, and at least to a word.
 *   - A pin, explicit or by a scanned word, keeps up to 31 neighbours in place too.
 *   - At most SNUG_NESTED_CELLS cells may have more than one explicit pin at a time.
 *   - snug_resize to a larger size copies it into an ordinary array of its type.
 *
 * snug_new and snug_try_new use the pool, unless the heap has no room for it to grow. The type's
 * other allocations, and all of them in the checked build, are ordinary objects. */
#ifndef SNUG_POOL_H
#define SNUG_POOL_H

#include "snug.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SNUG_MAX_CELL_BYTES 256
#define SNUG_NESTED_CELLS 8

/* In place of SNUG_TYPE. Cells have a gap between them, so a pointer may lie just past one.
 *
 * Cost: snug_new is constant, and takes the heap's lock once for up to 32 cells. */
#define SNUG_POOL_TYPE(name, ...) \
    SNUG_DEFINE_POOL(name, false, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/* In place of SNUG_EXACT_TYPE. Cells touch, so the end of one is the start of the next. This also
 * states that only local variables point just past a cell. */
#define SNUG_EXACT_POOL_TYPE(name, ...) \
    SNUG_DEFINE_POOL(name, true, SNUG_FIRST(__VA_ARGS__), __VA_ARGS__)

/* ---- What those expand to ---- */

struct snug_pool {
    uintptr_t alignment;
    uintptr_t opaque[14];
};

#define SNUG_DEFINE_POOL(name, exact, ctype, ...)                                              \
    static struct snug_pool snug_pool_##name = {__alignof__(ctype), {0}};                      \
    SNUG_DEFINE(name, exact, false, 0, sizeof(ctype), SNUG_NO_OFFSET, true, &snug_pool_##name, \
                ctype, __VA_ARGS__);                                                           \
    SNUG_STATIC_ASSERT(sizeof(ctype) <= SNUG_MAX_CELL_BYTES,                                   \
                       "a type of more than 256 bytes gains nothing from a pool: " #name)

#ifdef __cplusplus
}
#endif
#endif
