/* What a RISC-V board's driver gets from interrupts.c, which supplies the counter, the tick, the
 * alarm and snug_board_interrupt from a CLINT and a PLIC at their usual addresses. */
#ifndef SNUG_RISCV_STARTUP_H
#define SNUG_RISCV_STARTUP_H

#include "../startup.h"

/* Quietens the CLINT and the PLIC, which reset does not, and enables interrupts. */
void snug_riscv_start_interrupts(void);

void snug_enable_irq(uint32_t source);

/* The board serves a source of the PLIC. */
void snug_board_external_interrupt(uint32_t source);

#endif
