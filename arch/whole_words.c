/* memcpy, memmove and memset that move each aligned word whole.
 *
 * The C library's own have byte loops, in which a task can be preempted with half a pointer
 * copied. Linking this file in place of them means that a collection sees every pointer either
 * before or after, and in a register in between. */
#include "snug_port.h"

#ifndef SNUG_PORT_HOST

/* Volatile, so that the compiler neither splits an access nor turns a loop into a call of the
 * very function that it is in. */
typedef volatile uint32_t __attribute__((may_alias)) word;
typedef volatile uint8_t byte;

/* The compiler makes calls of these after link-time optimisation has dropped unused functions. */
#define ENTRY __attribute__((used, noinline))

/* Holds an object's address to the end of a loop whose own pointers run past it. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer))

void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);

static inline __attribute__((always_inline)) void copy_up(uintptr_t to, uintptr_t from,
                                                          size_t bytes)
{
    const uintptr_t end = to + bytes;

    if ((to ^ from) % sizeof(word) == 0) {
        while (to % sizeof(word) && to != end) {
            *(byte *)to++ = *(byte *)from++;
        }
        for (; end - to >= 4 * sizeof(word); to += 4 * sizeof(word), from += 4 * sizeof(word)) {
            ((word *)to)[0] = ((word *)from)[0];
            ((word *)to)[1] = ((word *)from)[1];
            ((word *)to)[2] = ((word *)from)[2];
            ((word *)to)[3] = ((word *)from)[3];
        }
        for (; end - to >= sizeof(word); to += sizeof(word), from += sizeof(word)) {
            *(word *)to = *(word *)from;
        }
    }
    while (to != end) {
        *(byte *)to++ = *(byte *)from++;
    }
}

ENTRY void *memcpy(void *to, const void *from, size_t bytes)
{
    copy_up((uintptr_t)to, (uintptr_t)from, bytes);
    KEEP(from);
    return to;
}

ENTRY void *memmove(void *to, const void *from, size_t bytes)
{
    const uintptr_t start = (uintptr_t)to;
    uintptr_t target = start + bytes;
    uintptr_t source = (uintptr_t)from + bytes;

    if (start - (uintptr_t)from >= bytes) {
        copy_up(start, (uintptr_t)from, bytes);
        target = start;
    } else if ((target ^ source) % sizeof(word) == 0) {
        while (target % sizeof(word) && target != start) {
            *(byte *)--target = *(byte *)--source;
        }
        while (target - start >= sizeof(word)) {
            target -= sizeof(word);
            source -= sizeof(word);
            *(word *)target = *(word *)source;
        }
    }
    while (target != start) {
        *(byte *)--target = *(byte *)--source;
    }
    KEEP(from);
    return to;
}

ENTRY void *memset(void *to, int value, size_t bytes)
{
    const uint32_t pattern = (uint8_t)value * 0x01010101U;
    uintptr_t at = (uintptr_t)to;
    const uintptr_t end = at + bytes;

    while (at % sizeof(word) && at != end) {
        *(byte *)at++ = (uint8_t)value;
    }
    for (; end - at >= 4 * sizeof(word); at += 4 * sizeof(word)) {
        ((word *)at)[0] = pattern;
        ((word *)at)[1] = pattern;
        ((word *)at)[2] = pattern;
        ((word *)at)[3] = pattern;
    }
    for (; end - at >= sizeof(word); at += sizeof(word)) {
        *(word *)at = pattern;
    }
    while (at != end) {
        *(byte *)at++ = (uint8_t)value;
    }
    return to;
}

#endif
