/* Reset, traps and exit of RV32 in machine mode. A kernel installs a trap entry of its own. */
#include "startup.h"

#include "board.h"
#include "exception_hook.h"
#include "reservation.h"
#include "snug_port.h"

__attribute__((used)) volatile struct snug_exception_hook snug_riscv_exception_hook;

/* A boot loader may have left interrupts on. */
__attribute__((naked, used, section(".vectors"))) void Reset_Handler(void)
{
    __asm__ volatile("csrci mstatus, 8\n\t"
                     "la sp, __StackTop\n\t"
                     "la t0, snug_riscv_trap\n\t"
                     "csrw mtvec, t0\n\t"
                     "tail snug_start");
}

__attribute__((interrupt("machine"), used)) void snug_riscv_interrupt(void)
{
    uint32_t cause;
    uint32_t scratch;

    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    snug_riscv_trap_depth++;
    snug_board_interrupt(cause);
    snug_riscv_trap_depth--;
    __asm__ volatile(SNUG_RISCV_DROP_RESERVATION("%0") : : "r"(&scratch) : "memory");
}

__attribute__((used)) void snug_riscv_exception(uint32_t cause, uint32_t pc)
{
    snug_board_fault("exception", cause, pc);
}

/* An exception takes the stack afresh, since the stack may be what is wrong. */
__attribute__((naked, used, aligned(4))) void snug_riscv_trap(void)
{
    __asm__ volatile("csrw mscratch, t0\n\t"
                     "csrr t0, mcause\n\t"
                     "bgez t0, 1f\n\t"
                     "csrr t0, mscratch\n\t"
                     "j snug_riscv_interrupt\n"
                     "1:\n\t" SNUG_RISCV_CALL_EXCEPTION_HOOK "la sp, __StackTop\n\t"
                     "csrr a0, mcause\n\t"
                     "csrr a1, mepc\n\t"
                     "tail snug_riscv_exception");
}

/* The three instructions must be uncompressed, and within one page. */
void snug_semihost(uint32_t operation, const void *argument)
{
    register uint32_t a0 __asm__("a0") = operation;
    register const void *a1 __asm__("a1") = argument;

    __asm__ volatile(".balign 16\n\t"
                     ".option push\n\t"
                     ".option norvc\n\t"
                     "slli zero, zero, 0x1f\n\t"
                     "ebreak\n\t"
                     "srai zero, zero, 7\n\t"
                     ".option pop"
                     : "+r"(a0)
                     : "r"(a1)
                     : "memory");
}
