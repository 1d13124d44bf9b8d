/* STM32F405 and F407 at 168 MHz. TIM2 counts and TIM5 is the alarm. Registers: ST's stm32f407xx.h.
 *
 * The Discovery has an 8 MHz crystal, and USART2 on PA2 and PA3. QEMU's Netduino has no clock tree
 * and no pins, uses USART1, and runs its timers at 1 GHz. */
#include "board.h"
#include "cortex-m/startup.h"
#include "snug_port.h"

#ifdef SNUG_BOARD_REAL
enum { IS_SILICON = 1, USART = 0x40004400, USART_IRQ = 38, TIMER_HZ = 84000000, DIVIDER = 4 };
#else
enum { IS_SILICON = 0, USART = 0x40011000, USART_IRQ = 37, TIMER_HZ = 1000000000, DIVIDER = 40 };
#endif
enum { CORE_HZ = 168000000, APB1_HZ = CORE_HZ / 4, BAUD = 115200 };

#define RCC_CR SNUG_REGISTER(0x40023800)
#define RCC_PLLCFGR SNUG_REGISTER(0x40023804)
#define RCC_CFGR SNUG_REGISTER(0x40023808)
#define RCC_AHB1ENR SNUG_REGISTER(0x40023830)
#define RCC_APB1ENR SNUG_REGISTER(0x40023840)
#define FLASH_ACR SNUG_REGISTER(0x40023C00)
enum { CR_HSEON = 1 << 16, CR_HSERDY = 1 << 17, CR_PLLON = 1 << 24, CR_PLLRDY = 1 << 25 };
/* From the crystal: 8 MHz / M * N / P, with M = 4, N = 168 and P = 2; Q = 7 gives USB's 48 MHz. */
enum { PLL_FIELDS = 0x0F437FFF, PLL_168_MHZ = 4 | 168 << 6 | 0 << 16 | 1 << 22 | 7 << 24 };
enum { CFGR_APB1_BY_4 = 5 << 10, CFGR_APB2_BY_2 = 4 << 13 };
enum { CFGR_SW_PLL = 2, CFGR_SWS = 3 << 2, CFGR_SWS_PLL = 2 << 2 };
enum { ACR_LATENCY = 7, ACR_5_WAITS = 5, ACR_CACHES = 3 << 9 };
enum { AHB1_GPIOA = 1 << 0, AHB1_CCM = 1 << 20 };
enum { APB1_TIM2 = 1 << 0, APB1_TIM5 = 1 << 3, APB1_USART2 = 1 << 17 };

#define GPIOA_MODER SNUG_REGISTER(0x40020000)
#define GPIOA_PUPDR SNUG_REGISTER(0x4002000C)
#define GPIOA_AFRL SNUG_REGISTER(0x40020020)
enum { PA2_PA3_ALTERNATE = 0xA << 4, PA3_PULLED_UP = 1 << 6, PA2_PA3_AF7 = 0x77 << 8 };

#define USART_SR SNUG_REGISTER(USART + 0x00)
#define USART_DR SNUG_REGISTER(USART + 0x04)
#define USART_BRR SNUG_REGISTER(USART + 0x08)
#define USART_CR1 SNUG_REGISTER(USART + 0x0C)
enum { SR_ORE = 1 << 3, SR_RXNE = 1 << 5, SR_TXE = 1 << 7 };
enum { CR1_RE = 1 << 2, CR1_TE = 1 << 3, CR1_RXNEIE = 1 << 5, CR1_UE = 1 << 13 };

#define TIM_CR1(timer) SNUG_REGISTER((timer) + 0x00)
#define TIM_DIER(timer) SNUG_REGISTER((timer) + 0x0C)
#define TIM_SR(timer) SNUG_REGISTER((timer) + 0x10)
#define TIM_EGR(timer) SNUG_REGISTER((timer) + 0x14)
#define TIM_CNT(timer) SNUG_REGISTER((timer) + 0x24)
#define TIM_PSC(timer) SNUG_REGISTER((timer) + 0x28)
#define TIM_ARR(timer) SNUG_REGISTER((timer) + 0x2C)
enum { TIM2 = 0x40000000, TIM3 = 0x40000400, TIM5 = 0x40000C00, TIM5_IRQ = 50 };
enum { CR1_CEN = 1, DIER_UIE = 1, SR_UIF = 1, EGR_UG = 1 };

const uint32_t snug_board_core_hz = CORE_HZ;

static void (*volatile on_receive)(char byte);
static snug_board_handler *volatile on_alarm;

static void wait_for(const volatile uint32_t *status, uint32_t field, uint32_t value)
{
    while ((*status & field) != value) {
    }
}

