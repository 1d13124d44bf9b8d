/* arch/whole_words.c against byte loops, at every alignment, overlap and short length. */
#include <string.h>
#include <strings.h>

#include "check.h"

enum {
    LONGEST = 41, /* two turns of the unrolled loop, and a tail of each kind */
    OFFSETS = 12,
    APART = 56,
    AREA_BYTES = APART + OFFSETS + LONGEST,
};

static _Alignas(8) uint8_t area[AREA_BYTES];

typedef void mover(void *to, const void *from, size_t bytes);
typedef void setter(void *to, int value, size_t bytes);

static uint8_t original(size_t at)
{
    return (uint8_t)(at + 1);
}

static void reset(void)
{
    for (size_t at = 0; at < AREA_BYTES; at++) {
        area[at] = original(at);
    }
}

static void check_moves(mover *move, size_t distance, size_t alignment)
{
    for (size_t to = 0; to < OFFSETS; to += alignment) {
        for (size_t from = distance; from < distance + OFFSETS; from += alignment) {
            for (size_t bytes = 0; bytes <= LONGEST; bytes++) {
                reset();
                move(area + to, area + from, bytes);
                for (size_t at = 0; at < AREA_BYTES; at++) {
                    CHECK_EQ(area[at], original(at - to < bytes ? at - to + from : at));
                }
            }
        }
    }
}

static void check_sets(setter *set, int value, size_t alignment)
{
    for (size_t to = 0; to < OFFSETS; to += alignment) {
        for (size_t bytes = 0; bytes <= LONGEST; bytes++) {
            reset();
            set(area + to, value, bytes);
            for (size_t at = 0; at < AREA_BYTES; at++) {
                CHECK_EQ(area[at], at - to < bytes ? (uint8_t)value : original(at));
            }
        }
    }
}

static void copy(void *to, const void *from, size_t bytes)
{
    CHECK_EQ(memcpy(to, from, bytes), to);
}

static void move(void *to, const void *from, size_t bytes)
{
    CHECK_EQ(memmove(to, from, bytes), to);
}

static void set(void *to, int value, size_t bytes)
{
    CHECK_EQ(memset(to, value, bytes), to);
}

/* picolibc defines some of the same names beside this function, which must still link. */
static void clear_with_bzero(void *to, int value, size_t bytes)
{
    static void (*volatile const clear)(void *, size_t) = bzero;

    (void)value;
    clear(to, bytes);
}

static void memcpy_copies(void)
{
    check_moves(copy, APART, 1);
}

static void memmove_copies_whatever_the_overlap(void)
{
    check_moves(move, 0, 1);
    check_moves(move, APART, 1);
}

static void memset_uses_the_low_byte(void)
{
    check_sets(set, 0x1C3, 1);
    check_sets(set, -2, 1);
    check_sets(clear_with_bzero, 0, 1);
}

#ifdef TEST_ARM_NAMES
mover __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memcpy8;
mover __aeabi_memmove, __aeabi_memmove4, __aeabi_memmove8;
typedef void arm_setter(void *to, size_t bytes, int value);
arm_setter __aeabi_memset, __aeabi_memset4, __aeabi_memset8;
typedef void arm_clearer(void *to, size_t bytes);
arm_clearer __aeabi_memclr, __aeabi_memclr4, __aeabi_memclr8;

static const struct arm_names {
    size_t alignment;
    mover *copy, *move;
    arm_setter *set;
    arm_clearer *clear;
} arm_names[] =
    {
        {1, __aeabi_memcpy, __aeabi_memmove, __aeabi_memset, __aeabi_memclr},
        {4, __aeabi_memcpy4, __aeabi_memmove4, __aeabi_memset4, __aeabi_memclr4},
        {8, __aeabi_memcpy8, __aeabi_memmove8, __aeabi_memset8, __aeabi_memclr8},
},
  *volatile names;

static void arm_set(void *to, int value, size_t bytes)
{
    value ? names->set(to, bytes, value) : names->clear(to, bytes);
}

static void arm_names_do_the_same(void)
{
    for (names = arm_names; names < arm_names + 3; names++) {
        check_moves(names->copy, APART, names->alignment == 1 ? 3 : names->alignment);
        check_moves(names->move, 0, names->alignment);
        check_sets(arm_set, 0x1C3, names->alignment);
        check_sets(arm_set, 0, names->alignment);
    }
}
#endif

int main(void)
{
    RUN(memcpy_copies);
    RUN(memmove_copies_whatever_the_overlap);
    RUN(memset_uses_the_low_byte);
#ifdef TEST_ARM_NAMES
    RUN(arm_names_do_the_same);
#endif
    return check_summary();
}
