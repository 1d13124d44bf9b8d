/* See refuse.h. */
#include "refuse.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    HEAP_BYTES = 6 * 1024
};

static unsigned long chosen, allocations;
static const char *refused_file;
static int refused_line;

bool refuses(const char *file, int line)
{
    if (__atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED) != chosen) {
        return false;
    }
    refused_file = file;
    refused_line = line;
    return true;
}

static void report(void)
{
    if (refused_file) {
        printf("refused %s:%d\n", refused_file, refused_line);
    }
}

enum snug_status start_small_heap(const struct snug_layout *layout)
{
    const char *const text = getenv("REFUSE");
    struct snug_layout smaller = *layout;

    chosen = text ? strtoul(text, NULL, 10) : 0;
    atexit(report);
    smaller.region.to = (const char *)smaller.region.from + HEAP_BYTES;
    return (snug_init_with)(&smaller);
}