static void start_clocks_and_pins(void)
{
    RCC_CR |= CR_HSEON;
    wait_for(&RCC_CR, CR_HSERDY, CR_HSERDY);
    RCC_PLLCFGR = (RCC_PLLCFGR & ~(uint32_t)PLL_FIELDS) | PLL_168_MHZ;
    RCC_CR |= CR_PLLON;
    wait_for(&RCC_CR, CR_PLLRDY, CR_PLLRDY);
    /* Flash and the buses slow down before the core speeds up. */
    FLASH_ACR = ACR_5_WAITS | ACR_CACHES;
    wait_for(&FLASH_ACR, ACR_LATENCY, ACR_5_WAITS);
    RCC_CFGR = CFGR_APB1_BY_4 | CFGR_APB2_BY_2;
    RCC_CFGR |= CFGR_SW_PLL;
    wait_for(&RCC_CFGR, CFGR_SWS, CFGR_SWS_PLL);

    RCC_AHB1ENR |= AHB1_GPIOA | AHB1_CCM;
    RCC_APB1ENR |= APB1_TIM2 | APB1_TIM5 | APB1_USART2;
    (void)RCC_APB1ENR; /* a clock takes two cycles to arrive */
    GPIOA_AFRL |= PA2_PA3_AF7;
    GPIOA_PUPDR |= PA3_PULLED_UP;
    GPIOA_MODER |= PA2_PA3_ALTERNATE;
}

static void prepare_timer(uint32_t timer)
{
    TIM_PSC(timer) = DIVIDER - 1;
    TIM_ARR(timer) = UINT32_MAX;
    TIM_EGR(timer) = EGR_UG; /* loads the prescaler */
    TIM_SR(timer) = 0;
}

void snug_board_init(void)
{
    if (IS_SILICON) {
        start_clocks_and_pins();
    }
    USART_BRR = (APB1_HZ + BAUD / 2) / BAUD;
    USART_CR1 = CR1_UE | CR1_TE;

    prepare_timer(TIM2);
    prepare_timer(TIM5);
    TIM_CR1(TIM2) = CR1_CEN;
    if (!IS_SILICON) {
        /* QEMU interrupts ARR counts after a write to ARR, plus the time at which the counter was
         * zero. Make that time the reset, which the untouched TIM3 still counts from. */
        TIM_CNT(TIM5) = TIM_CNT(TIM3) / DIVIDER;
    }
    snug_enable_irq(TIM5_IRQ);
}

bool snug_board_try_put(char byte)
{
    if (!(USART_SR & SR_TXE)) {
        return false;
    }
    USART_DR = (uint8_t)byte;
    return true;
}

void snug_board_on_receive(void (*receive)(char byte))
{
    on_receive = receive;
    USART_CR1 = CR1_UE | CR1_TE | CR1_RE | CR1_RXNEIE;
    snug_enable_irq(USART_IRQ);
}

uint32_t snug_board_count(void)
{
    return TIM_CNT(TIM2);
}

uint32_t snug_board_count_hz(void)
{
    return TIMER_HZ / DIVIDER;
}

void snug_board_set_alarm(uint32_t counts, snug_board_handler *alarm)
{
    const uint32_t state = snug_port_mask();

    TIM_CR1(TIM5) = 0;
    TIM_ARR(TIM5) = UINT32_MAX;
    if (IS_SILICON) {
        TIM_CNT(TIM5) = 0;
    }
    TIM_SR(TIM5) = 0;
    (void)TIM_SR(TIM5); /* waits for that write, or the interrupt would pend again */
    snug_unpend_irq(TIM5_IRQ);
    on_alarm = alarm;
    if (alarm) {
        /* The counter must not run past ARR on silicon, nor expire while disabled in QEMU. */
        TIM_DIER(TIM5) = DIER_UIE;
        TIM_CR1(TIM5) = IS_SILICON ? 0 : CR1_CEN;
        TIM_ARR(TIM5) = counts ? counts : 1;
        TIM_CR1(TIM5) = CR1_CEN;
    }
    snug_port_restore(state);
}

void snug_board_interrupt(uint32_t cause)
{
    if (cause == TIM5_IRQ) {
        if (TIM_SR(TIM5) & SR_UIF) {
            snug_board_handler *const alarm = on_alarm;

            snug_board_set_alarm(0, NULL);
            alarm();
        }
    } else if (cause == USART_IRQ) {
        /* An overrun interrupts too, until the data register is read. */
        for (uint32_t status = USART_SR; status & (SR_RXNE | SR_ORE); status = USART_SR) {
            const char byte = (char)USART_DR;

            if (status & SR_RXNE) {
                on_receive(byte);
            }
        }
    } else {
        snug_board_other_interrupt(cause);
    }
}
