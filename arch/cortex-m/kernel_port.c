/* Task switches, stack guards and faults on Cortex-M0, M3, M4, M7, M33 and M55.
 *
 * Tasks run on the process stack. `main` stays on the main stack, and while it is switched out the
 * handlers run below its saved context. The switch is PendSV, at the lowest priority, and masks
 * nothing. A saved context, from its stack pointer up:
 *
 *   | struct switch_frame | s16-s31 | struct exception_frame | s0-s15, FPSCR, VPR | aligner |
 *
 * The floating-point parts are there only if the task has used that unit. */
#include "snug_kernel.h"
#include "snug_scheduler.h"

struct switch_frame {
    uint32_t padding, exc_return;
    uint32_t r4_to_r11[8];
};

struct exception_frame {
    uint32_t r0, r1, r2, r3, r12, lr, pc, xpsr;
};

_Static_assert(sizeof(struct switch_frame) == 40, "PendSV_Handler pushes ten words");

enum {
    EXC_RETURN_PROCESS_STACK = 1 << 2,
    EXC_RETURN_THREAD = 1 << 3,
    EXC_RETURN_NO_FP = 1 << 4,
    XPSR_ALIGNER = 1 << 9,
    XPSR_THUMB = 1 << 24,
    FP_HALF_WORDS = 16,
    /* MSTKERR, MLSPERR, STKERR and STKOF: the exception's frame could not be pushed. */
    CFSR_NO_FRAME = 1 << 4 | 1 << 5 | 1 << 12 | 1 << 20,
    CFSR_MMAR_VALID = 1 << 7,
    CFSR_MEMORY = 0xFF,
    CFSR_BUS = 0xFF00,
};

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define SHPR3 REGISTER(0xE000ED20U)
#define CFSR REGISTER(0xE000ED28U)
#define MMFAR REGISTER(0xE000ED34U)
#define MPU_TYPE REGISTER(0xE000ED90U)
#define MPU_CTRL REGISTER(0xE000ED94U)
#define MPU_RBAR REGISTER(0xE000ED9CU)
#define MPU_RASR REGISTER(0xE000EDA0U)

/* From the linker script. */
extern const char main_stack_bottom[] __asm__("__StackLimit");
extern const char main_stack_top[] __asm__("__StackTop");

__attribute__((unused)) static inline uintptr_t guard_of(const struct snug_task *task)
{
    return (uintptr_t)task->stack_limit - SNUG_STACK_GUARD_BYTES;
}

#if SNUG_CORTEX_M_STACK_LIMITS

static void enable_guards(void)
{
}

void snug_port_activate(const struct snug_task *task)
{
    if (task->priority > 0) {
        __asm__ volatile("msr psplim, %0" : : "r"(task->stack_limit));
    } else {
        __asm__ volatile("msr msplim, %0" : : "r"(task->stack_limit));
    }
}

#elif __ARM_ARCH_ISA_THUMB == 2

/* The highest regions win (ARMv7-M ARM, B3.5). Handlers use the main stack under every task. */
enum {
    MAIN_GUARD_REGION = 6,
    TASK_GUARD_REGION = 7,
    RBAR_VALID = 1 << 4,
    /* Never executed, read-only, normal write-back memory, enabled. */
    RASR_GUARD = 1 << 28 | 6 << 24 | 1 << 19 | 3 << 16 | 1,
    CTRL_ENABLE_OVER_DEFAULT_MAP = 5,
};

static void enable_guards(void)
{
    /* A part without the optional MPU ignores these registers, and keeps the canary. */
    if (MPU_TYPE) {
        MPU_CTRL |= CTRL_ENABLE_OVER_DEFAULT_MAP;
    }
}

void snug_port_activate(const struct snug_task *task)
{
    const uint32_t size_field = (uint32_t)__builtin_ctz(SNUG_STACK_GUARD_BYTES) - 1;

    /* `main` also takes the tasks' region, so that it never covers a stack that was given back. */
    if (task->priority == 0) {
        MPU_RBAR = guard_of(task) | RBAR_VALID | MAIN_GUARD_REGION;
        MPU_RASR = RASR_GUARD | size_field << 1;
    }
    MPU_RBAR = guard_of(task) | RBAR_VALID | TASK_GUARD_REGION;
    MPU_RASR = RASR_GUARD | size_field << 1;
    __asm__ volatile("dsb" : : : "memory");
}

