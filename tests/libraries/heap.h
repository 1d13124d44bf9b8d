/* The heap that a library is tried on. on_fixed.c, on_collected.c and on_newlib.c each define it.
 */
#ifndef SNUG_TEST_LIBRARY_HEAP_H
#define SNUG_TEST_LIBRARY_HEAP_H

#include "check.h"
#include "snug.h"

/* The board's second RAM. An emulator may load a size for the heap into its first word. */
#define HEAP_REGION ((char *)0x21000100)

static inline size_t heap_bytes(size_t usual_bytes)
{
    const uint32_t loaded = *(const volatile uint32_t *)0x21000000;

    return loaded ? loaded : usual_bytes;
}

void heap_start(size_t usual_bytes);

/* Checks that the heap is sound, and was used as it was meant to be. */
void heap_finish(void);

/* Whether Snug has the region, so that collected objects can share it with the library. */
extern const bool heap_is_snug;

#endif
