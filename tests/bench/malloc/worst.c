/* The longest call, in a heap that is kept full and in pieces. The workload chooses which call. */
#include "board.h"
#include "snug_fixed.h"

#include <stdlib.h>

enum call {
    MALLOC,
    FREE,
    REALLOC, /* less the copying, so the blocks that it moves are tiny */
    TRY_FIXED,
};

enum {
    MOST_BLOCKS = 4096,
    STEPS = 30000,
};

static void *blocks[MOST_BLOCKS];
static size_t sizes[MOST_BLOCKS];
static uint32_t random_state, refusals;

static uint32_t below(uint32_t bound)
{
    random_state = random_state * 1664525 + 1013904223;
    return (random_state >> 8) % bound;
}

static void *call_one(enum call call, void *block, size_t size)
{
    static void *(*const calls[])(size_t) = {[MALLOC] = malloc, [TRY_FIXED] = snug_try_fixed};
    void *(*const get)(size_t) = calls[call];
    const bool is_timed = call == board_params.workload;
    void *result = NULL;

    if (!is_timed) {
        return get ? get(size) : call == FREE ? (free(block), NULL) : realloc(block, size);
    }
    __asm__ volatile("dbg #1" ::: "memory");
    if (get) {
        result = get(size);
    } else if (call == FREE) {
        free(block);
    } else {
        result = realloc(block, size);
    }
    __asm__ volatile("dbg #2" ::"r"(result) : "memory");
    return result;
}

int main(void)
{
    const uint32_t heap_bytes = board_params.heap_bytes;
    const uint32_t count = heap_bytes / 256 < MOST_BLOCKS ? heap_bytes / 256 : MOST_BLOCKS;

    random_state = board_params.seed;
    if (snug_init(board_region, heap_bytes) != SNUG_OK) {
        return 4;
    }
    for (uint32_t step = 0; step < STEPS; step++) {
        const uint32_t slot = below(count);
        const size_t size = 1 + below(below(8) ? 4U << below(8) : heap_bytes / count * 32);
        void *result = NULL;

        if (!blocks[slot]) {
            result = call_one(board_params.workload == TRY_FIXED ? TRY_FIXED : MALLOC, NULL, size);
        } else if (sizes[slot] <= 12 || size < sizes[slot] / 4) {
            result = call_one(REALLOC, blocks[slot], size);
        } else {
            blocks[slot] = call_one(FREE, blocks[slot], 0);
            continue;
        }
        refusals += !result;
        blocks[slot] = result ? result : blocks[slot];
        sizes[slot] = result ? size : sizes[slot];
    }
    board_report("refusals", refusals);
    return 0;
}
