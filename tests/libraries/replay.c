/* Repeats a recorded trace on the heap of a benchmark's adapter, and times each call. */
#include "board.h"

#include "adapter.h"

#include <stdbool.h>

/* An event is a slot, and above it the block's new size plus one, or 0 to free it. */
enum {
    SLOT_BITS = 13
};

extern const uint32_t trace[], trace_end[];
static void *slots[1 << SLOT_BITS];

int main(void)
{
    uint32_t allocations = 0;

    heap_setup(board_region, board_params.heap_bytes, NULL, 0);
    for (const uint32_t *event = trace; event < trace_end; event++) {
        void **const slot = &slots[*event % (1 << SLOT_BITS)];
        const size_t size = (*event >> SLOT_BITS) - 1;
        const bool frees = size == SIZE_MAX;
        void *block = *slot;

        __asm__ volatile("dbg #1" : "+r"(block)::"memory");
        block = frees ? (free(block), NULL) : block ? realloc(block, size) : malloc(size);
        __asm__ volatile("dbg #2" ::"r"(block) : "memory");
        if (!frees && !block) {
            return 2;
        }
        allocations += !frees;
        *slot = block;
    }
    board_report("allocations", allocations);
    return 0;
}
