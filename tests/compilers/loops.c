/* See loops.h. The roots keep the arrays alive, so one that a loop does not visibly hold is moved,
 * and the sum comes out wrong. */
#include "loops.h"

#include "check.h"
#include "snug.h"

enum {
    COUNT = 3,
    FAR = 100000,
    OTHER_BYTES = COUNT * sizeof(uint32_t),
};

static void *array;
SNUG_ROOT(array);
static uint32_t *other;
SNUG_ROOT(other);

void (*volatile loop_hook)(void);

/* Unknown to the optimiser. */
static volatile int count = COUNT, base = 0x4000, far = FAR, ten = 10, minus_thirty = -30;
static volatile unsigned char text[COUNT] = {'c', 'a', 'b'};

static void *new_pattern(size_t size_bytes, void (*make_gap)(void))
{
    make_gap();

    uint8_t *const bytes = snug_bytes(size_bytes);
    CHECK(bytes);
    /* Of a long element, only the ends are read. */
    for (size_t at = 0; at < size_bytes; at += at % 1200 == 39 ? 1153 : 1) {
        bytes[at] = (uint8_t)(at * 7 % 199 + 1);
    }
    return bytes;
}

void make_arrays(const struct loop *loop, void (*make_gap)(void))
{
    array = other = NULL;
    array = new_pattern(COUNT * loop->element_bytes, make_gap);
    other = new_pattern(OTHER_BYTES, make_gap);
}

/* Clang moves the constant of an index to the end of the sum, and has no option against it. */
#if defined(__clang__) && !defined(UNAIDED)
#define AID(pointer) SNUG_KEEP(pointer)
#else
#define AID(pointer) (void)0
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): types and statements */
#define FIRST(e) (sum = sum * 31 + (e).parts[0])
#define LAST(e) (sum = sum * 31 + (e).parts[sizeof(e).parts / sizeof(e).parts[0] - 1])

/* Each shape is given `p`, its length `n`, and a statement to run before each read. */
/* clang-format off */
#define SHAPES(X, ...)                                                                             \
    X(up, for (int i = 0; i < n; i++) { step; FIRST(p[i]); }, __VA_ARGS__)                         \
    X(up_last, for (int i = 0; i < n; i++) { step; LAST(p[i]); }, __VA_ARGS__)                     \
    X(down, for (int i = n - 1; i >= 0; i--) { step; FIRST(p[i]); }, __VA_ARGS__)                  \
    X(from_one, for (int i = 1; i <= n; i++) { step; FIRST(p[i - 1]); }, __VA_ARGS__)              \
    X(mirrored, for (int i = 0; i < n; i++) { step; LAST(p[n - 1 - i]); }, __VA_ARGS__)            \
    X(cursor, for (const element *end = p + n; p != end;) { step; FIRST(*p++); }, __VA_ARGS__)     \
    X(cursor_down, for (const element *q = p + n; q != p;) { step; q--; LAST(*q); }, __VA_ARGS__)  \
    X(two_arrays, const uint32_t *q = other;                                                       \
      for (int i = 0; i < n; i++) { step; FIRST(p[i]); sum += q[i]; }, __VA_ARGS__)                \
    X(based, const int b = base;                                                                   \
      for (int a = b; a < b + n; a++) { step; FIRST(p[a - b]); }, __VA_ARGS__)                     \
    X(based_unsigned, const size_t b = (size_t)base;                                               \
      for (size_t a = (size_t)base; a < b + (size_t)n; a++) { step; FIRST(p[a - b]); },            \
      __VA_ARGS__)                                                                                 \
    X(far, for (int i = FAR; i < FAR + n; i++) { step; FIRST(p[i - FAR]); }, __VA_ARGS__)          \
    X(far_unknown, for (int i = far; i < FAR + n; i++) { step; FIRST(p[i - FAR]); }, __VA_ARGS__)  \
    X(lookup_based, const int b = text[1];                                                         \
      for (int i = 0; i < n; i++) { step; FIRST(p[text[i] - b]); }, __VA_ARGS__)                   \
    X(lookup, for (int i = 0; i < n; i++) { step; FIRST(p[text[i] - 'a']); } AID(p), __VA_ARGS__)  \
    X(once_far, step; FIRST(p[far + n - 1 - FAR]); AID(p), __VA_ARGS__)                            \
    X(once_near, step; FIRST(p[text[n - 1] - 'a']); AID(p), __VA_ARGS__)                           \
    X(once_centred, step; FIRST(p[minus_thirty + 31]); AID(p), __VA_ARGS__)                        \
    X(once_behind, step; FIRST(p[ten - 9]); AID(p), __VA_ARGS__) \
    X(cursor_far, const element *q = p + (far + n - 1 - FAR);                                      \
      step; FIRST(*q); step; LAST(*q); AID(p), __VA_ARGS__)
/* clang-format on */

#define SIZES(X)       \
    X(1, uint8_t, 1)   \
    X(4, uint32_t, 1)  \
    X(8, uint32_t, 2)  \
    X(12, uint32_t, 3) \
    X(1200, uint32_t, 300)

#define step (calls ? loop_hook() : (void)0)

#define DEFINE_ONE(function, body, bytes, calling) \
    static uint32_t function(void)                 \
    {                                              \
        typedef struct element_##bytes element;    \
        const bool calls = calling;                \
        const element *p = array;                  \
        const int n = count;                       \
        uint32_t sum = 0;                          \
                                                   \
        (void)n;                                   \
        body;                                      \
        return sum;                                \
    }
#define DEFINE_SHAPE(shape, body, bytes)            \
    DEFINE_ONE(shape##_##bytes, body, bytes, false) \
    DEFINE_ONE(shape##_##bytes##_calling, body, bytes, true)
#define DEFINE_SIZE(bytes, part, count) \
    struct element_##bytes {            \
        part parts[count];              \
    };                                  \
    SHAPES(DEFINE_SHAPE, bytes)

#define LIST_SHAPE(shape, body, bytes)                  \
    {#shape "_" #bytes, shape##_##bytes, bytes, false}, \
        {#shape "_" #bytes "_calling", shape##_##bytes##_calling, bytes, true},
#define LIST_SIZE(bytes, part, count) SHAPES(LIST_SHAPE, bytes)
/* NOLINTEND(bugprone-macro-parentheses) */

SIZES(DEFINE_SIZE)

const struct loop loops[] = {SIZES(LIST_SIZE)};
const size_t loop_count = sizeof loops / sizeof loops[0];
