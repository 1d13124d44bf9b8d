/* Text and last words, written straight to the UART: the C library may be what broke. */
#include "board.h"
#include "snug_port.h"
#include "startup.h"

/* Masks each attempt, so that two writers cannot take the same room, but never the wait. */
void snug_board_put(char byte)
{
    for (bool sent = false; !sent;) {
        const uint32_t state = snug_port_mask();

        sent = snug_board_try_put(byte);
        snug_port_restore(state);
    }
}

/* Kept for the C library's glue, which may join the link after link-time optimisation. */
__attribute__((used)) void snug_board_put_text(char byte)
{
    if (byte == '\n') {
        snug_board_put('\r');
    }
    snug_board_put(byte);
}

void snug_board_print(const char *text)
{
    while (*text) {
        snug_board_put_text(*text++);
    }
}

void snug_board_print_hex(uint32_t value)
{
    snug_board_print("0x");
    for (int shift = 28; shift >= 0; shift -= 4) {
        snug_board_put("0123456789abcdef"[(value >> shift) & 15U]);
    }
}

__attribute__((used)) void snug_board_fault(const char *what, uint32_t cause, uint32_t pc)
{
    (void)snug_port_mask();
    snug_board_print("\nfault: ");
    snug_board_print(what);
    snug_board_print(" ");
    snug_board_print_hex(cause);
    snug_board_print(" at ");
    snug_board_print_hex(pc);
    snug_board_print("\n");
    snug_board_exit(SNUG_EXIT_FAULT);
}

__attribute__((weak)) void snug_board_other_interrupt(uint32_t cause)
{
    snug_board_print("\nfault: unexpected interrupt ");
    snug_board_print_hex(cause);
    snug_board_print("\n");
    snug_board_exit(SNUG_EXIT_FAULT);
}

static void report(const char *heading, const char *what, const void *where)
{
    snug_board_print(heading);
    snug_board_print(what);
    snug_board_print(" at ");
    snug_board_print_hex((uint32_t)(uintptr_t)where);
    snug_board_print("\n");
}

/* Of two weak definitions the linker takes the first, and this file comes before the heap's. */
__attribute__((weak, noreturn)) void snug_panic(const char *what, const void *where)
{
    (void)snug_port_mask();
    report("\nsnug panic: ", what, where);
    snug_board_exit(SNUG_EXIT_PANIC);
}

__attribute__((weak)) void snug_warn(const char *what, const void *where)
{
    report("\nsnug warning: ", what, where);
}
