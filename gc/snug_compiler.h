/* Keeps pointers whole, and where a scan can see them; docs/compilers.md has the evidence.
 *
 * An optimiser may replace a pointer with one that lies outside its object, such as `p - base`
 * for `p[i - base]`, and may copy one byte by byte. The scan of stacks allows SNUG_WINDOW_BYTES of
 * the first; compiler settings stop the rest. A build that passes the flags in flags.mk defines
 * SNUG_COMPILER_FLAGS_SET. Otherwise this header sets the same for the functions after it. */
#ifndef SNUG_COMPILER_H
#define SNUG_COMPILER_H

/* A stack word or register this far below an object still keeps it. */
enum snug_window {
    SNUG_WINDOW_BYTES = 8
};

#ifndef SNUG_COMPILER_FLAGS_SET
#if defined(__clang__)
#error "Clang has no pragma for Snug's settings: pass SNUG_CFLAGS_clang from gc/flags.mk"
#elif defined(__OPTIMIZE__)
#pragma GCC optimize("no-ivopts", "no-tree-ter")
/* Any such pragma makes GCC forget that -ffreestanding and -fno-builtin imply this. They show
 * in whether a function that the program is unlikely to have declared is built in. */
#ifdef __has_builtin
#if !__has_builtin(cprojl)
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif
#endif
#endif
#include "snug_compiler_port.h"
#endif

/* Holds `pointer` itself in a register or on the stack up to this point. */
#define SNUG_KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#endif
