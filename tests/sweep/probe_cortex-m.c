/* See probe.h. */
#include "probe.h"

enum {
    FRAME_PC = 6,
    CPSID_I = 0xB672,
};

const uint32_t probe_instruction_ns = 128;

uintptr_t probe_interrupted_pc(void)
{
    const uintptr_t *frame;

    __asm__ volatile("mrs %0, psp" : "=r"(frame));
    return frame[FRAME_PC];
}

bool probe_masks(uintptr_t pc, bool switched)
{
    (void)switched; /* PendSV masks nothing */
    return *(const uint16_t *)pc == CPSID_I;
}

__attribute__((naked, noinline)) void probe_sled(void)
{
    __asm__(".rept 64\n mov r8, r8\n .endr\n bx lr");
}
