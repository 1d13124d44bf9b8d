/* What a Cortex-M board's driver gets from the core. Registers: Armv7-M manual, B3.2 to B3.4. */
#ifndef SNUG_CORTEX_M_STARTUP_H
#define SNUG_CORTEX_M_STARTUP_H

#include "../startup.h"

/* Every interrupt keeps priority 0, as at reset, so the number of priority bits does not matter. */
static inline void snug_enable_irq(uint32_t irq)
{
    SNUG_REGISTER(0xE000E100U + irq / 32 * 4) = 1U << irq % 32; /* NVIC_ISER */
}

static inline void snug_pend_irq(uint32_t irq)
{
    SNUG_REGISTER(0xE000E200U + irq / 32 * 4) = 1U << irq % 32; /* NVIC_ISPR */
}

static inline void snug_unpend_irq(uint32_t irq)
{
    SNUG_REGISTER(0xE000E280U + irq / 32 * 4) = 1U << irq % 32; /* NVIC_ICPR */
}

/* The processor's clock. A board that links systick.c for its tick defines this. */
extern const uint32_t snug_board_core_hz;

#endif
