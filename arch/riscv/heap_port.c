/* The heap's entry for RV32; see snug_port.h. */
#include "snug_port.h"

#ifdef SNUG_PORT_RISCV

#ifdef __riscv_flen
#error "the RV32 port does not save floating-point registers; build with -march=rv32imac or less"
#endif

volatile uint32_t snug_riscv_trap_depth;

__attribute__((noreturn)) void snug_panic(const char *what, const void *where);

void snug_port_second_core(void)
{
    snug_panic("a second core used the heap: keep all its calls to SNUG_RISCV_HART", NULL);
}

/* The compiler sees no call in a naked function, so it assumes that `work` changes any memory
 * and every register that a call may. */
__attribute__((naked, noinline)) void *snug_port_enter(__attribute__((unused)) uintptr_t a,
                                                       __attribute__((unused)) uintptr_t b,
                                                       __attribute__((unused)) snug_port_work *work)
{
    __asm__ volatile("addi sp, sp, -64\n"
                     "sw ra, 12(sp)\n"
                     ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11\n"
                     "sw s\\n, 16+4*\\n(sp)\n"
                     ".endr\n"
                     "mv t0, a2\n"
                     "addi a2, sp, 16\n"
                     "jalr t0\n"
                     "lw ra, 12(sp)\n"
                     "addi sp, sp, 64\n"
                     "ret\n");
}

#include "barrier.c" /* NOLINT(bugprone-suspicious-include): one unit for the port */

#endif
