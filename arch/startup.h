/** @file
 * What the start-up code and a board's driver ask of each other. Programs use board.h. */
#ifndef SNUG_STARTUP_H
#define SNUG_STARTUP_H

#include <stdbool.h>
#include <stdint.h>

/** The 32-bit device register at `address`. */
#define SNUG_REGISTER(address) (*(volatile uint32_t *)(uintptr_t)(address))

/** The exit statuses of an image that did not end by itself. */
enum {
    SNUG_EXIT_PANIC = 70, /**< After snug_panic(). */
    SNUG_EXIT_FAULT = 71  /**< After a fault. */
};

/** The board sets up its clocks, pins, UART and counter. Static data is ready by then. */
void snug_board_init(void);

/** The board hands `byte` to its UART, or returns false if that has no room. Interrupts are
 * masked. */
bool snug_board_try_put(char byte);

/** The board serves an interrupt. `cause` is the IRQ number on Cortex-M, and mcause on RISC-V. */
void snug_board_interrupt(uint32_t cause);

/** Define this function to serve the interrupts that the board does not know. The default reports
 * the interrupt and exits. */
void snug_board_other_interrupt(uint32_t cause);

/** Prepares static data, the board and the C library, and runs `main`. It needs only a stack. */
__attribute__((noreturn)) void snug_start(void);

/** Asks the emulator for a service. With no debugger attached, a real chip would fault. */
void snug_semihost(uint32_t operation, const void *argument);

/** Writes a byte to the UART without the C library, from any context. A newline goes out as CR
 * LF. */
void snug_board_put_text(char byte);

/** Writes `text` with snug_board_put_text(). */
void snug_board_print(const char *text);

/** Writes `value` in hexadecimal with snug_board_put_text(). */
void snug_board_print_hex(uint32_t value);

/** Prints `what`, `cause` and the address of the instruction, and exits. */
__attribute__((noreturn)) void snug_board_fault(const char *what, uint32_t cause, uint32_t pc);

#endif
