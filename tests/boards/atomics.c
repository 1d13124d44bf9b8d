/* <stdatomic.h> and sscanf, which use LR and SC where the processor has them. */
#include "board.h"
#include "check.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#define CHECK_OPERATIONS(word)                                             \
    do {                                                                   \
        static _Atomic word cell;                                          \
        word expected = 1;                                                 \
                                                                           \
        atomic_store(&cell, 12);                                           \
        CHECK_EQ(atomic_fetch_add(&cell, 3), 12);                          \
        CHECK_EQ(atomic_fetch_sub(&cell, 1), 15);                          \
        CHECK_EQ(atomic_fetch_and(&cell, 7), 14);                          \
        CHECK_EQ(atomic_fetch_or(&cell, 3), 6);                            \
        CHECK_EQ(atomic_fetch_xor(&cell, 9), 7);                           \
        CHECK_EQ(atomic_exchange(&cell, 5), 14);                           \
        CHECK(!atomic_compare_exchange_strong(&cell, &expected, 8));       \
        CHECK_EQ(expected, 5);                                             \
        CHECK(atomic_compare_exchange_strong(&cell, &expected, (word)-1)); \
        CHECK_EQ(atomic_load(&cell), (word)-1);                            \
    } while (0)

static void each_operation_gives_its_result(void)
{
    CHECK_OPERATIONS(uint32_t);
#ifndef __riscv_atomic /* with which GCC 12 has words only */
    CHECK_OPERATIONS(uint16_t);
    CHECK_OPERATIONS(uint8_t);
#endif
}

enum {
    ALARMS = 200
};
static _Atomic uint32_t total;
static volatile uint32_t alarms;

static void count_alarm(void)
{
    total++;
    if (++alarms < ALARMS) {
        snug_board_set_alarm(1000 + alarms * 3, count_alarm);
    }
}

static void an_interrupt_loses_no_update(void)
{
    uint32_t rounds = 0;

    snug_board_set_alarm(1000, count_alarm);
    for (; alarms < ALARMS; rounds++) {
        uint32_t seen = total++;

        while (!atomic_compare_exchange_weak(&total, &seen, seen + 1)) {
        }
    }
    CHECK_EQ(total, 2 * rounds + ALARMS);
}

static void sscanf_reads_ahead_and_goes_back(void)
{
    char digits[4];
    char rest = 0;

    CHECK_EQ(sscanf("42x", "%3[0-9]%c", digits, &rest), 2);
    CHECK_EQ(rest, 'x');
}

int main(void)
{
    RUN(each_operation_gives_its_result);
    RUN(an_interrupt_loses_no_update);
    RUN(sscanf_reads_ahead_and_goes_back);
    return check_summary();
}
