/* What the sweep must know of a processor, and of how fast QEMU runs it. */
#ifndef SNUG_SWEEP_PROBE_H
#define SNUG_SWEEP_PROBE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PROBE_SLED_INSTRUCTIONS = 64,
    PROBE_SLED_STEP_BYTES = 2,
};

extern const uint32_t probe_instruction_ns;

/* In a handler: the instruction at which the running task will go on. */
uintptr_t probe_interrupted_pc(void);

/* Whether the instruction at `pc` holds interrupts off. `switched` tells that the scheduler ran
 * before the next interrupt was taken. */
bool probe_masks(uintptr_t pc, bool switched);

/* Instructions that do nothing, and a return. */
void probe_sled(void);

#endif
