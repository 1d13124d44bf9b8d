/* What every board supplies: a UART, two timers and a way to stop. Start-up code has set up
 * memory, clocks and the UART before `main` runs. */
#ifndef SNUG_BOARD_H
#define SNUG_BOARD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs in an interrupt. */
typedef void snug_board_handler(void);

extern const char snug_board_name[];

/* Sends one byte on the UART, waiting for room. Any context. */
void snug_board_put(char byte);

/* Calls `receive` from the UART's interrupt with each byte that arrives. */
void snug_board_on_receive(void (*receive)(char byte));

/* Calls `tick` `hz` times a second, from now on. The kernel uses this timer. */
void snug_board_start_tick(uint32_t hz, snug_board_handler *tick);

/* A free-running count that wraps at 2^32, and its rate. */
uint32_t snug_board_count(void);
uint32_t snug_board_count_hz(void);

/* Calls `alarm` once, `counts` of snug_board_count from now, in place of any earlier alarm.
 * `counts` is below 2^31. NULL cancels. The handler may set the next alarm. */
void snug_board_set_alarm(uint32_t counts, snug_board_handler *alarm);

/* Ends an emulated run with `status`. A real board stops with interrupts masked. */
__attribute__((noreturn)) void snug_board_exit(int status);

#ifdef __cplusplus
}
#endif
#endif
