/* Task switches, stack guards and faults on RV32 in machine mode, with user mode and a PMP.
 *
 * Every interrupt saves a whole context on the interrupted stack, and runs its handler on the
 * stack of `main`, below whatever `main` has there. Interrupts do not nest.
 *
 * An unlocked PMP entry does not bind machine mode. So tasks run with mstatus.MPRV set, which has
 * their loads and stores checked as mstatus.MPP says (privileged manual, "Memory Privilege in
 * mstatus"): user mode after each mret, machine mode within a trap. */
#include "exception_hook.h"
#include "reservation.h"
#include "snug_kernel.h"
#include "snug_scheduler.h"

#ifdef __riscv_flen
#error "The RV32 kernel does not save floating-point registers; build it for rv32imac"
#endif

/* gp and tp are the same in every task, unless a switch hook changes tp. */
struct context {
    uint32_t padding[3];
    uint32_t pc;
    uint32_t ra;
    uint32_t x5_to_x31[27];
};

_Static_assert(sizeof(struct context) == SNUG_PORT_CONTEXT_BYTES, "as snug_port_trap lays it out");

enum {
    A0 = 10 - 5,
    MSTATUS_MPP = 3 << 11,
    MSTATUS_MPRV = 1 << 17,
    MIE_SOFTWARE = 1 << 3,
    CAUSE_NUMBER = 0xFF,
    CAUSE_SOFTWARE_INTERRUPT = 3,
    CAUSE_LOAD_ACCESS = 5,
    CAUSE_STORE_ACCESS = 7,
    /* Entry 1, from entry 0's address to its own, may be read. Entry 2 allows everything else. */
    PMP_GUARD = 0x09 << 8,
    PMP_THE_REST = 0x1F << 16,
};

#define WRITE_CSR(operation, name, value) \
    __asm__ volatile(operation " " name ", %0" : : "r"(value) : "memory")

/* From the linker script. */
extern const char main_stack_bottom[] __asm__("__StackLimit");
extern const char main_stack_top[] __asm__("__StackTop");

void snug_board_interrupt(uint32_t mcause);

/* Where handlers run: the saved context of `main`, or NULL while that is the running task. */
__attribute__((used)) void *snug_port_handler_stack;

__attribute__((used)) void *snug_port_interrupt(void *context, uint32_t cause);
void *snug_port_interrupt(void *context, uint32_t cause)
{
    snug_riscv_trap_depth++;
    if ((cause & CAUSE_NUMBER) != CAUSE_SOFTWARE_INTERRUPT) {
        snug_board_interrupt(cause);
    }
    if (SNUG_RISCV_MSIP) {
        void *const main_context = snug_port_handler_stack ? snug_port_handler_stack : context;

        SNUG_RISCV_MSIP = 0;
        context = snug_kernel_switch(context);
        snug_port_handler_stack = context == main_context ? NULL : main_context;
    }
    snug_riscv_trap_depth--;
    return context;
}

__attribute__((used, noreturn)) void snug_port_fault(const void *stack_pointer, uint32_t cause,
                                                     uintptr_t pc, uintptr_t address);
void snug_port_fault(const void *stack_pointer, uint32_t cause, uintptr_t pc, uintptr_t address)
{
    const uintptr_t below_limit = (uintptr_t)snug_task_current()->stack_limit - 1 - address;
    const bool in_handler = snug_port_in_interrupt();
    const char *what = "bad instruction or operand";

    if (cause == CAUSE_STORE_ACCESS && below_limit < SNUG_STACK_GUARD_BYTES) {
        what = snug_stack_overflow;
    } else if (cause == CAUSE_LOAD_ACCESS || cause == CAUSE_STORE_ACCESS) {
        what = "bad memory access";
    }
    snug_kernel_trap(what, pc, in_handler ? NULL : stack_pointer, in_handler);
}

