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

/* A copy between unlike alignments still stores whole words, where the processor can load one
 * from any address. */
#ifdef __ARM_FEATURE_UNALIGNED
#define LOADS_UNALIGNED true
typedef volatile uint32_t __attribute__((may_alias, aligned(1))) source_word;
#else
#define LOADS_UNALIGNED false
typedef word source_word;
#endif

/* Without -fno-builtin, GCC would have each alias repeat what it assumes of the built-in one. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"
#endif

/* The compiler makes calls of these after link-time optimisation has dropped unused functions. */
#define ENTRY __attribute__((used, noinline))

/* Holds an object's address to the end of a loop whose own pointers run past it. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer))

/* Where the C library cannot give up its own, the link has --wrap for each, and these are the
 * wrappers. */
#ifdef SNUG_WRAPS_WHOLE_WORDS
#pragma weak memcpy
#pragma weak memmove
#pragma weak memset
#endif

void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);

/* Copies upwards, a word at a time, which memmove relies on. */
ENTRY void *memcpy(void *target, const void *source, size_t bytes)
{
    uintptr_t to = (uintptr_t)target;
    uintptr_t from = (uintptr_t)source;
    const uintptr_t end = to + bytes;

    if (LOADS_UNALIGNED || (to ^ from) % sizeof(word) == 0) {
        while (to % sizeof(word) && to != end) {
            *(byte *)to++ = *(byte *)from++;
        }
        for (; end - to >= 4 * sizeof(word); to += 4 * sizeof(word), from += 4 * sizeof(word)) {
            ((word *)to)[0] = ((source_word *)from)[0];
            ((word *)to)[1] = ((source_word *)from)[1];
            ((word *)to)[2] = ((source_word *)from)[2];
            ((word *)to)[3] = ((source_word *)from)[3];
        }
        for (; end - to >= sizeof(word); to += sizeof(word), from += sizeof(word)) {
            *(word *)to = *(source_word *)from;
        }
    }
    while (to != end) {
        *(byte *)to++ = *(byte *)from++;
    }
    KEEP(source);
    return target;
}

/* By another name, so that the compiler assumes nothing about overlap. */
static void *copy_up(void *to, const void *from, size_t bytes) __attribute__((alias("memcpy")));

ENTRY void *memmove(void *to, const void *from, size_t bytes)
{
    const uintptr_t start = (uintptr_t)to;
    uintptr_t target = start + bytes;
    uintptr_t source = (uintptr_t)from + bytes;

    if (start - (uintptr_t)from >= bytes) {
        return copy_up(to, from, bytes);
    }
    if (LOADS_UNALIGNED || (target ^ source) % sizeof(word) == 0) {
        while (target % sizeof(word) && target != start) {
            *(byte *)--target = *(byte *)--source;
        }
        while (target - start >= sizeof(word)) {
            target -= sizeof(word);
            source -= sizeof(word);
            *(word *)target = *(source_word *)source;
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

/* With --wrap=memcpy, as in the Pico SDK, the linker would send every call to another function and
 * leave these out in silence. A second definition of the wrapper stops the link instead. */
#ifdef SNUG_WRAPS_WHOLE_WORDS
#define UNWRAPPED(name) extern __typeof__(name) __wrap_##name __attribute__((alias(#name)))
#else
#define UNWRAPPED(name)                                                                           \
    extern __typeof__(name) __wrap_##name __attribute__((alias(#name)));                          \
    __asm__(".pushsection .gnu.warning.__wrap_" #name "\n"                                        \
            ".asciz \"Snug needs its own " #name ": remove --wrap=" #name ". With the Pico SDK, " \
            "call pico_set_mem_ops_implementation(TARGET compiler).\"\n"                          \
            ".popsection")
#endif

UNWRAPPED(memcpy);
UNWRAPPED(memmove);
UNWRAPPED(memset);

#ifdef __ARM_EABI__
/* What Clang calls instead (Arm run-time ABI, "Memory copying, clearing, and setting"). The
 * suffixes promise an alignment. They are weak because picolibc's bzero brings its own. */
#define ABI_NAMES(function, name, ...)                                                  \
    void *__aeabi_##name(__VA_ARGS__) __attribute__((weak, used, alias(#function)));    \
    void *__aeabi_##name##4(__VA_ARGS__) __attribute__((weak, used, alias(#function))); \
    void *__aeabi_##name##8(__VA_ARGS__) __attribute__((weak, used, alias(#function)))

/* By another name, or Clang would turn these calls back into the functions that make them. */
static void *fill(void *to, int value, size_t bytes) __attribute__((alias("memset")));

static ENTRY void *abi_set(void *to, size_t bytes, int value)
{
    return fill(to, value, bytes);
}

static ENTRY void *abi_clear(void *to, size_t bytes)
{
    return fill(to, 0, bytes);
}

ABI_NAMES(memcpy, memcpy, void *, const void *, size_t);
ABI_NAMES(memmove, memmove, void *, const void *, size_t);
ABI_NAMES(abi_set, memset, void *, size_t, int);
ABI_NAMES(abi_clear, memclr, void *, size_t);
#endif

#endif
