/* The yardstick's board, on any of the project's emulated boards. */
#include "board.h"

#include "../../arch/board.h"
#include "../../arch/startup.h"

void board_report(const char *name, uint32_t value)
{
    snug_board_print(name);
    snug_board_print("=");
    snug_board_print_hex(value);
    snug_board_print(" ");
}

_Noreturn void board_exit(int status)
{
    snug_board_exit(status);
}