#define EACH_SAVED(operation)                                                           \
    operation " ra, 16(sp)\n"                                                           \
              ".irp n,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27," \
              "28,29,30,31\n" operation " x\\n, 4 * \\n(sp)\n"                          \
              ".endr\n"

/* clang-format off */
__attribute__((naked, aligned(4))) static void snug_port_trap(void)
{
    __asm__(/* A fault saves nothing, for the stack may be what is wrong. */
            "csrw mscratch, t0\n"
            "csrr t0, mcause\n"
            "bgez t0, 2f\n"
            "csrr t0, mscratch\n"
            "addi sp, sp, -128\n"
            EACH_SAVED("sw")
            "csrr t0, mepc\n"
            "sw t0, 12(sp)\n"
            "mv a0, sp\n"
            "csrr a1, mcause\n"
            "lw t0, snug_port_handler_stack\n"
            "beqz t0, 1f\n"
            "mv sp, t0\n"
            "1: call snug_port_interrupt\n"
            "mv sp, a0\n"
            SNUG_RISCV_DROP_RESERVATION("sp") /* on the padding */
            "lw t0, 12(sp)\n"
            "csrw mepc, t0\n"
            EACH_SAVED("lw")
            "addi sp, sp, 128\n"
            "mret\n"
            "2:\n"
            SNUG_RISCV_CALL_EXCEPTION_HOOK
            "mv a0, sp\n"
            "csrr a1, mcause\n"
            "csrr a2, mepc\n"
            "csrr a3, mtval\n"
            "lw t0, snug_port_handler_stack\n"
            "beqz t0, 3f\n"
            "mv sp, t0\n"
            /* If the main stack is what ran out, take it afresh. */
            "3: la t0, __StackLimit + 384\n"
            "bgtu sp, t0, 4f\n"
            "la sp, __StackTop\n"
            "4: call snug_port_fault\n");
}
/* clang-format on */

void snug_port_activate(const struct snug_task *task)
{
    const uintptr_t limit = (uintptr_t)task->stack_limit;

    WRITE_CSR("csrw", "pmpaddr0", (limit - SNUG_STACK_GUARD_BYTES) >> 2);
    WRITE_CSR("csrw", "pmpaddr1", limit >> 2);
    /* The same value again: QEMU drops the rights that it has cached only on this write. */
    WRITE_CSR("csrs", "pmpcfg0", PMP_GUARD);
}

struct snug_span snug_port_adopt_main(void)
{
    const uint32_t state = snug_port_mask();

    WRITE_CSR("csrw", "pmpaddr0", 0);
    WRITE_CSR("csrw", "pmpaddr1", 1);
    /* The barrier of slices takes entry 2 over, and allows the rest by a later one. */
    if (!snug_riscv_exception_hook.entry) {
        WRITE_CSR("csrw", "pmpaddr2", UINT32_MAX);
        WRITE_CSR("csrw", "pmpcfg0", PMP_GUARD | PMP_THE_REST);
    }
    WRITE_CSR("csrc", "mstatus", MSTATUS_MPP);
    WRITE_CSR("csrs", "mstatus", MSTATUS_MPRV);
    WRITE_CSR("csrw", "mtvec", snug_port_trap);
    WRITE_CSR("csrs", "mie", MIE_SOFTWARE);
    snug_port_restore(state);
    return (struct snug_span){main_stack_bottom, main_stack_top};
}

void snug_port_release_stack(const struct snug_task *task)
{
    (void)task;
}

void *snug_port_first_context(const struct snug_task *task, void (*entry)(void *), void *argument)
{
    struct context *const context = (struct context *)task->stack_top - 1;

    *context = (struct context){.pc = (uint32_t)entry, .ra = (uint32_t)snug_task_exit};
    context->x5_to_x31[A0] = (uint32_t)argument;
    return context;
}

void snug_port_describe_context(const void *context, struct snug_task_view *view)
{
    const struct context *const saved = context;

    view->registers = (struct snug_span){&saved->ra, saved + 1};
    view->stack_pointer = saved + 1;
}
