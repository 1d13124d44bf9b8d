/* Losing a pointer on purpose, and reaching memory behind the sanitizer's back. */
#ifndef SNUG_TESTS_CHECKED_HIDE_H
#define SNUG_TESTS_CHECKED_HIDE_H

#include <stddef.h>
#include <stdint.h>

#define UNSEEN static __attribute__((noinline, no_sanitize_address, unused))

/* An address that no scan takes for one. */
UNSEEN uintptr_t hide(const void *pointer)
{
    return ~(uintptr_t)pointer;
}

UNSEEN void *reveal(uintptr_t hidden)
{
    return (void *)~hidden;
}

UNSEEN void clear_dead_frames(void)
{
    volatile uintptr_t frames[384];

    for (size_t i = 0; i < sizeof frames / sizeof frames[0]; i++) {
        frames[i] = 0;
    }
}

/* Calls `step` so that no pointer of its own stays in a register or on the stack. */
UNSEEN void apart(void (*step)(void))
{
    __asm__ volatile("" : "+r"(step)); /* not inlined */
    clear_dead_frames();
    step();
    clear_dead_frames();
    __asm__ volatile("" : : : "memory"); /* no tail call */
}

UNSEEN void scribble(void *address, uint8_t value, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        ((volatile uint8_t *)address)[i] = value;
    }
}

UNSEEN void copy_bytes(void *to, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        ((volatile uint8_t *)to)[i] = ((const volatile uint8_t *)from)[i];
    }
}

#endif
