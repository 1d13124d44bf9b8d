/** @file
 * Giving the heap the further RAM of one of Snug's boards. In Snug's Makefile, a program gets this
 * with `NAME.uses += board_banks`. */
#ifndef SNUG_BOARD_BANKS_H
#define SNUG_BOARD_BANKS_H

#include "snug_banks.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Marks the first region as #SNUG_MEMORY_DMA, and adds the linker script's fast bank, if it has
 * one, as #SNUG_MEMORY_FAST.
 *
 * That bank is the STM32F407's CCM, which DMA cannot reach. From then on, allocate buffers for DMA
 * with `snug_bytes_in(SNUG_MEMORY_DMA, size)`.
 *
 * @return As snug_add_bank().
 * @context Once, after `snug_init(NULL, 0)`, on any board but the host. */
enum snug_status snug_board_add_banks(void);

#ifdef __cplusplus
}
#endif
#endif
