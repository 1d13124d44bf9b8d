/* Type records and header kinds: what the declaring macros and the heap must agree on. */
#ifndef SNUG_DETAIL_TYPE_H
#define SNUG_DETAIL_TYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../snug_config.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Snug needs a little-endian processor"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define SNUG_INLINE static inline __attribute__((always_inline, unused))

enum snug_geometry {
    SNUG_HEADER_BYTES = 4,
    SNUG_GRANULE_BYTES = 8, /* objects start at multiples of this */
    SNUG_MAX_REGION_BYTES = 32 << 20,
    SNUG_MAX_TYPES = 507,
    SNUG_SIMPLE_WORDS = 31, /* the most in a simple type */
};

/* The kind of an object is the top ten bits of its header; heap/object.h draws the rest. Kinds
 * from SNUG_KIND_DECLARED on number the type records. */
#define SNUG_KIND_SHIFT 22
#define SNUG_KIND_BYTES (0U << SNUG_KIND_SHIFT)
#define SNUG_KIND_FREE (1U << SNUG_KIND_SHIFT)
#define SNUG_KIND_REFS (2U << SNUG_KIND_SHIFT)
#define SNUG_KIND_UNTYPED (3U << SNUG_KIND_SHIFT)
#define SNUG_KIND_CELLS (4U << SNUG_KIND_SHIFT)
#define SNUG_KIND_DECLARED (5U << SNUG_KIND_SHIFT)
/* With a declared kind: the object is an array, or its type is not simple. */
#define SNUG_KIND_COMPOUND (1U << 31)

struct snug_visitor;
struct snug_pool;

/* Declared slots at the offsets [from, to) of an object. */
struct snug_field {
    uint32_t from, to;
};
#define SNUG_NO_OFFSET 0x7FFFFFF8U /* past the end of any object */

enum snug_type_flags {
    SNUG_TYPE_IS_EXACT = 1,
    SNUG_TYPE_IS_FLEXIBLE = 2,
};

/* In `slots`: the words that are not declared are scanned. */
#define SNUG_SCANS_OTHER_WORDS 1U

/* Eight words in the section `snug_types`, which the linker gathers in flash. A type is *simple*
 * if the first two describe it; then `visit` is NULL. */
struct snug_type {
    intptr_t last_word; /* the last that may hold a pointer */
    uintptr_t slots;    /* a bit for each declared word, from bit 31 down */
    size_t size_bytes;
    uintptr_t flags;
    const char *name;
    /* Shows `visitor` the pointers of the object, or array, in [from, to). */
    void (*visit)(const struct snug_type *type, const struct snug_visitor *visitor, uintptr_t from,
                  uintptr_t to);
    const void *layout; /* for `visit` */
    struct snug_pool *pool;
};

/* The `visit` for a `layout` that is fields, in any order, ending with SNUG_NO_OFFSET. */
void snug_visit_fields(const struct snug_type *type, const struct snug_visitor *visitor,
                       uintptr_t from, uintptr_t to);

extern const struct snug_type snug_first_type[] __asm__("__start_snug_types") __attribute__((weak));

/* The kind of one object of `type`. */
SNUG_INLINE uint32_t snug_kind_of(const struct snug_type *type)
{
    const uintptr_t index = ((uintptr_t)type - (uintptr_t)snug_first_type) / sizeof *type;

    return SNUG_KIND_DECLARED + ((uint32_t)index << SNUG_KIND_SHIFT) +
           (type->visit ? SNUG_KIND_COMPOUND : 0);
}

/* Memory outside the heap that a collection treats specially. Opaque: the heap owns it while it
 * is registered. */
struct snug_range {
    struct snug_range *next;
    uintptr_t from, to;
    uintptr_t use;
};

/* A SNUG_ROOT, in the section `snug_roots`. */
struct snug_root {
    struct snug_range *range;
    const volatile void *slots;
    size_t size_bytes;
};

#ifdef __cplusplus
}
#endif
#endif
