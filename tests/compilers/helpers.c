/* See cases.h. The compiler under test builds this file. */
#include "cases.h"

void *add_bytes(void *pointer, int bytes)
{
    return (char *)pointer + bytes;
}

uint32_t read_after_step(const void *pointer, int index, int bias)
{
    const uint32_t number = step();

    return number + ((const uint8_t *)pointer)[index + bias];
}

ptrdiff_t bytes_between(const void *from, const void *to)
{
    return (ptrdiff_t)((uintptr_t)to - (uintptr_t)from);
}
