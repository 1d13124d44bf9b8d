/* The barrier on RV32: the PMP, and a handler for the stores that it stops.
 *
 * An unlocked entry does not bind machine mode, so the program runs with mstatus.MPRV set, which
 * has its accesses checked as user mode's. Within a trap they are not checked. The lowest entry
 * wins:
 *
 *   0, 1  the kernel's stack guard    2-4  windows    5, 6  the cover    7 or 15  all of memory
 */
#include "exception_hook.h"
#include "snug_barrier_port.h"

#define CSR(operation, name, value) \
    __asm__ volatile(operation " " name ", %0" : : "r"(value) : "memory")

enum {
    PMP_READ_TO_HERE = 0x09,
    PMP_ALLOW_BLOCK = 0x1F,
    PMP_WINDOWS = 3,
    STATUS_PREVIOUS_MODE = 3 << 11,
    STATUS_CHECKS_ACCESSES = 1 << 17,
    HANDLER_STACK_BYTES = 384,
};

/* The entries' bytes in pmpcfg0 and pmpcfg1. */
#define LOW_WINDOWS 0xFFFF0000U
#define HIGH_WINDOW_AND_COVER 0x00FFFFFFU
#define ALLOW_THE_REST ((uint32_t)PMP_ALLOW_BLOCK << 24)

#pragma weak snug_riscv_exception_hook

/* For enter_exception. */
__attribute__((used)) struct snug_barrier *volatile snug_installed_barrier;
__attribute__((used, aligned(16))) uint32_t snug_barrier_stack[HANDLER_STACK_BYTES / 4];

#define READ_CSR(name)                                   \
    __extension__({                                      \
        uint32_t read;                                   \
        __asm__ volatile("csrr %0, " name : "=r"(read)); \
        read;                                            \
    })

/* Entries 7 and 15 are each the top byte of their register. A missing entry reads as 0. */
static bool has_entry_15(void)
{
    if (!(READ_CSR("pmpcfg3") >> 24)) {
        CSR("csrw", "pmpaddr15", UINT32_MAX);
    }
    return READ_CSR("pmpaddr15");
}

const char *snug_barrier_choose(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    (void)from, (void)to;
    if (!&snug_riscv_exception_hook) {
        return "the trap entry must call snug_riscv_exception_hook";
    }
    if (!(READ_CSR("misa") & 1 << ('U' - 'A'))) {
        return "slices need user mode and a PMP";
    }

    /* The kernel, or an earlier barrier, may already allow all of memory. */
    const uint32_t allowed = READ_CSR("mstatus") & STATUS_CHECKS_ACCESSES ? PMP_ALLOW_BLOCK : 0;
    const uint32_t low = READ_CSR("pmpcfg0") >> 16;
    const uint32_t last = (has_entry_15() ? READ_CSR("pmpcfg3") : READ_CSR("pmpcfg1")) >> 24;

    if ((low && low != allowed) || READ_CSR("pmpcfg1") & HIGH_WINDOW_AND_COVER ||
        (last && last != allowed)) {
        return "too few regions of the MPU are free";
    }
    CSR("csrw", "pmpaddr6", UINT32_MAX);
    if (!(READ_CSR("pmpaddr6") & SNUG_CARD_BYTES / 4)) {
        return "slices need 8 entries in the PMP, with a granularity of at most 256 bytes";
    }
    barrier->windows = PMP_WINDOWS;
    barrier->own =
        (struct snug_span){snug_barrier_stack, snug_barrier_stack + HANDLER_STACK_BYTES / 4};
    return NULL;
}

_Static_assert(offsetof(struct snug_barrier, on_store) == 8, "as enter_exception reads it");
_Static_assert(HANDLER_STACK_BYTES == 384, "as enter_exception has it");

#define EACH_TEMPORARY(operation) \
    ".irp n,7,10,11,12,13,14,15,16,17,28,29,30,31\n" operation " x\\n, 4 * \\n - 128(sp)\n.endr\n"

