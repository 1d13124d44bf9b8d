/* The model as a libFuzzer target: the input makes the program's decisions. */
#include "model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_REGION_BYTES = 160 << 10
};

/* In place of check.c: libFuzzer saves an input only if the program crashes. */
void check_note(const char *label, uintptr_t value)
{
    fprintf(stderr, "%s %#" PRIxPTR "\n", label, value);
}

void check_fail(const char *file, int line, const char *text)
{
    fprintf(stderr, "FAIL %s:%d: %s\n", file, line, text);
    abort();
}

void check_unequal(uintptr_t actual, uintptr_t expected, const char *file, int line,
                   const char *text)
{
    check_note("actual", actual);
    check_note("expected", expected);
    check_fail(file, line, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    choose_from_bytes(bytes, count);
    run_program(pick_scale(MOST_REGION_BYTES), SIZE_MAX);
    return 0;
}
