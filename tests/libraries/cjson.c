/* cJSON's own test programs, one after another on one heap. */
#include "heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A tar archive of the files that they read. */
extern const char archive[] __asm__("_binary_inputs_start");

enum {
    RECORD_BYTES = 512,
    SIZE_FIELD = 124,
};

FILE *__wrap_fopen(const char *path, const char *mode)
{
    for (const char *entry = archive; *entry;) {
        const size_t size = strtoul(entry + SIZE_FIELD, NULL, 8);

        if (strcmp(entry, path) == 0) {
            return fmemopen((void *)(entry + RECORD_BYTES), size, mode);
        }
        entry += (size + 2 * RECORD_BYTES - 1) / RECORD_BYTES * RECORD_BYTES;
    }
    return NULL;
}

#define SUITE(name) int suite_##name(void);
SUITES
#undef SUITE

static void run(const char *name, int (*suite)(void))
{
    const int failures = suite();

    check_begin(name);
    CHECK_EQ(failures, 0);
    check_end();
}

int main(void)
{
    heap_start(128 << 10);
#define SUITE(name) run(#name, suite_##name);
    SUITES
    RUN(heap_finish);
    return check_summary();
}
