/* As much of Arm's MPS3 with a Cortex-M55 as the kernel's tests need: a UART, beside SysTick. */
#include "board.h"
#include "cortex-m/startup.h"

#define UART_DATA SNUG_REGISTER(0x59303000)
#define UART_STATE SNUG_REGISTER(0x59303004)
#define UART_CTRL SNUG_REGISTER(0x59303008)
#define UART_BAUDDIV SNUG_REGISTER(0x59303010)

const uint32_t snug_board_core_hz = 32000000;

void snug_board_init(void)
{
    UART_BAUDDIV = 16;
    UART_CTRL = 1;
}

bool snug_board_try_put(char byte)
{
    if (UART_STATE & 1) {
        return false;
    }
    UART_DATA = (uint8_t)byte;
    return true;
}

void snug_board_interrupt(uint32_t cause)
{
    snug_board_other_interrupt(cause);
}
