/* The types and inline helpers that generated functions use. */
#ifndef SNUG_COMPILERS_SHAPES_H
#define SNUG_COMPILERS_SHAPES_H

#include "cases.h"

struct record {
    uint32_t key;
    struct {
        uint16_t low, high;
    } range;
    uint8_t tags[4];
};

/* Passed by value, which some processors do in integers. */
struct span {
    const char *from, *to;
};

/* GCC's parser regroups a sum of integers, and narrows the terms of one whose result is narrowed.
 * No flag stops either, so under GCC these are written as docs/compilers.md tells users to. */
#ifdef __clang__
#define ADDRESS_PLUS(pointer, bytes) ((uintptr_t)(pointer) + (uintptr_t)(bytes))
#define FULL_WIDTH(sum) (sum)
#else
#define ADDRESS_PLUS(pointer, bytes) ((uintptr_t)((char *)(pointer) + (bytes)))
#define FULL_WIDTH(sum)                   \
    __extension__({                       \
        const uintptr_t variable = (sum); \
        variable;                         \
    })
#endif

static inline uintptr_t address_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

static inline uint32_t digit_after_step(const void *table, int digit)
{
    const uint32_t before = ((const uint8_t *)table)[digit - '0'];

    return before + step() + ((const uint8_t *)table)[digit - '0'];
}

static inline uint32_t room_in(struct span span, int room)
{
    uint32_t sum = step();

    sum += (uint32_t)(room - (span.to - span.from));
    return sum;
}

#ifdef __cplusplus
/* As the standard library's, whose headers not every firmware toolchain has. */
template <typename T> struct forward {
    T *place;

    T &operator*() const
    {
        return *place;
    }
    T &operator[](ptrdiff_t index) const
    {
        return place[index];
    }
    forward &operator++()
    {
        return ++place, *this;
    }
    forward operator+(ptrdiff_t count) const
    {
        return {place + count};
    }
    ptrdiff_t operator-(forward other) const
    {
        return place - other.place;
    }
    bool operator!=(forward other) const
    {
        return place != other.place;
    }
};

template <typename T> struct backward {
    forward<T> after;

    T &operator*() const
    {
        return after[-1];
    }
    T &operator[](ptrdiff_t index) const
    {
        return after[-index - 1];
    }
    backward &operator++()
    {
        return after = after + -1, *this;
    }
    bool operator!=(backward other) const
    {
        return after != other.after;
    }
};

template <typename Iterator> struct range {
    Iterator first, last;

    Iterator begin() const
    {
        return first;
    }
    Iterator end() const
    {
        return last;
    }
};
#endif

#endif
