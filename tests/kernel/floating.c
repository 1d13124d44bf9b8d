/* Pointers in floating-point registers, and the padding of saved contexts, on Cortex-M. */
#include "tasks.h"

#define FPCCR (*(volatile uint32_t *)0xE000EF34U)
enum {
    FPCCR_LAZY = 1 << 30
};

static volatile uint32_t released;
static uintptr_t hidden_parcel;

#define ALL_FP                                                                                     \
    "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d8", "d9", "d10", "d11", "d12", "d13", "d14", \
        "d15"
#define EACH_FP(f)                                                                        \
    f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) \
        EACH_PRESERVED_FP(f)
#define EACH_PRESERVED_FP(f) \
    f(16) f(17) f(18) f(19) f(20) f(21) f(22) f(23) f(24) f(25) f(26) f(27) f(28) f(29) f(30) f(31)

/* Clears the registers that a call may change, and all floating-point ones. */
#define CLEAR_REGISTERS                                                              \
    "mov r0, #0\n mov r1, r0\n mov r2, r0\n mov r3, r0\n mov r12, r0\n mov lr, r0\n" \
    ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n vmov d\\n, r0, r0\n .endr\n"
#define AWAIT_RELEASE "1: ldr r0, [%[released]]\n cmp r0, #0\n beq 1b\n"
#define SLEEP "mov r0, #4\n bl snug_task_sleep\n"

/* Runs `wait` with the parcel's address in register s`n` and nowhere else. */
#define HOLD(name, n, wait)                                                               \
    static void name##n(void *unused)                                                     \
    {                                                                                     \
        uintptr_t word = hidden_parcel;                                                   \
                                                                                          \
        (void)unused;                                                                     \
        __asm__ volatile(CLEAR_REGISTERS "mvn %[word], %[word]\n vmov s" #n ", %[word]\n" \
                                         "mov %[word], #0\n" wait "vmov %[word], s" #n    \
                         : [word] "+&r"(word)                                             \
                         : [released] "r"(&released), "X"(snug_task_sleep)                \
                         : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory", ALL_FP);  \
        CHECK(parcel_is((const uint8_t *)word, 7));                                       \
    }
#define DEFINE_SPINNER(n) HOLD(spin_with_s, n, AWAIT_RELEASE)
#define DEFINE_SLEEPER(n) HOLD(sleep_with_s, n, SLEEP)
#define SPINNER(n) spin_with_s##n,
#define SLEEPER(n) sleep_with_s##n,

EACH_FP(DEFINE_SPINNER)
EACH_PRESERVED_FP(DEFINE_SLEEPER)

/* Uses no floating point itself, so under lazy stacking only the switch saves the holder's. */
static void collect_and_release(void *expect_alive)
{
    snug_task_sleep(2);
    CHECK_EQ(parcels_alive(), expect_alive != NULL);
    released = 1;
}

static void make_parcel(void *unused)
{
    (void)unused;
    hidden_parcel = hide(new_parcel(7));
}

static void run_holder(void (*holder)(void *), bool expect_alive)
{
    start_fresh();
    released = 0;
    spawn(make_parcel, HIGHEST, NULL);
    spawn(collect_and_release, HIGH, expect_alive ? "yes" : NULL);
    spawn(holder, LOW, NULL);
    __asm__ volatile(CLEAR_REGISTERS : : : "r0", "r1", "r2", "r3", "r12", "lr", ALL_FP);
    scrub_stack();
    run_tasks(NULL);
}

static void each_register_keeps_its_object(void)
{
    static void (*const holders[])(void *) = {EACH_FP(SPINNER) EACH_PRESERVED_FP(SLEEPER)};

    for (size_t i = 0; i < sizeof holders / sizeof holders[0]; i++) {
        run_holder(holders[i], true);
    }
}

static void lazily_stacked_registers_keep_their_objects(void)
{
    CHECK(FPCCR & FPCCR_LAZY);
    each_register_keeps_its_object();
}

static void eagerly_stacked_registers_keep_their_objects(void)
{
    FPCCR &= ~(uint32_t)FPCCR_LAZY;
    each_register_keeps_its_object();
    FPCCR |= FPCCR_LAZY;
}

static uint32_t skew_bytes; /* of the stack pointer, so that one of two runs needs the aligner */

/* Is preempted with the parcel's address all over the memory where its context goes. */
static void spin_over_litter(void *unused)
{
    uintptr_t word = hidden_parcel;

    (void)unused;
    __asm__ volatile(
        "mvn %[word], %[word]\n"
        "sub sp, %[skew]\n"
        ".rept 64\n push {%[word]}\n .endr\n"
        "add sp, #256\n"
        "mov %[word], #0\n"
        "str %[word], [sp]\n str %[word], [sp, #4]\n str %[word], [sp, #8]\n" CLEAR_REGISTERS
            AWAIT_RELEASE "add sp, %[skew]"
        : [word] "+&r"(word)
        : [released] "r"(&released), [skew] "r"(skew_bytes)
        : "r0", "r1", "r2", "r3", "r12", "lr", "cc", "memory", ALL_FP);
}

static void padding_of_a_context_keeps_nothing(void)
{
    for (skew_bytes = 12; skew_bytes <= 16; skew_bytes += 4) {
        run_holder(spin_over_litter, false);
    }
}

int main(void)
{
    RUN(lazily_stacked_registers_keep_their_objects);
    RUN(eagerly_stacked_registers_keep_their_objects);
    RUN(padding_of_a_context_keeps_nothing);
    return check_summary();
}