#else

static void enable_guards(void)
{
}

void snug_port_activate(const struct snug_task *task)
{
    (void)task;
}

#endif

struct snug_span snug_port_adopt_main(void)
{
    SHPR3 |= 0xFFU << 16; /* PendSV's priority */
    enable_guards();
    return (struct snug_span){main_stack_bottom, main_stack_top};
}

void snug_port_release_stack(const struct snug_task *task)
{
    (void)task;
}

void *snug_port_first_context(const struct snug_task *task, void (*entry)(void *), void *argument)
{
    struct exception_frame *const exception = (struct exception_frame *)task->stack_top - 1;
    struct switch_frame *const frame = (struct switch_frame *)exception - 1;

    *exception = (struct exception_frame){
        .r0 = (uint32_t)argument,
        .lr = (uint32_t)snug_task_exit,
        .pc = (uint32_t)entry & ~1U,
        .xpsr = XPSR_THUMB,
    };
    *frame = (struct switch_frame){.exc_return = EXC_RETURN_PROCESS_STACK | EXC_RETURN_NO_FP};
    return frame;
}

/* Leaves out xPSR, which with the carry flag set reads 0x21000000: an address in RAM. */
void snug_port_describe_context(const void *context, struct snug_task_view *view)
{
    const struct switch_frame *const frame = context;
    const uint32_t *const after = (const uint32_t *)(frame + 1);
    const bool has_fp = !(frame->exc_return & EXC_RETURN_NO_FP) &&
                        (const uint32_t *)view->stack.to - after >= 2 * FP_HALF_WORDS;
    const struct exception_frame *const exception =
        (const struct exception_frame *)(after + (has_fp ? FP_HALF_WORDS : 0));

    view->registers = (struct snug_span){frame->r4_to_r11, &exception->pc};
    view->stack_pointer =
        (const uint32_t *)(exception + 1) + (!has_fp && exception->xpsr & XPSR_ALIGNER);
}

#if SNUG_CORTEX_M_FP_REGISTERS
/* The processor skips up to two words above s0-s15 and FPSCR. They are scanned with the stack, so
 * what they last held would stay alive. */
__attribute__((used)) void *snug_port_switch(struct switch_frame *frame);
void *snug_port_switch(struct switch_frame *frame)
{
    if (!(frame->exc_return & EXC_RETURN_NO_FP)) {
        struct exception_frame *const exception =
            (struct exception_frame *)((uint32_t *)(frame + 1) + FP_HALF_WORDS);
        uint32_t *const fpscr = (uint32_t *)(exception + 1) + FP_HALF_WORDS;

#ifndef __ARM_FEATURE_MVE
        fpscr[1] = 0; /* the place of VPR */
#endif
        if (exception->xpsr & XPSR_ALIGNER) {
            fpscr[2] = 0;
        }
    }
    return snug_kernel_switch(frame);
}
#define SWITCH "bl snug_port_switch\n"
#else
#define SWITCH "bl snug_kernel_switch\n"
#endif

/* With r0 the lowest address in use, SAVE pushes the switch frame and the high half of the
 * floating-point registers; touching those also makes a lazy processor store the low half.
 * On the main stack, sp is lowered first, because a handler may arrive at any time.
 * RESTORE undoes this, with the new EXC_RETURN in r3. */
#if __ARM_ARCH_ISA_THUMB == 2
#if SNUG_CORTEX_M_FP_REGISTERS
#define IF_FP(exc_return, operation) "tst " exc_return ", #16\n it eq\n" operation "\n"
#else
#define IF_FP(exc_return, operation) ""
#endif
/* clang-format off */
#define SAVE                                \
    "mov r3, lr\n"                          \
    "tst lr, #4\n"                          \
    "beq 1f\n"                              \
    "mrs r0, psp\n"                         \
    IF_FP("lr", "vstmdbeq r0!, {s16-s31}")  \
    "stmdb r0!, {r2-r11}\n"                 \
    "b 2f\n"                                \
    "1:\n"                                  \
    IF_FP("lr", "vpusheq {s16-s31}")        \
    "push {r2-r11}\n"                       \
    "mov r0, sp\n"                          \
    "2:\n"
