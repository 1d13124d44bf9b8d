/** @file
 * Keeps pointers whole, and where a collection can see them.
 *
 * An optimiser may replace a pointer with a value that lies outside its object, such as `p - base`
 * for `p[i - base]`, and may copy a pointer byte by byte. The flags in gc/flags.mk stop both. No
 * pragma can do all that they do, so this header refuses an optimised build that lacks them. */
#ifndef SNUG_COMPILER_H
#define SNUG_COMPILER_H

#include "snug_compiler_port.h"

/** @cond INTERNAL */
/* A stack word or register this far below an object still keeps it. */
enum snug_window {
    SNUG_WINDOW_BYTES = 8
};
/** @endcond */

#if defined(SNUG_HEAP_SOURCE)
/* The heap's own code keeps its pointers explicitly. This line tells Clang's plugin so. */
#ifdef __clang__
__asm__("/* Snug: the heap's own source */");
#endif

#elif defined(__clang__)
#ifndef SNUG_COMPILER_FLAGS_SET
#error "Clang needs Snug's flags: pass SNUG_CFLAGS_clang from gc/flags.mk. See docs/compilers.md."
#elif defined(__OPTIMIZE__)
/* The plugin deletes this line, so no macro can stand in for it. */
__asm__(".error \"Snug: Clang hides pointers from the collector unless it runs Snug's plugin. "
        "Pass SNUG_CFLAGS_clang from gc/flags.mk. See docs/compilers.md.\"");
#endif

#elif defined(__OPTIMIZE__)
/* The number changes with the list of flags, so that a copy of an older list is refused too. */
#if !defined(SNUG_COMPILER_FLAGS_SET) || SNUG_COMPILER_FLAGS_SET + 0 != 2
#error \
    "GCC's optimiser hides pointers: pass SNUG_CFLAGS_gcc from gc/flags.mk. See docs/compilers.md."
#elif __GNUC__ >= 14 && !defined(SNUG_GCC14_FLAGS_SET)
#error "GCC 14 and later need SNUG_CFLAGS_gcc14 too: see gc/flags.mk and docs/compilers.md."
#endif
#endif

/** Keeps `pointer` itself in a register or on the stack up to this statement. Put it after a call
 * into a library that was compiled without Snug's flags, if you do not use the pointer again. */
#define SNUG_KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#endif
