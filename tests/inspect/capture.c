#include "capture.h"

#include <string.h>

#include "board.h"

static char text[ARENA_BYTES > 16384 ? 4096 : 1800];
static size_t length;

void capture(char byte)
{
    CHECK(length + 1 < sizeof text);
    text[length++] = byte;
    text[length] = '\0';
}

void start_capture(void)
{
    static struct snug_range range;

    snug_remove_range(&range);
    CHECK(snug_add_skip(&range, text, sizeof text));
    length = 0;
    text[0] = '\0';
}

/* The rest of `at` after the address ~hidden, or NULL. */
static const char *after_address(const char *at, uintptr_t hidden_address)
{
    uintptr_t complement = ~(uintptr_t)0;

    if (strncmp(at, "0x", 2) != 0) {
        return NULL;
    }
    for (at += 2; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++) {
        complement = complement << 4 | (15U - (unsigned)(*at - (*at >= 'a' ? 'a' - 10 : '0')));
    }
    return complement == hidden_address ? at : NULL;
}

bool said(const char *pattern, uintptr_t first, uintptr_t second)
{
    for (const char *start = text; *start; start++) {
        const char *at = start;
        uintptr_t address = first;

        for (const char *wanted = pattern; at && *wanted; wanted++) {
            if (*wanted == '@') {
                at = after_address(at, address);
                address = second;
            } else {
                at = *at == *wanted ? at + 1 : NULL;
            }
        }
        if (at) {
            return true;
        }
    }
    return false;
}

void expect(const char *pattern, uintptr_t first, uintptr_t second, const char *file, int line)
{
    if (!said(pattern, first, second)) {
        for (size_t i = 0; i < length; i++) {
            snug_board_put(text[i]);
        }
        check_fail(file, line, pattern);
    }
}

size_t times_said(char byte)
{
    size_t times = 0;

    for (size_t i = 0; i < length; i++) {
        times += text[i] == byte;
    }
    return times;
}
