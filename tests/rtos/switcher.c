#include "switcher.h"

#include <string.h>

#define ICSR (*(volatile uint32_t *)0xE000ED04U)
#define SYSTICK ((volatile uint32_t *)0xE000E010U) /* control, reload, count */
#define SHPR3 (*(volatile uint32_t *)0xE000ED20U)

enum {
    R0 = SWITCHER_SAVED_WORDS,
    PC = R0 + 6,
    XPSR,
    CONTEXT_WORDS
};

uint32_t *switcher_first_context(void *top, uintptr_t entry, uintptr_t argument)
{
    uint32_t *const context = (uint32_t *)((uintptr_t)top & ~7U) - CONTEXT_WORDS;

    memset(context, 0, CONTEXT_WORDS * sizeof *context);
    context[R0] = argument;
    context[PC] = entry & ~1U;
    context[XPSR] = 1U << 24;
    return context;
}

void switcher_request(void)
{
    ICSR = 1U << 28;
    __asm__ volatile("dsb\n isb" : : : "memory");
}

static void (*on_tick)(void);

void SysTick_Handler(void)
{
    on_tick();
}

void switcher_start(void (*tick)(void))
{
    SHPR3 |= 0xFFU << 16;
    __asm__ volatile("cpsid i\n msr psp, %0" : : "r"(0) : "memory");
    on_tick = tick;
    SYSTICK[1] = 25000 - 1;
    SYSTICK[2] = 0;
    SYSTICK[0] = 7;
    switcher_request();
    __asm__ volatile("cpsie i" : : : "memory");
    for (;;) {
    }
}

__attribute__((naked, used)) void PendSV_Handler(void)
{
    __asm__("cpsid i\n mrs r0, psp\n cbz r0, 1f\n stmdb r0!, {r4-r11}\n"
            "1: bl switcher_choose\n"
            "ldmia r0!, {r4-r11}\n msr psp, r0\n cpsie i\n mvn lr, #2\n bx lr\n");
}
