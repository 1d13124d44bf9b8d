/* The barrier on Armv7-M and Armv8-M Mainline: the MPU, and a fault handler that resumes.
 *
 * A stopped store is a MemManage fault, or a HardFault if that is disabled or masked. A copy of the
 * vector table leads both here first, so the program's own handlers stay as they are. */
#include "core.h"
#include "snug_barrier_port.h"

#define SYSTEM_REGISTER(offset) (*(volatile uint32_t *)(0xE000E000U + (offset)))
#define ICTR SYSTEM_REGISTER(0x004)
#define VTOR SYSTEM_REGISTER(0xD08)
#define CCR SYSTEM_REGISTER(0xD14)
#define MPU_TYPE SYSTEM_REGISTER(0xD90)
#define MPU_CTRL SYSTEM_REGISTER(0xD94)
#define MPU_RNR SYSTEM_REGISTER(0xD98)
#define MPU_RBAR SYSTEM_REGISTER(0xD9C)
#define MPU_RASR SYSTEM_REGISTER(0xDA0) /* Armv8-M has MPU_RLAR here */
#define MPU_MAIR1 SYSTEM_REGISTER(0xDC4)
#define DCCMVAC SYSTEM_REGISTER(0xF68)

enum {
    MPU_ON = 1,
    MPU_ON_IN_HARD_FAULT = 2,
    MPU_OVER_DEFAULT_MAP = 4,
    REGION_ON = 1,
    DATA_CACHE_ON = 1 << 16,
    HARD_FAULT_VECTOR = 3,
    MEMORY_FAULT_VECTOR = 4,
    MOST_VECTORS = 256,
};

__attribute__((used)) struct snug_barrier *volatile snug_installed_barrier; /* for enter_fault */
static uint32_t vector_copy[MOST_VECTORS] __attribute__((aligned(4 * MOST_VECTORS)));

/* Masked, since a switch of tasks may select another region. The caller may have interrupted one.
 */
static void set_region(uint32_t region, uint32_t base, uint32_t rest)
{
    const uint32_t interrupts = snug_port_mask();
    const uint32_t selected = MPU_RNR;

    MPU_RNR = region;
    MPU_RASR = 0;
    MPU_RBAR = base;
    MPU_RASR = rest;
    MPU_RNR = selected;
    snug_port_restore(interrupts);
}

static void await_mpu(void)
{
    __asm__ volatile("dsb\n\tisb" : : : "memory");
}

/* The barrier must not change how memory is cached. In the default map, RAM from 0x20000000 and
 * from 0x60000000 is write-back, and the rest write-through. */
static bool is_write_back(uintptr_t address)
{
    return address >> 29 & 1;
}

/* NOLINTBEGIN(bugprone-suspicious-include) */
#if SNUG_CORTEX_M_STACK_LIMITS
#include "barrier_v8.c"
#else
#include "barrier_v7.c"
#endif
/* NOLINTEND(bugprone-suspicious-include) */

static size_t vector_count(void)
{
    return 16 + 32 * ((ICTR & 0xF) + 1);
}

const char *snug_barrier_choose(struct snug_barrier *barrier, uintptr_t from, uintptr_t to)
{
    const uint32_t regions = MPU_TYPE >> 8 & 0xFF;
    unsigned count = 0;

    if (!regions) {
        return "this processor has no MPU that slices can use";
    }
    if (MPU_CTRL & MPU_ON && MPU_CTRL != (MPU_ON | MPU_OVER_DEFAULT_MAP)) {
        return "slices need MPU_CTRL to have PRIVDEFENA and not HFNMIENA";
    }
    if (vector_count() > MOST_VECTORS + 16) {
        return "slices support at most 240 interrupts";
    }
    for (uint32_t region = 0; region < regions; region++) {
        const uint32_t interrupts = snug_port_mask();

        MPU_RNR = region;

        const uint32_t base = MPU_RBAR;
        const uint32_t rest = MPU_RASR;
        snug_port_restore(interrupts);
        if (rest & REGION_ON && region_overlaps(base, rest, from, to)) {
            return "a region of the MPU already covers part of the heap";
        }
        if (!(rest & REGION_ON) && may_take(region) && count < COVER_REGIONS + SNUG_MOST_WINDOWS) {
            barrier->regions[count++] = (uint8_t)region;
        }
    }
    if (count < COVER_REGIONS + SNUG_FEWEST_WINDOWS) {
        return "too few regions of the MPU are free";
    }
    barrier->windows = count - COVER_REGIONS;
    barrier->own = (struct snug_span){vector_copy, vector_copy + MOST_VECTORS};
    return check_attributes(from);
}

