/* A seeded generator (xorshift), the same on every board. */
#ifndef SNUG_TESTS_CHECKED_RANDOM_H
#define SNUG_TESTS_CHECKED_RANDOM_H

#include <stdint.h>

static uint32_t random_state = 1;

static inline void random_seed(uint32_t seed)
{
    random_state = seed * 2654435761U | 1;
}

static inline uint32_t random_word(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state;
}

static inline uint32_t random_below(uint32_t bound)
{
    return random_word() % bound;
}

#endif
