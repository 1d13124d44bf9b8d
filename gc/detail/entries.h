/* The functions that the allocating macros call.
 *
 * The macros are plain expressions. An inline function would leave a copy of its result in the
 * caller's frame when it is not optimised, and that copy would keep the object alive. */
#ifndef SNUG_DETAIL_ENTRIES_H
#define SNUG_DETAIL_ENTRIES_H

#include "type.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An object of `kind` with `data_bytes` of data, cleared unless it is bytes. */
void *snug_allocate(size_t data_bytes, uint32_t kind) SNUG_AS_BUILT(snug_allocate);
/* The same, but NULL unless the object is small and memory is at hand. */
void *snug_try_allocate(size_t data_bytes, uint32_t kind) SNUG_AS_BUILT(snug_try_allocate);

/* One object of a type. Those of simple types that take 2 to 5 granules have entries of their own,
 * each linked only if it is used. */
void *snug_new_2(const struct snug_type *type) SNUG_AS_BUILT(snug_new_2);
void *snug_new_3(const struct snug_type *type) SNUG_AS_BUILT(snug_new_3);
void *snug_new_4(const struct snug_type *type) SNUG_AS_BUILT(snug_new_4);
void *snug_new_5(const struct snug_type *type) SNUG_AS_BUILT(snug_new_5);
void *snug_new_any(const struct snug_type *type) SNUG_AS_BUILT(snug_new_any);
void *snug_try_new_2(const struct snug_type *type) SNUG_AS_BUILT(snug_try_new_2);
void *snug_try_new_3(const struct snug_type *type) SNUG_AS_BUILT(snug_try_new_3);
void *snug_try_new_4(const struct snug_type *type) SNUG_AS_BUILT(snug_try_new_4);
void *snug_try_new_5(const struct snug_type *type) SNUG_AS_BUILT(snug_try_new_5);
void *snug_try_new_any(const struct snug_type *type) SNUG_AS_BUILT(snug_try_new_any);
void *snug_new_cell(const struct snug_type *type) SNUG_AS_BUILT(snug_new_cell);
void *snug_try_new_cell(const struct snug_type *type) SNUG_AS_BUILT(snug_try_new_cell);

/* Each type has a constant that chooses among those: its granules if it is simple, or one of: */
enum snug_entry {
    SNUG_ENTRY_ANY = 0,
    SNUG_ENTRY_CELL = -1,
};

#define SNUG_ENTRY_OF(call, entry)                        \
    ((int)(entry) == 2                      ? call##_2    \
     : (int)(entry) == 3                    ? call##_3    \
     : (int)(entry) == 4                    ? call##_4    \
     : (int)(entry) == 5                    ? call##_5    \
     : (int)(entry) == (int)SNUG_ENTRY_CELL ? call##_cell \
                                            : call##_any)
#define SNUG_NEW_ENTRY(entry) SNUG_ENTRY_OF(snug_new, entry)
#define SNUG_TRY_ENTRY(entry) SNUG_ENTRY_OF(snug_try_new, entry)

/* `fixed + count * element`, or a size that no heap can serve if that would wrap. */
SNUG_INLINE size_t snug_array_bytes(size_t fixed, size_t count, size_t element)
{
    return count > (SIZE_MAX - fixed) / element ? SIZE_MAX : fixed + count * element;
}

/* The two arguments of snug_allocate for `count` elements of a declared type. */
#define SNUG_ARRAY_REQUEST(name, count)                                \
    snug_array_bytes(snug_fixed_##name, (count), snug_element_##name), \
        snug_kind_of(&snug_type_##name) | SNUG_KIND_COMPOUND

#ifdef __cplusplus
}
#endif
#endif
