/* What the heap tells the compiler about its own code. */
#ifndef SNUG_INTERNAL_HINTS_H
#define SNUG_INTERNAL_HINTS_H

#include "../snug.h"

#define SNUG_NOINLINE __attribute__((noinline))
/* In a build for speed, SNUG_HOT inlines a step of an inner loop, and SNUG_APART keeps a rare case
 * out of one, which spares it registers. A build for size leaves both to the compiler. */
#if SNUG_FOR_SPEED
#define SNUG_HOT SNUG_INLINE
#define SNUG_APART __attribute__((noinline, unused))
#else
#define SNUG_HOT static __attribute__((unused))
#define SNUG_APART __attribute__((unused))
#endif
/* Hides where a value came from, or GCC would keep several copies of a loop's pointer. */
#define SNUG_OPAQUE(value) __asm__("" : "+r"(value))
/* For code that reads whole stacks and data segments. */
#define SNUG_UNCHECKED_READS __attribute__((no_sanitize_address))
#define SNUG_LIKELY(x) __builtin_expect(!!(x), 1)
#define SNUG_UNLIKELY(x) __builtin_expect(!!(x), 0)

#endif
