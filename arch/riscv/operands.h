/* The addresses that a preempted RV32 task is about to use.
 *
 * RISC-V has no indexed load, so for `p[i - 97]` a compiler adds `p` and `i` and leaves the -97 to
 * the load. In between, the only trace of `p` may lie up to 2 KiB from its object. No GCC option
 * prevents this, so the scan reads the next instructions for their offsets. A base that is yet to
 * be written gives a wrong address, which at worst pins something. */
#ifndef SNUG_RISCV_OPERANDS_H
#define SNUG_RISCV_OPERANDS_H

#include <stdint.h>

#include "snug_scheduler.h"

/* `x[n]` is register n, for n from 5 to 31. */
static inline void snug_riscv_visit_operands(const struct snug_visitor *visitor, uintptr_t pc,
                                             const uint32_t *x)
{
    enum {
        LOOKAHEAD = 24,
        LOAD = 0x03,
        STORE = 0x23,
        JALR = 0x67,
        JAL = 0x6F
    };
    const uint16_t *next = (const uint16_t *)pc;

    for (unsigned i = 0; i < LOOKAHEAD; i++) {
        uint32_t code = *next++;
        uint32_t base = 0;
        uint32_t offset = 0;

        if ((code & 3) == 3) {
            const uint32_t opcode = code & 0x7F;

            if (opcode == JAL || opcode == JALR) {
                return;
            }
            code |= (uint32_t)*next++ << 16;
            base = opcode == LOAD || opcode == STORE ? code >> 15 & 31 : 0;
            offset = (uint32_t)((int32_t)code >> 20);
            offset = opcode == STORE ? (offset & ~31U) | (code >> 7 & 31) : offset;
        } else if ((code & 0x6003) == 0x4000) { /* c.lw, c.sw */
            base = 8 + (code >> 7 & 7);
            offset = (code >> 7 & 0x38) | (code >> 4 & 4) | (code << 1 & 0x40);
        } else if ((code & 0x6003) == 0x2001 || (code & 0xE07F) == 0x8002) { /* compressed jumps */
            return;
        }
        if (base >= 5 && offset != 0) {
            const uint32_t address = x[base] + offset;

            visitor->words(&address, &address + 1);
        }
    }
}

#endif
