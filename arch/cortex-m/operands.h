/* The addresses that a preempted Cortex-M task is about to use.
 *
 * For `p[i + 31]` a compiler may add `p` and the scaled `i`, and leave the constant to the load.
 * In between, the only trace of `p` may lie up to 4 KiB from its object. No GCC option prevents
 * this, so the scan reads the next instructions for their offsets. A base that is yet to be
 * written gives a wrong address, which at worst pins something.
 *
 * Encodings: Armv7-M manual, A5.2.4 and A5.3. */
#ifndef SNUG_CORTEX_M_OPERANDS_H
#define SNUG_CORTEX_M_OPERANDS_H

#include <stdint.h>

#include "snug_scheduler.h"

/* The offset of a 32-bit load or store, or 0. */
static inline uint32_t snug_thumb_wide_offset(uint32_t first, uint32_t second)
{
    if ((first & 0xFE80) == 0xF880) { /* imm12 */
        return second & 0xFFF;
    }
    if ((first & 0xFE80) == 0xF800 && (second & 0xC00) == 0xC00) { /* imm8, before the access */
        return second & 0x200 ? second & 0xFF : -(second & 0xFF);
    }
    if ((first & 0xFF40) == 0xE940 || (first & 0xFF20) == 0xED00) { /* a pair, or floating point */
        return (first & 0x80 ? second & 0xFF : -(second & 0xFF)) * 4;
    }
    return 0;
}

/* `general` holds r0 to r3, r12 and lr, as an exception stacks them, and then r4 to r11. */
static inline void snug_thumb_visit_operands(const struct snug_visitor *visitor, uintptr_t pc,
                                             const uint32_t *general)
{
    const uint16_t *next = (const uint16_t *)(pc & ~1U);

    for (unsigned lookahead = 16; lookahead > 0; lookahead--) {
        const uint32_t code = *next++;
        uint32_t base = code >> 3 & 7;
        uint32_t offset = 0;

        if (code >= 0xE800) {
            const uint32_t second = *next++;

            if ((code & 0xF800) == 0xF000 && (second & 0x9000) == 0x9000) { /* b.w, bl */
                return;
            }
            base = code & 15;
            offset = __ARM_ARCH_ISA_THUMB == 2 ? snug_thumb_wide_offset(code, second) : 0;
        } else if (code >= 0xE000 || code >> 8 == 0x47 || code >> 8 == 0xBD) { /* b, bx, pop pc */
            return;
        } else if (code >= 0x6000 && code < 0x9000) { /* a word, a byte or a halfword */
            offset = (code >> 6 & 31) << (code < 0x7000 ? 2 : code >> 15);
        }
        if (offset != 0 && base != 13 && base != 15) {
            const uint32_t address = general[base < 4    ? base
                                             : base < 12 ? base + 2
                                                         : base / 2 - 2] +
                                     offset;

            visitor->words(&address, &address + 1);
        }
    }
}

#endif
