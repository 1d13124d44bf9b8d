/* Reset, traps and exit of RV32 in machine mode. A kernel installs a trap entry of its own. */
#include "startup.h"

#include "board.h"
#include "snug_port.h"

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

    __asm__ volatile("csrr %0, mcause" : "=r"(cause));
    snug_riscv_trap_depth++;
    snug_board_interrupt(cause);
    snug_riscv_trap_depth--;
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
                     "1:\n\t"
                     "la sp, __StackTop\n\t"
                     "mv a0, t0\n\t"
                     "csrr a1, mepc\n\t"
                     "tail snug_riscv_exception");
}

/* Kept for the C library's glue, which may join the link after link-time optimisation. */
__attribute__((used)) void snug_board_exit(int status)
{
    (void)snug_port_mask();
#ifdef SNUG_BOARD_REAL
    (void)status;
#else
    /* Semihosting's SYS_EXIT_EXTENDED, with the reason ADP_Stopped_ApplicationExit. The three
     * instructions must be uncompressed, and within one page. */
    const uint32_t block[] = {0x20026, (uint32_t)status};
    register uint32_t operation __asm__("a0") = 0x20;
    register const uint32_t *argument __asm__("a1") = block;

    __asm__ volatile(".balign 16\n\t"
                     ".option push\n\t"
                     ".option norvc\n\t"
                     "slli zero, zero, 0x1f\n\t"
                     "ebreak\n\t"
                     "srai zero, zero, 7\n\t"
                     ".option pop"
                     : "+r"(operation)
                     : "r"(argument)
                     : "memory");
#endif
    for (;;) {
        __asm__ volatile("wfi");
    }
}
