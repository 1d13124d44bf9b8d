/* The tick and the alarm of board.h, for a board that has one counter with one comparator. */
#ifndef SNUG_DEADLINES_H
#define SNUG_DEADLINES_H

#include <stdint.h>

/* The board interrupts when snug_board_count reaches `count`, or at once if it is already past.
 * This replaces the earlier request. An extra interrupt does no harm. Interrupts are masked. */
void snug_board_wake_at(uint32_t count);

/* That interrupt calls this. */
void snug_deadlines_serve(void);

#endif
