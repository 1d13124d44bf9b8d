/** @file
 * What each of Snug's boards supplies: a UART, two timers and a way to stop. The start-up code has
 * set up memory, the clocks and the UART before `main` runs. */
#ifndef SNUG_BOARD_H
#define SNUG_BOARD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A function that runs in an interrupt. */
typedef void snug_board_handler(void);

/** The board's name. */
extern const char snug_board_name[];

/** Sends one byte on the UART, waiting for room.
 *
 * @context Any. */
void snug_board_put(char byte);

/** Has the UART's interrupt call `receive` with each byte that arrives. */
void snug_board_on_receive(void (*receive)(char byte));

/** Has `tick` called `hz` times a second from now on. The kernel uses this timer. */
void snug_board_start_tick(uint32_t hz, snug_board_handler *tick);

/** Returns a free-running count that wraps at 2^32. */
uint32_t snug_board_count(void);

/** Returns the rate of snug_board_count(). */
uint32_t snug_board_count_hz(void);

/** Has `alarm` called once, in place of any earlier alarm, when snug_board_count() has gone up by
 * `counts`. That must be below 2^31. NULL cancels the alarm, and a handler may set the next one. */
void snug_board_set_alarm(uint32_t counts, snug_board_handler *alarm);

/** Ends an emulated run with `status`. A real board stops with interrupts masked. */
__attribute__((noreturn)) void snug_board_exit(int status);

#ifdef __cplusplus
}
#endif
#endif
