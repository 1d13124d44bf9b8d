/* Arm's MPS2 boards: a CMSDK UART, and two CMSDK timers that count down. */
#include "board.h"
#include "cortex-m/startup.h"
#include "snug_port.h"

#ifdef SNUG_MPS2_AN505 /* boots Secure, so these are the Secure aliases */
enum { UART = 0x50200000, COUNTER = 0x50000000, ALARM = 0x50001000 };
enum { UART_RX_IRQ = 32, ALARM_IRQ = 4, CLOCK_HZ = 20000000 };
#else
enum { UART = 0x40004000, COUNTER = 0x40000000, ALARM = 0x40001000 };
enum { UART_RX_IRQ = 0, ALARM_IRQ = 9, CLOCK_HZ = 25000000 };
#endif

#define UART_DATA SNUG_REGISTER(UART + 0x00)
#define UART_STATE SNUG_REGISTER(UART + 0x04)
#define UART_CTRL SNUG_REGISTER(UART + 0x08)
#define UART_INTCLEAR SNUG_REGISTER(UART + 0x0C)
#define UART_BAUDDIV SNUG_REGISTER(UART + 0x10)
enum { STATE_TX_FULL = 1, STATE_RX_FULL = 2, INT_RX = 2 };
enum { CTRL_TX = 1, CTRL_RX = 2, CTRL_RX_INTERRUPT = 8 };

#define TIMER_CTRL(timer) SNUG_REGISTER((timer) + 0x00)
#define TIMER_VALUE(timer) SNUG_REGISTER((timer) + 0x04)
#define TIMER_RELOAD(timer) SNUG_REGISTER((timer) + 0x08)
#define TIMER_INTCLEAR(timer) SNUG_REGISTER((timer) + 0x0C)
enum { TIMER_ENABLE = 1, TIMER_INTERRUPT = 8 };

#define MPU_CTRL SNUG_REGISTER(0xE000ED94)
#define MPU_RBAR SNUG_REGISTER(0xE000ED9C)
#define MPU_RASR SNUG_REGISTER(0xE000EDA0)
enum { BELOW_RAM = 0x1FF00000, RBAR_REGION_0 = 1 << 4, RASR_1_MIB_NO_ACCESS = 19 << 1 | 1 };
enum { MPU_OVER_DEFAULT_MAP = 5 };

const uint32_t snug_board_core_hz = CLOCK_HZ;

static void (*volatile on_receive)(char byte);
static snug_board_handler *volatile on_alarm;

void snug_board_init(void)
{
#ifndef SNUG_MPS2_AN505
    /* Addresses below RAM ignore writes, which would hide an overflow of the main stack. */
    MPU_RBAR = BELOW_RAM | RBAR_REGION_0;
    MPU_RASR = RASR_1_MIB_NO_ACCESS;
    MPU_CTRL = MPU_OVER_DEFAULT_MAP;
#endif
    UART_BAUDDIV = CLOCK_HZ / 115200;
    UART_CTRL = CTRL_TX;
    TIMER_RELOAD(COUNTER) = UINT32_MAX;
    TIMER_CTRL(COUNTER) = TIMER_ENABLE;
    snug_enable_irq(ALARM_IRQ);
}

bool snug_board_try_put(char byte)
{
    if (UART_STATE & STATE_TX_FULL) {
        return false;
    }
    UART_DATA = (uint8_t)byte;
    return true;
}

void snug_board_on_receive(void (*receive)(char byte))
{
    on_receive = receive;
    UART_CTRL = CTRL_TX | CTRL_RX | CTRL_RX_INTERRUPT;
    snug_enable_irq(UART_RX_IRQ);
}

uint32_t snug_board_count(void)
{
    return ~TIMER_VALUE(COUNTER);
}

uint32_t snug_board_count_hz(void)
{
    return CLOCK_HZ;
}

void snug_board_set_alarm(uint32_t counts, snug_board_handler *alarm)
{
    const uint32_t state = snug_port_mask();

    TIMER_CTRL(ALARM) = 0;
    TIMER_INTCLEAR(ALARM) = 1;
    snug_unpend_irq(ALARM_IRQ);
    on_alarm = alarm;
    if (alarm) {
        TIMER_RELOAD(ALARM) = UINT32_MAX;
        TIMER_VALUE(ALARM) = counts ? counts : 1;
        TIMER_CTRL(ALARM) = TIMER_ENABLE | TIMER_INTERRUPT;
    }
    snug_port_restore(state);
}

void snug_board_interrupt(uint32_t cause)
{
    if (cause == ALARM_IRQ) {
        snug_board_handler *const alarm = on_alarm;

        snug_board_set_alarm(0, NULL);
        alarm();
    } else if (cause == UART_RX_IRQ) {
        UART_INTCLEAR = INT_RX;
        while (UART_STATE & STATE_RX_FULL) {
            on_receive((char)UART_DATA);
        }
    } else {
        snug_board_other_interrupt(cause);
    }
}