_Static_assert(offsetof(struct snug_barrier, earlier) == 12, "as enter_fault reads it");

/* It uses no stack until it knows that the fault is the barrier's, since the stack may be what is
 * wrong. A MemManage fault with no status was interrupted by another, and is tried again. */
__attribute__((naked)) static void enter_fault(void)
{
    __asm__(".syntax unified\n"
            "mrs r12, primask\n"
            "cpsid i\n"
            "ldr r1, =0xE000ED28\n" /* CFSR */
            "ldr r3, =snug_installed_barrier\n"
            "ldr r3, [r3]\n"
            "ldr r0, [r1, #12]\n" /* MMFAR */
            "ldrb r2, [r1]\n"
            "cmp r2, #0x82\n" /* MMARVALID and DACCVIOL */
            "bne 1f\n"
            "ldrd r1, r2, [r3]\n"
            "subs r1, r0, r1\n"
            "cmp r1, r2\n"
            "bhs 2f\n"
            "ldr r1, =0xE000ED28\n"
            "movs r2, #0x82\n"
            "strb r2, [r1]\n"
            "mov r2, #0x40000000\n"
            "str r2, [r1, #4]\n" /* HFSR.FORCED */
            "push {r12, lr}\n"
            "ldr r3, [r3, #8]\n"
            "blx r3\n"
            "pop {r12, lr}\n"
            "dsb\n"
            "3: msr primask, r12\n"
            "bx lr\n"
            "1: mrs r0, ipsr\n"
            "orr r0, r0, r2, lsl #8\n"
            "cmp r0, #4\n"
            "beq 3b\n"
            "2: mrs r0, ipsr\n"
            "ldr r0, [r3, r0, lsl #2]\n" /* `earlier`, which starts at word 3 */
            "msr primask, r12\n"
            "bx r0\n"
            ".ltorg\n");
}

static void use_vectors(uintptr_t table)
{
    await_mpu();
    VTOR = table;
    await_mpu();
}

void snug_barrier_install(struct snug_barrier *barrier)
{
    const volatile uint32_t *const table = (const uint32_t *)VTOR;
    volatile uint32_t *const copy = vector_copy;

    for (size_t i = 0; i < vector_count() && i < MOST_VECTORS; i++) {
        copy[i] = table[i];
    }
    barrier->earlier[0] = copy[HARD_FAULT_VECTOR];
    barrier->earlier[1] = copy[MEMORY_FAULT_VECTOR];
    barrier->earlier[2] = (uintptr_t)table;
    copy[HARD_FAULT_VECTOR] = copy[MEMORY_FAULT_VECTOR] = (uintptr_t)enter_fault;
    snug_installed_barrier = barrier;
    await_mpu();
    for (size_t i = 0; CCR & DATA_CACHE_ON && i < MOST_VECTORS; i++) {
        DCCMVAC = (uintptr_t)&copy[i];
    }
    set_attributes(barrier->from);
    MPU_CTRL = MPU_ON | MPU_OVER_DEFAULT_MAP;
    use_vectors((uintptr_t)copy);
}

void snug_barrier_remove(struct snug_barrier *barrier)
{
    use_vectors(barrier->earlier[2]);
}

void snug_barrier_raise(struct snug_barrier *barrier)
{
    barrier->raised_bytes = barrier->to - barrier->from;
    if (barrier->raised_bytes) {
        cover(barrier);
    }
    await_mpu();
}

/* The cover comes first, so no store can open a window once those are being closed. */
void snug_barrier_lower(struct snug_barrier *barrier)
{
    stop_opening(barrier);
    for (unsigned i = 0; i < COVER_REGIONS + barrier->windows; i++) {
        set_region(barrier->regions[i], 0, 0);
    }
    await_mpu();
    barrier->raised_bytes = 0;
}
