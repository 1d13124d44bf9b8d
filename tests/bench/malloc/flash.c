/* All that a program on malloc links. */
#include "board.h"
#include "snug.h"

#include <stdlib.h>

int main(void)
{
    static void *volatile block;

#ifndef EMPTY
    if (snug_init(board_region, board_params.heap_bytes) == SNUG_OK) {
        block = malloc(board_params.seed);
        block = calloc(board_params.seed, board_params.scale);
        block = realloc(block, board_params.scale);
        free(block);
    }
#endif
    return block != NULL;
}
