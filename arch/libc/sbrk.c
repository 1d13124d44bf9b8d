/* A bounded area for the C library's own malloc, which newlib's stdio needs. It lies between the
 * linker's `end` and Snug's heap, and is left out of a program that does not link that malloc. */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

/* Full newlib asks for 4 KiB at a time. */
#ifndef SNUG_LIBC_HEAP_BYTES
#if defined(__PICOLIBC__) || defined(_NANO_FORMATTED_IO)
#define SNUG_LIBC_HEAP_BYTES 2048
#else
#define SNUG_LIBC_HEAP_BYTES 16384
#endif
#endif

#define IN_LIBC_HEAP __attribute__((section(".libc_heap"), aligned(8)))

#ifdef __PICOLIBC__

/* picolibc has an sbrk of its own, which runs from here to the linker's __heap_end. */
IN_LIBC_HEAP char __heap_start[SNUG_LIBC_HEAP_BYTES];

#else

IN_LIBC_HEAP static char area[SNUG_LIBC_HEAP_BYTES];
static ptrdiff_t used_bytes;

void *_sbrk(ptrdiff_t increment)
{
    if (increment > (ptrdiff_t)sizeof area - used_bytes || increment < -used_bytes) {
        errno = ENOMEM;
        return (void *)-1;
    }
    char *const start = area + used_bytes;

    /* The collector scans this memory, and malloc does not clear it. */
    for (ptrdiff_t i = 0; i < increment; i++) {
        start[i] = 0;
    }
    used_bytes += increment;
    return start;
}

#endif
