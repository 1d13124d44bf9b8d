/* Gives the heap the RAM that a board has beside its main bank. */
#ifndef SNUG_BOARD_BANKS_H
#define SNUG_BOARD_BANKS_H

#include "snug_banks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Marks the first region as SNUG_MEMORY_DMA, and adds the linker script's fast bank, if it has one,
 * as SNUG_MEMORY_FAST. That is the STM32F407's CCM, which DMA cannot reach: from then on, take
 * buffers for DMA with snug_bytes_in(SNUG_MEMORY_DMA, size).
 *
 * Returns: as snug_add_bank.
 * Context: once after snug_init(NULL, 0), on any board but the host. */
enum snug_status snug_board_add_banks(void);

#ifdef __cplusplus
}
#endif
#endif
