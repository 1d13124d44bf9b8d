/* What compilers call for <stdatomic.h> on a processor without atomic instructions. There is one
 * hart, so masking interrupts makes an operation atomic. */
#include "snug_port.h"

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): types and operators */

/* The label avoids the compiler's built-in of that name. Calls appear only after link-time
 * optimisation, so the function must be kept. */
#define DEFINE(result, name, bytes, ...)                                                    \
    result snug_atomic_##name##_##bytes(__VA_ARGS__) __asm__("__atomic_" #name "_" #bytes); \
    __attribute__((used)) result snug_atomic_##name##_##bytes(__VA_ARGS__)

#define DEFINE_UPDATE(word, bytes, name, new_value)          \
    DEFINE(word, name, bytes, volatile word *at, word value) \
    {                                                        \
        const uint32_t state = snug_port_mask();             \
        const word old = *at;                                \
                                                             \
        *at = (word)(new_value);                             \
        snug_port_restore(state);                            \
        return old;                                          \
    }

/* The memory orders that callers pass after these arguments make no difference. */
#define DEFINE_ALL(word, bytes)                                                          \
    DEFINE_UPDATE(word, bytes, exchange, value)                                          \
    DEFINE_UPDATE(word, bytes, fetch_add, old + value)                                   \
    DEFINE_UPDATE(word, bytes, fetch_sub, old - value)                                   \
    DEFINE_UPDATE(word, bytes, fetch_and, (old & value))                                 \
    DEFINE_UPDATE(word, bytes, fetch_or, old | value)                                    \
    DEFINE_UPDATE(word, bytes, fetch_xor, old ^ value)                                   \
    DEFINE_UPDATE(word, bytes, fetch_nand, ~(old & value))                               \
    DEFINE(word, load, bytes, const volatile word *at)                                   \
    {                                                                                    \
        return *at;                                                                      \
    }                                                                                    \
    DEFINE(void, store, bytes, volatile word *at, word value)                            \
    {                                                                                    \
        *at = value;                                                                     \
    }                                                                                    \
    DEFINE(bool, compare_exchange, bytes, volatile word *at, word *expected, word value) \
    {                                                                                    \
        const uint32_t state = snug_port_mask();                                         \
        const word old = *at;                                                            \
        const bool equal = old == *expected;                                             \
                                                                                         \
        if (equal) {                                                                     \
            *at = value;                                                                 \
        } else {                                                                         \
            *expected = old;                                                             \
        }                                                                                \
        snug_port_restore(state);                                                        \
        return equal;                                                                    \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ALL(uint8_t, 1)
DEFINE_ALL(uint16_t, 2)
DEFINE_ALL(uint32_t, 4)
