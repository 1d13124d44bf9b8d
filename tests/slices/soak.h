/* Tasks, a real-time task and a handler on one heap, with slices that the kernel drives. Each
 * on_*.c starts these in its kernel's own way, on stacks that are fixed blocks. */
#ifndef SNUG_TESTS_SLICES_SOAK_H
#define SNUG_TESTS_SLICES_SOAK_H

#include "support.h"

enum {
    SOAK_HEAP_BYTES = 256 << 10,
    SOAK_STACK_BYTES = 2048,
    SOAK_PERCENT = 50,
};

/* In counts of snug_board_count. */
uint32_t soak_pause(void);

/* Each does one round of its work, and returns false once the soak is over. */
bool soak_graph(void);
bool soak_lists(void);
bool soak_real_time(void);

void begin_soak(void);
void end_soak(void);

#endif
