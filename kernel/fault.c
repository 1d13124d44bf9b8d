/* The fault report. It trusts nothing but the UART: no heap, no C library, little stack. */
#include "board.h"
#include "kernel.h"

const char snug_stack_overflow[] = "stack overflow";

static void put_text(const char *text)
{
    for (; *text; text++) {
        snug_board_put(*text);
    }
}

static void put_address(uintptr_t address)
{
    put_text("0x");
    for (int shift = (int)sizeof address * 8 - 4; shift >= 0; shift -= 4) {
        snug_board_put("0123456789abcdef"[(address >> shift) & 0xFU]);
    }
}

__attribute__((weak)) void snug_kernel_on_fault(const struct snug_fault *fault)
{
    (void)fault;
    snug_board_exit(SNUG_FAULT_STATUS);
}

void snug_kernel_trap(const char *what, uintptr_t pc, const void *stack_pointer, bool in_interrupt)
{
    (void)snug_port_mask();

    const struct snug_task *const task = snug_kernel.current;
    const bool overflow = stack_pointer && (uintptr_t)stack_pointer < (uintptr_t)task->stack_limit;
    const struct snug_fault fault = {
        .what = overflow ? snug_stack_overflow : what,
        .task = task->name,
        .in_interrupt = in_interrupt,
        .pc = pc,
    };

    put_text("\r\nfault: ");
    put_text(fault.what);
    put_text(in_interrupt ? ", in an interrupt of task \"" : ", in task \"");
    put_text(fault.task);
    put_text("\"");
    if (pc) {
        put_text(" at ");
        put_address(pc);
    }
    put_text("\r\n");
    snug_kernel_on_fault(&fault);
}

__attribute__((noinline)) void snug_kernel_fault(const char *what)
{
    snug_kernel_trap(what, (uintptr_t)__builtin_return_address(0), NULL, snug_port_in_interrupt());
}
