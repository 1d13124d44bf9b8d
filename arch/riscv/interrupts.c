/* The CLINT and the PLIC, for hart 0 in machine mode. Registers: SiFive's metal-platform.h. */
#include "board.h"
#include "deadlines.h"
#include "startup.h"

#define MSIP SNUG_REGISTER(0x02000000)
#define MTIMECMP_LOW SNUG_REGISTER(0x02004000)
#define MTIMECMP_HIGH SNUG_REGISTER(0x02004004)
#define MTIME_LOW SNUG_REGISTER(0x0200BFF8)
#define MTIME_HIGH SNUG_REGISTER(0x0200BFFC)

#define PLIC_PRIORITY(source) SNUG_REGISTER(0x0C000000 + 4 * (source))
#define PLIC_ENABLE(source) SNUG_REGISTER(0x0C002000 + (source) / 32 * 4)
#define PLIC_THRESHOLD SNUG_REGISTER(0x0C200000)
#define PLIC_CLAIM SNUG_REGISTER(0x0C200004)

#define INTERRUPT 0x80000000U
enum {
    TIMER = 7,
    EXTERNAL = 11
};

void snug_riscv_start_interrupts(void)
{
    MSIP = 0;
    MTIMECMP_HIGH = UINT32_MAX;
    PLIC_ENABLE(0) = 0;
    PLIC_ENABLE(32) = 0;
    PLIC_THRESHOLD = 0;
    __asm__ volatile("csrw mie, %0\n\tcsrsi mstatus, 8"
                     :
                     : "r"(1 << TIMER | 1 << EXTERNAL)
                     : "memory");
}

void snug_enable_irq(uint32_t source)
{
    PLIC_ENABLE(source) |= 1U << source % 32;
    PLIC_PRIORITY(source) = 1;
}

uint32_t snug_board_count(void)
{
    return MTIME_LOW;
}

static uint64_t read_mtime(void)
{
    for (;;) {
        const uint32_t high = MTIME_HIGH;
        const uint32_t low = MTIME_LOW;

        if (high == MTIME_HIGH) {
            return (uint64_t)high << 32 | low;
        }
    }
}

void snug_board_wake_at(uint32_t count)
{
    const uint64_t now = read_mtime();
    const int32_t left = (int32_t)(count - (uint32_t)now);
    const uint64_t due = now + (left > 0 ? (uint32_t)left : 0);

    MTIMECMP_LOW = (uint32_t)due;
    MTIMECMP_HIGH = (uint32_t)(due >> 32);
}

void snug_board_interrupt(uint32_t cause)
{
    if (cause == (INTERRUPT | TIMER)) {
        snug_deadlines_serve();
    } else if (cause == (INTERRUPT | EXTERNAL)) {
        const uint32_t source = PLIC_CLAIM;

        if (source) {
            snug_board_external_interrupt(source);
            PLIC_CLAIM = source;
        }
    } else {
        snug_board_other_interrupt(cause);
    }
}