#define RESTORE                             \
    "ldmia r0!, {r2-r11}\n"                 \
    IF_FP("r3", "vldmiaeq r0!, {s16-s31}")
#else
#define SAVE                                \
    "mov r3, lr\n"                          \
    "mrs r0, psp\n"                         \
    "subs r0, #40\n"                        \
    "lsls r1, r3, #29\n"                    \
    "bmi 1f\n"                              \
    "sub sp, #40\n"                         \
    "mov r0, sp\n"                          \
    "1:\n"                                  \
    "stmia r0!, {r2-r7}\n"                  \
    "mov r4, r8\n mov r5, r9\n mov r6, r10\n mov r7, r11\n" \
    "stmia r0!, {r4-r7}\n"                  \
    "subs r0, #40\n"
#define RESTORE                             \
    "adds r0, #24\n"                        \
    "ldmia r0!, {r4-r7}\n"                  \
    "mov r8, r4\n mov r9, r5\n mov r10, r6\n mov r11, r7\n" \
    "subs r0, #40\n"                        \
    "ldmia r0!, {r2-r7}\n"                  \
    "adds r0, #16\n"
#endif

__attribute__((naked, used)) void PendSV_Handler(void);
void PendSV_Handler(void)
{
    __asm__(".syntax unified\n"
            SAVE
            "mov r4, lr\n"
            SWITCH
            "mov r1, r4\n"
            RESTORE
            /* Only the stack and floating-point bits are the task's: the rest of EXC_RETURN
             * names the security state, which a new task cannot know. */
            "movs r2, #20\n"
            "bics r1, r2\n"
            "orrs r1, r3\n"
            "lsls r2, r1, #29\n"
            "bpl 3f\n"
            "msr psp, r0\n"
            "bx r1\n"
            "3:\n"
            "mov sp, r0\n"
            "bx r1\n");
}
/* clang-format on */

__attribute__((used, noreturn)) void snug_port_fault(const struct exception_frame *frame,
                                                     uint32_t exc_return);
void snug_port_fault(const struct exception_frame *frame, uint32_t exc_return)
{
    const bool in_handler = !(exc_return & EXC_RETURN_THREAD);
    const char *what = "hard fault";

#if __ARM_ARCH_ISA_THUMB == 2
    const uint32_t status = CFSR;
    const uintptr_t guard = guard_of(snug_task_current());

    if (status & CFSR_NO_FRAME) {
        snug_kernel_trap(snug_stack_overflow, 0, NULL, in_handler);
    }
    if ((status & CFSR_MMAR_VALID) && MMFAR - guard < SNUG_STACK_GUARD_BYTES) {
        snug_kernel_trap(snug_stack_overflow, in_handler ? 0 : frame->pc, NULL, false);
    }
    if (status & (CFSR_MEMORY | CFSR_BUS)) {
        what = "bad memory access";
    } else if (status) {
        what = "bad instruction or operand";
    }
#endif
    snug_kernel_trap(what, frame->pc, in_handler ? NULL : frame, in_handler);
}

/* The other faults are left disabled, so they all arrive here, with the MPU out of the way. */
__attribute__((naked, used)) void HardFault_Handler(void);
void HardFault_Handler(void)
{
    __asm__(".syntax unified\n"
            "mov r1, lr\n"
            "mrs r0, psp\n"
            "lsls r2, r1, #29\n"
            "bmi 1f\n"
            "mov r0, sp\n"
            "1:\n"
            /* If the main stack is what ran out, take it afresh. */
            "ldr r2, =__StackLimit + 384\n"
            "mov r3, sp\n"
            "cmp r3, r2\n"
            "bhi 2f\n"
            "ldr r2, =__StackTop\n"
            "mov sp, r2\n"
            "2:\n"
            "bl snug_port_fault\n"
            ".ltorg\n");
}
