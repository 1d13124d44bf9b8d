/* See board_banks.h. */
#include "board_banks.h"

extern char __snug_fast_start[], __snug_fast_end[];

enum snug_status snug_board_add_banks(void)
{
    static struct snug_bank fast;
    const size_t size_bytes = (uintptr_t)__snug_fast_end - (uintptr_t)__snug_fast_start;

    snug_set_first_kinds(SNUG_MEMORY_DMA);
    if (size_bytes == 0) {
        return SNUG_OK;
    }
    return snug_add_bank(&fast, __snug_fast_start, size_bytes, SNUG_MEMORY_FAST);
}
