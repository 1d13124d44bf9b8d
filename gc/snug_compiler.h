/* Keeps pointers where a scan can see them.
 *
 * An optimiser may replace a pointer with one that lies outside its object, such as `p - base`
 * for `p[i - base]`. The scan of stacks allows SNUG_WINDOW_BYTES of that; the settings here stop
 * the rest. A build that passes the flags in flags.mk defines SNUG_COMPILER_FLAGS_SET. */
#ifndef SNUG_COMPILER_H
#define SNUG_COMPILER_H

/* A stack word or register this far below an object still keeps it. */
#define SNUG_WINDOW_BYTES 8

#if defined(__OPTIMIZE__) && !defined(SNUG_COMPILER_FLAGS_SET)
#ifdef __clang__
#error "Snug needs -mllvm -disable-lsr -DSNUG_COMPILER_FLAGS_SET under Clang; see gc/flags.mk"
#else
#pragma GCC optimize("no-ivopts")
#endif
#endif

/* Holds `pointer` itself in a register or on the stack up to this point. */
#define SNUG_KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#endif
