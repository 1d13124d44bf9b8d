/* nRF51 and nRF52, which have the same UART0 and TIMER0. Registers: Nordic's nrf51.h, nrf52840.h.
 * TIMER0 gives the tick too: the nRF51 has no SysTick, and the nRF52's stops while it sleeps. */
#include "board.h"
#include "cortex-m/startup.h"
#include "deadlines.h"
#include "nrf_revisions.h"
#include "snug_port.h"

#define CLOCK_HFCLKSTART SNUG_REGISTER(0x40000000)
#define CLOCK_HFCLKSTARTED SNUG_REGISTER(0x40000100)

#define GPIO_OUTSET SNUG_REGISTER(0x50000508)
#define GPIO_PIN_CNF(pin) SNUG_REGISTER(0x50000700 + 4 * (pin))
enum { PIN_OUTPUT = 3, PIN_INPUT_PULLED_UP = 3 << 2 };

#define UART_STARTRX SNUG_REGISTER(0x40002000)
#define UART_STARTTX SNUG_REGISTER(0x40002008)
#define UART_RXDRDY SNUG_REGISTER(0x40002108)
#define UART_TXDRDY SNUG_REGISTER(0x4000211C)
#define UART_INTENSET SNUG_REGISTER(0x40002304)
#define UART_ENABLE SNUG_REGISTER(0x40002500)
#define UART_PSELTXD SNUG_REGISTER(0x4000250C)
#define UART_PSELRXD SNUG_REGISTER(0x40002514)
#define UART_RXD SNUG_REGISTER(0x40002518)
#define UART_TXD SNUG_REGISTER(0x4000251C)
#define UART_BAUDRATE SNUG_REGISTER(0x40002524)
enum { UART_IRQ = 2, UART_ENABLED = 4, INT_RXDRDY = 1 << 2, BAUD_115200 = 0x01D7E000 };

#define TIMER_START SNUG_REGISTER(0x40008000)
#define TIMER_CAPTURE1 SNUG_REGISTER(0x40008044)
#define TIMER_COMPARE0 SNUG_REGISTER(0x40008140)
#define TIMER_INTENSET SNUG_REGISTER(0x40008304)
#define TIMER_BITMODE SNUG_REGISTER(0x40008508)
#define TIMER_PRESCALER SNUG_REGISTER(0x40008510)
#define TIMER_CC0 SNUG_REGISTER(0x40008540)
#define TIMER_CC1 SNUG_REGISTER(0x40008544)
enum { TIMER_IRQ = 8, TIMER_HZ = 16000000, BITMODE_32 = 3, INT_COMPARE0 = 1 << 16 };

static void (*volatile on_receive)(char byte);
static bool has_sent;

void snug_board_init(void)
{
#ifdef SNUG_NRF51
    snug_nrf51_power_peripherals();
#else
    snug_nrf52840_open_debug_port();
#endif
    /* The internal oscillator is too rough for a UART, so start the crystal. */
    CLOCK_HFCLKSTARTED = 0;
    CLOCK_HFCLKSTART = 1;
    while (!CLOCK_HFCLKSTARTED) {
    }

    GPIO_OUTSET = 1U << SNUG_UART_TX_PIN;
    GPIO_PIN_CNF(SNUG_UART_TX_PIN) = PIN_OUTPUT;
    GPIO_PIN_CNF(SNUG_UART_RX_PIN) = PIN_INPUT_PULLED_UP;
    UART_PSELTXD = SNUG_UART_TX_PIN;
    UART_PSELRXD = SNUG_UART_RX_PIN;
    UART_BAUDRATE = BAUD_115200;
    UART_ENABLE = UART_ENABLED;
    UART_STARTTX = 1;

    TIMER_BITMODE = BITMODE_32;
    TIMER_PRESCALER = 0;
    TIMER_INTENSET = INT_COMPARE0;
    TIMER_START = 1;
    snug_enable_irq(TIMER_IRQ);
}

bool snug_board_try_put(char byte)
{
    if (has_sent && !UART_TXDRDY) {
        return false;
    }
    has_sent = true;
    UART_TXDRDY = 0;
    UART_TXD = (uint8_t)byte;
    return true;
}

void snug_board_on_receive(void (*receive)(char byte))
{
    on_receive = receive;
    UART_INTENSET = INT_RXDRDY;
    UART_STARTRX = 1;
    snug_enable_irq(UART_IRQ);
}

/* An interrupt between these two lines only makes the answer later. */
uint32_t snug_board_count(void)
{
    TIMER_CAPTURE1 = 1;
    return TIMER_CC1;
}

uint32_t snug_board_count_hz(void)
{
    return TIMER_HZ;
}

void snug_board_wake_at(uint32_t count)
{
    TIMER_CC0 = count;
    /* The comparator matches only on equality. */
    if ((int32_t)(count - snug_board_count()) <= 0) {
        snug_pend_irq(TIMER_IRQ);
    }
}

void snug_board_interrupt(uint32_t cause)
{
    if (cause == TIMER_IRQ) {
        TIMER_COMPARE0 = 0;
        snug_deadlines_serve();
    } else if (cause == UART_IRQ) {
        while (UART_RXDRDY) {
            /* Clear first: reading RXD may raise the event for the next byte. */
            UART_RXDRDY = 0;
            on_receive((char)UART_RXD);
        }
    } else {
        snug_board_other_interrupt(cause);
    }
}
