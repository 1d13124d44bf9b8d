/* The vector table, reset and exit of every Cortex-M. Handlers have their CMSIS names, and are
 * weak. All external interrupts go to the board's snug_board_interrupt. */
#include "startup.h"

#include "board.h"
#include "core.h"

#include <stddef.h>

#define CPACR SNUG_REGISTER(0xE000ED88U)
#define CPACR_FPU_ACCESS (0xFU << 20)

enum {
    FIRST_IRQ = 16,
    FRAME_PC = 6
};

extern char __StackTop[], __StackLimit[];

static uint32_t active_exception(void)
{
    uint32_t number;

    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

void Reset_Handler(void)
{
#if SNUG_CORTEX_M_FP_REGISTERS
    CPACR |= CPACR_FPU_ACCESS;
    __asm__ volatile("dsb\n\tisb" : : : "memory");
#endif
#if SNUG_CORTEX_M_STACK_LIMITS
    __asm__ volatile("msr msplim, %0" : : "r"(__StackLimit));
#endif
    /* Volatile, so that nothing which saves floating-point registers is inlined here. */
    void (*volatile const start)(void) = snug_start;
    start();
}

/* `frame` is what the processor stacked, unless the main stack overflowed and it could not. */
__attribute__((used)) void snug_cortex_m_unexpected(const uint32_t *frame)
{
    if ((uintptr_t)frame <= (uintptr_t)__StackLimit) {
        snug_board_fault("main stack overflow, exception", active_exception(), 0);
    }
    snug_board_fault("exception", active_exception(), frame[FRAME_PC]);
}

/* Finds the stacked frame by bit 2 of EXC_RETURN. After an overflow, takes the stack afresh. */
__attribute__((naked, used)) void Default_Handler(void)
{
    __asm__ volatile(".syntax unified\n\t"
                     "mrs r0, msp\n\t"
                     "ldr r1, =__StackLimit + 128\n\t"
                     "cmp r0, r1\n\t"
                     "bhi 1f\n\t"
                     "ldr r1, =__StackTop\n\t"
                     "mov sp, r1\n"
                     "1:\n\t"
                     "mov r1, lr\n\t"
                     "lsls r1, r1, #29\n\t"
                     "bpl 2f\n\t"
                     "mrs r0, psp\n"
                     "2:\n\t"
                     "bl snug_cortex_m_unexpected\n\t"
                     ".ltorg");
}

#define REPLACEABLE __attribute__((weak, alias("Default_Handler")))
REPLACEABLE void NMI_Handler(void);
REPLACEABLE void HardFault_Handler(void);
REPLACEABLE void MemManage_Handler(void);
REPLACEABLE void BusFault_Handler(void);
REPLACEABLE void UsageFault_Handler(void);
REPLACEABLE void SecureFault_Handler(void);
REPLACEABLE void SVC_Handler(void);
REPLACEABLE void DebugMon_Handler(void);
REPLACEABLE void PendSV_Handler(void);
REPLACEABLE void SysTick_Handler(void);

static void irq(void)
{
    snug_board_interrupt(active_exception() - FIRST_IRQ);
}

#ifndef SNUG_BOARD_IRQS
#define SNUG_BOARD_IRQS 32
#endif

__extension__ __attribute__((section(".vectors"), used)) static const struct {
    const void *stack_top;
    snug_board_handler *exceptions[FIRST_IRQ - 1];
    snug_board_handler *irqs[SNUG_BOARD_IRQS];
} vectors = {
    __StackTop,
    {Reset_Handler, NMI_Handler, HardFault_Handler, MemManage_Handler, BusFault_Handler,
     UsageFault_Handler, SecureFault_Handler, NULL, NULL, NULL, SVC_Handler, DebugMon_Handler, NULL,
     PendSV_Handler, SysTick_Handler},
    {[0 ... SNUG_BOARD_IRQS - 1] = irq},
};

void snug_semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;

    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}
