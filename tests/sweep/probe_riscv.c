/* See probe.h. */
#include "probe.h"

enum {
    CLEAR_MIE = 0x30047073, /* csrrci rd, mstatus, 8 */
    RD_FIELD = 31 << 7,
};

const uint32_t probe_instruction_ns = 256;

uintptr_t probe_interrupted_pc(void)
{
    uintptr_t pc;

    __asm__ volatile("csrr %0, mepc" : "=r"(pc));
    return pc;
}

bool probe_masks(uintptr_t pc, bool switched)
{
    const uint16_t *const halves = (const uint16_t *)pc;
    const uint32_t instruction = halves[0] | (uint32_t)halves[1] << 16;

    /* A switch is a trap, and traps do not nest. */
    return switched || (instruction & ~(uint32_t)RD_FIELD) == CLEAR_MIE;
}

__attribute__((naked, noinline)) void probe_sled(void)
{
    __asm__(".rept 64\n c.nop\n .endr\n ret");
}
