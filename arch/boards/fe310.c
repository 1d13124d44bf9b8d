/* SiFive's FE310, straight from its 16 MHz crystal, with UART0 on GPIO 16 and 17.
 * Registers: SiFive's metal-platform.h and its Freedom Metal drivers. */
#include "board.h"
#include "riscv/startup.h"

/* LR and SC trap in this chip's only RAM, and a C library built for rv32imac uses them. */
#ifdef __riscv_atomic
#error "The FE310 traps LR and SC: build for -march=rv32imc, with fe310_atomics.c"
#endif

#ifdef SNUG_BOARD_REAL
enum { MTIME_HZ = 32768 };
#else
enum { MTIME_HZ = 10000000 };
#endif
enum { CORE_HZ = 16000000, BAUD = 115200 };

#define PRCI_HFROSCCFG SNUG_REGISTER(0x10008000)
#define PRCI_HFXOSCCFG SNUG_REGISTER(0x10008004)
#define PRCI_PLLCFG SNUG_REGISTER(0x10008008)
#define PRCI_PLLOUTDIV SNUG_REGISTER(0x1000800C)
#define OSCILLATOR_ENABLE 0x40000000U
#define OSCILLATOR_READY 0x80000000U
enum { PLL_SEL = 1 << 16, PLL_REFSEL = 1 << 17, PLL_BYPASS = 1 << 18, PLL_DIVIDE_BY_1 = 1 << 8 };

#define GPIO_IOF_EN SNUG_REGISTER(0x10012038)
#define GPIO_IOF_SEL SNUG_REGISTER(0x1001203C)
#define UART_PINS 0x30000U

#define UART_TXDATA SNUG_REGISTER(0x10013000)
#define UART_RXDATA SNUG_REGISTER(0x10013004)
#define UART_TXCTRL SNUG_REGISTER(0x10013008)
#define UART_RXCTRL SNUG_REGISTER(0x1001300C)
#define UART_IE SNUG_REGISTER(0x10013010)
#define UART_DIV SNUG_REGISTER(0x10013018)
#define TX_FULL 0x80000000U
#define RX_EMPTY 0x80000000U
enum { UART_SOURCE = 3, CTRL_ENABLE = 1, IE_RX = 2 };

static void (*volatile on_receive)(char byte);

static void start_oscillator(volatile uint32_t *configuration)
{
    *configuration |= OSCILLATOR_ENABLE;
    while (!(*configuration & OSCILLATOR_READY)) {
    }
}

void snug_board_init(void)
{
    /* The boot loader may have chosen any clock. Run from the ring while the PLL's path changes. */
    start_oscillator(&PRCI_HFROSCCFG);
    PRCI_PLLCFG &= ~(uint32_t)PLL_SEL;
    start_oscillator(&PRCI_HFXOSCCFG);
    PRCI_PLLCFG |= PLL_REFSEL | PLL_BYPASS;
    PRCI_PLLOUTDIV = PLL_DIVIDE_BY_1;
    PRCI_PLLCFG |= PLL_SEL;

    UART_IE = 0;
    UART_DIV = (CORE_HZ + BAUD / 2) / BAUD - 1;
    UART_TXCTRL = CTRL_ENABLE;
    GPIO_IOF_SEL &= ~UART_PINS;
    GPIO_IOF_EN |= UART_PINS;
    snug_riscv_start_interrupts();
}

bool snug_board_try_put(char byte)
{
    if (UART_TXDATA & TX_FULL) {
        return false;
    }
    UART_TXDATA = (uint8_t)byte;
    return true;
}

void snug_board_on_receive(void (*receive)(char byte))
{
    on_receive = receive;
    snug_enable_irq(UART_SOURCE);
    UART_RXCTRL = CTRL_ENABLE;
    UART_IE = IE_RX;
}

uint32_t snug_board_count_hz(void)
{
    return MTIME_HZ;
}

void snug_board_external_interrupt(uint32_t source)
{
    if (source == UART_SOURCE) {
        for (uint32_t data = UART_RXDATA; !(data & RX_EMPTY); data = UART_RXDATA) {
            on_receive((char)data);
        }
    } else {
        snug_board_other_interrupt(source);
    }
}
