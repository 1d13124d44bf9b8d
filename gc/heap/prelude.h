/* The first include of each of the heap's files: compiler settings, hints and assertions. */
#ifndef SNUG_HEAP_PRELUDE_H
#define SNUG_HEAP_PRELUDE_H

/* The heap's own code runs under the lock, or keeps its pointers explicitly. */
#define SNUG_HEAP_SOURCE

#include "../snug.h"

/* A step of an inner loop, and a function that must stay out of one to spare its registers. With no
 * optimiser, an inlined step would leave stale pointers in its caller's frame. */
#ifdef __OPTIMIZE__
#define SNUG_STEP SNUG_INLINE
#else
#define SNUG_STEP static __attribute__((unused))
#endif
/* Public functions stay apart too. Link-time optimisation would put their addresses in the caller's
 * frame, where they would keep objects. */
#define SNUG_APART __attribute__((noinline))

/* Firmware is built for size, which would halve the speed of the few loops that matter. So the
 * functions that hold them choose their own optimisation, and all others follow the program's. */
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define SNUG_FAST                                                                        \
    __attribute__((noinline, optimize("O2", "no-schedule-insns", "peel-loops", "ivopts", \
                                      "tree-slsr", "tree-reassoc", "tree-ter",           \
                                      "no-tree-loop-distribute-patterns", "no-strict-aliasing")))
#else
#define SNUG_FAST SNUG_APART
#endif

#define SNUG_LIKELY(x) __builtin_expect(!!(x), 1)
#define SNUG_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define SNUG_PRAGMA(text) _Pragma(#text)
#define SNUG_UNROLL(times) SNUG_PRAGMA(GCC unroll times)
/* Keeps a value in a register as it is, where the compiler would work it out again from parts. */
#define SNUG_OPAQUE(value) __asm__("" : "+r"(value))
#define SNUG_OPAQUE_PAIR(a, b) __asm__("" : "+r"(a), "+r"(b))
/* For code that reads whole stacks and data segments. */
#define SNUG_UNCHECKED_READS __attribute__((no_sanitize_address))

/* Assertions are on in the checked build and on the host. */
#if SNUG_CHECKED || (defined(SNUG_PORT_HOST) && !defined(SNUG_NO_ASSERTS))
#define SNUG_ASSERTS 1
#else
#define SNUG_ASSERTS 0
#endif
#define SNUG_ASSERT(fact) \
    (SNUG_ASSERTS && !(fact) ? snug_panic("assertion failed: " #fact, NULL) : (void)0)

#endif
