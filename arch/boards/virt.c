/* QEMU's RISC-V virt machine, with its 16550 UART. */
#include "board.h"
#include "riscv/startup.h"

#define UART(offset) (*(volatile uint8_t *)(0x10000000U + (offset)))
#define UART_DATA UART(0)
#define UART_IER UART(1)
#define UART_LCR UART(3)
#define UART_LSR UART(5)
enum { UART_SOURCE = 10, IER_RX = 1, LCR_8N1 = 3, LSR_RX_READY = 1, LSR_TX_EMPTY = 1 << 5 };

/* PMP entry 8, locked so that it binds machine mode, forbids the 64 KiB below the main stack. */
enum { GUARD_BYTES = 64 * 1024, PMP_LOCKED_NAPOT = 0x98 };
extern char __StackLimit[];

static void (*volatile on_receive)(char byte);

void snug_board_init(void)
{
    const uintptr_t guard = ((uintptr_t)__StackLimit - GUARD_BYTES) / 4 | (GUARD_BYTES / 8 - 1);

    __asm__ volatile("csrw pmpaddr8, %0\n\tcsrw pmpcfg2, %1" : : "r"(guard), "r"(PMP_LOCKED_NAPOT));
    UART_LCR = LCR_8N1;
    snug_riscv_start_interrupts();
}

bool snug_board_try_put(char byte)
{
    if (!(UART_LSR & LSR_TX_EMPTY)) {
        return false;
    }
    UART_DATA = (uint8_t)byte;
    return true;
}

void snug_board_on_receive(void (*receive)(char byte))
{
    on_receive = receive;
    snug_enable_irq(UART_SOURCE);
    UART_IER = IER_RX;
}

uint32_t snug_board_count_hz(void)
{
    return 10000000;
}

void snug_board_external_interrupt(uint32_t source)
{
    if (source == UART_SOURCE) {
        while (UART_LSR & LSR_RX_READY) {
            on_receive((char)UART_DATA);
        }
    } else {
        snug_board_other_interrupt(source);
    }
}
