#include "probe.h"

#include <stdio.h>

size_t heap_bytes;

void report(const char *figure, const char *detail, const struct census *census)
{
    MARK(3);
    printf("figure=%s detail=%s heap=%u", figure, detail, (unsigned)heap_bytes);
    if (census) {
        printf(" objects=%u pointers=%u inner=%u live=%u scanned=%u pins=%u",
               (unsigned)census->objects, (unsigned)census->pointers,
               (unsigned)census->inner_pointers, (unsigned)census->live_bytes,
               (unsigned)census->scanned_words, (unsigned)census->pins);
    }
    printf("\n");
    CLEAR();
}

uint32_t random_below(uint32_t bound)
{
    static uint32_t state = 1;

    state = state * 1664525U + 1013904223U;
    return (state >> 8) % bound;
}

int main(void)
{
    for (heap_bytes = 64 << 10; heap_bytes <= 1 << 20; heap_bytes *= 16) {
        measure();
    }
    return 0;
}
