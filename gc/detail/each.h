/* Preprocessor repetition for the type declarations.
 *
 * SNUG_EACH(f, c, a1, a2, ...) expands to f(c, a1) f(c, a2) ..., for 0 to 32 arguments. */
#ifndef SNUG_EACH_H
#define SNUG_EACH_H

#define SNUG_JOIN(a, b) SNUG_JOIN_(a, b)
#define SNUG_JOIN_(a, b) a##b
#define SNUG_FIRST(...) SNUG_FIRST_(__VA_ARGS__, 0)
#define SNUG_FIRST_(a, ...) a

#define SNUG_EACH(f, ...) SNUG_JOIN(SNUG_EACH_, SNUG_COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define SNUG_COUNT(...)                                                                          \
    SNUG_COUNT_(__VA_ARGS__, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, \
                15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define SNUG_COUNT_(c, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, \
                    a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, n,  \
                    ...)                                                                           \
    n

#define SNUG_EACH_0(f, c)
#define SNUG_EACH_1(f, c, a) f(c, a)
#define SNUG_EACH_2(f, c, a, ...) f(c, a) SNUG_EACH_1(f, c, __VA_ARGS__)
#define SNUG_EACH_3(f, c, a, ...) f(c, a) SNUG_EACH_2(f, c, __VA_ARGS__)
#define SNUG_EACH_4(f, c, a, ...) f(c, a) SNUG_EACH_3(f, c, __VA_ARGS__)
#define SNUG_EACH_5(f, c, a, ...) f(c, a) SNUG_EACH_4(f, c, __VA_ARGS__)
#define SNUG_EACH_6(f, c, a, ...) f(c, a) SNUG_EACH_5(f, c, __VA_ARGS__)
#define SNUG_EACH_7(f, c, a, ...) f(c, a) SNUG_EACH_6(f, c, __VA_ARGS__)
#define SNUG_EACH_8(f, c, a, ...) f(c, a) SNUG_EACH_7(f, c, __VA_ARGS__)
#define SNUG_EACH_9(f, c, a, ...) f(c, a) SNUG_EACH_8(f, c, __VA_ARGS__)
#define SNUG_EACH_10(f, c, a, ...) f(c, a) SNUG_EACH_9(f, c, __VA_ARGS__)
#define SNUG_EACH_11(f, c, a, ...) f(c, a) SNUG_EACH_10(f, c, __VA_ARGS__)
#define SNUG_EACH_12(f, c, a, ...) f(c, a) SNUG_EACH_11(f, c, __VA_ARGS__)
#define SNUG_EACH_13(f, c, a, ...) f(c, a) SNUG_EACH_12(f, c, __VA_ARGS__)
#define SNUG_EACH_14(f, c, a, ...) f(c, a) SNUG_EACH_13(f, c, __VA_ARGS__)
#define SNUG_EACH_15(f, c, a, ...) f(c, a) SNUG_EACH_14(f, c, __VA_ARGS__)
#define SNUG_EACH_16(f, c, a, ...) f(c, a) SNUG_EACH_15(f, c, __VA_ARGS__)
#define SNUG_EACH_17(f, c, a, ...) f(c, a) SNUG_EACH_16(f, c, __VA_ARGS__)
#define SNUG_EACH_18(f, c, a, ...) f(c, a) SNUG_EACH_17(f, c, __VA_ARGS__)
#define SNUG_EACH_19(f, c, a, ...) f(c, a) SNUG_EACH_18(f, c, __VA_ARGS__)
#define SNUG_EACH_20(f, c, a, ...) f(c, a) SNUG_EACH_19(f, c, __VA_ARGS__)
#define SNUG_EACH_21(f, c, a, ...) f(c, a) SNUG_EACH_20(f, c, __VA_ARGS__)
#define SNUG_EACH_22(f, c, a, ...) f(c, a) SNUG_EACH_21(f, c, __VA_ARGS__)
#define SNUG_EACH_23(f, c, a, ...) f(c, a) SNUG_EACH_22(f, c, __VA_ARGS__)
#define SNUG_EACH_24(f, c, a, ...) f(c, a) SNUG_EACH_23(f, c, __VA_ARGS__)
#define SNUG_EACH_25(f, c, a, ...) f(c, a) SNUG_EACH_24(f, c, __VA_ARGS__)
#define SNUG_EACH_26(f, c, a, ...) f(c, a) SNUG_EACH_25(f, c, __VA_ARGS__)
#define SNUG_EACH_27(f, c, a, ...) f(c, a) SNUG_EACH_26(f, c, __VA_ARGS__)
#define SNUG_EACH_28(f, c, a, ...) f(c, a) SNUG_EACH_27(f, c, __VA_ARGS__)
#define SNUG_EACH_29(f, c, a, ...) f(c, a) SNUG_EACH_28(f, c, __VA_ARGS__)
#define SNUG_EACH_30(f, c, a, ...) f(c, a) SNUG_EACH_29(f, c, __VA_ARGS__)
#define SNUG_EACH_31(f, c, a, ...) f(c, a) SNUG_EACH_30(f, c, __VA_ARGS__)
#define SNUG_EACH_32(f, c, a, ...) f(c, a) SNUG_EACH_31(f, c, __VA_ARGS__)

#endif
