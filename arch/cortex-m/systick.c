/* The tick of a board whose core has SysTick (Armv7-M manual, B3.3). */
#include "board.h"
#include "snug_port.h"
#include "startup.h"

#define SYST_CSR SNUG_REGISTER(0xE000E010U)
#define SYST_RVR SNUG_REGISTER(0xE000E014U)
#define SYST_CVR SNUG_REGISTER(0xE000E018U)

enum {
    CSR_ENABLE = 1,
    CSR_TICKINT = 2,
    CSR_CORE_CLOCK = 4,
    COUNTER_BITS = 24
};

static snug_board_handler *volatile on_tick;

/* A slow tick is longer than the counter, and takes several of its periods. */
static volatile uint32_t periods_per_tick, periods_left;

void snug_board_start_tick(uint32_t hz, snug_board_handler *tick)
{
    const uint32_t cycles = snug_board_core_hz / hz;
    const uint32_t state = snug_port_mask();

    on_tick = tick;
    periods_per_tick = (cycles >> COUNTER_BITS) + 1;
    periods_left = periods_per_tick;
    SYST_CSR = CSR_CORE_CLOCK;
    SYST_RVR = cycles / periods_per_tick - 1;
    SYST_CVR = 0;
    SYST_CSR = CSR_ENABLE | CSR_TICKINT | CSR_CORE_CLOCK;
    snug_port_restore(state);
}

void SysTick_Handler(void)
{
    if (--periods_left == 0) {
        periods_left = periods_per_tick;
        on_tick();
    }
}