/* Called as exception_hook.h says. The interrupted stack may be nearly full, so it has its own. */
/* clang-format off */
__attribute__((naked)) static void enter_exception(void)
{
    __asm__("la t0, snug_barrier_stack + 384\n"
            "sw sp, -124(t0)\n"
            "sw t1, -120(t0)\n"
            "mv sp, t0\n"
            EACH_TEMPORARY("sw")
            "csrr t0, mcause\n"
            "addi t0, t0, -7\n" /* a store's access fault */
            "bnez t0, 1f\n"
            "lw t0, snug_installed_barrier\n"
            "csrr a0, mtval\n"
            "lw t1, 0(t0)\n"
            "lw a1, 4(t0)\n"
            "sub t1, a0, t1\n"
            "bgeu t1, a1, 1f\n"
            "lw t0, 8(t0)\n"
            "addi sp, sp, -128\n"
            "jalr t0\n"
            "addi sp, sp, 128\n"
            "la ra, 2f\n"
            "1:\n"
            EACH_TEMPORARY("lw")
            "lw t1, -120(sp)\n"
            "lw sp, -124(sp)\n"
            "ret\n"
            "2: lw ra, snug_riscv_exception_hook + 4\n"
            "csrr t0, mscratch\n"
            "mret\n");
}
/* clang-format on */

void snug_barrier_install(struct snug_barrier *barrier)
{
    const uint32_t interrupts = snug_port_mask();

    snug_installed_barrier = barrier;
    snug_riscv_exception_hook.entry = enter_exception;
    if (has_entry_15()) {
        CSR("csrs", "pmpcfg3", ALLOW_THE_REST);
    } else {
        CSR("csrw", "pmpaddr7", UINT32_MAX);
        CSR("csrs", "pmpcfg1", ALLOW_THE_REST);
    }
    CSR("csrc", "pmpcfg0", LOW_WINDOWS);
    CSR("csrc", "mstatus", STATUS_PREVIOUS_MODE);
    CSR("csrs", "mstatus", STATUS_CHECKS_ACCESSES);
    snug_port_restore(interrupts);
}

void snug_barrier_remove(struct snug_barrier *barrier)
{
    (void)barrier;
    snug_riscv_exception_hook.entry = NULL;
}

void snug_barrier_fit(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    barrier->from = from;
    barrier->to = to;
    CSR("csrw", "pmpaddr5", from >> 2);
    CSR("csrw", "pmpaddr6", to >> 2);
}

void snug_barrier_raise(struct snug_barrier *barrier)
{
    barrier->raised_bytes = barrier->to - barrier->from;
    if (barrier->raised_bytes) {
        CSR("csrs", "pmpcfg1", PMP_READ_TO_HERE << 16);
    }
}

void snug_barrier_lower(struct snug_barrier *barrier)
{
    CSR("csrc", "pmpcfg1", HIGH_WINDOW_AND_COVER);
    CSR("csrc", "pmpcfg0", LOW_WINDOWS);
    barrier->raised_bytes = 0;
}

/* A window is a power of two, aligned to its size. */
uintptr_t snug_barrier_open(struct snug_barrier *barrier, unsigned window, uintptr_t from,
                            uintptr_t to)
{
    uintptr_t bytes = SNUG_CARD_BYTES;

    (void)barrier;
    while (!(to & bytes) && to - from >= 2 * bytes) {
        bytes *= 2;
    }

    const uintptr_t block = (to - bytes) / 4 | (bytes / 8 - 1);
    if (window == 0) {
        CSR("csrw", "pmpaddr2", block);
        CSR("csrs", "pmpcfg0", PMP_ALLOW_BLOCK << 16);
    } else if (window == 1) {
        CSR("csrw", "pmpaddr3", block);
        CSR("csrs", "pmpcfg0", PMP_ALLOW_BLOCK << 24);
    } else {
        CSR("csrw", "pmpaddr4", block);
        CSR("csrs", "pmpcfg1", PMP_ALLOW_BLOCK);
    }
    return to - bytes;
}
